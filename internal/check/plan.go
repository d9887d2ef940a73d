package check

import (
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
)

// comparison is a plan laid over the fabric.
type comparison struct {
	*directory
	broken   []plannedCable        // those that are not in place
	settled  map[*fabric.Port]bool // the ports whose cables are as planned, or have a finding
	mentions map[*fabric.Node]bool
	spare    map[plannedNode]bool     // see lost
	missed   map[plannedNode]*Finding // the absent nodes, by GUID or else by folded name
	// A plan may hold only the cables between switches, or only those of adapters.
	trunks, hosts bool
}

// plannedTrunks reports whether the plan, and not the tiers, says how these switches should be joined.
func (j *judge) plannedTrunks(switches []*fabric.Node) bool {
	return j.plan != nil && j.plan.trunks && slices.ContainsFunc(switches, func(n *fabric.Node) bool { return j.plan.mentions[n] })
}

func (j *judge) plannedHosts(leaf *fabric.Node) bool {
	return j.plan != nil && j.plan.hosts && j.plan.mentions[leaf]
}

// layPlan comes first, so that the plan can name what is behind silent and disabled ports.
func (j *judge) layPlan() {
	if len(j.Plan) == 0 {
		return
	}
	c := &comparison{directory: j.newDirectory(), settled: map[*fabric.Port]bool{}, mentions: map[*fabric.Node]bool{}, spare: map[plannedNode]bool{}, missed: map[plannedNode]*Finding{}}
	j.plan = c
	degree := census[plannedNode]{}
	all := mapped(j.Plan, c.cable)
	for _, cable := range all {
		degree[cable[0].plannedNode]++
		degree[cable[1].plannedNode]++
	}
	for _, cable := range all {
		a, b := cable[0], cable[1]
		c.mentions[a.node], c.mentions[b.node] = true, true
		if p := a.port(); p != nil && c.is(b, p.Peer) {
			c.settled[p], c.settled[p.Peer], c.mentions[p.Peer.Node] = true, true, true
			b.node = p.Peer.Node
		} else {
			c.broken = append(c.broken, cable)
			j.expect(a, b, degree)
			j.expect(b, a, degree)
		}
		if a.node != nil && b.node != nil {
			trunk := a.node.IsSwitch() && b.node.IsSwitch()
			c.trunks, c.hosts = c.trunks || trunk, c.hosts || !trunk
		}
	}
}

// expect notes what the plan has behind a port without a known peer.
func (j *judge) expect(near, far plannedEnd, degree census[plannedNode]) {
	const adapterPorts = 2
	if p := near.port(); p != nil && p.Peer == nil {
		o := Occupant{Name: j.plannedName(far), GUID: far.guid, Switch: degree[far.plannedNode] > adapterPorts && j.facing(p) != toHost}
		if !o.Switch {
			o.Host = hostOf(far.plannedNode)
		}
		j.planned[p] = o
	}
}

// hostOf returns the host that a planned node is named after, if it is an adapter.
func hostOf(n plannedNode) string {
	if host, _, ok := strings.Cut(n.name, " "); ok && strings.Count(n.name, " ") == 1 {
		return host
	}
	return ""
}

func (j *judge) comparePlan() {
	c := j.plan
	if c == nil || j.explained[j.Fabric.Start] != nil {
		return
	}
	wanted := map[*fabric.Port]plannedCable{}
	for _, cable := range c.broken {
		wanted[cable[0].port()], wanted[cable[1].port()] = cable, plannedCable{cable[1], cable[0]}
	}
	var absent, rest []plannedCable
	done := map[plannedCable]bool{}
	for _, cable := range c.broken {
		if other, ok := j.swapped(cable, wanted); ok {
			done[cable], done[other], done[plannedCable{other[1], other[0]}] = true, true, true
		}
	}
	for _, cable := range c.broken {
		switch {
		case done[cable] || j.misplaced(cable, wanted):
		case c.lost(cable[0]) || c.lost(cable[1]):
			absent = append(absent, cable)
		default:
			rest = append(rest, cable)
		}
	}
	j.missingCables(rest)
	j.missingNodes(absent)
	j.extraCables()
}

