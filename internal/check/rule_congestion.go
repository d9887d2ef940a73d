package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// Congestion is the kind of a link behind which ports wait.
var Congestion = report.Kind{Name: "congestion", Rank: report.RankSymptoms + 80}

// The percentages of the time that a port must wait.
var (
	congestionInfo    = settings.Threshold{Name: "congestion_info", Default: 10, Unit: settings.Percent}
	congestionWarning = settings.Threshold{Name: "congestion_warning", Default: math.Inf(1), Unit: settings.Percent}
)

// fullLink is the share of its rate at which a link is taken to be a bottleneck.
const fullLink = 0.9

// congestionRule reports each bottleneck once, with the ports that wait behind it.
var congestionRule = &rule{
	Topic: report.Topic{Name: "congestion"}, Optional: true,
	Needs:      []*need{needCounters, needTwoSamples},
	Kinds:      []report.Kind{Congestion},
	Thresholds: []settings.Threshold{congestionInfo, congestionWarning},
	Run: func(p *pass) {
		percent := min(p.Settings.Value(congestionInfo), p.Settings.Value(congestionWarning))
		t := traffic{pass: p, longWait: max(percent/100, math.SmallestNonzeroFloat64)}
		untimed := lists.Count(p.Fabric.CabledPorts(), func(port *fabric.Port) bool {
			h := p.Histories()[port]
			return h != nil && h.Waited > 0 && p.Seen.Ticks.Seconds(port) == 0
		})
		if untimed > 0 {
			p.Skip(words.Count(untimed, "port has", "ports have") + " waited to send, but the length of a PortXmitWait tick is not known")
		}
		waiting := lists.Filter(p.Fabric.CabledPorts(), func(port *fabric.Port) bool { return t.stalled(port) >= t.longWait })
		slices.SortStableFunc(waiting, func(a, b *fabric.Port) int { return cmp.Compare(t.stalled(b), t.stalled(a)) })
		bottlenecks, behind := lists.GroupBy(waiting, t.bottleneck)
		for _, port := range bottlenecks {
			p.Report(t.finding(port, behind[port]))
		}
	},
}

// traffic is how much the ports send and wait.
type traffic struct {
	*pass
	longWait float64 // the share of the time from which waiting counts
}

// finding takes the ports that wait behind a bottleneck, the worst first.
func (t traffic) finding(bottleneck *fabric.Port, waiting []*fabric.Port) report.Finding {
	sent, rate := t.Histories()[bottleneck].Sent, site.RateOf(bottleneck).Gbps()
	f := report.Finding{
		Kind: Congestion, Ports: t.Ports(site.Ends(bottleneck)...), Weight: t.stalled(waiting[0]),
		Subject:  strings.Join(lists.Map(site.Ends(bottleneck), t.Label), " > "),
		Measures: []report.Measure{report.Compared(t.AtPort(bottleneck), "transmit_gbps", sent, rate)},
		Summary:  fmt.Sprintf("the receiver accepts only %.0f of %.0f Gb/s", sent, rate),
		Advice:   "no cable is at fault; look at the receiver's load and its PCIe link",
	}
	for _, port := range waiting {
		f.Measures = append(f.Measures, report.Figure(t.AtPort(port), "stalled", t.stalled(port)))
	}
	if t.load(bottleneck) >= fullLink {
		f.Summary = fmt.Sprintf("the link is full, at %.0f of %.0f Gb/s", sent, rate)
		f.Advice = "the cause is heavy traffic, not a faulty cable; 'ibkit top' shows which ports are sending"
	}
	if t.mayGoOnUnseen(bottleneck) && t.load(bottleneck) < fullLink {
		f.Summary = fmt.Sprintf("traffic is held up, at %.0f of %.0f Gb/s", sent, rate)
		f.Advice = "the cause may be outside the paths of these hosts; run check without --hosts"
	}
	f.Summary += fmt.Sprintf("; %s up to %.0f%% of the time", words.Count(len(waiting), "port waits", "ports wait"), 100*f.Weight)
	if 100*f.Weight >= t.Settings.Value(congestionWarning) {
		f.Severity = report.Warning
	}
	return f
}

// mayGoOnUnseen reports whether p leads to a switch with ports whose counters were left out.
func (t traffic) mayGoOnUnseen(p *fabric.Port) bool {
	isLeftOut := func(q *fabric.Port) bool { return q.Peer != nil && !t.Seen.isWatched(q) }
	return p.Peer != nil && p.Peer.Node.IsSwitch() && len(site.PortsOf(p.Peer.Node, isLeftOut)) > 0
}

// stalled returns the share of the time in which p had data and no credit to send it.
func (t traffic) stalled(p *fabric.Port) float64 {
	h := t.Histories()[p]
	if h == nil || h.Waited == 0 {
		return 0
	}
	return min(float64(h.Waited)*t.Seen.Ticks.Seconds(p)/h.Elapsed.Seconds(), 1)
}

// load returns the share of its rate at which p sent.
func (t traffic) load(p *fabric.Port) float64 {
	if h, gbps := t.Histories()[p], site.RateOf(p).Gbps(); h != nil && gbps > 0 {
		return h.Sent / gbps
	}
	return 0
}

// bottleneck follows back pressure to its source. Counters do not say where a port's packets go next, so at
// each switch it takes the exit that waits longest, or else the fullest.
func (t traffic) bottleneck(p *fabric.Port) *fabric.Port {
	for seen := []*fabric.Node{p.Node}; p.Peer != nil && p.Peer.Node.IsSwitch() && !slices.Contains(seen, p.Peer.Node); {
		seen = append(seen, p.Peer.Node)
		// Packets that have begun to descend do not climb again, and none goes back to where it came from.
		exits := site.PortsOf(p.Peer.Node, func(q *fabric.Port) bool {
			climbsAgain := t.Facing(p) == site.Down && t.Facing(q) == site.Up
			return q.Peer != nil && q.Peer.Node != p.Node && !climbsAgain
		})
		if len(exits) == 0 {
			break
		}
		longest := slices.MaxFunc(exits, func(a, b *fabric.Port) int { return cmp.Compare(t.stalled(a), t.stalled(b)) })
		if t.stalled(longest) >= t.longWait {
			p = longest
			continue
		}
		fullest := slices.MaxFunc(exits, func(a, b *fabric.Port) int { return cmp.Compare(t.load(a), t.load(b)) })
		if t.load(fullest) >= fullLink {
			return fullest
		}
		break
	}
	return p
}
