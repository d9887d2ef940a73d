package check

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/paths/multicast"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// The kinds of multicastRule.
var (
	MulticastLoop        = report.Kind{Name: "multicast_loop", Rank: report.RankRoutes + 50, WholeSubnet: true}
	MulticastUnreachable = report.Kind{Name: "multicast_unreachable", Rank: report.RankRoutes + 60}
)

const rebuildTrees = paths.Reroute + "; if this continues, read its log, and compare with 'ibroute -M'"

var topicMulticast = report.Topic{Name: "multicast"}

var needMulticast = &need{
	Read: func(r *reader) (err error) {
		options := multicast.Options{Options: r.scope.Options, Partitions: r.Partitions, NoSA: r.lacksSA()}
		groups, err := multicast.Read(r.ctx, r.client, r.Fabric, options)
		if err == nil && r.keep(lists.Filter(groups.Gaps, func(g fabric.Gap) bool { return timedOut(g) || g.NotCaptured() })) {
			r.Multicast = groups
		}
		return err
	},
	Lacks: func(o *Observations) string {
		return o.whyNot(o.Multicast != nil, "the multicast tables were not read")
	},
}

// multicastRule judges the trees of the groups. It follows the rules whose findings explain why a link of a tree is idle.
var multicastRule = &rule{
	Topic: topicMulticast, Optional: true,
	Needs: []*need{needMulticast},
	After: []*rule{cablingRule, stuckRule, routesRule},
	Kinds: []report.Kind{MulticastLoop, MulticastUnreachable},
	Run: func(p *pass) {
		m := p.Seen.Multicast
		if refused := len(m.Gaps) - lists.Count(m.Gaps, timedOut); refused > 0 {
			p.SkipPart(topicMulticast, "some switches refused to give their multicast tables")
		}
		if m.MoreLIDs {
			const text = "only the first %d groups and the IPoIB broadcast groups were followed"
			p.SkipPart(topicMulticast, fmt.Sprintf(text, multicast.MaxGroups))
		}
		// One wrong table breaks many groups, so those that break at one switch are one finding.
		loops, cuts := m.Inspect()
		for _, same := range lists.Connected(loops, func(l multicast.Loop) []*fabric.Node { return lists.Map(l.Exits, site.NodeOf) }) {
			p.multicastLoop(same)
		}
		for _, same := range lists.Connected(cuts, func(c multicast.Cut) []*fabric.Node { return lists.Map(placeOfCut(c), site.NodeOf) }) {
			p.multicastCut(same)
		}
	},
}

// groupNames words multicast LIDs.
func (p *pass) groupNames(lids []mad.LID) string {
	for _, b := range p.Seen.Multicast.Broadcasts {
		if len(lids) == 1 && b.MLID == lids[0] {
			return fmt.Sprintf("%s (MLID %#x)", broadcastName(b), uint16(b.MLID))
		}
	}
	numbers := words.Series(lists.Map(lids, func(lid mad.LID) string { return fmt.Sprintf("%#x", uint16(lid)) }))
	if len(lids) == 1 {
		return "multicast group " + numbers
	}
	return "multicast groups " + numbers
}

func (p *pass) multicastLoop(loops []multicast.Loop) {
	exits := lists.Distinct(lists.FlatMap(loops, func(l multicast.Loop) []*fabric.Port { return l.Exits }))
	groups := p.groupNames(lists.Map(loops, func(l multicast.Loop) mad.LID { return l.LID }))
	p.Report(report.Finding{
		Kind: MulticastLoop, Severity: report.Error, Weight: float64(len(loops)), Advice: rebuildTrees,
		Subject:  p.NodeNames(exits),
		Ports:    p.Ports(lists.FlatMap(exits, site.Ends)...),
		Summary:  "packets of " + groups + " are copied in a loop, which can flood the fabric",
		Evidence: []string{"they loop through " + p.circle(loops[0].Exits) + " (there may be other loops)"},
	})
}

// placeOfCut returns the ports of switches at which a tree is broken, as far as the tables show that.
func placeOfCut(c multicast.Cut) []*fabric.Port {
	if place := slices.Concat(c.Omitted, c.Idle); len(place) > 0 {
		return place
	}
	return lists.Map(c.CutOff, func(member *fabric.Port) *fabric.Port { return member.Peer })
}

func (p *pass) multicastCut(cuts []multicast.Cut) {
	all := func(ports func(multicast.Cut) []*fabric.Port) []*fabric.Port {
		return lists.Distinct(lists.FlatMap(cuts, ports))
	}
	place := all(placeOfCut)
	cutOff := all(func(c multicast.Cut) []*fabric.Port { return c.CutOff })
	omitted := all(func(c multicast.Cut) []*fabric.Port { return c.Omitted })
	idle := all(func(c multicast.Cut) []*fabric.Port { return c.Idle })
	members := words.Count(len(cutOff), "member is", "members are")
	if len(cuts) == 1 {
		members = fmt.Sprintf("%s of %s members are", words.Thousands(len(cutOff)), words.Thousands(cuts[0].Members))
		if len(cutOff) == 1 {
			members = fmt.Sprintf("1 of %s members is", words.Thousands(cuts[0].Members))
		}
	}
	groups := p.groupNames(lists.Map(cuts, func(c multicast.Cut) mad.LID { return c.LID }))
	f := report.Finding{
		Kind: MulticastUnreachable, Severity: report.Error, Weight: float64(len(cutOff)), Advice: rebuildTrees,
		Subject: p.Labels(place), Ports: p.Ports(slices.Concat(place, cutOff)...),
		Summary:  members + " cut off from the rest of " + groups,
		Evidence: []string{"cut off: " + p.NodeNames(cutOff)},
		Measures: []report.Measure{report.Figure(nil, "cut_members", len(cutOff))},
	}
	if len(omitted) > 0 {
		f.Evidence = append(f.Evidence, "the multicast table leaves out "+p.Labels(omitted))
	}
	if len(idle) > 0 {
		f.Evidence = append(f.Evidence, "the tree leads into "+p.Labels(idle)+", where no traffic passes")
	}
	if len(omitted) == 0 {
		f.Cause = report.Cause{Finding: p.whyIdle(idle), Separate: true, Evidence: []string{f.Summary}}
	}
	if f.Cause.Finding == nil && p.Job != nil {
		f.Pairs = new(pairsWith(len(p.Job.among(cutOff)), len(p.Job.ports)))
	}
	p.Report(f)
}

// whyIdle returns the first finding that explains one of some ports that carry no traffic, or nil.
func (p *pass) whyIdle(ports []*fabric.Port) *report.Finding {
	blocked := faultsAt(lists.Filter(p.Found, func(f *report.Finding) bool { return f.Kind.Blocks || f.Kind == Unreachable }))
	for _, port := range ports {
		if cause := cmp.Or(blocked[port], p.Cabling.WhyNoLink(port)); cause != nil {
			return cause
		}
	}
	return nil
}
