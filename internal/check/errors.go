package check

import (
	"fmt"
	"slices"

	"ibkit/fabric"
)

// restarted returns the end of a cable whose node has restarted: its counters began again, while those of the
// other end went on and saw the link go down a few times at most.
func (j *judge) restarted(tallies []tally) *fabric.Port {
	const downsPerBoot = 3 // firmware, boot loader and driver each reset the port
	downs := filtered(tallies, func(t tally) bool { return t.meaning == outage && t.rose() })
	for _, t := range downs {
		far := j.history[t.port.Peer]
		if far != nil && far.cleared && !j.history[t.port].cleared && t.Value <= downsPerBoot {
			return t.port.Peer
		}
	}
	return nil
}

func (j *judge) restarts(ports []*fabric.Port) {
	boxes, portsOf := groupBy(ports, func(p *fabric.Port) box { return boxOf(p.Node) })
	for _, b := range boxes {
		own := portsOf[b]
		f := Finding{
			Kind: NodeRestarted, Subject: j.boxName(b), Nodes: j.nodes(distinct(mapped(own, func(p *fabric.Port) *fabric.Node { return p.Node }))...),
			Summary: fmt.Sprintf("it seems to have restarted: its counters began again, and %s went down", count(len(own), "link", "links")),
			Advice:  "nothing, if that was meant",
		}
		if own[0].Node.IsSwitch() {
			f.Severity, f.Advice = Warning, "unless that was meant, read the switch's log and check its power"
		}
		for _, p := range own {
			f.Ports = append(f.Ports, j.cable(p)...)
			f.Counters = append(f.Counters, j.counts(filtered(j.history[p.Peer].tallies, func(t tally) bool { return t.meaning == outage }))...)
		}
		j.add(f)
	}
}

func (j *judge) flaps(p *fabric.Port, downs []tally) {
	if len(downs) == 0 {
		return
	}
	most := downs[0]
	if last := downs[len(downs)-1]; last.Value > most.Value {
		most = last
	}
	f := Finding{
		Kind: LinkFlapping, Severity: Error, Weight: float64(most.Value), Counters: j.counts(downs),
		Summary: fmt.Sprintf("the link went down %s in %s", times(most.Value), brief(most.elapsed)),
		Advice:  "reseat the cable at both ends; if it goes on, replace it",
	}
	if most.counter.Value > most.Value {
		f.Summary += fmt.Sprintf(", and %s in all", times(most.counter.Value))
	}
	if len(downs) == 1 {
		f.Severity = Warning
		f.Evidence = []string{"only " + j.label(most.port) + " counted it, so the other end may have restarted"}
	}
	if !j.Settings.exceeded(most) {
		f.Severity = Info
	}
	j.addOnCable(p, f)
}

func (j *judge) damage(p *fabric.Port, rising []tally) {
	if len(rising) == 0 {
		return
	}
	f := Finding{
		Kind: LinkErrors, Summary: "the link takes errors", Counters: j.counts(rising),
		Evidence: []string{j.byEnd(rising, tally.rise) + " in " + brief(rising[0].elapsed)},
	}
	for _, t := range rising {
		if ber := t.ber(rateOf(t.port).gbps()); ber > 0 {
			f.Weight = max(f.Weight, ber)
		} else if j.Settings.exceeded(t) {
			f.Severity = Warning
		}
	}
	if ber := f.Weight; ber > 0 {
		f.Summary += ", at a symbol BER of " + ratio(ber)
		f.Severity = max(f.Severity, j.Settings.severityOf(ber))
	}
	f.Advice = "clean and reseat the cable; if errors go on, replace it"
	if f.Severity == Info {
		f.Advice = "nothing yet; it is below the threshold"
	}
	j.addOnCable(p, f)
}

// drops leaves out packets that were damaged elsewhere, which every link on their way counts.
func (j *judge) drops(p *fabric.Port, rising []tally) {
	if j.damaged {
		rising = filtered(rising, func(t tally) bool { return t.name != remoteErrors })
	}
	if len(rising) == 0 {
		return
	}
	f := Finding{
		Kind: PacketDrops, Summary: j.byEnd(rising, tally.rise) + " in " + brief(rising[0].elapsed),
		Advice: noiseAdvice, Counters: j.counts(rising),
	}
	if slices.ContainsFunc(ends(p), stuck) {
		f.cause = j.unconfiguredBecause(ends(p)...)
	}
	for _, t := range rising {
		if f.Weight += float64(t.Value); j.Settings.exceeded(t) {
			f.Severity = Warning
			f.Advice = fmt.Sprintf("look for a stalled receiver, a link that was down or a wrong MTU; 'perfquery -D %s %d' tells which", address(t.port), t.port.Number)
		}
	}
	j.addOnCable(p, f)
}

func (j *judge) saturated(p *fabric.Port, full []tally) {
	if len(full) == 0 {
		return
	}
	at := full[0].port
	j.addOnCable(p, Finding{
		Kind: Saturated, Severity: Warning, Weight: float64(len(full)), Counters: j.counts(full),
		Summary:  "an error counter is full, and can show no more",
		Evidence: []string{j.byEnd(full, func(t tally) string { return fmt.Sprintf("%s has stopped at %s", t.name, thousands(t.counter.Value)) })},
		Advice:   fmt.Sprintf("clear the port's counters with 'perfquery -R %s %d', and check again", address(at), at.Number),
	})
}

// oldErrors passes over a few losses of link, which every restart of a host leaves behind.
func (j *judge) oldErrors(p *fabric.Port, old []tally) {
	const fewLosses = 10
	if old = filtered(old, func(t tally) bool { return t.meaning != outage || t.counter.Value > fewLosses }); len(old) == 0 {
		return
	}
	f := Finding{
		Kind: OldErrors, Summary: j.byEnd(old, tally.total) + ", from before",
		Advice: oldErrorsAdvice, Counters: j.counts(old),
	}
	for _, t := range old {
		f.Weight += float64(t.counter.Value)
	}
	j.addOnCable(p, f)
}

const (
	noiseAdvice     = "nothing, unless jobs suffer; multicast, sweeps and partitions cause these on healthy fabrics"
	oldErrorsAdvice = "nothing for now; to catch slow errors, save 'ibkit snapshot FILE' and later run 'ibkit check --since FILE'"
)
