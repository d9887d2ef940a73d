// Package local says whether this host is fit for a job, from what sysfs tells of its adapters.
package local

import (
	"fmt"
	"slices"
	"strings"

	"ibkit/internal/check/counts"
	"ibkit/internal/check/fold"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// Kinds lists the kinds that [Judge] reports.
func Kinds() []report.Kind {
	return []report.Kind{
		report.MissingAdapter, report.LocalPortDown, report.LinkStuck, report.LinkDegraded, PCIeDegraded,
		counts.LinkFlapping, counts.LinkErrors, counts.PacketDrops, counts.Saturated, counts.OldErrors,
	}
}

var (
	topicPorts = report.Topic{Name: "ports"}
	topicPCIe  = report.Topic{Name: "pcie", Words: "PCIe"}
)

// judge is one run of the rules for a host.
type judge struct {
	Report
	settings settings.Settings
	chosen   []*Port
}

// Judge gives each port its Fitness. expected may be nil.
func Judge(o *Observations, expected *Expectation, s settings.Settings) *Report {
	j := &judge{Report: Report{Ports: o.ports, Expected: expected}, settings: s}
	for _, p := range o.ports {
		p.Fitness = Ignored
	}
	j.choose(o)
	for _, p := range j.chosen {
		p.Fitness = Good
		if !p.readInFull() {
			p.Fitness = Unknown
		}
		found := slices.Concat(j.state(p), j.rate(p), j.counters(p))
		j.add(lists.Map(found, p.locate), p)
	}
	devices, portsOf := lists.GroupBy(j.chosen, func(p *Port) string { return p.Device })
	for _, device := range devices {
		j.add(pcie(portsOf[device]), portsOf[device]...)
	}
	j.Good = lists.Count(j.chosen, func(p *Port) bool { return p.Fitness == Good })
	report.Sort(j.Findings)
	j.cover(o)
	j.UnmatchedSilences = j.mistypedSilences()
	j.Verdict = report.VerdictOn(j.Findings, j.Coverage.Complete)
	return &j.Report
}

// add makes one finding of all that is wrong in one place, which makes its ports bad.
func (j *judge) add(found []*report.Finding, ports ...*Port) {
	f, silenced := fold.Together(found, j.settings.Hides)
	j.Silenced = append(j.Silenced, silenced...)
	if f == nil {
		return
	}
	j.Findings = append(j.Findings, f)
	for _, p := range ports {
		if f.IsFault() {
			p.Fitness = Bad
		}
	}
}

// choose picks the ports to judge. Those of other link layers count only on a host without InfiniBand.
func (j *judge) choose(o *Observations) {
	ports, others := lists.Split(o.ports, (*Port).infiniBand)
	if len(ports) == 0 {
		ports, others = others, nil
	}
	f := &report.Finding{
		Kind: report.MissingAdapter, Severity: report.Error, Subject: "this host", Summary: "it has no RDMA port",
		Advice: "look for the adapter with lspci, and for its driver's complaints with dmesg",
	}
	lacking := 1 - len(ports)
	if j.Expected == nil {
		j.chosen = lists.Filter(ports, func(p *Port) bool { return !p.spareAmong(o.ports) })
		j.Wanted = len(j.chosen)
	} else {
		j.chosen, lacking = j.Expected.choose(ports)
		j.Wanted = max(j.Expected.Ports, lists.Count(ports, j.Expected.metBy))
		f.Summary = fmt.Sprintf("it has %s, expected %d", words.Count(len(ports), "port", "ports"), j.Expected.Ports)
		f.Measures = []report.Measure{report.Compared(nil, report.QuantityPorts, len(ports), j.Expected.Ports)}
	}
	if len(others) > 0 {
		f.Evidence = []string{"not InfiniBand, and so not counted: " + labels(others)}
	}
	if lacking > 0 && len(o.unread) == 0 {
		j.add([]*report.Finding{f})
	}
}

func labels(ports []*Port) string { return words.Series(lists.Map(ports, (*Port).label)) }

func (j *judge) cover(o *Observations) {
	c := &j.Coverage
	c.PortsKnown, c.PortsRead = len(j.chosen), len(j.chosen)
	skip := func(check report.Topic, reason string, lacks func(*Port) bool) {
		if ports := lists.Filter(j.chosen, lacks); len(ports) > 0 {
			// A virtual device has no PCIe link, and most that are not InfiniBand have none of these counters.
			optional := check == topicPCIe || !slices.ContainsFunc(ports, (*Port).infiniBand)
			c.Skipped = append(c.Skipped, report.Skip{Check: check, Reason: reason + labels(ports), Optional: optional})
		}
	}
	skip(topicPCIe, "sysfs has no link for ", func(p *Port) bool { return p.PCIe == nil || p.MaxPCIe == nil })
	skip(report.TopicCounters, "sysfs has none for ", func(p *Port) bool { return p.counters == nil })
	unread := lists.Distinct(lists.FlatMap(j.chosen, (*Port).unreadCounters))
	skip(report.TopicCounters, "cannot read "+words.Series(unread)+" of ", func(p *Port) bool { return len(p.unreadCounters()) > 0 })
	skip(report.TopicRisingErrors, "there is only one sample of ", func(p *Port) bool { return p.counters != nil && p.earlier == nil })
	for _, err := range o.unread {
		c.Skipped = append(c.Skipped, report.Skip{Check: topicPorts, Reason: err.Error()})
	}
	for _, p := range j.chosen {
		if p.Err != nil {
			c.PortsRead--
			c.Skipped = append(c.Skipped, report.Skip{Check: topicPorts, Reason: p.Err.Error()})
		}
		if p.earlier != nil && (c.Interval == nil || p.elapsed < *c.Interval) {
			c.Interval = &p.elapsed
		}
	}
	c.Complete = c.PortsRead == c.PortsKnown && report.NoneNeeded(c.Skipped)
}

// mistypedSilences leaves out the places that do not begin like an adapter's name, since one file of settings may
// serve the fabric and its hosts.
func (j *judge) mistypedSilences() []report.UnmatchedSilence {
	const alike = 3 // letters
	devices := lists.Map(j.Ports, func(p *Port) report.Node { return report.Node{Name: p.Device, NodeGUID: p.guid} })
	unmatched := j.settings.Unmatched(func() []report.Node { return devices }, slices.Concat(j.Findings, j.Silenced))
	return lists.Filter(unmatched, func(u report.UnmatchedSilence) bool {
		return slices.ContainsFunc(devices, func(d report.Node) bool {
			return strings.HasPrefix(strings.ToLower(u.Place), d.Name[:min(alike, len(d.Name))])
		})
	})
}
