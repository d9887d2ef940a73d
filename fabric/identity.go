package fabric

import (
	"maps"
	"slices"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// A GUID normally says which node a cable leads to. When two cables claim one port, or one claims a port
// that is down, either two nodes share the GUID or the cabling changed during the sweep. Only then does
// discovery ask again. It stops trusting that GUID, crosses the switch's cables from the switch's own
// side, and takes a cable that is still unaccounted for to lead to a second node.

// sighting is what the far end of a cable says that it is.
type sighting struct {
	guid mad.GUID
	port mad.PortNum
}

func sightingOf(p *Port) sighting { return sighting{p.Node.GUID(), p.Number} }

func sightingIn(info mad.NodeInfo) sighting { return sighting{info.NodeGUID, info.LocalPortNum} }

// arrive deals with the answer from the far end of from's cable.
func (d *discovery) arrive(from *Port, info mad.NodeInfo) {
	if route := from.Node.Route; !from.Node.IsSwitch() && route.Path != "" {
		// This was a step back from a remote adapter: the cable is on the port that its route leaves by.
		info.LocalPortNum = mad.PortNum(route.Path[len(route.Path)-1])
	}
	if info.LocalPortNum == 0 || !hasPort(&info, info.LocalPortNum) {
		d.unreached(from, fault.New(fault.BadReply, "node %s has no cable on port %d", info.NodeGUID, info.LocalPortNum))
		return
	}
	if from.Peer != nil {
		if sightingOf(from.Peer) == sightingIn(info) {
			return // both ends crossed at once
		}
		d.unsettle(from)
		d.doubt(from.Node)
	}
	namesakes := d.byGUID[info.NodeGUID]
	switch n := d.recognise(from, info); {
	case n != nil:
		d.connect(from, d.enter(n, info, beyond(from)))
	case len(namesakes) == 0:
		d.addNeighbour(from, info)
	case info.NodeType == mad.NodeSwitch:
		d.claims[from] = sightingIn(info)
		for _, n := range namesakes {
			d.doubt(n)
		}
	default:
		d.settle(from, info)
	}
}

func (d *discovery) addNeighbour(from *Port, info mad.NodeInfo) {
	route := beyond(from)
	n := d.addNode(info, route, d.visits[from.Node].depth+1)
	d.connect(from, d.enter(n, info, route))
}

// recognise returns the known node that from's cable leads to, if there is no doubt of it.
func (d *discovery) recognise(from *Port, info mad.NodeInfo) *Node {
	for _, n := range d.byGUID[info.NodeGUID] {
		if !alike(n, info) {
			continue
		}
		p := n.Port(info.LocalPortNum)
		if claim, ok := d.claims[p]; p == nil || ok && claim == sightingOf(from) {
			return n
		}
		if !d.visits[n].doubted && p.Peer == nil && (p.Info == nil || p.Up()) && d.claims[p] == (sighting{}) {
			return n
		}
	}
	return nil
}

func alike(n *Node, info mad.NodeInfo) bool {
	return n.Type() == info.NodeType && n.Info.NumPorts == info.NumPorts
}

// doubt withdraws the cables of a switch that were crossed only towards it, and crosses them from its side.
func (d *discovery) doubt(n *Node) {
	v := d.visits[n]
	if v.doubted || !n.IsSwitch() {
		return
	}
	v.doubted = true
	for p := range n.Ports() {
		entry := p.Number == n.Info.LocalPortNum && v.depth > 0
		if p.Peer != nil && !entry && !v.crossed.has(p.Number) {
			d.unsettle(p)
			d.explore(p)
		}
	}
}

// unsettle turns p's cable back into a mere claim by its other end.
func (d *discovery) unsettle(p *Port) {
	d.claims[p.Peer] = sightingOf(p)
	p.disconnect()
}

// examineClaims looks again at one unexplained cable for each GUID, since the node found there may
// explain the others. It reports whether there were any.
func (d *discovery) examineClaims() bool {
	examined := map[mad.GUID]bool{}
	for _, from := range slices.SortedFunc(maps.Keys(d.claims), comparePorts) {
		claim := d.claims[from]
		if examined[claim.guid] {
			continue
		}
		examined[claim.guid] = true
		delete(d.claims, from)
		d.identify(beyond(from), nil, func(info mad.NodeInfo, err error) {
			switch {
			case err != nil:
				d.unreached(from, err)
			case sightingIn(info) != claim:
				d.unreached(from, errChanged(from))
			case from.Peer == nil:
				d.settle(from, info)
			}
		})
	}
	return len(examined) > 0
}

// settle decides whether from's cable leads to a second node with a known GUID, or to the known node,
// by asking whether that one is still where it was.
func (d *discovery) settle(from *Port, info mad.NodeInfo) {
	namesakes := d.byGUID[info.NodeGUID]
	n := namesakes[0]
	p := n.Port(info.LocalPortNum)
	if len(namesakes) > 1 || !alike(n, info) || p == nil {
		d.addNeighbour(from, info)
		return
	}
	decide := func(same bool) {
		if !same {
			d.addNeighbour(from, info)
			return
		}
		if p.Peer != nil {
			d.unreached(p.Peer, errChanged(p.Peer))
		}
		d.connect(from, p)
	}
	d.identify(p.Route(), nil, func(there mad.NodeInfo, err error) {
		gone := err != nil || there.NodeGUID != n.GUID()
		if gone || !n.IsSwitch() || p.Peer != nil {
			decide(gone)
			return
		}
		// The port may have come up since it was read, so look through it.
		d.identify(beyond(p), nil, func(there mad.NodeInfo, err error) { decide(err == nil && sightingIn(there) == sightingOf(from)) })
	})
}

func errChanged(p *Port) error {
	return fault.New(fault.Incomplete, "the cable on port %d changed during the sweep", p.Number).Advise("run the command again")
}
