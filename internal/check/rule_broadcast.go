package check

import (
	"errors"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/paths/multicast"
	"ibkit/internal/text/words"
	"ibkit/umad"
)

// BroadcastRefused is the kind of ports that cannot join an IPoIB broadcast group.
var BroadcastRefused = report.Kind{Name: "broadcast_refused", Rank: report.RankRoutes + 70, Parts: report.ByPlace}

// broadcastRule follows the rules whose findings explain a low rate or MTU. The other ports of a group are one
// finding, since its settings are what they have in common.
var broadcastRule = &rule{
	Topic: topicMulticast, Optional: true,
	Needs: []*need{needMulticast},
	After: []*rule{rateRule, mismatchRule},
	Kinds: []report.Kind{BroadcastRefused},
	Run: func(p *pass) {
		p.unseenBroadcasts()
		faults := faultsAt(p.Found)
		for _, b := range p.Seen.Multicast.Broadcasts {
			refused := lists.Filter(b.Ports, func(port *fabric.Port) bool { return port == port.FirstPlane() && b.Refuses(port) })
			causes, portsOf := lists.GroupBy(refused, func(port *fabric.Port) *report.Finding { return faults[port] })
			for _, cause := range causes {
				f := p.refusedPorts(b, portsOf[cause])
				f.Cause = report.Cause{Finding: cause, Separate: true, Evidence: []string{f.Summary}}
				p.Report(f)
			}
		}
	},
}

// unseenBroadcasts says what the SA did not tell.
func (p *pass) unseenBroadcasts() {
	m, tables := p.Seen.Multicast, p.Seen.Partitions
	switch {
	case errors.Is(m.SAError, umad.ErrNotCaptured):
		p.SkipPart(topicMulticast, "the snapshot does not have the SA's records of the IPoIB broadcast groups or their members")
	case m.SAError != nil || p.Seen.lacksSA():
		p.SkipPart(topicMulticast, "the SA did not report the IPoIB broadcast groups or their members")
	case m.Unasked > 0:
		ports := words.Count(m.Unasked, "port has", "ports have")
		p.SkipPart(topicMulticast, "the SA was not asked whether "+ports+" joined a broadcast group")
	}
	own, known := tables[p.Fabric.Start.Base()]
	others := slices.DeleteFunc(tables.Union(paths.Ends(p.Fabric)), own.Has)
	if known && len(others) > 0 {
		partitions := words.Count(len(others), "partition", "partitions")
		p.SkipPart(topicMulticast, "the SA hides the IPoIB broadcast groups of the "+partitions+" that this port is not in")
	}
}

func broadcastName(b multicast.Broadcast) string {
	return "the IPoIB broadcast group of partition " + b.PKey.Partition().String()
}

func (p *pass) refusedPorts(b multicast.Broadcast, ports []*fabric.Port) report.Finding {
	f := report.Finding{
		Kind: BroadcastRefused, Severity: report.Error, Subject: p.Labels(ports), Ports: p.Ports(ports...), Weight: float64(len(ports)),
		Advice: "lower the group's rate or MTU in " + partitionSettings + ", or give these ports better links",
	}
	var needs []string
	if slow := lists.Filter(ports, b.TooSlow); len(slow) > 0 {
		needs = append(needs, fmt.Sprintf("%g Gb/s", b.Rate.Gbps()))
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s runs at %g Gb/s", p.Label(slow[0]), multicast.RateOf(slow[0]).Gbps()))
		for _, port := range slow {
			f.Measures = append(f.Measures, report.Compared(p.AtPort(port), "group_rate", multicast.RateOf(port).Gbps(), b.Rate.Gbps()))
		}
	}
	if small := lists.Filter(ports, b.TooSmall); len(small) > 0 {
		needs = append(needs, fmt.Sprintf("an MTU of %d", b.MTU.Bytes()))
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s has an MTU of %d", p.Label(small[0]), small[0].Info.NeighborMTU.Bytes()))
		for _, port := range small {
			f.Measures = append(f.Measures, report.Compared(p.AtPort(port), "group_mtu", port.Info.NeighborMTU.Bytes(), b.MTU.Bytes()))
		}
	}
	count := words.Count(len(ports), "port", "ports")
	f.Summary = fmt.Sprintf("%s cannot join %s, which needs %s", count, broadcastName(b), words.Series(needs))
	return f
}
