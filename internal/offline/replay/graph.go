package replay

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

// The attribute modifiers of the forwarding tables.
const (
	unicastBlocks   = (int(mad.MaxUnicastLID) + 1) / len(mad.LinearForwardingTable{}.Ports)
	multicastBlocks = (1<<16 - int(mad.MinMulticastLID)) / len(mad.MulticastForwardingTable{}.PortMasks)
	positionShift   = 28
	portsPerMask    = 16
)

// describesGraph reports whether the graph may have a place for the answer.
func (k *Key) describesGraph() bool { return k.Kind.Class == mad.ClassSubnet && k.Sample == 0 }

// inGraph returns the attribute if the graph holds it, or nil.
func inGraph(n *fabric.Node, key Key) mad.Attribute {
	if !key.describesGraph() {
		return nil
	}
	p := portOf(n, key.Modifier)
	switch key.Kind {
	case mad.NodeDescription{}.Kind():
		if n.Description != nil {
			return &mad.NodeDescription{Text: *n.Description}
		}
	case mad.SwitchInfo{}.Kind():
		return orNil(n.Switch)
	case mad.PortInfo{}.Kind():
		if p != nil {
			return orNil(p.Info)
		}
	case mad.MlnxExtPortInfo{}.Kind():
		if p != nil {
			return orNil(p.Vendor)
		}
	case mad.LinearForwardingTable{}.Kind():
		if key.Modifier < uint32(unicastBlocks) {
			return orNil(n.Unicast.Block(int(key.Modifier)))
		}
	case mad.MulticastForwardingTable{}.Kind():
		return orNil(n.Multicast.Block(key.Modifier))
	}
	return nil
}

func orNil[T any, P interface {
	*T
	mad.Attribute
}](attribute P) mad.Attribute {
	if attribute == nil {
		return nil
	}
	return attribute
}

func portOf(n *fabric.Node, modifier uint32) *fabric.Port {
	if modifier > uint32(n.Info.NumPorts) {
		return nil
	}
	return n.Port(mad.PortNum(modifier))
}

// graphKeys lists the keys that inGraph answers for.
func graphKeys(n *fabric.Node) []Key {
	var keys []Key
	add := func(attribute mad.Attribute, modifier uint32) {
		if key := (Key{Kind: attribute.Kind(), Modifier: modifier}); inGraph(n, key) != nil {
			keys = append(keys, key)
		}
	}
	add(mad.NodeDescription{}, 0)
	add(mad.SwitchInfo{}, 0)
	for p := range n.Ports() {
		add(mad.PortInfo{}, uint32(p.Number))
		add(mad.MlnxExtPortInfo{}, uint32(p.Number))
	}
	for block := 0; n.Unicast != nil && block < unicastBlocks; block++ {
		add(mad.LinearForwardingTable{}, uint32(block))
	}
	for position := 0; n.Multicast != nil && position <= int(n.Info.NumPorts)/portsPerMask; position++ {
		for block := range multicastBlocks {
			add(mad.MulticastForwardingTable{}, uint32(position<<positionShift|block))
		}
	}
	return keys
}

// absorb decodes a subnet management attribute into the graph. It reports whether the graph then holds
// every bit of it, so that the bytes need not be kept.
func absorb(n *fabric.Node, key *Key, data []byte) bool {
	switch key.Kind {
	case mad.NodeDescription{}.Kind():
		n.Description = &decode[mad.NodeDescription](data).Text
		return true
	case mad.SwitchInfo{}.Kind():
		n.Switch = decode[mad.SwitchInfo](data)
	case mad.PortInfo{}.Kind():
		if p := portOf(n, key.Modifier); p != nil {
			p.Info = decode[mad.PortInfo](data)
		}
	case mad.MlnxExtPortInfo{}.Kind():
		if p := portOf(n, key.Modifier); p != nil {
			p.Vendor = decode[mad.MlnxExtPortInfo](data)
		}
	case mad.LinearForwardingTable{}.Kind():
		if key.Modifier >= uint32(unicastBlocks) || !n.IsSwitch() {
			return false
		}
		if n.Unicast == nil {
			n.Unicast = new(fabric.UnicastTable)
		}
		n.Unicast.SetBlock(int(key.Modifier), decode[mad.LinearForwardingTable](data))
		return true
	}
	return false
}

// decode reads an attribute whose last zero bytes may be missing.
func decode[T any](data []byte) *T {
	var padded [mad.PacketSize]byte
	copy(padded[:], data)
	value := new(T)
	_ = mad.Unmarshal(padded[:], value) // no layout is longer than a packet
	return value
}
