package top

import (
	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
)

// JobPorts returns both ends of the links that some hosts may use: their own cables, and those between the switches on
// the shortest paths among them. That holds under adaptive routing too, and needs no forwarding tables.
func JobPorts(f *fabric.Fabric, isTheirs func(*fabric.Port) bool) []*fabric.Port {
	switches := f.Switches()
	wholeSwitches := lists.Map(switches, func(n *fabric.Node) []*fabric.Port { return []*fabric.Port{n.Port(0)} })
	crossed := map[*fabric.Node]bool{}
	for i, pairs := range paths.CrossShortest(f, lists.Filter(paths.Ends(f), isTheirs), wholeSwitches) {
		crossed[switches[i]] = pairs > 0
	}
	return lists.Filter(f.CabledPorts(), func(p *fabric.Port) bool {
		if p.Peer == nil {
			return false
		}
		return isTheirs(p) || isTheirs(p.Peer) || crossed[p.Node] && crossed[p.Peer.Node]
	})
}
