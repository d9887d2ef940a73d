package fabric

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Node is a switch, an adapter or a router.
type Node struct {
	// Info is the node's NodeInfo. Its PortGUID and LocalPortNum are those of the port that Route
	// enters by.
	Info        mad.NodeInfo
	Description *mad.Text       // nil if not read
	Switch      *mad.SwitchInfo // nil if not read, or not a switch

	// Route reaches the node from the local port, and Hops counts the cables between it and the node
	// of Fabric.Start. Hops is -1 if no known cables lead there.
	Route umad.Address
	Hops  int

	// Unicast and Multicast are a switch's forwarding tables; nil until they are read.
	Unicast   *UnicastTable
	Multicast *MulticastTable

	ports []*Port // by number
	visit *visit  // nil once discovery has ended
	loss  float64 // that of its Fabric, for the sweeps that are given only nodes
}

// GUID returns the node GUID.
func (n *Node) GUID() mad.GUID { return n.Info.NodeGUID }

// Type returns the kind of node.
func (n *Node) Type() mad.NodeType { return n.Info.NodeType }

// IsSwitch reports whether n is a switch.
func (n *Node) IsSwitch() bool { return n.Info.NodeType == mad.NodeSwitch }

// IsAggregationNode reports whether n is the SHARP engine inside a switch, which poses as an adapter.
func (n *Node) IsAggregationNode() bool {
	return n.Type() == mad.NodeCA && strings.HasSuffix(strings.TrimSpace(n.Name()), "Aggregation Node")
}

// IsHost reports whether n is a real adapter.
func (n *Node) IsHost() bool { return n.Type() == mad.NodeCA && !n.IsAggregationNode() }

// Name returns the description as printable ASCII, or "" if it was not read.
func (n *Node) Name() string {
	if n.Description == nil {
		return ""
	}
	return n.Description.String()
}

// ShortName returns the description as [mad.Text.Short] does, or "" if it was not read.
func (n *Node) ShortName() string {
	if n.Description == nil {
		return ""
	}
	return n.Description.Short()
}

// String names the node for a message.
func (n *Node) String() string {
	if name := n.Name(); name != "" {
		return fmt.Sprintf("%q (%s)", name, n.GUID())
	}
	return n.GUID().String()
}

// Port returns the port with that number, or nil if it is not known. Only a switch has port 0, and
// discovery knows only those ports of an adapter or router by which it reached the node.
func (n *Node) Port(number mad.PortNum) *Port {
	if int(number) >= len(n.ports) {
		return nil
	}
	return n.ports[number]
}

// Ports yields the known ports in order of number, starting with port 0 on a switch.
func (n *Node) Ports() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for _, p := range n.ports {
			if p != nil && !yield(p) {
				return
			}
		}
	}
}

// FirstPort returns port 0 of a switch, the lowest known port of another node, or nil.
func (n *Node) FirstPort() *Port {
	for p := range n.Ports() {
		return p
	}
	return nil
}

// AddPort returns the port with that number, making it known if it was not. A port of a switch gets the
// switch's port GUID; any other is the caller's to set. It returns nil if the node has no such port.
func (n *Node) AddPort(number mad.PortNum) *Port {
	if !hasPort(&n.Info, number) {
		return nil
	}
	if missing := int(number) + 1 - len(n.ports); missing > 0 {
		n.ports = append(n.ports, make([]*Port, missing)...)
	}
	if n.ports[number] == nil {
		p := &Port{Node: n, Number: number}
		if n.IsSwitch() {
			p.GUID = n.Info.PortGUID
		} else {
			p.base = p
		}
		n.ports[number] = p
	}
	return n.ports[number]
}

func hasPort(info *mad.NodeInfo, number mad.PortNum) bool {
	return number <= info.NumPorts && (number != 0 || info.NodeType == mad.NodeSwitch)
}

// Port is one port of a node.
type Port struct {
	Node   *Node
	Number mad.PortNum
	GUID   mad.GUID // all ports of a switch share that of port 0
	Peer   *Port    // the other end of the cable; nil if there is none or it is not known

	Info   *mad.PortInfo        // nil if not read; discovery leaves out the M_Key
	Vendor *mad.MlnxExtPortInfo // nil if not read; discovery reads it only where the link may be FDR10

	base        *Port // what Base returns, which saves a look at the node
	lidIsShared bool  // another port answers to its LID, as of the last Index
}

