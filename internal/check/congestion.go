package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
)

// fullLink is the share of its rate at which a link is taken to be a bottleneck.
const fullLink = 0.9

// congestion reports each bottleneck once, with the ports that wait behind it.
func (j *judge) congestion() {
	var waiting []*fabric.Port
	untimed := 0
	for _, p := range j.Fabric.CabledPorts() {
		if h := j.history[p]; h != nil && h.waited > 0 && j.Ticks.Seconds(p) == 0 {
			untimed++
		} else if j.stalled(p) >= j.Settings.stall(Info) {
			waiting = append(waiting, p)
		}
	}
	if untimed > 0 {
		j.skipOptional(topicCongestion, count(untimed, "port has", "ports have")+" waited, but not said how long a tick of PortXmitWait is")
	}
	slices.SortStableFunc(waiting, func(a, b *fabric.Port) int { return cmp.Compare(j.stalled(b), j.stalled(a)) })
	necks, behind := groupBy(waiting, j.bottleneck)
	for _, neck := range necks {
		worst := behind[neck][0]
		f := Finding{
			Kind: Congestion, Ports: j.ports(ends(neck)...), Weight: j.stalled(worst),
			Measures: []Measure{compared(j.atPort(neck), quantityTransmit, j.history[neck].sent, rateOf(neck).gbps())},
			Summary:  fmt.Sprintf("its far end takes only %.0f of %.0f Gb/s", j.history[neck].sent, rateOf(neck).gbps()),
			Advice:   "no cable is at fault; look at the receiver's load and its PCIe link",
		}
		for _, p := range behind[neck] {
			f.Measures = append(f.Measures, figure(j.atPort(p), quantityStalled, j.stalled(p)))
		}
		if j.load(neck) >= fullLink {
			f.Summary = fmt.Sprintf("full, at %.0f of %.0f Gb/s", j.history[neck].sent, rateOf(neck).gbps())
			f.Advice = "this is load, not damage; 'ibkit top' shows who sends"
		}
		f.Subject = strings.Join(mapped(ends(neck), j.label), " > ")
		f.Summary += fmt.Sprintf("; %s up to %.0f%% of the time", count(len(behind[neck]), "port waits", "ports wait"), 100*f.Weight)
		if f.Weight >= j.Settings.stall(Warning) {
			f.Severity = Warning
		}
		j.add(f)
	}
}

// stalled returns the share of the time in which p had data and no credit to send it.
func (j *judge) stalled(p *fabric.Port) float64 {
	h := j.history[p]
	if h == nil || h.waited == 0 {
		return 0
	}
	return min(float64(h.waited)*j.Ticks.Seconds(p)/h.elapsed.Seconds(), 1)
}

// load returns the share of its rate at which p sent.
func (j *judge) load(p *fabric.Port) float64 {
	if h, gbps := j.history[p], rateOf(p).gbps(); h != nil && gbps > 0 {
		return h.sent / gbps
	}
	return 0
}

// bottleneck follows back pressure to its source. Counters do not say where a port's packets go next, so at
// each switch it takes the exit that waits longest, or else the fullest.
func (j *judge) bottleneck(p *fabric.Port) *fabric.Port {
	for seen := []*fabric.Node{p.Node}; p.Peer != nil && p.Peer.Node.IsSwitch() && !slices.Contains(seen, p.Peer.Node); {
		seen = append(seen, p.Peer.Node)
		// Packets that have begun to descend do not climb again, and none goes back to where it came from.
		exits := filtered(slices.Collect(p.Peer.Node.Ports()), func(q *fabric.Port) bool {
			return q.Peer != nil && q.Peer.Node != p.Node && (j.facing(p) != down || j.facing(q) != up)
		})
		if len(exits) == 0 {
			break
		}
		longest := slices.MaxFunc(exits, func(a, b *fabric.Port) int { return cmp.Compare(j.stalled(a), j.stalled(b)) })
		if j.stalled(longest) >= j.Settings.stall(Info) {
			p = longest
			continue
		}
		if fullest := slices.MaxFunc(exits, func(a, b *fabric.Port) int { return cmp.Compare(j.load(a), j.load(b)) }); j.load(fullest) >= fullLink {
			return fullest
		}
		break
	}
	return p
}
