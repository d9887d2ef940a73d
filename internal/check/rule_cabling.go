package check

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

var (
	topicPlan      = report.Topic{Name: "plan", Words: "part of the plan"}
	topicLostLinks = report.Topic{Name: "lost_links"}
)

// cablingRule says why ports have no link, or the wrong one. A rule that follows it may ask the analysis.
var cablingRule = &rule{
	Uses: []*need{needOccupants, needUsedPorts, needRoutes, needJobPaths},
	Kinds: []report.Kind{
		cabling.SilentNode, cabling.PortDisabled, cabling.MissingSwitch, cabling.MissingUplinks, cabling.UnevenUplinks,
		cabling.SameTierLink, cabling.WrongRail, cabling.LostPlane, report.MissingAdapter,
		cabling.MissingNode, cabling.MissingCable, cabling.CablesSwapped, cabling.CableMisplaced, cabling.ExtraCable,
	},
	Run: func(p *pass) {
		in := cabling.Input{Used: p.Seen.Used, Occupants: p.Seen.Occupants, Plan: p.Plan, Before: p.Seen.Before}
		if reason := whyNotComparable(p.Seen); reason != "" {
			p.SkipPart(topicLostLinks, reason)
			in.Before = nil
		}
		p.Cabling = cabling.Analyse(p.Site, in)
		p.findings = p.Cabling.Findings
		if n := p.Cabling.Unplaced; n > 0 {
			p.SkipPart(topicPlan,
				words.Count(n, "cable joins", "cables join")+" nodes that share their names with others; give their GUIDs")
		}
		if lines := p.Cabling.UnknownCages(); len(lines) > 0 {
			const reason = "%s a cage of a switch whose labels are not known, the first on line %d; give the port's number"
			p.SkipPart(topicPlan, fmt.Sprintf(reason, words.Count(len(lines), "cable names", "cables name"), lines[0]))
		}
		if len(in.Plan) == 0 {
			p.NotAsked(cabling.CablesSwapped, cabling.CableMisplaced, cabling.ExtraCable)
		}
		if len(in.Plan) == 0 && in.Before == nil {
			p.NotAsked(cabling.MissingNode, cabling.MissingCable)
		}
		if p.Listing() {
			p.NotAsked(cabling.SilentNode, cabling.PortDisabled)
		}
	},
}

// whyNotComparable says why the snapshot cannot tell what was lost, if there is one and it cannot. A file without
// counters has no time, and is taken to be the later one.
func whyNotComparable(o *Observations) string {
	switch {
	case o.Before == nil:
	case o.Fabric.Unknown.Has(fabric.UnknownIdentity):
		return "this listing has no node GUIDs to compare with the snapshot's"
	case !slices.ContainsFunc(o.Fabric.Nodes, func(n *fabric.Node) bool { return o.Before.Node(n.GUID()) != nil }):
		return "the snapshot has no node of this fabric; was it anonymized?"
	case sampled(o.Earlier) && sampled(o.Counters) && !o.Earlier.Samples[0].Time.Before(o.Counters.Samples[0].Time):
		return "the snapshot is not older than what is checked"
	}
	return ""
}

// needUsedPorts tells empty ports from links that were lost. What it cannot read is no gap.
var needUsedPorts = &need{Monitor: everyGraph, Read: func(r *reader) error {
	counters := fabric.CounterReader{Options: r.scope.Options, Detail: fabric.ErrorCounters}
	reading, err := counters.Read(r.ctx, r.client, lists.Filter(slices.Collect(r.Fabric.Ports()), site.Idle))
	if err == nil {
		r.NoteUsed(reading)
	}
	return err
}}

// NoteUsed sets Used from the ports of a reading that have no link.
func (o *Observations) NoteUsed(reading *fabric.Reading) {
	o.Used = make(map[*fabric.Port]bool, len(reading.Samples))
	for _, s := range reading.Samples {
		if site.Idle(s.Port) {
			packets := s.Counters().Named(counts.PacketsIn)
			o.Used[s.Port] = packets != nil && packets.Value > 0
		}
	}
}

// needOccupants asks the SA what it last saw behind the ports where nothing answers. It asks one question at a
// time and stops at the first failure, since the subnet manager of a sick fabric has other work.
var needOccupants = &need{Monitor: everyGraph, Read: func(r *reader) error {
	const most = 256
	r.Occupants = map[*fabric.Port]cabling.Occupant{}
	known := map[mad.LID]*mad.NodeRecord{}
	ports := lists.Filter(cabling.Unanswered(r.Fabric), func(p *fabric.Port) bool { return p.LID().Unicast() })
	for _, p := range ports[:min(len(ports), most)] {
		link, err := askSA(r, mad.LinkRecord{FromLID: p.LID(), FromPort: p.Number}, "FromLID", "FromPort")
		if err != nil {
			return r.ctx.Err()
		}
		if link == nil || r.Fabric.PortByLID(link.ToLID) != nil {
			continue
		}
		if known[link.ToLID] == nil {
			known[link.ToLID], err = askSA(r, mad.NodeRecord{LID: link.ToLID}, "LID")
			if err != nil {
				return r.ctx.Err()
			}
		}
		if record := known[link.ToLID]; record != nil {
			r.Occupants[p] = cabling.OccupantOf(&fabric.Node{Info: record.NodeInfo, Description: &record.Description})
		}
	}
	return nil
}}
