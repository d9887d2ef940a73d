package cabling

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

func (a *Analysis) comparePlan() {
	c := a.plan
	if c == nil {
		return
	}
	wanted := map[*fabric.Port]plannedCable{}
	for _, cable := range c.broken {
		wanted[cable[0].port()], wanted[cable[1].port()] = cable, plannedCable{cable[1], cable[0]}
	}
	var absent, rest []plannedCable
	done := map[plannedCable]bool{}
	for _, cable := range c.broken {
		if other, ok := a.swapped(cable, wanted); ok {
			done[cable], done[other], done[plannedCable{other[1], other[0]}] = true, true, true
		}
	}
	for _, cable := range c.broken {
		switch {
		case done[cable] || a.misplaced(cable, wanted):
		case c.lost(cable[0]) || c.lost(cable[1]):
			absent = append(absent, cable)
		default:
			rest = append(rest, cable)
		}
	}
	a.missingCables(rest)
	a.missingNodes(absent)
	a.extraCables()
}

// lost reports whether no node of the fabric can be the planned one.
func (c *comparison) lost(e plannedEnd) bool {
	if e.node != nil {
		return false
	}
	// Thousands of adapters may have one name, so it is looked through once.
	key := plannedNode{foldName(e.name), min(e.guid, 1)}
	if _, known := c.spare[key]; !known {
		free := func(n *fabric.Node) bool { return e.guid == 0 || !c.mentions[n] }
		c.spare[key] = slices.ContainsFunc(c.namesakes(e.plannedNode), free)
	}
	return !c.spare[key]
}

// open reports whether p has a cable that is neither as planned nor reported yet.
func (c *comparison) open(p *fabric.Port) bool {
	return p != nil && p.Peer != nil && !c.settled[p] && !c.excused[p]
}

func (c *comparison) settle(ports ...*fabric.Port) {
	for _, p := range ports {
		c.settled[p], c.settled[p.Peer] = true, true
	}
}

// swapped finds the planned cable that has changed ends with this one.
func (a *Analysis) swapped(cable plannedCable, wanted map[*fabric.Port]plannedCable) (other plannedCable, ok bool) {
	p := cable[0].port()
	if !a.plan.open(p) {
		return other, false
	}
	// The plan has p-q and r-s, and the fabric p-r and q-s.
	r := p.Peer
	other = wanted[r]
	q, s := cable[1].port(), other[1].port()
	if q == nil || s == nil || q.Peer != s || s == p {
		return other, false
	}
	a.plan.settle(p, q)
	x, y := p, s
	if p.Node != s.Node && a.BoxOf(q.Node) == a.BoxOf(r.Node) {
		x, y = q, r
	}
	swap := report.Finding{
		Kind: CablesSwapped, Severity: report.Warning, Subject: a.Label(x) + " and " + a.Label(y), Ports: a.Ports(p, r, s, q),
		Summary:  "two cables have changed places",
		Evidence: []string{a.leads(p, a.Label(q)), a.leads(s, a.Label(r))},
		Advice:   fmt.Sprintf("swap these two: the plugs in %s and %s", a.Label(x), a.Label(y)),
	}
	a.addPlanned(swap, cable, other)
	return other, true
}

func (a *Analysis) leads(p *fabric.Port, planned string) string {
	return fmt.Sprintf("%s leads to %s, but the plan has %s", a.Label(p), a.Label(p.Peer), planned)
}

