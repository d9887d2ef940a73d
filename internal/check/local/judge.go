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
		NoVerbsDevice, NoUsableGID, SmallMTU, Retransmits,
	}
}

// Thresholds lists those that only [Judge] uses.
func Thresholds() []settings.Threshold {
	return []settings.Threshold{flapLosses, flapHours, leastMTU, timeouts, sequenceErrors}
}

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
		if !o.readInFull(p) {
			p.Fitness = Unknown
		}
		found := slices.Concat(j.state(p), verbsDevice(p), j.rate(p), planes(p), j.roce(p), j.counters(p))
		j.add(lists.Map(found, p.locate), p)
	}
	for _, link := range pcieLinks(j.chosen) {
		if f := link.judge(); f != nil {
			j.add([]*report.Finding{f}, link.ports...)
		}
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

// choose picks the ports to judge, and reports those that the host lacks.
func (j *judge) choose(o *Observations) {
	ports, uncounted := lists.Split(o.ports, (*Port).isCounted)
	f := &report.Finding{
		Kind: report.MissingAdapter, Severity: report.Error, Subject: "this host", Summary: "it has no RDMA port",
		Advice: "look for the adapter with lspci, and for its driver's messages with dmesg",
	}
	lacksPorts := len(ports) == 0
	if j.Expected == nil {
		j.chosen = inUse(ports)
		j.Wanted = len(j.chosen)
	} else {
		lacksPorts = j.chooseExpected(ports, f)
	}
	roles, byRole := lists.GroupBy(uncounted, func(p *Port) Role { return p.Role })
	for _, role := range roles {
		f.Evidence = append(f.Evidence, fmt.Sprintf("not counted (%s): %s", role.words(), labels(byRole[role])))
	}
	if lacksPorts && len(o.unread) == 0 {
		j.add([]*report.Finding{f})
	}
}

// inUse guesses the ports that jobs use. Those of other link layers count only on a host without InfiniBand.
func inUse(all []*Port) []*Port {
	ports := lists.Filter(all, func(p *Port) bool { return !p.withheldAmong(all) })
	if slices.ContainsFunc(ports, (*Port).infiniBand) {
		ports = lists.Filter(ports, (*Port).infiniBand)
	}
	return lists.Filter(ports, func(p *Port) bool { return !p.spareAmong(all) })
}

// chooseExpected words in missing what the host lacks, if it does.
func (j *judge) chooseExpected(ports []*Port, missing *report.Finding) (lacksPorts bool) {
	teams := j.Expected.match(ports)
	var others []*Port
	j.chosen, others = lists.Split(ports, func(p *Port) bool { return p.team != nil })
	has := 0
	for _, t := range teams {
		j.Wanted += t.Ports + t.surplus
		has += t.Ports - t.lacking()
		if t.lacking() > 0 && len(teams) > 1 {
			missing.Evidence = append(missing.Evidence, fmt.Sprintf("%s lacks %s", t.Group, words.Count(t.lacking(), "port", "ports")))
		}
	}
	missing.Summary = fmt.Sprintf("it has %s, expected %d", words.Count(has, "port", "ports"), j.Expected.Ports)
	missing.Measures = []report.Measure{report.Compared(nil, report.QuantityPorts, has, j.Expected.Ports)}
	if len(others) > 0 {
		missing.Evidence = append(missing.Evidence,
			"of another link layer, and so not counted: "+labels(others)+"; a group of --expect can end in :roce or :ib")
	}
	return has < j.Expected.Ports
}

func labels(ports []*Port) string { return words.Series(lists.Map(ports, (*Port).label)) }

// mistypedSilences leaves out the places that do not begin like an adapter's name, since one file of settings may
// serve the fabric and its hosts.
func (j *judge) mistypedSilences() []report.UnmatchedSilence {
	const alike = 3 // letters
	devices := lists.Map(j.Ports, func(p *Port) report.Node { return report.Node{Name: p.Device, NodeGUID: p.adapter.guid} })
	unmatched := j.settings.Unmatched(func() []report.Node { return devices }, slices.Concat(j.Findings, j.Silenced))
	return lists.Filter(unmatched, func(u report.UnmatchedSilence) bool {
		return slices.ContainsFunc(devices, func(d report.Node) bool {
			return strings.HasPrefix(strings.ToLower(u.Place), d.Name[:min(alike, len(d.Name))])
		})
	})
}
