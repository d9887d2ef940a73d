package cabling

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/text/natural"
	"ibkit/internal/text/words"
)

// lostLink is a link that has gone down: near is of the fabric, and far of the earlier state.
type lostLink struct{ near, far *fabric.Port }

func (l lostLink) nearPort() *fabric.Port { return l.near }
func (l lostLink) farPort() *fabric.Port  { return l.far }
func (l lostLink) farNode() *fabric.Node  { return l.far.Node }

// losses returns the links of the earlier state that are down for no known reason. A cable that was moved is not lost.
func (a *Analysis) losses() (list []lostLink) {
	down := func(p *fabric.Port) bool { return p.Peer == nil && !a.past.Undecided(p) && a.explained[p] == nil }
	isLost := func(p, far *fabric.Port) bool {
		if a.past.Later(far.Node) == nil {
			return a.past.gone(far.Node) && (down(p) || p.Peer != nil) // another node may have moved into its place
		}
		q := a.past.LaterPort(far)
		return down(p) && (q == nil || down(q) && a.NearOf(p, q) == p)
	}
	for p := range a.Fabric.Ports() {
		if far := a.past.ledTo[p]; far != nil && isLost(p, far) {
			list = append(list, lostLink{p, far})
		}
	}
	slices.SortStableFunc(list, func(x, y lostLink) int { return natural.Compare(a.Label(x.near), a.Label(y.near)) })
	return list
}

// lostTogether gives each node that is gone the nodes that went with it, such as a leaf and its hosts, the likeliest
// cause first. A cable between two that were both connected to the rest of the fabric does not make them one.
func (a *Analysis) lostTogether(losses []lostLink) map[*fabric.Node][]*fabric.Node {
	linksToRest := lists.CensusOf(lists.Map(losses, lostLink.farNode))
	gone := lists.Filter(a.past.Old.Nodes, func(n *fabric.Node) bool { return a.past.gone(n) && !n.IsAggregationNode() })
	dependents := func(n *fabric.Node) []*fabric.Node {
		neighbours := lists.Map(site.CabledPortsOf(n), site.PeerNode)
		return append(lists.Filter(neighbours, func(other *fabric.Node) bool {
			return a.past.gone(other) && min(linksToRest[n], linksToRest[other]) == 0
		}), n)
	}
	together := map[*fabric.Node][]*fabric.Node{}
	for _, group := range lists.Connected(gone, dependents) {
		slices.SortStableFunc(group, func(x, y *fabric.Node) int {
			return cmp.Or(cmp.Compare(linksToRest[y], linksToRest[x]), natural.Compare(a.Name(x), a.Name(y)))
		})
		for _, n := range group {
			together[n] = group
		}
	}
	return together
}

// lossCause is something that several lost links may have in common.
type lossCause struct {
	near, far   site.Box
	gone, trunk bool
}

// linksOf stands for the links of n that lead to nodes like other: to switches, or to hosts.
func linksOf(n, other *fabric.Node) lossCause {
	return lossCause{near: site.Box{Node: n}, trunk: other.IsSwitch()}
}

// suspects returns the switches that may be to blame for a lost link.
func (s *past) suspects(l lostLink) []lossCause {
	switch near := l.far.Peer.Node; {
	case !s.gone(l.far.Node):
		return []lossCause{linksOf(near, l.far.Node), linksOf(l.far.Node, near)}
	case !l.far.Node.IsSwitch():
		return []lossCause{{near: site.Box{Node: near}, gone: true}}
	}
	return nil
}

// lostLinks makes one finding of the links that led to nodes which went together, to one host, or to one other
// switch; and of those of a switch that has lost half of its links to hosts, or to switches.
func (a *Analysis) lostLinks() {
	if a.past == nil {
		return
	}
	losses := a.losses()
	together := a.lostTogether(losses)
	had, lost := lists.Census[lossCause]{}, lists.CensusOf(lists.FlatMap(losses, a.past.suspects))
	for _, far := range a.past.ledTo {
		had[linksOf(far.Peer.Node, far.Node)]++
	}
	lostHalf := func(c lossCause) bool {
		return lost[c] >= 3 && 2*lost[c] >= had[lossCause{near: c.near, trunk: c.trunk}]
	}
	causesOf := func(l lostLink) []lossCause {
		causes := lists.Filter(a.past.suspects(l), lostHalf)
		if group := together[l.far.Node]; group != nil {
			return append(causes, lossCause{far: a.BoxOf(group[0]), gone: true})
		}
		return append(causes, lossCause{near: a.BoxOf(l.far.Peer.Node), far: a.BoxOf(l.far.Node)})
	}
	for _, links := range lists.Connected(losses, causesOf) {
		var heads []*fabric.Node
		for _, l := range links {
			if group := together[l.far.Node]; group != nil {
				heads = append(heads, group[0])
			}
		}
		a.lost(links, lists.FlatMap(lists.Distinct(heads), func(n *fabric.Node) []*fabric.Node { return together[n] }))
	}
}

