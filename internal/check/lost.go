package check

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/text/natural"
)

// lostLink is a link that has gone down: near is of the fabric, and far of the snapshot.
type lostLink struct{ near, far *fabric.Port }

// adapterName is a host and its name for an adapter.
type adapterName struct{ host, adapter string }

// losses returns the links of the snapshot that are down for no known reason. A cable that was moved is not lost.
func (j *judge) losses() (list []lostLink) {
	dark := func(p *fabric.Port) bool {
		return p.Peer == nil && (p.Info != nil || j.listing()) && !p.Up() && j.explained[p] == nil
	}
	for p := range j.Fabric.Ports() {
		far := j.past.was[p]
		if far == nil || j.past.unclear[far.Node] {
			continue
		}
		switch q := j.past.port(far); {
		case j.past.gone(far.Node) && p.Peer != nil: // another node has moved into its place
		case !dark(p):
			continue
		case q != nil && (!dark(q) || j.nearOf(p, q) != p):
			continue
		}
		list = append(list, lostLink{p, far})
	}
	slices.SortStableFunc(list, func(a, b lostLink) int { return natural.Compare(j.label(a.near), j.label(b.near)) })
	return list
}

// ruins gives each node that is gone the nodes that went with it, such as a leaf and its hosts, the likeliest cause
// first. A cable between two that both hung from the rest of the fabric does not make them one.
func (j *judge) ruins(losses []lostLink) map[*fabric.Node][]*fabric.Node {
	stubs := census[*fabric.Node]{}
	for _, l := range losses {
		stubs[l.far.Node]++
	}
	gone := filtered(j.Before.Nodes, func(n *fabric.Node) bool { return j.past.gone(n) && !n.IsAggregationNode() })
	ruins := map[*fabric.Node][]*fabric.Node{}
	for _, group := range connected(gone, func(n *fabric.Node) []*fabric.Node {
		neighbours := mapped(cabledPortsOf([]*fabric.Node{n}), peerNode)
		return append(filtered(neighbours, func(other *fabric.Node) bool { return j.past.gone(other) && min(stubs[n], stubs[other]) == 0 }), n)
	}) {
		slices.SortStableFunc(group, func(a, b *fabric.Node) int {
			return cmp.Or(cmp.Compare(stubs[b], stubs[a]), natural.Compare(j.name(a), j.name(b)))
		})
		for _, n := range group {
			ruins[n] = group
		}
	}
	return ruins
}

// lostLinks makes one finding of the links that led to nodes which went together, to one host, or to one other
// switch; and of those of a switch that has lost half of its links to hosts, or to switches.
func (j *judge) lostLinks() {
	if j.past == nil || j.explained[j.Fabric.Start] != nil {
		return
	}
	type cause struct {
		a, b        box
		gone, trunk bool
	}
	losses := j.losses()
	ruins := j.ruins(losses)
	sortOf := func(n, other *fabric.Node) cause { return cause{a: box{node: n}, trunk: other.IsSwitch()} }
	sides := func(l lostLink) []cause {
		switch near := l.far.Peer.Node; {
		case !j.past.gone(l.far.Node):
			return []cause{sortOf(near, l.far.Node), sortOf(l.far.Node, near)}
		case !l.far.Node.IsSwitch():
			return []cause{{a: box{node: near}, gone: true}}
		}
		return nil
	}
	had, lost := census[cause]{}, census[cause]{}
	for _, far := range j.past.was {
		had[sortOf(far.Peer.Node, far.Node)]++
	}
	for _, side := range slices.Concat(mapped(losses, sides)...) {
		lost[side]++
	}
	for _, group := range connected(losses, func(l lostLink) []cause {
		causes := filtered(sides(l), func(c cause) bool { return lost[c] >= 3 && 2*lost[c] >= had[cause{a: c.a, trunk: c.trunk}] })
		if ruin := ruins[l.far.Node]; ruin != nil {
			return append(causes, cause{b: boxOf(ruin[0]), gone: true})
		}
		return append(causes, cause{a: boxOf(l.far.Peer.Node), b: boxOf(l.far.Node)})
	}) {
		firsts := distinct(mapped(filtered(group, func(l lostLink) bool { return ruins[l.far.Node] != nil }), func(l lostLink) *fabric.Node { return ruins[l.far.Node][0] }))
		j.lost(group, slices.Concat(mapped(firsts, func(n *fabric.Node) []*fabric.Node { return ruins[n] })...))
	}
}