// HasLink reports whether p is cabled to a known port, or is up although its far end has not answered.
func (p *Port) HasLink() bool { return p.Peer != nil || p.Up() }

// Connect records a cable between two ports, in place of any that they had.
func Connect(a, b *Port) {
	a.disconnect()
	b.disconnect()
	a.Peer, b.Peer = b, a
}

func (p *Port) disconnect() {
	if p.Peer != nil {
		p.Peer.Peer, p.Peer = nil, nil
	}
}

// Base returns the port that holds p's addresses and capability masks: port 0 on a switch, and
// otherwise p itself.
func (p *Port) Base() *Port {
	if p.base != nil {
		return p.base
	}
	return cmp.Or(p.Node.Port(0), p)
}

// LID returns the port's base LID as it reports it, or 0 if that was not read. A port that no subnet
// manager has configured reports 0 or 65535; see [mad.LID.Unicast].
func (p *Port) LID() mad.LID {
	if info := p.Base().Info; info != nil {
		return info.LID
	}
	return 0
}

// LMC returns the port's LID mask count, or 0 if that was not read.
func (p *Port) LMC() mad.LMC {
	if info := p.Base().Info; info != nil {
		return info.LMC
	}
	return 0
}

// HasLID reports whether the port answers to lid, allowing for its LMC.
func (p *Port) HasLID(lid mad.LID) bool {
	first := p.LID()
	return first.Unicast() && lid >= first && int(lid-first) < p.LMC().Count()
}

// SharesLID reports whether another port also answers to p's LID, as of the last [Fabric.Index].
func (p *Port) SharesLID() bool { return p.Base().lidIsShared }

// Up reports whether the port is known to have a physical link, configured or not.
func (p *Port) Up() bool { return p.Info != nil && p.Info.PhysState == mad.PhysLinkUp }

// RunsSM reports whether the port says that a subnet manager runs on it. p may be nil.
func (p *Port) RunsSM() bool {
	return p != nil && p.Info != nil && p.Info.CapabilityMask.Has(mad.CapIsSM)
}

// Link returns the port's width and speed, or the zero Link if its PortInfo was not read.
func (p *Port) Link() mad.Link {
	if p.Info == nil {
		return mad.Link{}
	}
	base := p.Base().Info
	if base == nil {
		// Without port 0 it is not known which speed fields count. A switch that lacks one leaves it
		// zero, so trusting them all beats showing an NDR link as QDR.
		base = &mad.PortInfo{CapabilityMask: mad.CapExtendedSpeeds | mad.CapHasMask2, CapabilityMask2: mad.Cap2ExtendedSpeeds2}
	}
	return mad.LinkOf(p.Info, base, p.Vendor)
}

// SetLink gives p a live link of that width and speed, in a graph built by hand. On a switch, port 0 must
// have its Info, where the capability for the speed is noted.
func (p *Port) SetLink(width mad.Width, speed mad.Speed) {
	if p.Info == nil {
		p.Info = new(mad.PortInfo)
	}
	info, base := p.Info, p.Base().Info
	info.PhysState, info.LinkWidthActive = mad.PhysLinkUp, width
	info.LinkSpeedActive = mad.BaseSpeed(min(speed, mad.QDR))
	switch {
	case speed == mad.FDR10:
		p.Vendor = &mad.MlnxExtPortInfo{LinkSpeedActive: 1}
	case speed == mad.XDR:
		info.LinkSpeedExtActive2 = 1
		base.CapabilityMask |= mad.CapExtendedSpeeds | mad.CapHasMask2
		base.CapabilityMask2 |= mad.Cap2ExtendedSpeeds2
	case speed >= mad.FDR:
		info.LinkSpeedExtActive = mad.ExtSpeed(speed / mad.FDR)
		base.CapabilityMask |= mad.CapExtendedSpeeds
	}
}

// Route returns an address at which subnet management reaches the port. An adapter answers for a port
// only through that port's own cable, so this need not be the route of its node.
func (p *Port) Route() umad.Address {
	n := p.Node
	if n.IsSwitch() || p.Number == n.Info.LocalPortNum || p.Peer == nil || !p.Peer.Node.IsSwitch() {
		return n.Route
	}
	return p.Peer.Node.Route.Then(p.Peer.Number)
}

// String names the port for a message.
func (p *Port) String() string { return fmt.Sprintf("%s port %d", p.Node, p.Number) }
