package fabric_test

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// model is a subnet that tests can miswire and change between two requests, which ibsim cannot do. The
// lab tests check the same sweeps against ibsim.
type model struct {
	fabric.Fabric
	byLID map[mad.LID]*fabric.Port
	caps  mad.PerfCaps

	mu     sync.Mutex
	sent   int
	before func(n *fabric.Node, h mad.Header) (lost bool) // may change the model
}

func newModel() *model { return &model{byLID: map[mad.LID]*fabric.Port{}, caps: mad.PerfExtended} }

// add makes a node whose GUID, LID and name follow from its place in Nodes.
func (m *model) add(kind mad.NodeType, ports mad.PortNum) *fabric.Node {
	id := len(m.Nodes) + 1
	guid := mad.GUID(id << 8)
	n := m.Add(mad.NodeInfo{NodeType: kind, NumPorts: ports, NodeGUID: guid, PortGUID: guid})
	n.Description = new(mad.MakeText(fmt.Sprint("n", id)))
	for number := 1; number <= int(ports) && !n.IsSwitch(); number++ {
		n.AddPort(mad.PortNum(number)).GUID = guid + mad.GUID(number)
	}
	for p := range n.Ports() {
		if p.Base() == p {
			p.Info = &mad.PortInfo{LID: mad.LID(len(m.byLID) + 1), MKey: 7}
			m.byLID[p.LID()] = p
		}
	}
	if m.Start == nil {
		m.Start = n.Port(1).Base()
	}
	return n
}

// cable joins the first free ports of two nodes.
func cable(a, b *fabric.Node) {
	for p := range a.Ports() {
		for q := range b.Ports() {
			if p.Number == 0 || p.Peer != nil {
				break
			}
			if q.Number != 0 && q.Peer == nil && p != q {
				fabric.Connect(p, q)
				return
			}
		}
	}
}

// fatTree has two tiers, and the local host first.
func fatTree(leaves, spines, hostsPerLeaf int) *model {
	m := newModel()
	for range leaves * hostsPerLeaf {
		m.add(mad.NodeCA, 1)
	}
	for range spines {
		m.add(mad.NodeSwitch, mad.PortNum(leaves))
	}
	for i := range leaves {
		leaf := m.add(mad.NodeSwitch, mad.PortNum(hostsPerLeaf+spines+1))
		for _, n := range slices.Concat(m.Nodes[i*hostsPerLeaf:][:hostsPerLeaf], m.Nodes[leaves*hostsPerLeaf:][:spines]) {
			cable(leaf, n)
		}
	}
	return m
}

func (m *model) open() *umad.Client {
	return umad.NewClient(umad.TransportFunc(m.answer), umad.LocalPort{State: mad.PortActive, LID: 1}, umad.Config{})
}

func (m *model) client(t testing.TB) *umad.Client {
	client := m.open()
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func (m *model) discover(t testing.TB, options fabric.DiscoverOptions) *fabric.Fabric {
	t.Helper()
	f, err := fabric.Discover(t.Context(), m.client(t), options)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (m *model) answer(p umad.Packet) []umad.Packet {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent++
	h, _ := mad.Decode[mad.Header](p.MAD)
	at := m.follow(p, h)
	if at == nil || m.before != nil && m.before(at.Node, h) {
		p.Err = umad.ErrTimeout
		return []umad.Packet{p}
	}
	mad.Patch(h.Class.Payload(p.MAD), m.attribute(at, h))
	h.Method = mad.MethodGetResponse
	mad.Patch(p.MAD, &h)
	return []umad.Packet{p}
}

// follow returns the port at which a request arrives.
func (m *model) follow(p umad.Packet, h mad.Header) *fabric.Port {
	at := m.Start
	if p.LID != mad.PermissiveLID {
		at = m.byLID[p.LID]
	}
	route, _ := mad.Decode[mad.RouteHeader](p.MAD)
	for i, hop := range route.InitialPath[1:][:h.HopCount] {
		out := at.Node.Port(mad.PortNum(hop))
		if out == nil || out.Peer == nil || !at.Node.IsSwitch() && (i > 0 || out != m.Start) {
			return nil
		}
		at = out.Peer
	}
	return at
}

func (m *model) attribute(at *fabric.Port, h mad.Header) any {
	n := at.Node
	switch kind := (mad.Kind{Class: h.Class &^ 0x80, ID: h.Attribute}); kind {
	case mad.NodeInfo{}.Kind():
		info := n.Info
		info.LocalPortNum, info.PortGUID = at.Number, at.GUID
		return &info
	case mad.NodeDescription{}.Kind():
		return &mad.NodeDescription{Text: *n.Description}
	case mad.SwitchInfo{}.Kind():
		return &mad.SwitchInfo{LinearFDBTop: mad.LID(len(m.byLID)), MulticastFDBCap: 1024, MulticastFDBTop: 0xc020}
	case mad.PortInfo{}.Kind():
		p := cmp.Or(n.Port(mad.PortNum(h.Modifier)), at)
		info := *p.Base().Info
		if info.PhysState = mad.PhysPolling; p.Peer != nil {
			info.PhysState = mad.PhysLinkUp
		}
		return &info
	case mad.LinearForwardingTable{}.Kind():
		return &mad.LinearForwardingTable{Ports: [64]mad.PortNum{mad.PortNum(h.Modifier + 1)}}
	case mad.MulticastForwardingTable{}.Kind():
		return &mad.MulticastForwardingTable{PortMasks: [32]uint16{1 << (h.Modifier & 1)}}
	case mad.PortCounters{}.Kind():
		return &mad.PortCounters{SymbolErrorCounter: 16, PortXmitData: 32}
	case mad.PortCountersExtended{}.Kind():
		return &mad.PortCountersExtended{SymbolErrorCounter: 64, PortXmitData: 64}
	}
	return &mad.ClassPortInfo{CapabilityMask: uint16(m.caps), CapabilityMask2: uint32(m.caps >> 16)}
}

// cables lists a graph's cables by the names of their nodes, which are unique even where GUIDs are not.
func cables(f *fabric.Fabric) []string {
	var list []string
	for p := range f.Ports() {
		if p.Peer != nil {
			list = append(list, fmt.Sprintf("%s/%d-%s/%d", p.Node.Name(), p.Number, p.Peer.Node.Name(), p.Peer.Number))
		}
	}
	slices.Sort(list)
	return list
}

func named(f *fabric.Fabric, name string) *fabric.Node {
	return f.Nodes[slices.IndexFunc(f.Nodes, func(n *fabric.Node) bool { return n.Name() == name })]
}
