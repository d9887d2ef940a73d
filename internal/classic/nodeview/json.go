package nodeview

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Summary is a node without its ports. What is nil was not read, or does not apply.
type Summary struct {
	// Type is the type of the node: "CA" (an adapter), "Switch" or "Router".
	Type mad.NodeType `json:"node_type"`
	// NodeGUID is the GUID of the node, or nil if it is not known.
	NodeGUID *mad.GUID
	// Name is the node's name from the node name map, or else its description. It is nil if neither is known.
	Name *string
	// Description is the node's own description, or nil if it was not read.
	Description *mad.Text
	// NumPorts is the number of ports of the node, or nil if it is not known.
	NumPorts *mad.PortNum
	// SystemImageGUID is the system image GUID, which the chips of one device share, or nil if it is not known.
	SystemImageGUID *mad.GUID
	// VendorID is the ID of the vendor, or nil if it is not known.
	VendorID *uint32
	// DeviceID is the ID of the device's model, or nil if it is not known.
	DeviceID *uint16
	// LID is the base LID of the node's lowest port, or nil if it is not known.
	LID *mad.LID
	// LMC is the LID mask control of the node's lowest port, or nil if it is not known.
	LMC *mad.LMC
	// EnhancedPort0 is true if a switch has an enhanced port 0. It is nil for other nodes, or if it was not read.
	EnhancedPort0 *bool
	// Chassis is where the node is in a chassis, or nil if it is not known to be in one.
	Chassis *Place
}

// Place is where a node is in a chassis.
type Place struct {
	// Number is the number of the chassis, starting at 1.
	Number int
	// GUID is the GUID of the chassis.
	GUID mad.GUID
	// Model is the model of a director switch, or nil for another chassis.
	Model *string
	// Role is the job of the board in a director switch: "Spine", "Line" or "SRBD". It is nil for another chassis.
	Role *string
	// Slot is the slot of the board in a director switch, or nil for another chassis.
	Slot *int
	// Chip is the number of the chip on that board, or nil for another chassis.
	Chip *int
}

// Node is a node with some or all of its ports.
type Node struct {
	Summary
	// Ports lists the ports of the node that the command shows.
	Ports []Port
}

// End identifies a port.
type End struct {
	// Port is the number of the port.
	Port mad.PortNum
	// ExternalPort is the number of the port on the front of a chassis, or nil if it has none.
	ExternalPort *int
	// PortGUID is the GUID of the port.
	PortGUID mad.GUID
	// LID is the base LID of the port, or nil if it is not known.
	LID *mad.LID
}

// Port is a port and its link.
type Port struct {
	End
	// LMC is the LID mask control: the port has 2 to the power of this number of LIDs. It is nil if it was not read.
	LMC *mad.LMC
	// State is the state of the port, such as "Down", "Init", "Armed" or "Active", or nil if it was not read.
	State *mad.PortState
	// PhysState is the physical state of the port, such as "Polling", "Disabled" or "LinkUp", or nil if it was not read.
	PhysState *mad.PhysState
	// Width is the active width of the link, such as "4x", or nil if it is not known.
	Width mad.Width
	// Speed is the active speed of the link, such as "NDR", or nil if it is not known.
	Speed mad.Speed
	// CouldBeWidth is the better width that both ends support, or nil if there is none.
	CouldBeWidth mad.Width
	// CouldBeSpeed is the better speed that both ends support, or nil if there is none.
	CouldBeSpeed mad.Speed
	// VLCap is the number of virtual lanes that the port supports, or nil if it was not read.
	VLCap mad.VLs
	// HOQLife is the code for how long a packet may wait at the head of a queue, or nil if it was not read.
	HOQLife *uint8
	// VLStallCount is how many packets in a row may time out before a lane counts as stalled, or nil if it was not read.
	VLStallCount *uint8
	// Peer is the port at the other end of the cable, or nil if none is known.
	Peer *Peer
}

// Peer is the port at the other end of a cable.
type Peer struct {
	// Type is the type of the node: "CA" (an adapter), "Switch" or "Router".
	Type mad.NodeType `json:"node_type"`
	// NodeGUID is the GUID of the node, or nil if it is not known.
	NodeGUID *mad.GUID
	// Name is the node's name from the node name map, or else its description. It is nil if neither is known.
	Name *string
	End
}

