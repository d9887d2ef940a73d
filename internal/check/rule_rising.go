package check

import (
	"maps"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// NodeRestarted is the kind of a node whose counters began again.
var NodeRestarted = report.Kind{Name: "node_restarted", Rank: report.RankSymptoms}

// risingRule judges each cable by the counters that rose at its ends.
var risingRule = &rule{
	Topic:      report.TopicRisingErrors,
	Needs:      []*need{needCounters, needTwoSamples},
	After:      setupRules,
	Kinds:      []report.Kind{counts.LinkFlapping, counts.LinkErrors, counts.PacketDrops, NodeRestarted},
	Thresholds: counts.Thresholds(),
	Run: func(p *pass) {
		histories := slices.Collect(maps.Values(p.Histories()))
		if once := lists.Count(histories, func(h *counts.History) bool { return h.Elapsed == 0 }); once > 0 {
			p.SkipPart(p.rule.Topic, words.Count(once, "port has", "ports have")+" no earlier sample")
		}
		anyDamage, failures := slices.ContainsFunc(histories, (*counts.History).Damaged), setupFailuresIn(p.Found)
		var restarts []*fabric.Port
		for near, cable := range p.cablesWithErrors() {
			if end := p.restartedEnd(near); end != nil {
				restarts = append(restarts, end)
				continue
			}
			for _, f := range cable.Rising(anyDamage) {
				if f.Kind == counts.PacketDrops && slices.ContainsFunc(site.Ends(near), site.Stuck) {
					f.Cause = failures.at(near)
				}
				p.ReportCable(near, f)
			}
		}
		boxes, portsOf := lists.GroupBy(restarts, func(port *fabric.Port) site.Box { return p.BoxOf(port.Node) })
		for _, box := range boxes {
			restarted(p, box, portsOf[box])
		}
	},
}

// restartedEnd returns the end of a cable whose node has restarted, or nil: its counters began again, while those of
// the other end went on and saw the link go down a few times at most.
func (p *pass) restartedEnd(near *fabric.Port) *fabric.Port {
	const downsPerBoot = 3 // firmware, boot loader and driver each reset the port
	for _, end := range site.Ends(near) {
		own, other := p.Histories()[end], p.Histories()[end.Peer]
		if own == nil || other == nil {
			return nil
		}
		if _, downs := other.Downs(); own.Cleared && !other.Cleared && downs > 0 && downs <= downsPerBoot {
			return end
		}
	}
	return nil
}

func restarted(p *pass, box site.Box, ports []*fabric.Port) {
	f := report.Finding{
		Kind: NodeRestarted, Subject: p.BoxName(box), Ports: lists.FlatMap(ports, p.Cable),
		Nodes:    p.Nodes(site.NodesOf(ports)...),
		Counters: lists.FlatMap(ports, func(port *fabric.Port) []report.Count { return p.countersOf(port).DownCounts() }),
		Summary: "it seems to have restarted: its counters started again from zero, and " + words.Count(len(ports), "link",
			"links") + " went down",
		Advice: "no action is needed if the restart was planned",
	}
	if box.IsSwitch() {
		f.Severity, f.Advice = report.Warning, "if the restart was not planned, read the switch's log and check its power"
	}
	p.Report(f)
}