// lost reports links that have one cause, and the nodes that went with them, unless that is for the plan to judge.
func (a *Analysis) lost(links []lostLink, nodes []*fabric.Node) {
	f := a.missedByPlan(nodes)
	switch {
	case f != nil:
	case slices.ContainsFunc(links, a.plannedLoss):
		return
	case len(nodes) == 0:
		f = a.add(a.lostCables(links))
	default:
		f = a.add(a.lostNodes(links, nodes))
	}
	for _, l := range links {
		if l.near.Peer == nil {
			a.explain(f, l.near)
		}
		if q := a.past.LaterPort(l.far); q != nil {
			a.explain(f, q)
			a.claimed[q] = true
		}
	}
	for _, n := range nodes {
		host := a.BoxOf(n).Host
		_, adapter := n.Host()
		a.past.departed[adapterName{host, adapter}], a.past.lostAdapter[host] = true, true
	}
}

func (a *Analysis) plannedLoss(l lostLink) bool {
	if l.far.Node.IsSwitch() {
		return a.plannedTrunks(l.near.Node, a.past.Later(l.far.Node))
	}
	return a.plannedHosts(l.near.Node)
}

// missedByPlan returns the plan's finding on the first of some nodes, if it has one.
func (a *Analysis) missedByPlan(nodes []*fabric.Node) *report.Finding {
	if a.plan == nil || len(nodes) == 0 {
		return nil
	}
	n, missed := nodes[0], a.plan.missed
	byName := func(name string) *report.Finding { return missed[plannedNode{name: foldName(name)}] }
	return cmp.Or(missed[plannedNode{guid: n.GUID()}], byName(a.Names.Short(n)), byName(n.Name()))
}

func (a *Analysis) lossLabel(l lostLink) string { return a.Label(l.near) + " - " + a.Label(l.far) }

func (a *Analysis) lossPorts(l lostLink) []report.Port {
	if q := a.past.LaterPort(l.far); q != nil {
		return a.Ports(l.near, q)
	}
	ports := a.Ports(l.near, l.far)
	ports[1].LID, ports[1].At = nil, nil
	return ports
}

func (a *Analysis) lostCables(links []lostLink) report.Finding {
	f := report.Finding{
		Kind: MissingCable, Severity: report.Warning, Ports: lists.FlatMap(links, a.lossPorts), Weight: float64(len(links)),
		Subject: a.lossLabel(links[0]), Summary: "the link was up in the snapshot, and is down",
		Advice: "plug it in, reseat it or replace it",
	}
	if len(links) == 1 {
		return f
	}
	near, far := lists.Map(links, lostLink.nearPort), lists.Map(links, lostLink.farPort)
	nodesOf := func(ports []*fabric.Port) int { return len(site.NodesOf(ports)) }
	f.Subject = a.Labels(near) + " - " + a.Labels(far)
	f.Summary = fmt.Sprintf("these %d links were up in the snapshot, and are down", len(links))
	if nodesOf(near) > 1 || nodesOf(far) > 1 {
		if nodesOf(far) < nodesOf(near) {
			near = far
		}
		f.Subject, f.Evidence = a.Labels(near), lists.Map(links, a.lossLabel)
		f.Advice = "the likely cause is the switch or a bundle of cables; read the switch's log, then reseat the cables"
	}
	return f
}

func (a *Analysis) lostNodes(links []lostLink, nodes []*fabric.Node) report.Finding {
	names, ports := lists.Map(nodes, a.Name), a.Labels(lists.Map(links, lostLink.nearPort))
	f := report.Finding{
		Kind: MissingNode, Severity: report.Warning, Ports: lists.FlatMap(links, a.lossPorts), Weight: float64(len(links) + len(nodes)),
		Nodes:    lists.Map(nodes, func(n *fabric.Node) report.Node { return report.AbsentNode(a.Names.Short(n), n.GUID()) }),
		Subject:  names[0],
		Summary:  "it was on the fabric in the snapshot, and is gone",
		Evidence: []string{"it was connected to " + ports},
		Advice:   "check its power and its cables; if it was removed on purpose, take a new snapshot",
	}
	switch {
	case len(nodes) == 1:
	case nodes[0].IsSwitch():
		// Where several switches were connected to the rest of the fabric, none is the cause of the others.
		heads := len(lists.Distinct(lists.Map(links, lostLink.farNode)))
		if heads > 1 {
			f.Subject, f.Summary = words.Series(names[:heads]), "they were on the fabric in the snapshot, and are gone"
			f.Evidence[0] = "they were connected to " + ports
		}
		if len(names) > heads {
			f.Evidence = append(f.Evidence, "also gone: "+words.Series(names[heads:]))
		}
	default:
		f.Subject = words.Sorted(names)
		hosts := lists.Distinct(lists.Map(nodes, func(n *fabric.Node) string { return a.BoxOf(n).Host }))
		if !slices.Contains(hosts, "") {
			f.Subject = hostlist.Compress(hosts)
		}
		f.Summary = fmt.Sprintf("%d adapters were on the fabric in the snapshot, and are gone", len(nodes))
		f.Evidence[0] = "they were connected to " + ports
	}
	return f
}
