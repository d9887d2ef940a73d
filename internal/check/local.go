package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ibkit/umad/mad"
)

// hostJudge is one run of the rules for a host.
type hostJudge struct {
	HostReport
	settings Settings
	chosen   []*HostPort
}

// JudgeHost gives each port its Fitness. expected may be nil.
func JudgeHost(o *HostObservations, expected *Expectation, settings Settings) *HostReport {
	j := &hostJudge{HostReport: HostReport{Ports: o.ports, Expected: expected}, settings: settings}
	j.choose(o)
	for _, p := range o.ports {
		p.Fitness = Ignored
	}
	for _, p := range j.chosen {
		if p.Fitness = Good; p.Err != nil || p.infiniBand() && (p.earlier == nil || len(p.unreadCounters()) > 0) {
			p.Fitness = Unknown
		}
		j.addOnPort(p, slices.Concat(j.state(p), j.rate(p), j.counters(p)))
	}
	devices, portsOf := groupBy(j.chosen, func(p *HostPort) string { return p.Device })
	for _, d := range devices {
		j.pcie(portsOf[d])
	}
	j.Good = len(filtered(j.chosen, func(p *HostPort) bool { return p.Fitness == Good }))
	slices.SortStableFunc(j.Findings, worstFirst)
	j.cover(o)
	j.Verdict = verdictOn(j.Findings, j.Coverage.Complete)
	return &j.HostReport
}

// choose picks the ports to judge. Those of other link layers count only on a host without InfiniBand.
func (j *hostJudge) choose(o *HostObservations) {
	ports := filtered(o.ports, (*HostPort).infiniBand)
	if len(ports) == 0 {
		ports = o.ports
	}
	f := Finding{
		Kind: MissingAdapter, Severity: Error, Subject: "this host", Summary: "it has no RDMA port",
		Advice: "look for the adapter with lspci, and for its driver's complaints with dmesg",
	}
	lacking := 1 - len(ports)
	if j.Expected == nil {
		j.chosen = filtered(ports, func(p *HostPort) bool { return !p.spareAmong(o.ports) })
		j.Wanted = len(j.chosen)
	} else {
		j.chosen, lacking = j.Expected.choose(ports)
		j.Wanted = max(j.Expected.Ports, len(filtered(ports, j.Expected.metBy)))
		f.Summary = fmt.Sprintf("it has %s, expected %d", count(len(ports), "port", "ports"), j.Expected.Ports)
		f.Measures = []Measure{compared(nil, quantityPorts, len(ports), j.Expected.Ports)}
	}
	if others := filtered(o.ports, func(p *HostPort) bool { return !slices.Contains(ports, p) }); len(others) > 0 {
		f.Evidence = []string{"not InfiniBand, and so not counted: " + series(mapped(others, (*HostPort).label))}
	}
	if lacking > 0 && len(o.unread) == 0 && j.heard(&f) {
		j.Findings = append(j.Findings, &f)
	}
}

// heard reports whether the settings let a finding through, and otherwise files it as silenced.
func (j *hostJudge) heard(f *Finding) bool {
	if j.settings.hides(f) {
		j.Silenced = append(j.Silenced, f)
		return false
	}
	return true
}

// addOnPort makes one finding of all that is wrong with a port's link.
func (j *hostJudge) addOnPort(p *HostPort, found []*Finding) {
	for _, f := range found {
		f.Subject = p.label()
		if at := p.place(); at.Port != nil {
			f.Ports = []Port{{Name: at.Name, NodeGUID: at.NodeGUID, Port: *at.Port}}
		}
	}
	if found = filtered(found, j.heard); len(found) == 0 {
		return
	}
	slices.SortStableFunc(found, worstFirst)
	first := found[0]
	for _, f := range found[1:] {
		first.absorb(f)
		first.Evidence = append(first.Evidence, "also: "+f.Summary)
	}
	if j.Findings = append(j.Findings, first); first.Severity > Info {
		p.Fitness = Bad
	}
}

