package fabricdiff

import (
	"fmt"
	"slices"

	"ibkit/fabric"
)

// matchNodes pairs nodes by GUID, and then pairs those left over that sit in the same place.
func (c *comparison) matchNodes() {
	c.later, c.earlier = map[*fabric.Node]*fabric.Node{}, map[*fabric.Node]*fabric.Node{}
	twins := map[*fabric.Node]bool{} // a shared GUID does not say which is which
	for _, d := range slices.Concat(c.old.Fabric.Duplicates(), c.now.Fabric.Duplicates()) {
		for _, n := range d.Nodes {
			twins[n] = true
		}
	}
	var paired []*fabric.Node
	pair := func(old, now *fabric.Node) {
		if now != nil && c.later[old] == nil && c.earlier[now] == nil && old.Type() == now.Type() {
			c.later[old], c.earlier[now] = now, old
			paired = append(paired, old)
		}
	}
	for _, old := range c.old.Fabric.Nodes {
		if now := c.sameDevice(old); !twins[old] && !twins[now] {
			pair(old, now)
		}
	}
	for ; len(paired) > 0; paired = paired[1:] { // each new pair joins the queue
		for p := range paired[0].Ports() {
			if q := c.laterPort(p); p.Peer != nil && q != nil && q.Peer != nil {
				pair(p.Peer.Node, q.Peer.Node)
			}
		}
	}
	for _, old := range c.old.Fabric.Nodes {
		pair(old, c.sameDevice(old))
	}
}

// sameDevice finds an old node in the new fabric. Some files give only port GUIDs.
func (c *comparison) sameDevice(old *fabric.Node) *fabric.Node {
	if !c.unknown(fabric.UnknownIdentity) {
		return c.now.Fabric.Node(old.GUID())
	}
	for p := range old.Ports() {
		if q := c.now.Fabric.PortByGUID(p.GUID); q != nil {
			return q.Node
		}
	}
	return nil
}

// laterPort returns what an old port now is, or nil.
func (c *comparison) laterPort(p *fabric.Port) *fabric.Port {
	if c.unknown(fabric.UnknownIdentity) && !p.Node.IsSwitch() { // each port of an adapter may be a node of its own
		if q := c.now.Fabric.PortByGUID(p.GUID); q != nil {
			return q
		}
	}
	if n := c.later[p.Node]; n != nil {
		return n.Port(p.Number)
	}
	return nil
}

func (c *comparison) nodes() {
	silent := c.silentNodes()
	for _, old := range c.old.Fabric.Nodes {
		switch now := c.later[old]; {
		case now == nil && c.foundIn(c.now.Fabric, old):
		case now == nil && silent[old]:
			c.add(NodeSilent, c.node(old), nil, "%s%s cannot be reached", c.name(old), c.place(old))
		case now == nil:
			c.add(NodeGone, c.node(old), nil, "%s%s", c.name(old), c.place(old))
		case old.GUID() != now.GUID() && c.sameDevice(old) != now:
			c.add(NodeReplaced, c.node(old), c.node(now), "%s%s: GUID %s -> %s", c.name(now), c.place(now), old.GUID(), now.GUID())
		case old.Description != nil && now.Description != nil && old.ShortName() != now.ShortName():
			c.add(NodeRenamed, c.node(old), c.node(now), "%q -> %q (%s)", old.Name(), now.Name(), now.GUID())
		}
	}
	for _, now := range c.now.Fabric.Nodes {
		if c.earlier[now] == nil && !c.foundIn(c.old.Fabric, now) {
			c.add(NodeAdded, nil, c.node(now), "%s%s", c.name(now), c.place(now))
		}
	}
}

// foundIn reports whether n, from a file that has only port GUIDs, is one more port of an adapter in f.
func (c *comparison) foundIn(f *fabric.Fabric, n *fabric.Node) bool {
	return c.unknown(fabric.UnknownIdentity) && f.PortByGUID(n.Info.PortGUID) != nil
}

// silentNodes returns the old nodes that may still be there: those behind a live port that now gives no
// answer, and the missing ones behind those.
func (c *comparison) silentNodes() map[*fabric.Node]bool {
	silent := map[*fabric.Node]bool{}
	var mark func(n *fabric.Node)
	mark = func(n *fabric.Node) {
		if silent[n] || c.later[n] != nil {
			return
		}
		silent[n] = true
		for p := range n.Ports() {
			if p.Peer != nil && n.IsSwitch() {
				mark(p.Peer.Node)
			}
		}
	}
	for p := range c.old.Fabric.Ports() {
		if q := c.laterPort(p); p.Peer != nil && q != nil && c.undecided(q) {
			mark(p.Peer.Node)
		}
	}
	return silent
}

// undecided reports whether a port of the new fabric may have a cable whose other end was not seen.
func (c *comparison) undecided(p *fabric.Port) bool {
	return p.Peer == nil && (p.Up() || p.Info == nil && !c.now.Fabric.Unknown.Has(fabric.UnknownSettings))
}

// place says where a node is cabled, for the words after its name.
func (c *comparison) place(n *fabric.Node) string {
	var peers []*fabric.Port
	for p := range n.Ports() {
		if p.Peer != nil {
			peers = append(peers, p.Peer)
		}
	}
	switch {
	case len(peers) == 0:
		return ""
	case n.IsSwitch():
		return fmt.Sprintf(" (a switch with %d links)", len(peers))
	}
	return " at " + c.label(peers[0])
}
