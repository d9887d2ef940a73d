package site

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// Ends returns p and, if it is known, the other end of its cable.
func Ends(p *fabric.Port) []*fabric.Port {
	if p.Peer == nil {
		return []*fabric.Port{p}
	}
	return []*fabric.Port{p, p.Peer}
}

// NodeOf returns the node of p.
func NodeOf(p *fabric.Port) *fabric.Node { return p.Node }

// PeerNode returns the node at the other end of p's cable, which must be known.
func PeerNode(p *fabric.Port) *fabric.Node { return p.Peer.Node }

// PortsOf returns the ports of n that pass a test.
func PortsOf(n *fabric.Node, test func(*fabric.Port) bool) []*fabric.Port {
	return lists.Filter(slices.Collect(n.Ports()), test)
}

// CabledPortsOf returns the ports of n whose other ends are known.
func CabledPortsOf(n *fabric.Node) []*fabric.Port {
	return PortsOf(n, func(p *fabric.Port) bool { return p.Peer != nil })
}

// BetweenSwitches reports whether p's cable is known to join two switches.
func BetweenSwitches(p *fabric.Port) bool {
	return p.Peer != nil && p.Node.IsSwitch() && p.Peer.Node.IsSwitch()
}

// Idle reports whether p is a port of a switch without a link.
func Idle(p *fabric.Port) bool { return p.Number != 0 && p.Node.IsSwitch() && !p.HasLink() }

// Stuck reports whether p has a link that no subnet manager has made Active.
func Stuck(p *fabric.Port) bool {
	return p.Up() && (p.Info.PortState == mad.PortInit || p.Info.PortState == mad.PortArmed)
}

// Disabled reports whether someone has turned p off.
func Disabled(p *fabric.Port) bool {
	return p.Number != 0 && p.Info != nil && p.Info.PhysState == mad.PhysDisabled
}

// Active reports whether p is known to carry data.
func Active(p *fabric.Port) bool { return p.Info != nil && p.Info.PortState == mad.PortActive }

// Operands gives the operands by which a classic command reaches p: "34 2".
func Operands(p *fabric.Port) string {
	if p.LID().Unicast() {
		return fmt.Sprint(uint16(p.LID()), " ", uint8(p.Number))
	}
	return fmt.Sprintf("-D %s %d", p.Route().Path, p.Number)
}

// NodesOf returns the nodes of some ports, each once.
func NodesOf(ports []*fabric.Port) []*fabric.Node { return lists.Distinct(lists.Map(ports, NodeOf)) }