// Trouble is what a result lacks, or may have confused.
type Trouble struct {
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap
	// Duplicates lists the GUIDs that several nodes share.
	Duplicates []fabric.Duplicate
}

func when[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return new(value)
}

func nonZero[T comparable](value T) *T { return when(value != *new(T), value) }

// Trouble returns that of the whole scene.
func (s *Scene) Trouble() Trouble { return Trouble{s.Gaps, s.Duplicates()} }

func (s *Scene) knownName(n *fabric.Node) *string {
	name := s.Name(n)
	return when(name != "" || n.Description != nil, name)
}

// nodeGUID takes a switch's port GUID for its own, which an adapter's often is not.
func (s *Scene) nodeGUID(n *fabric.Node) *mad.GUID {
	return when(n.IsSwitch() || !s.Unknown.Has(fabric.UnknownIdentity), n.GUID())
}

func (s *Scene) lmc(p *fabric.Port) *mad.LMC {
	return when(p.Base().Info != nil && !s.Unknown.Has(fabric.UnknownIdentity|fabric.UnknownLMC), p.LMC())
}

// Summary describes n.
func (s *Scene) Summary(n *fabric.Node) Summary {
	v := Summary{Type: n.Type(), NodeGUID: s.nodeGUID(n), Name: s.knownName(n), Description: n.Description}
	if !s.Unknown.Has(fabric.UnknownIdentity) {
		v.NumPorts, v.VendorID, v.DeviceID = &n.Info.NumPorts, &n.Info.VendorID, &n.Info.DeviceID
		v.SystemImageGUID = nonZero(n.Info.SystemImageGUID)
		onlyForRoutes := n.Unicast != nil && s.Unknown.Has(fabric.UnknownSettings)
		if n.Switch != nil && !onlyForRoutes {
			v.EnhancedPort0 = &n.Switch.EnhancedPort0
		}
	}
	if base := n.FirstPort(); base != nil {
		v.LID, v.LMC = s.End(base).LID, s.lmc(base)
	}
	if c := s.Layout.Of(n); c != nil {
		b := s.Layout.Board(n)
		v.Chassis = &Place{c.Number, c.GUID, nonZero(b.Model), nonZero(b.Role.String()), nonZero(b.Slot), nonZero(b.Chip)}
	}
	return v
}

// Detail describes n and those of its ports.
func (s *Scene) Detail(n *fabric.Node, ports []*fabric.Port) Node {
	v := Node{s.Summary(n), make([]Port, len(ports))}
	for i, p := range ports {
		v.Ports[i] = s.Port(p)
	}
	return v
}

// End identifies p.
func (s *Scene) End(p *fabric.Port) End {
	return End{p.Number, nonZero(s.Layout.External(p)), p.GUID, when(p.Base().Info != nil, p.LID())}
}

// Peer identifies p and its node, or is nil if p is.
func (s *Scene) Peer(p *fabric.Port) *Peer {
	if p == nil {
		return nil
	}
	return &Peer{p.Node.Type(), s.nodeGUID(p.Node), s.knownName(p.Node), s.End(p)}
}

// Port describes p.
func (s *Scene) Port(p *fabric.Port) Port {
	link := p.Link()
	v := Port{End: s.End(p), LMC: s.lmc(p), Width: link.Width, Speed: link.Speed, Peer: s.Peer(p.Peer)}
	v.CouldBeWidth, v.CouldBeSpeed = Potential(p)
	if p.Info == nil {
		return v
	}
	v.State, v.PhysState = nonZero(p.Info.PortState), nonZero(p.Info.PhysState)
	// A port that is down vouches only for its states, and a listing has no settings.
	if p.Info.PortState > mad.PortDown && !s.Unknown.Has(fabric.UnknownSettings) {
		v.VLCap, v.HOQLife, v.VLStallCount = p.Info.VLCap, &p.Info.HOQLife, &p.Info.VLStallCount
	}
	return v
}