func (j *hostJudge) state(p *HostPort) []*Finding {
	if p.State == nil || p.active() {
		return nil
	}
	f := &Finding{Kind: LocalPortDown, Severity: Error, Summary: "the port is down", Advice: "check the cable and the switch's port"}
	f.Measures = []Measure{stateMeasure(p.place(), *p.State)}
	switch {
	case *p.State == mad.PortInit || *p.State == mad.PortArmed:
		f.Kind, f.Summary = LinkStuck, fmt.Sprintf("the link is up but stuck in %s, so it carries no data", *p.State)
		f.Advice = "see with 'sminfo' that a subnet manager runs, and look for this port in its log"
		return []*Finding{f}
	case p.PhysState != nil:
		f.Summary += ", in the physical state " + p.PhysState.String()
	}
	if j.Expected == nil {
		f.Advice += "; if it is not meant to be in use, say with --expect how many are"
	}
	return []*Finding{f}
}

func (j *hostJudge) rate(p *HostPort) []*Finding {
	if !p.active() || p.rate == nil {
		return nil
	}
	rates := census[float64]{}
	for _, other := range j.chosen {
		if other.model == p.model && other.active() && other.rate != nil {
			rates[other.rate.Gbps]++
		}
	}
	f := &Finding{Kind: LinkDegraded, Severity: Warning, Advice: "reseat the cable at both ends; if it stays slow, check the switch's port, then replace the cable"}
	m := Measure{At: p.place(), Quantity: quantityRate, Actual: p.Gbps, ActualText: p.Link}
	switch usual := rates.commonest(cmp.Compare); {
	case j.Expected != nil && j.Expected.Gbps != nil:
		if j.Expected.metBy(p) {
			return nil
		}
		f.Summary, m.Expected = fmt.Sprintf("runs at %s, expected %g Gb/s", p.speed(), *j.Expected.Gbps), j.Expected.Gbps
	case p.rate.Gbps < usual:
		f.Summary, m.Expected = fmt.Sprintf("runs at %s, where ports of the same model run at %g Gb/s", p.speed(), usual), &usual
	case p.Link != nil && p.rate.Width == mad.Width1x && p.rate.Speed != mad.XDR:
		f.Summary = fmt.Sprintf("runs at %s, on a single lane", p.speed())
	default:
		return nil
	}
	f.Measures = []Measure{m}
	return []*Finding{f}
}

func (j *hostJudge) counters(p *HostPort) (found []*Finding) {
	var old []tally
	for _, r := range p.counters.Since(p.earlier, p.elapsed) {
		t := tally{errorCounter: errorCounterNamed(r.Counter.Name), Delta: r.Delta, counter: r.Counter, elapsed: p.elapsed}
		switch {
		case r.Counter.Unsupported || t.meaning == noError:
		case t.rose():
			found = append(found, j.rising(p, t)...)
		case t.meaning == noise || r.Counter.Value == 0:
		case r.Counter.Saturated():
			// Long service can fill a counter of 4 or 8 bits, which is no reason to drain a host.
			severity := Info
			if r.Counter.Max() > math.MaxUint8 {
				severity = Warning
			}
			found = append(found, &Finding{
				Kind: Saturated, Severity: severity, Summary: fmt.Sprintf("%s has stopped at %s, and can show no more", t.name, thousands(r.Counter.Value)),
				Advice:   fmt.Sprintf("as root, clear the port's counters with 'perfquery -C %s -P %d -R', and check again", p.Device, p.Port),
				Counters: p.counts(t),
			})
		default:
			old = append(old, t)
		}
	}
	if len(old) > 0 {
		found = append(found, &Finding{
			Kind: OldErrors, Summary: series(mapped(old, tally.total)) + ", from before", Counters: p.counts(old...),
			Advice: "nothing for now; a longer --interval catches slow errors",
		})
	}
	return found
}

func (p *HostPort) counts(tallies ...tally) []Count {
	return mapped(tallies, func(t tally) Count { return t.count(p.place(), p.dataGbps()) })
}

func (j *hostJudge) rising(p *HostPort, t tally) []*Finding {
	f := &Finding{Kind: PacketDrops, Summary: t.rise() + " in " + brief(t.elapsed), Advice: "run 'ibkit check' on the fabric, to find where they are held up"}
	f.Counters = p.counts(t)
	if j.settings.exceeded(t) {
		f.Severity = Warning
	} else if t.meaning == noise {
		return nil
	}
	switch t.meaning {
	case outage:
		f.Kind, f.Advice = LinkFlapping, "reseat the cable at both ends; if it goes on, replace it"
	case damage:
		f.Kind, f.Advice = LinkErrors, "clean and reseat both ends of the cable; if errors go on, replace it"
	}
	if f.Weight = t.ber(p.dataGbps()); f.Weight > 0 {
		f.Severity, f.Summary = j.settings.severityOf(f.Weight), f.Summary+", a BER of "+ratio(f.Weight)
	}
	return []*Finding{f}
}

