package check

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// oldCountsRule judges what a single sample of the counters shows.
var oldCountsRule = &rule{
	Topic: report.TopicCounters,
	Needs: []*need{needCounters},
	Kinds: []report.Kind{counts.Saturated, counts.OldErrors, counts.LinkFlapping},
	Run: func(p *pass) {
		p.NotAsked(counts.LinkFlapping) // only two samples can show that no link flaps now
		for near, cable := range p.cablesWithErrors() {
			if p.restartedEnd(near) != nil {
				continue
			}
			found := cable.Standing()
			if f := oftenDown(p, near, cable); f != nil {
				found = append(slices.DeleteFunc(found, func(f report.Finding) bool { return !f.IsFault() }), *f)
			}
			for _, f := range found {
				p.ReportCable(near, f)
			}
		}
	},
}

// fewestDowns is how often a link must have gone down before it is compared with others.
const fewestDowns = 10

// oftenDown reports a link between switches that has gone down far more often than the others of those switches.
// A host takes its link down at every restart, but a switch takes down all of its links at once.
func oftenDown(p *pass, near *fabric.Port, cable counts.Cable) *report.Finding {
	const byChance = 3
	total, lately := p.downsOf(near)
	if !site.BetweenSwitches(near) || total < fewestDowns || lately > 0 {
		return nil
	}
	var usual uint64
	for _, end := range site.Ends(near) {
		downs := lists.Map(otherSwitchLinks(end), func(port *fabric.Port) uint64 {
			total, _ := p.downsOf(port)
			return total
		})
		if len(downs) > 0 && lists.All(downs, func(n uint64) bool { return max(n, total)-min(n, total) <= byChance }) {
			return nil // even on a switch with only two such links
		}
		usual = max(usual, lists.Median(append(downs, 0, 0)))
	}
	if total <= 2*usual+byChance {
		return nil
	}
	evidence := "most other links of these switches have never gone down"
	if usual > 0 {
		evidence = "most other links of these switches have gone down " + words.Times(usual) + " at most"
	}
	since := "its counters were cleared"
	if h := p.Histories()[near]; h != nil && h.SinceRepair {
		since = "its repair"
	}
	return &report.Finding{
		Kind: counts.LinkFlapping, Severity: report.Warning, Counters: cable.DownCounts(), Evidence: []string{evidence},
		Summary: "the link has gone down " + words.Times(total) + " since " + since,
		Advice: "reseat or replace the cable; then clear the counters at both ends, " +
			"for example with 'perfquery -R " + site.Operands(near) + "'",
	}
}

// otherSwitchLinks returns the other ports of a port's switch that lead to switches.
func otherSwitchLinks(own *fabric.Port) []*fabric.Port {
	return site.PortsOf(own.Node, func(port *fabric.Port) bool { return site.BetweenSwitches(port) && port != own })
}

// downsOf returns how often a port's link has gone down, in all and between the samples, by the end that counted more.
func (p *pass) downsOf(port *fabric.Port) (total, lately uint64) {
	total, lately = p.Histories()[port].Downs()
	farTotal, farLately := p.Histories()[port.Peer].Downs()
	return max(total, farTotal), max(lately, farLately)
}
