package fabric

import (
	"slices"

	"ibkit/umad/mad"
)

// An XDR fabric is several planes side by side. A cable carries one link for each plane. An adapter has a port for
// each, all with one GUID and one LID, and a switch has a chip for each. The chips of a switch are joined by
// internal links, so that management reaches all of them.

// quantum3 is the device ID of NVIDIA's XDR switch chip.
const quantum3 = 0xd2f4

// Internal reports whether p's link is inside one chassis, and so is no cable: it joins two switch chips of
// one system image, as in a director, or a switch to its own aggregation node.
func (p *Port) Internal() bool { return p.JoinsAggregationNode() || p.joinsChips() }

// JoinsAggregationNode reports whether p is either end of the link between a switch and its own aggregation node.
func (p *Port) JoinsAggregationNode() bool {
	return p.Node.IsAggregationNode() || p.Peer != nil && p.Peer.Node.IsAggregationNode()
}

func (p *Port) joinsChips() bool {
	if p.Peer == nil || p.Peer.Node == p.Node {
		return false
	}
	a, b := p.Node, p.Peer.Node
	sameImage := a.Info.SystemImageGUID != 0 && a.Info.SystemImageGUID == b.Info.SystemImageGUID
	return sameImage && a.IsSwitch() && b.IsSwitch()
}

// JoinsPlanes reports whether p's link is an internal one between two planes of a switch. Such a link is
// for management, and is no part of the tree.
func (p *Port) JoinsPlanes() bool {
	return p.joinsChips() && p.Node.builtForPlanes() && p.Peer.Node.builtForPlanes()
}

// builtForPlanes knows a chip of another model by its cables, which all have one lane.
func (n *Node) builtForPlanes() bool {
	if n.Info.DeviceID == quantum3 {
		return true
	}
	cabled := false
	for _, p := range n.ports {
		if p == nil || p.Peer == nil || p.Internal() {
			continue
		}
		if p.Info == nil || p.Info.LinkWidthActive != mad.Width1x {
			return false
		}
		cabled = true
	}
	return cabled
}

// Planes returns the chips of the switch that n is one plane of, n included, in the order of [Fabric.Nodes].
// For any other node it returns n alone.
func (n *Node) Planes() []*Node {
	chips := []*Node{n}
	for i := 0; i < len(chips) && n.IsSwitch(); i++ {
		for _, p := range chips[i].ports {
			if p != nil && p.JoinsPlanes() && !slices.Contains(chips, p.Peer.Node) {
				chips = append(chips, p.Peer.Node)
			}
		}
	}
	slices.SortFunc(chips, compareNodes)
	return chips
}

// SharesAddress reports whether p and q are one port to the subnet: the same port, or two planes of an
// adapter. Those have one GUID, and one LID once the subnet manager has set both up.
func (p *Port) SharesAddress(q *Port) bool {
	if p == q {
		return true
	}
	if q == nil || p.Node != q.Node || p.Node.IsSwitch() {
		return false
	}
	oneLID := p.LID() == q.LID() || !p.LID().Unicast() || !q.LID().Unicast()
	return p.GUID != 0 && p.GUID == q.GUID && oneLID
}

// Planes returns the known ports that are behind one connector with p, p included. On an adapter they are those
// that share its address, and on a switch those with its number on each of [Node.Planes]. An ordinary port
// is alone.
func (p *Port) Planes() (planes []*Port) {
	if !p.Node.IsSwitch() {
		for q := range p.Node.Ports() {
			if p.SharesAddress(q) {
				planes = append(planes, q)
			}
		}
		return planes
	}
	if p.Number == 0 || p.Internal() {
		return []*Port{p}
	}
	for _, chip := range p.Node.Planes() {
		if q := chip.Port(p.Number); q != nil {
			planes = append(planes, q)
		}
	}
	return planes
}

// FirstPlane returns the port that stands for all that share p's address: the one with the lowest number.
func (p *Port) FirstPlane() *Port {
	if p.Node.IsSwitch() {
		return p
	}
	for q := range p.Node.Ports() {
		if p.SharesAddress(q) {
			return q
		}
	}
	return p
}

// IsPlane reports whether p's link is one plane of a cable, and so has only a part of the cable's lanes by design.
func (p *Port) IsPlane() bool {
	here := len(p.Planes()) > 1
	if p.Peer == nil {
		return here
	}
	there := len(p.Peer.Planes()) > 1
	// One end alone shows it only at XDR, since an older device uses all its lanes on one chip of such a switch.
	if here != there {
		return p.Link().Speed >= mad.XDR
	}
	return here
}