// lost reports whether no node of the fabric can be the planned one.
func (c *comparison) lost(e plannedEnd) bool {
	if e.node != nil {
		return false
	}
	// Thousands of adapters may have one name, so it is looked through once.
	key := plannedNode{foldName(e.name), min(e.guid, 1)}
	if _, known := c.spare[key]; !known {
		c.spare[key] = slices.ContainsFunc(c.namesakes(e.plannedNode), func(n *fabric.Node) bool { return e.guid == 0 || !c.mentions[n] })
	}
	return !c.spare[key]
}

// open reports whether p has a cable that is neither as planned nor reported yet.
func (c *comparison) open(p *fabric.Port) bool { return p != nil && p.Peer != nil && !c.settled[p] }

func (c *comparison) settle(ports ...*fabric.Port) {
	for _, p := range ports {
		c.settled[p], c.settled[p.Peer] = true, true
	}
}

// swapped finds the planned cable that has changed ends with this one.
func (j *judge) swapped(cable plannedCable, wanted map[*fabric.Port]plannedCable) (other plannedCable, ok bool) {
	c, a := j.plan, cable[0].port()
	if !c.open(a) {
		return other, false
	}
	// The plan has a-b and d-e, and the fabric a-d and b-e.
	d := a.Peer
	other, ok = wanted[d]
	b, e := cable[1].port(), other[1].port()
	if !ok || b == nil || e == nil || b.Peer != e || e == a {
		return other, false
	}
	c.settle(a, b)
	x, y := a, e
	if a.Node != e.Node && boxOf(b.Node) == boxOf(d.Node) {
		x, y = b, d
	}
	j.add(Finding{
		Kind: CablesSwapped, Severity: Warning, Subject: j.label(x) + " and " + j.label(y), Ports: j.ports(a, d, e, b),
		Summary:  "two cables have changed places",
		Evidence: []string{j.leads(a, j.label(b)), j.leads(e, j.label(d))},
		Advice:   fmt.Sprintf("swap these two: the plugs in %s and %s", j.label(x), j.label(y)),
	})
	return other, true
}

func (j *judge) leads(p *fabric.Port, planned string) string {
	return fmt.Sprintf("%s leads to %s, where the plan has %s", j.label(p), j.label(p.Peer), planned)
}

// misplaced reports a cable that has one end where the plan has it. If both planned ports have cables, the one
// that reaches the right node is taken, or else that of the adapter. A cable that belongs to the planned
// adapter at its other end is left to that one.
func (j *judge) misplaced(cable plannedCable, wanted map[*fabric.Port]plannedCable) bool {
	c := j.plan
	right, wrong := cable[1], cable[0]
	if p := wrong.port(); !c.open(right.port()) || c.open(p) && p.Peer.Node == right.node && right.port().Peer.Node != wrong.node {
		right, wrong = wrong, right
	}
	p := right.port()
	if !c.open(p) {
		return false
	}
	if theirs, planned := wanted[p.Peer]; planned && p.Peer.Node != wrong.node && (!p.Peer.Node.IsSwitch() || theirs[1].node == p.Node) {
		return false
	}
	c.settle(p)
	f := Finding{
		Kind: CableMisplaced, Severity: Warning, Subject: j.label(p), Ports: j.cable(p),
		Summary: fmt.Sprintf("leads to %s, where the plan has %s", j.label(p.Peer), j.plannedLabel(wrong)),
		Advice:  fmt.Sprintf("move the plug in %s to %s", j.label(p.Peer), j.plannedLabel(wrong)),
	}
	if wrong.node == nil {
		f.Advice = "if that node has been replaced or renamed, correct the plan"
	}
	j.add(f)
	return true
}

// accounted reports whether an end of a planned cable is silent or disabled, which has its own finding.
func (j *judge) accounted(cable plannedCable) bool {
	return slices.ContainsFunc(cable[:], func(e plannedEnd) bool {
		p := e.port()
		return p != nil && p.Peer == nil && (j.explained[p] != nil || p.Up() || p.Info == nil && !j.listing())
	})
}

func (j *judge) missingCables(list []plannedCable) {
	unplaced := 0
	for _, cable := range list {
		switch {
		case cable[0].node == nil:
			unplaced++
		case !j.accounted(cable):
			j.add(Finding{
				Kind: MissingCable, Severity: Warning, Subject: j.plannedLabel(cable[0]) + " - " + j.plannedLabel(cable[1]), Ports: j.plannedPorts(cable),
				Summary: "this cable of the plan is not there, or has no link",
				Advice:  "plug it in, reseat it or replace it",
			})
		}
	}
	if unplaced > 0 {
		j.skip(topicPlan, count(unplaced, "cable joins", "cables join")+" nodes that share their names with others; give their GUIDs")
	}
}