// pcie judges the slot of one device, given its ports. An older slot that still carries them is no fault.
func (j *hostJudge) pcie(ports []*HostPort) {
	p := ports[0]
	if p.PCIe == nil || p.MaxPCIe == nil || p.PCIe.GTps >= p.MaxPCIe.GTps && p.PCIe.Lanes >= p.MaxPCIe.Lanes {
		return
	}
	needed := 0.0
	for _, p := range ports {
		needed += *cmp.Or(p.Gbps, new(0.0))
	}
	f := &Finding{
		Kind: PCIeDegraded, Severity: Warning, Subject: p.Device, Nodes: []Node{{Name: p.Device, NodeGUID: p.guid}},
		Summary:  fmt.Sprintf("its PCIe link runs at %s, of a possible %s", p.PCIe, p.MaxPCIe),
		Evidence: []string{fmt.Sprintf("that carries %.0f Gb/s, and its links run at %g Gb/s", p.PCIe.Gbps(), needed)},
		Advice:   "see with 'lspci -vv' what the slot offers; if it offers more, reseat the adapter and its riser",
	}
	at := &Place{Name: p.Device, NodeGUID: p.guid}
	f.Measures = []Measure{compared(at, quantityPCIeLanes, p.PCIe.Lanes, p.MaxPCIe.Lanes), compared(at, quantityPCIeGTps, p.PCIe.GTps, p.MaxPCIe.GTps)}
	if p.PCIe.Lanes >= p.MaxPCIe.Lanes && p.PCIe.Gbps() >= needed {
		f.Severity, f.Advice = Info, "nothing, if the slot is of an older generation"
	}
	if !j.heard(f) {
		return
	}
	j.Findings = append(j.Findings, f)
	for _, p := range ports {
		if f.Severity > Info {
			p.Fitness = Bad
		}
	}
}

func (j *hostJudge) cover(o *HostObservations) {
	c := &j.Coverage
	c.PortsKnown, c.PortsRead = len(j.chosen), len(j.chosen)
	skip := func(check Topic, reason string, lacks func(*HostPort) bool) {
		if ports := filtered(j.chosen, lacks); len(ports) > 0 {
			// A virtual device has no PCIe link, and most that are not InfiniBand have none of these counters.
			optional := check == topicPCIe || !slices.ContainsFunc(ports, (*HostPort).infiniBand)
			c.Skipped = append(c.Skipped, Skip{check, reason + series(mapped(ports, (*HostPort).label)), optional})
		}
	}
	skip(topicPCIe, "sysfs has no link for ", func(p *HostPort) bool { return p.PCIe == nil || p.MaxPCIe == nil })
	skip(topicCounters, "sysfs has none for ", func(p *HostPort) bool { return p.counters == nil })
	unread := distinct(slices.Concat(mapped(j.chosen, (*HostPort).unreadCounters)...))
	skip(topicCounters, "cannot read "+series(unread)+" of ", func(p *HostPort) bool { return len(p.unreadCounters()) > 0 })
	skip(topicRisingErrors, "there is only one sample of ", func(p *HostPort) bool { return p.counters != nil && p.earlier == nil })
	for _, err := range o.unread {
		c.Skipped = append(c.Skipped, Skip{Check: topicPorts, Reason: err.Error()})
	}
	for _, p := range j.chosen {
		if p.Err != nil {
			c.PortsRead--
			c.Skipped = append(c.Skipped, Skip{Check: topicPorts, Reason: p.Err.Error()})
		}
		if p.earlier != nil && (c.Interval == nil || p.elapsed < *c.Interval) {
			c.Interval = &p.elapsed
		}
	}
	c.Complete = c.PortsRead == c.PortsKnown && !slices.ContainsFunc(c.Skipped, Skip.needed)
}
