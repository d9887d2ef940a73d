// Package match says which nodes and ports of an old fabric are which in a new one.
package match

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
)

// Fate is what has become of a node of the old fabric.
type Fate uint8

// The fates.
const (
	Present  Fate = iota
	Replaced      // a node with another GUID has its cables
	Silent        // a port that led to it is up, but nothing answers there
	Gone
)

// Match pairs the nodes of two fabrics.
type Match struct {
	Old, New *fabric.Fabric

	later, earlier map[*fabric.Node]*fabric.Node
	silent         map[*fabric.Node]bool
	// byPortGUID means that one of the files gives no node GUIDs.
	byPortGUID bool
}

// Fabrics pairs nodes by GUID, and then pairs those left over that sit in the same place.
func Fabrics(old, now *fabric.Fabric) *Match {
	m := &Match{
		Old: old, New: now, byPortGUID: (old.Unknown | now.Unknown).Has(fabric.UnknownIdentity),
		later: map[*fabric.Node]*fabric.Node{}, earlier: map[*fabric.Node]*fabric.Node{}, silent: map[*fabric.Node]bool{},
	}
	m.pairNodes()
	m.findSilent()
	return m
}

func (m *Match) pairNodes() {
	// A shared GUID does not say which node is which, so those are paired by their place if they can be.
	duplicates := slices.Concat(m.Old.Duplicates(), m.New.Duplicates())
	sharesGUID := lists.Set(lists.FlatMap(duplicates, func(d fabric.Duplicate) []*fabric.Node { return d.Nodes }))
	var queue []*fabric.Node
	pair := func(old, now *fabric.Node) {
		if now != nil && m.later[old] == nil && m.earlier[now] == nil && old.Type() == now.Type() {
			m.later[old], m.earlier[now] = now, old
			queue = append(queue, old)
		}
	}
	for _, old := range m.Old.Nodes {
		if now := m.sameDevice(old); !sharesGUID[old] && !sharesGUID[now] {
			pair(old, now)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for p := range queue[0].Ports() {
			if q := m.LaterPort(p); p.Peer != nil && q != nil && q.Peer != nil {
				pair(p.Peer.Node, q.Peer.Node)
			}
		}
	}
	for _, old := range m.Old.Nodes {
		pair(old, m.sameDevice(old))
	}
}

func (m *Match) sameDevice(old *fabric.Node) *fabric.Node {
	if !m.byPortGUID {
		return m.New.Node(old.GUID())
	}
	for p := range old.Ports() {
		if q := m.New.PortByGUID(p.GUID); q != nil {
			return q.Node
		}
	}
	return nil
}

// findSilent marks the missing nodes behind a live port that gives no answer, and those that only they led to.
func (m *Match) findSilent() {
	var queue []*fabric.Node
	seenDown := map[*fabric.Node]bool{}
	for p := range m.Old.Ports() {
		q := m.LaterPort(p)
		switch {
		case p.Peer == nil || q == nil:
		case m.Undecided(q):
			queue = append(queue, p.Peer.Node)
		default:
			seenDown[p.Peer.Node] = true
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if m.silent[n] || m.later[n] != nil {
			continue
		}
		m.silent[n] = true
		for p := range n.Ports() {
			if n.IsSwitch() && p.Peer != nil && !seenDown[p.Peer.Node] {
				queue = append(queue, p.Peer.Node)
			}
		}
	}
}

// Later returns what an old node now is, or the node that has replaced it, or nil.
func (m *Match) Later(old *fabric.Node) *fabric.Node { return m.later[old] }

// Earlier is the reverse of [Match.Later].
func (m *Match) Earlier(now *fabric.Node) *fabric.Node { return m.earlier[now] }

// LaterPort returns what an old port now is, or nil.
func (m *Match) LaterPort(old *fabric.Port) *fabric.Port {
	if m.byPortGUID && !old.Node.IsSwitch() { // each port of an adapter may be a node of its own
		if p := m.New.PortByGUID(old.GUID); p != nil {
			if plane := p.Node.Port(old.Number); p.SharesAddress(plane) {
				return plane
			}
			return p
		}
	}
	if n := m.later[old.Node]; n != nil {
		return n.Port(old.Number)
	}
	return nil
}

// Fate says what has become of an old node.
func (m *Match) Fate(old *fabric.Node) Fate {
	now := m.later[old]
	switch {
	case now != nil && old.GUID() != now.GUID() && m.sameDevice(old) != now:
		return Replaced
	case now != nil || m.isPortOfAnother(old, m.New):
		return Present
	case m.silent[old]:
		return Silent
	}
	return Gone
}

// Added reports whether a node of the new fabric was not there before, and replaces none in its place.
func (m *Match) Added(now *fabric.Node) bool {
	return m.earlier[now] == nil && !m.isPortOfAnother(now, m.Old)
}

// isPortOfAnother reports whether n, from a file that has only port GUIDs, is one more port of an adapter in f.
func (m *Match) isPortOfAnother(n *fabric.Node, f *fabric.Fabric) bool {
	return m.byPortGUID && f.PortByGUID(n.Info.PortGUID) != nil
}

// Undecided reports whether a port of the new fabric may have a cable whose other end was not seen.
func (m *Match) Undecided(p *fabric.Port) bool {
	unread := p.Info == nil && !m.New.Unknown.Has(fabric.UnknownSettings)
	return p.Peer == nil && (p.Up() || unread)
}