// misplaced reports a cable that has one end where the plan has it. If both planned ports have cables, the one
// that reaches the right node is taken, or else that of the adapter. A cable that belongs to the planned
// adapter at its other end is left to that one.
func (a *Analysis) misplaced(cable plannedCable, wanted map[*fabric.Port]plannedCable) bool {
	c := a.plan
	right, wrong := cable[1], cable[0]
	reaches := func(from, to plannedEnd) bool { return c.open(from.port()) && from.port().Peer.Node == to.node }
	if !c.open(right.port()) || reaches(wrong, right) && !reaches(right, wrong) {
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
	f := report.Finding{
		Kind: CableMisplaced, Severity: report.Warning, Subject: a.Label(p), Ports: a.Cable(p),
		Summary: fmt.Sprintf("leads to %s, but the plan has %s", a.Label(p.Peer), a.plannedLabel(wrong)),
		Advice:  fmt.Sprintf("move the plug in %s to %s", a.Label(p.Peer), a.plannedLabel(wrong)),
	}
	if wrong.node == nil {
		f.Advice = "if that node has been replaced or renamed, correct the plan"
	}
	a.addPlanned(f, cable)
	return true
}

// accounted reports whether an end of a planned cable is silent or disabled, which has its own finding.
func (a *Analysis) accounted(cable plannedCable) bool {
	return slices.ContainsFunc(cable[:], func(e plannedEnd) bool {
		p := e.port()
		if p == nil || p.Peer != nil {
			return false
		}
		unread := p.Info == nil && !a.Listing()
		return a.explained[p] != nil || p.Up() || unread
	})
}

func (a *Analysis) missingCables(list []plannedCable) {
	for _, cable := range list {
		switch {
		case cable[0].node == nil:
			a.Unplaced++
		case !a.accounted(cable):
			a.addPlanned(report.Finding{
				Kind: MissingCable, Severity: report.Warning, Ports: a.plannedPorts(cable),
				Subject: a.plannedLabel(cable[0]) + " - " + a.plannedLabel(cable[1]),
				Summary: "this cable is in the plan, but it is missing or has no link",
				Advice:  "plug it in, reseat it or replace it",
			}, cable)
		}
	}
}

// missingNodes makes one finding of the absent nodes that belong together, such as a leaf and its hosts, or the
// adapters of one host.
func (a *Analysis) missingNodes(list []plannedCable) {
	absentAt := func(cable plannedCable) (keys []plannedNode) {
		for _, e := range a.plan.lostEnds(cable) {
			keys = append(keys, e.plannedNode)
			// A host does not join the absent switches that it is connected to.
			if host := hostOf(e.plannedNode); host != "" && cable[0].node != nil {
				keys = append(keys, plannedNode{name: host})
			}
		}
		return keys
	}
	for _, group := range lists.Connected(list, absentAt) {
		if !slices.ContainsFunc(group, a.accounted) {
			a.missingNode(group)
		}
	}
}

func (c *comparison) lostEnds(cable plannedCable) []plannedEnd { return lists.Filter(cable[:], c.lost) }

func (a *Analysis) missingNode(group []plannedCable) {
	f := report.Finding{
		Kind: MissingNode, Severity: report.Warning, Weight: float64(len(group)), Summary: "it is in the plan, but not on the fabric",
		Advice: "check its power and its cables; if it was removed permanently, correct the plan",
	}
	nodes, endsOf := lists.GroupBy(lists.FlatMap(group, a.plan.lostEnds), func(e plannedEnd) plannedNode { return e.plannedNode })
	slices.SortStableFunc(nodes, func(x, y plannedNode) int { return len(endsOf[y]) - len(endsOf[x]) })
	var names, ports []string
	for _, n := range nodes {
		name := a.plannedName(endsOf[n][0])
		f.Nodes = append(f.Nodes, report.AbsentNode(name, n.guid))
		names = append(names, a.AbsentName(name, n.guid))
	}
	for _, cable := range lists.Filter(group, func(cable plannedCable) bool { return cable[0].node != nil }) {
		f.Ports = append(f.Ports, a.plannedPorts(cable)...)
		ports = append(ports, a.plannedLabel(cable[0]))
	}
	f.Subject = names[0]
	if len(ports) > 0 {
		f.Evidence = append(f.Evidence, "it should be connected to "+words.Series(ports))
	} else {
		f.Advice = "the plan does not connect it to any node that was found; check that the plan is for this fabric and uses the same names"
	}
	if len(nodes) > 1 {
		f.Evidence = append(f.Evidence, "also missing: "+words.Series(names[1:]))
	}
	added := a.addPlanned(f, group...)
	for _, n := range nodes {
		key := plannedNode{guid: n.guid}
		if n.guid == 0 {
			key.name = foldName(n.name)
		}
		a.plan.missed[key] = added
	}
}

// extraCables makes one finding of all the cables of new nodes that are connected to each other.
func (a *Analysis) extraCables() {
	c := a.plan
	var extra []*fabric.Port
	for p := range a.Fabric.Links() {
		covered := c.hosts
		if site.BetweenSwitches(p) {
			covered = c.trunks
		}
		isCable := !p.Internal() && !isBackplane(p)
		if covered && isCable && c.open(p) {
			extra = append(extra, a.NearEnd(p))
		}
	}
	unplanned := func(p *fabric.Port) []*fabric.Node {
		return lists.Filter([]*fabric.Node{p.Node, p.Peer.Node}, func(n *fabric.Node) bool { return !c.mentions[n] })
	}
	for _, group := range lists.Connected(extra, func(p *fabric.Port) []site.Box { return lists.Map(unplanned(p), a.BoxOf) }) {
		touching := lists.Filter(group, func(p *fabric.Port) bool { return len(unplanned(p)) < 2 })
		if len(touching) == 0 {
			continue
		}
		f := report.Finding{
			Kind: ExtraCable, Severity: report.Warning, Ports: lists.FlatMap(touching, a.Cable),
			Summary: "this cable is not in the plan", Advice: "remove the cable, or add it to the plan",
		}
		if len(group) > 1 {
			nodes := lists.Distinct(lists.FlatMap(slices.Concat(touching, group), unplanned))
			f.Nodes, f.Subject = a.Nodes(nodes...), a.NameList(nodes)
			f.Summary = fmt.Sprintf("it has %d cables, but is not in the plan", len(group))
			f.Evidence = lists.Map(touching, a.CableLabel)
		}
		a.add(f)
	}
}
