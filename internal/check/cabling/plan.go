package cabling

import (
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
)

// comparison is a plan laid over the fabric.
type comparison struct {
	*directory
	broken     []plannedCable        // those that are not in place
	settled    map[*fabric.Port]bool // the ports whose cables are as planned, or have a finding
	mentions   map[*fabric.Node]bool
	anyAdapter map[*fabric.Port]bool           // those that lead to their planned host, of which the plan names no adapter
	inPlace    map[*fabric.Port]cables.Cable   // by both ends
	behind     map[*fabric.Port]Occupant       // what the plan has behind ports without a known peer
	spare      map[plannedNode]bool            // see lost
	missed     map[plannedNode]*report.Finding // the absent nodes, by GUID or else by folded name
	labels     map[*fabric.Port]string         // those of the plan, for cables that are in place or should be in an empty port
	labelled   map[*report.Finding]bool        // the findings that have their labels
	// unknownCages has the lines that cannot be judged, since a switch's labels are not known; see also excuse.
	unknownCages []int
	excused      map[*fabric.Port]bool
	// A plan may hold only the cables between switches, or only those of adapters.
	trunks, hosts bool
}

// plannedTrunks reports whether the plan, and not the tiers, says how these switches should be joined.
func (a *Analysis) plannedTrunks(switches ...*fabric.Node) bool {
	return a.plan != nil && a.plan.trunks && slices.ContainsFunc(switches, func(n *fabric.Node) bool { return a.plan.mentions[n] })
}

func (a *Analysis) plannedHosts(leaf *fabric.Node) bool {
	return a.plan != nil && a.plan.hosts && a.plan.mentions[leaf]
}

// PlannedRate returns the rate in Gb/s that the plan has for p's cable, or 0. It is stated if it comes from a table, and not
// from a listing or a snapshot.
func (a *Analysis) PlannedRate(p *fabric.Port) (gbps float64, stated bool) {
	if a.plan == nil {
		return 0, false
	}
	c := a.plan.inPlace[p]
	return c.Gbps, c.Gbps > 0 && c.Line > 0
}

// UnknownCages returns the lines of the plan that were not judged, since they give a cage of a switch whose labels
// are not known.
func (a *Analysis) UnknownCages() []int {
	if a.plan == nil {
		return nil
	}
	return a.plan.unknownCages
}

// planDecides reports whether the plan says which adapter belongs on a leaf's port, or has a finding there. A plan that
// names only the host leaves the choice to the rails.
func (a *Analysis) planDecides(p *fabric.Port) bool {
	return a.plannedHosts(p.Node) && !a.plan.anyAdapter[p]
}

// layPlan comes first, so that the plan can name what is behind silent and disabled ports.
func (a *Analysis) layPlan() *comparison {
	if len(a.in.Plan) == 0 {
		return nil
	}
	c := &comparison{
		directory: a.newDirectory(), settled: map[*fabric.Port]bool{}, mentions: map[*fabric.Node]bool{},
		anyAdapter: map[*fabric.Port]bool{}, inPlace: map[*fabric.Port]cables.Cable{},
		behind: map[*fabric.Port]Occupant{},
		labels: map[*fabric.Port]string{}, labelled: map[*report.Finding]bool{}, excused: map[*fabric.Port]bool{},
		spare: map[plannedNode]bool{}, missed: map[plannedNode]*report.Finding{},
	}
	degree := lists.Census[plannedNode]{}
	all := lists.Map(a.in.Plan, c.cable)
	for _, cable := range all {
		degree[cable[0].plannedNode]++
		degree[cable[1].plannedNode]++
	}
	for i, cable := range all {
		near, far := cable[0], cable[1]
		switch p := near.port(); {
		case slices.ContainsFunc(cable[:], c.hasUnknownCage):
			c.unknownCages = append(c.unknownCages, a.in.Plan[i].Line)
			c.excuse(cable)
			continue
		case p != nil && c.is(far, p.Peer):
			c.settle(p)
			c.labels[p], c.labels[p.Peer] = near.label, near.label
			c.inPlace[p], c.inPlace[p.Peer] = a.in.Plan[i], a.in.Plan[i]
			c.anyAdapter[p] = far.node == nil
			far.node = p.Peer.Node
		default:
			c.broken = append(c.broken, cable)
			a.expect(c, near, far, degree)
			a.expect(c, far, near, degree)
		}
		c.mentions[near.node], c.mentions[far.node] = true, true
		switch {
		case near.node == nil || far.node == nil:
		case near.node.IsSwitch() && far.node.IsSwitch():
			c.trunks = true
		default:
			c.hosts = true
		}
	}
	delete(c.mentions, nil)
	return c
}

// expect notes what the plan has behind a port without a known peer.
func (a *Analysis) expect(c *comparison, near, far plannedEnd, degree lists.Census[plannedNode]) {
	const adapterPorts = 2
	if p := near.port(); p != nil && p.Peer == nil {
		o := Occupant{
			Name: a.plannedName(far), GUID: far.guid, Switch: degree[far.plannedNode] > adapterPorts && a.Facing(p) != site.ToHost,
		}
		if far.node != nil {
			o.GUID = far.node.GUID()
		}
		if !o.Switch {
			o.Host = hostOf(far.plannedNode)
		}
		c.behind[p], c.labels[p] = o, near.label
	}
}

// hostOf returns the host that a planned node is named after, if it is an adapter.
func hostOf(n plannedNode) string {
	if host, _, ok := strings.Cut(n.name, " "); ok && strings.Count(n.name, " ") == 1 {
		return fabric.WithoutDomain(host)
	}
	return ""
}
