package nodeview

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Summary is a node without its ports. What is nil was not read, or does not apply.
type Summary struct {
	Type            mad.NodeType `json:"node_type"`
	NodeGUID        *mad.GUID
	Name            *string
	Description     *mad.Text
	NumPorts        *mad.PortNum
	SystemImageGUID *mad.GUID
	VendorID        *uint32
	DeviceID        *uint16
	LID             *mad.LID // of its FirstPort
	LMC             *mad.LMC
	EnhancedPort0   *bool
	Chassis         *Place
}

// Place is where a node is in a chassis.
type Place struct {
	Number      int
	GUID        mad.GUID
	Model, Role *string
	Slot, Chip  *int
}

// Node is a node with some or all of its ports.
type Node struct {
	Summary
	Ports []Port
}

// End identifies a port.
type End struct {
	Port         mad.PortNum
	ExternalPort *int
	PortGUID     mad.GUID
	LID          *mad.LID
}

// Port is a port and its link.
type Port struct {
	End
	LMC          *mad.LMC
	State        *mad.PortState
	PhysState    *mad.PhysState
	Width        mad.Width
	Speed        mad.Speed
	CouldBeWidth mad.Width
	CouldBeSpeed mad.Speed
	VLCap        mad.VLs
	HOQLife      *uint8
	VLStallCount *uint8
	Peer         *Peer
}

// Peer is the port at the other end of a cable.
type Peer struct {
	Type     mad.NodeType `json:"node_type"`
	NodeGUID *mad.GUID
	Name     *string
	End
}

// Trouble is what a result lacks, or may have confused.
type Trouble struct {
	Gaps       []fabric.Gap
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
