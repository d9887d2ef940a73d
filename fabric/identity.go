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

// A switch that is wrongly taken for a second one makes each of its neighbours look like a second one too,
// and so on without end. These limits stop that.
const (
	maxTwins  = 64   // switches added under a GUID that is already known
	maxClaims = 8192 // unexplained cables at one time
)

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
		if d.claims[from] = sightingIn(info); len(d.claims) > maxClaims {
			d.giveUp(from.Node.Route, "more than %d cables contradict what their other ends say", maxClaims)
		}
		for _, n := range namesakes {
			d.doubt(n)
		}
	default:
		d.settle(from, info)
	}
}

func (d *discovery) addNeighbour(from *Port, info mad.NodeInfo) {
	route := beyond(from)
	n := d.addNode(info, route, from.Node.visit.depth+1)
	d.connect(from, d.enter(n, info, route))
}

// recognise returns the known node that from's cable leads to, if there is no doubt of it.
func (d *discovery) recognise(from *Port, info mad.NodeInfo) *Node {
	namesakes := d.byGUID[info.NodeGUID]
	if len(namesakes) > 1 { // the planes of one adapter share a cable
		if i := slices.IndexFunc(namesakes, func(n *Node) bool { return hasPlaneBeside(n, from) }); i >= 0 {
			namesakes = namesakes[i : i+1]
		}
	}
	for _, n := range namesakes {
		if !alike(n, info) {
			continue
		}
		p := n.Port(info.LocalPortNum)
		if claim, ok := d.claims[p]; p == nil || ok && claim == sightingOf(from) {
			return n
		}
		if !n.visit.doubted && p.Peer == nil && (p.Info == nil || p.Up()) && d.claims[p] == (sighting{}) {
			return n
		}
	}
	return nil
}

// hasPlaneBeside reports whether an adapter is cabled to the port with from's number on another chip of from's switch.
func hasPlaneBeside(n *Node, from *Port) bool {
	image := from.Node.Info.SystemImageGUID
	for p := range n.Ports() {
		if n.IsSwitch() || p.Peer == nil || p.Peer.Node == from.Node {
			continue
		}
		if image != 0 && p.Peer.Node.Info.SystemImageGUID == image && p.Peer.Number == from.Number {
			return true
		}
	}
	return false
}

func alike(n *Node, info mad.NodeInfo) bool {
	return n.Type() == info.NodeType && n.Info.NumPorts == info.NumPorts
}

// doubt withdraws the cables of a switch that were crossed only towards it, and crosses them from its side.
func (d *discovery) doubt(n *Node) {
	v := n.visit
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
		d.addTwin(from, info)
		return
	}
	decide := func(same bool) {
		if !same {
			d.addTwin(from, info)
			return
		}
		if p.Peer != nil {
			d.unreached(p.Peer, errChanged(p.Peer))
		}
		d.connect(from, p)
	}
	d.identify(p.Route(), nil, func(there mad.NodeInfo, err error) {
		switch gone := err != nil || there.NodeGUID != n.GUID(); {
		case !gone && p.Peer != nil:
			// The rival for the port may be from's own node, which once gave another GUID.
			d.confirm(p.Peer.Node, func(changed error) { decide(changed != nil) })
		case gone || !n.IsSwitch():
			decide(gone)
		default:
			// The port may have come up since it was read, so look through it.
			d.identify(beyond(p), nil, func(there mad.NodeInfo, err error) { decide(err == nil && sightingIn(there) == sightingOf(from)) })
		}
	})
}

// confirm asks n who it is once more. done gets an error only if it answers as another node.
func (d *discovery) confirm(n *Node, done func(changed error)) {
	d.identify(n.Route, nil, func(now mad.NodeInfo, err error) {
		if err != nil || now.NodeGUID == n.GUID() && alike(n, now) {
			done(nil)
			return
		}
		done(fault.New(fault.BadReply, "node %s now says that it is %s, with %d ports", n.GUID(), now.NodeGUID, now.NumPorts).
			Advise("run the command again; if this continues, the node is faulty"))
	})
}

// addTwin adds a second node with a known GUID, unless the fault is on this side of the cable: from's node
// may itself be a known one that once gave another GUID.
func (d *discovery) addTwin(from *Port, info mad.NodeInfo) {
	d.confirm(from.Node, func(changed error) {
		switch {
		case from.Peer != nil:
		case changed != nil:
			d.unreached(from, changed)
		case info.NodeType != mad.NodeSwitch:
			d.addNeighbour(from, info)
		case d.twins == maxTwins:
			d.unreached(from, fault.New(fault.BadReply, "more than %d switches seem to share their GUIDs with others", maxTwins).
				Advise("look at the duplicate nearest to this host"))
		default:
			d.twins++
			d.addNeighbour(from, info)
		}
	})
}

func errChanged(p *Port) error {
	return fault.New(fault.Incomplete, "the cable on port %d changed during the sweep", p.Number).Advise("run the command again")
}
