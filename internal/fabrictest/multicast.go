package fabrictest

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/attr/inquiry"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

const portsPerMask = 16

// SetBroadcast gives the broadcast group of the default partition an MTU and a rate. The SA lists every host as a member.
func (t *Tree) SetBroadcast(mtu mad.MTU, rate mad.Rate) {
	group := mad.Encode(mad.MCMemberRecord{
		MGID: inquiry.BroadcastGID(mad.DefaultPKey), MLID: BroadcastLID, PKey: mad.DefaultPKey,
		MTU: mtu, MTUSelector: mad.SelectExactly, Rate: rate, RateSelector: mad.SelectExactly,
	})
	t.PutInquiry(inquiry.AskGroup(mad.DefaultPKey), replay.Answer{}, group)
	for p := range t.Fabric.EndPorts() {
		if p.Node.IsHost() {
			t.PutInquiry(inquiry.AskMembership(mad.DefaultPKey, mad.MakeGID(mad.DefaultPrefix, p.GUID)), replay.Answer{}, group)
		}
	}
}

// RouteMulticast builds the tree of the broadcast group over the active links, with one tree for each plane.
func (t *Tree) RouteMulticast() {
	switches := t.Fabric.Switches()
	for _, n := range switches {
		for position := range int(n.Info.NumPorts)/portsPerMask + 1 {
			t.Set(n.Port(0), mad.MulticastForwardingTable{}, uint32(position)<<28)
		}
	}
	reached := map[*fabric.Node]bool{}
	for _, root := range slices.Concat(t.Cores, t.Spines, switches) {
		if !reached[root] && slices.Contains(switches, root) {
			t.growTree(root, reached)
		}
	}
}

func active(p *fabric.Port) bool {
	return p.Peer != nil && p.Info.PortState == mad.PortActive && p.Peer.Info.PortState == mad.PortActive
}

func (t *Tree) growTree(root *fabric.Node, reached map[*fabric.Node]bool) {
	reached[root] = true
	for queue := []*fabric.Node{root}; len(queue) > 0; queue = queue[1:] {
		for p := range queue[0].Ports() {
			switch {
			case !active(p) || p.JoinsPlanes():
			case p.Peer.Node.IsHost():
				t.Copy(p, true)
			case p.Peer.Node.IsSwitch() && !reached[p.Peer.Node]:
				reached[p.Peer.Node], queue = true, append(queue, p.Peer.Node)
				t.Copy(p, true)
				t.Copy(p.Peer, true)
			}
		}
	}
}

func (t *Tree) maskOf(p *fabric.Port) (block mad.MulticastForwardingTable, modifier uint32, bit uint16) {
	modifier = uint32(p.Number/portsPerMask) << 28
	held, _ := t.Get(p.Node, replay.KeyOf(p, block.Kind(), modifier, nil, 0))
	data := mad.Encode(block)
	copy(data, held.Data)
	_ = mad.Unmarshal(data, &block) // it is as long as its encoding
	return block, modifier, 1 << (p.Number % portsPerMask)
}

// Copies reports whether a switch copies the packets of the broadcast group to its port p.
func (t *Tree) Copies(p *fabric.Port) bool {
	block, _, bit := t.maskOf(p)
	return block.PortMasks[0]&bit != 0
}

// Copy adds a switch's port to its entry for the broadcast group, or takes it out.
func (t *Tree) Copy(p *fabric.Port, on bool) {
	block, modifier, bit := t.maskOf(p)
	block.PortMasks[0] &^= bit
	if on {
		block.PortMasks[0] |= bit
	}
	t.Set(p, block, modifier)
}

// CutMulticast takes a leaf's uplink out of its entry for the broadcast group, so that nobody hears its hosts.
// It returns that port, or nil if the leaf has none on the tree.
func (t *Tree) CutMulticast(leaf *fabric.Node) *fabric.Port {
	for p := range leaf.Ports() {
		if active(p) && p.Peer.Node.IsSwitch() && t.Copies(p) {
			t.Copy(p, false)
			return p
		}
	}
	return nil
}

// LoopMulticast adds one more uplink of a leaf to the tree of the broadcast group, which closes a circle. It returns
// that port, or nil if the leaf has none to spare.
func (t *Tree) LoopMulticast(leaf *fabric.Node) *fabric.Port {
	for p := range leaf.Ports() {
		isUplink := active(p) && p.Peer.Node.IsSwitch() && !p.JoinsPlanes()
		if isUplink && !t.Copies(p) {
			t.Copy(p, true)
			t.Copy(p.Peer, true)
			return p
		}
	}
	return nil
}