// missingNodes makes one finding of the absent nodes that hang together, such as a leaf and its hosts, or the
// adapters of one host.
func (j *judge) missingNodes(list []plannedCable) {
	lostEnds := func(cable plannedCable) []plannedEnd { return filtered(cable[:], j.plan.lost) }
	for _, group := range connected(list, func(cable plannedCable) (keys []plannedNode) {
		for _, e := range lostEnds(cable) {
			// A host does not join the absent switches that it hangs from.
			if keys = append(keys, e.plannedNode); hostOf(e.plannedNode) != "" && cable[0].node != nil {
				keys = append(keys, plannedNode{name: hostOf(e.plannedNode)})
			}
		}
		return keys
	}) {
		if slices.ContainsFunc(group, j.accounted) {
			continue
		}
		f := Finding{Kind: MissingNode, Severity: Warning, Advice: "check its power and its cables; if it is gone for good, correct the plan"}
		nodes, cablesOf := groupBy(slices.Concat(mapped(group, lostEnds)...), func(e plannedEnd) plannedNode { return e.plannedNode })
		slices.SortStableFunc(nodes, func(a, b plannedNode) int { return len(cablesOf[b]) - len(cablesOf[a]) })
		for _, n := range nodes {
			f.Nodes = append(f.Nodes, absentNode(j.plannedName(cablesOf[n][0]), n.guid))
		}
		var stubs []string
		for _, cable := range filtered(group, func(cable plannedCable) bool { return cable[0].node != nil }) {
			f.Ports, stubs = append(f.Ports, j.plannedPorts(cable)...), append(stubs, j.plannedLabel(cable[0]))
		}
		f.Subject, f.Summary, f.Weight = f.Nodes[0].Name, "it is in the plan, but not on the fabric", float64(len(group))
		if len(stubs) > 0 {
			f.Evidence = append(f.Evidence, "it should hang from "+series(stubs))
		} else {
			f.Advice = "no cable of the plan joins it to a node that is there; check that the plan is of this fabric, and uses its names"
		}
		if len(nodes) > 1 {
			f.Evidence = append(f.Evidence, "gone with it: "+series(mapped(f.Nodes[1:], func(n Node) string { return n.Name })))
		}
		added := j.add(f)
		for _, n := range nodes {
			if n.name = foldName(n.name); n.guid != 0 {
				n.name = ""
			}
			j.plan.missed[n] = added
		}
	}
}

// extraCables makes one finding of all the cables of new nodes that hang together.
func (j *judge) extraCables() {
	c := j.plan
	var extra []*fabric.Port
	for a, b := range j.Fabric.Links() {
		if trunk := a.Node.IsSwitch() && b.Node.IsSwitch(); c.open(a) && !internal(a) && (trunk && c.trunks || !trunk && c.hosts) {
			extra = append(extra, j.nearEnd(a))
		}
	}
	strangers := func(p *fabric.Port) []*fabric.Node {
		return filtered([]*fabric.Node{p.Node, p.Peer.Node}, func(n *fabric.Node) bool { return !c.mentions[n] })
	}
	for _, group := range connected(extra, func(p *fabric.Port) []box { return mapped(strangers(p), boxOf) }) {
		touching := filtered(group, func(p *fabric.Port) bool { return len(strangers(p)) < 2 })
		if len(touching) == 0 {
			continue
		}
		f := Finding{
			Kind: ExtraCable, Severity: Warning, Ports: slices.Concat(mapped(touching, j.cable)...),
			Summary: "this cable is not in the plan", Advice: "take it out, or add it to the plan",
		}
		if len(group) > 1 {
			nodes := distinct(slices.Concat(mapped(slices.Concat(touching, group), strangers)...))
			f.Nodes, f.Subject = j.nodes(nodes...), series(mapped(nodes, j.name))
			f.Summary = fmt.Sprintf("not in the plan, with %d cables", len(group))
			f.Evidence = mapped(touching, j.cableLabel)
		}
		j.add(f)
	}
}
