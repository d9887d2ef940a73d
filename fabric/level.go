package fabric

import (
	"cmp"
	"slices"
)

func (d *discovery) nextLevel() {
	level := d.next
	d.next, d.lone = nil, nil
	var switches, early []*Node
	for _, n := range level {
		if v := n.visit; v.early {
			v.early, early = false, append(early, n)
		} else {
			d.chooseRoute(n)
			d.readNode(n, len(switches))
		}
		if n.IsSwitch() {
			switches = append(switches, n)
		}
	}
	if len(switches) == 1 {
		d.lone, d.settled = switches[0], 0
	}
	d.exploreInTurn(early)
}

// exploreInTurn queues the cables of the nodes as they would have come: one of each node at a time.
func (d *discovery) exploreInTurn(nodes []*Node) {
	for i := 0; len(nodes) > 0; i++ {
		nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return !n.IsSwitch() || i >= int(n.Info.NumPorts) })
		for after, n := range nodes {
			d.explore(portInTurn(n, after, i))
		}
	}
}

// headStart fills the window while a level has one switch, as the first does, which answers one request at a
// time. Once that switch's ports are known up to some number, the nodes behind those have their final routes
// and can be read. Their own cables wait until the level is complete.
func (d *discovery) headStart() {
	for d.lone != nil {
		if d.settled == d.lone.Info.NumPorts {
			d.nextLevel()
			return
		}
		p := d.lone.Port(d.settled + 1)
		if p.Info == nil || p.Up() && p.Peer == nil {
			return
		}
		d.settled++
		if p.Peer == nil {
			continue
		}
		if n := p.Peer.Node; !n.visit.early && slices.Contains(d.next, n) {
			n.visit.early = true
			d.chooseRoute(n)
			d.readNode(n, int(d.settled))
		}
	}
}

// chooseRoute prefers the route that Index will choose to the one that happened to answer first.
func (d *discovery) chooseRoute(n *Node) {
	for p := range n.Ports() {
		if p.Peer == nil || p.Peer.Node.visit.depth >= n.visit.depth {
			continue
		}
		if route := beyond(p.Peer); cmp.Or(cmp.Compare(len(route.Path), len(n.Route.Path)), cmp.Compare(route.Path, n.Route.Path)) < 0 {
			n.reachBy(p.Peer)
		}
	}
}