// lost reports links that have one cause, and the nodes that went with them, unless that is for the plan to judge.
func (j *judge) lost(links []lostLink, nodes []*fabric.Node) {
	f := j.missedByPlan(nodes)
	switch {
	case f != nil:
	case slices.ContainsFunc(links, j.plannedLoss):
		return
	case len(nodes) == 0:
		f = j.add(j.lostCables(links))
	default:
		f = j.add(j.lostNodes(links, nodes))
	}
	for _, l := range links {
		if l.near.Peer == nil {
			j.explained[l.near] = f
		}
		if q := j.past.port(l.far); q != nil {
			j.explained[q], j.claimed[q] = f, true
		}
	}
	for _, n := range nodes {
		host, adapter := n.Host()
		j.departed[adapterName{host, adapter}] = true
	}
}

func (j *judge) plannedLoss(l lostLink) bool {
	if l.far.Node.IsSwitch() {
		return j.plannedTrunks([]*fabric.Node{l.near.Node, j.past.now[l.far.Node]})
	}
	return j.plannedHosts(l.near.Node)
}

// missedByPlan returns the plan's finding on the first of some nodes, if it has one.
func (j *judge) missedByPlan(nodes []*fabric.Node) *Finding {
	if j.plan == nil || len(nodes) == 0 {
		return nil
	}
	n := nodes[0]
	return cmp.Or(j.plan.missed[plannedNode{guid: n.GUID()}], j.plan.missed[plannedNode{name: foldName(j.name(n))}], j.plan.missed[plannedNode{name: foldName(n.Name())}])
}

func (j *judge) lossLabel(l lostLink) string { return j.label(l.near) + " - " + j.label(l.far) }

func (j *judge) lossPorts(l lostLink) []Port {
	if q := j.past.port(l.far); q != nil {
		return j.ports(l.near, q)
	}
	return append(j.ports(l.near), Port{Name: j.name(l.far.Node), NodeGUID: new(l.far.Node.GUID()), Port: l.far.Number, PortGUID: new(l.far.GUID)})
}

func (j *judge) lostCables(links []lostLink) Finding {
	f := Finding{
		Kind: MissingCable, Severity: Warning, Subject: j.lossLabel(links[0]), Ports: slices.Concat(mapped(links, j.lossPorts)...), Weight: float64(len(links)),
		Summary: "the link was up in the snapshot, and is down", Advice: "plug it in, reseat it or replace it",
	}
	if len(links) == 1 {
		return f
	}
	near, far := mapped(links, func(l lostLink) *fabric.Port { return l.near }), mapped(links, func(l lostLink) *fabric.Port { return l.far })
	nodesOf := func(ports []*fabric.Port) int {
		return len(distinct(mapped(ports, func(p *fabric.Port) *fabric.Node { return p.Node })))
	}
	f.Subject, f.Summary = j.labels(near)+" - "+j.labels(far), fmt.Sprintf("these %d links were up in the snapshot, and are down", len(links))
	if nodesOf(near) > 1 || nodesOf(far) > 1 {
		if nodesOf(far) < nodesOf(near) {
			near = far
		}
		f.Subject, f.Evidence = j.labels(near), mapped(links, j.lossLabel)
		f.Advice = "so many at once point to the switch, or to a bundle of cables; read its log, then reseat them"
	}
	return f
}

func (j *judge) lostNodes(links []lostLink, nodes []*fabric.Node) Finding {
	names, stubs := mapped(nodes, j.name), j.labels(mapped(links, func(l lostLink) *fabric.Port { return l.near }))
	f := Finding{
		Kind: MissingNode, Severity: Warning, Subject: names[0], Ports: slices.Concat(mapped(links, j.lossPorts)...), Weight: float64(len(links) + len(nodes)),
		Nodes:    mapped(nodes, func(n *fabric.Node) Node { return absentNode(j.name(n), n.GUID()) }),
		Summary:  "it was on the fabric in the snapshot, and is gone",
		Evidence: []string{"it hung from " + stubs},
		Advice:   "check its power and its cables; if it was meant to go, take a new snapshot",
	}
	hosts := distinct(mapped(nodes, func(n *fabric.Node) string { return boxOf(n).host }))
	switch {
	case len(nodes) == 1:
	case nodes[0].IsSwitch():
		// Where several switches hung from the fabric, none is the cause of the others.
		if heads := len(distinct(mapped(links, func(l lostLink) *fabric.Node { return l.far.Node }))); heads > 1 {
			f.Subject, f.Summary = series(names[:heads]), "they were on the fabric in the snapshot, and are gone"
			f.Evidence[0], names = "they hung from "+stubs, names[heads-1:]
		}
		f.Evidence = append(f.Evidence, "also gone: "+series(names[1:]))
	default:
		if f.Subject = firstFew(names); !slices.Contains(hosts, "") {
			f.Subject = hostlist.Compress(hosts)
		}
		f.Summary = fmt.Sprintf("%d adapters were on the fabric in the snapshot, and are gone", len(nodes))
		f.Evidence[0] = "they hung from " + stubs
	}
	return f
}
