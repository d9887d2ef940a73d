// Package cachediff compares two graphs node by node, as --diff does in ibnetdiscover and iblinkinfo.
package cachediff

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/classic/nodeview"
	"ibkit/umad/mad"
)

// Checks is a set of things to compare. Nodes that came or went always count.
type Checks uint8

// The checks. With Cables, LIDs and Descriptions also cover the far end of each cable.
const (
	Cables Checks = 1 << iota
	States
	LIDs
	Descriptions
	// AsListed compares what a topology listing shows: only ports with cables, and their own GUID and LID too.
	AsListed
)

func (c Checks) has(all Checks) bool { return c&all == all }

// Change is a node that differs. Old is nil if it came, and New if it went.
type Change struct {
	Old, New *fabric.Node
	Heading  bool // its description differs, or the LID of a switch
	Ports    []PortChange
}

// PortChange is a port that differs. A side on which it is not known is nil.
type PortChange struct{ Old, New *fabric.Port }

// resized reports whether the node has another number of ports, in which case they are not compared.
func (c Change) resized() bool {
	return c.Old != nil && c.New != nil && c.Old.Info.NumPorts != c.New.Info.NumPorts
}

// Diff is the result of --diff.
type Diff struct {
	Old, New *nodeview.Scene
	Checks   Checks
	Changes  []Change
}

// Compare adds the changes to some nodes of Old, and then those among some nodes of New that Old lacks.
func (d *Diff) Compare(oldNodes, newNodes []*fabric.Node) {
	for _, old := range oldNodes {
		c := Change{Old: old, New: d.New.Node(old.GUID())}
		if c.New != nil && d.Checks&^AsListed == 0 {
			continue
		}
		if c.New != nil {
			d.compareNode(&c)
		}
		if c.New == nil || c.Heading || c.resized() || len(c.Ports) > 0 {
			d.Changes = append(d.Changes, c)
		}
	}
	for _, n := range newNodes {
		if d.Old.Node(n.GUID()) == nil {
			d.Changes = append(d.Changes, Change{New: n})
		}
	}
}

func (d *Diff) compareNode(c *Change) {
	bothSwitches := c.Old.IsSwitch() && c.New.IsSwitch()
	newName := d.Checks.has(Descriptions) && renamed(c.Old, c.New)
	newLID := d.Checks.has(LIDs) && bothSwitches && renumbered(c.Old.Port(0), c.New.Port(0))
	c.Heading = newName || newLID
	if c.resized() {
		return
	}
	for i := range c.Old.Info.NumPorts {
		old, now := known(c.Old, i+1), known(c.New, i+1)
		if (!d.Checks.has(AsListed) || peerOf(old) != nil || peerOf(now) != nil) && d.differ(old, now) {
			c.Ports = append(c.Ports, PortChange{old, now})
		}
	}
}

func known(n *fabric.Node, number mad.PortNum) *fabric.Port {
	if p := n.Port(number); p != nil && (p.Info != nil || p.Peer != nil) {
		return p
	}
	return nil
}

func peerOf(p *fabric.Port) *fabric.Port {
	if p == nil {
		return nil
	}
	return p.Peer
}

func (d *Diff) differ(old, now *fabric.Port) bool {
	if old == nil || now == nil {
		return old != now && d.Checks.has(Cables)
	}
	switch {
	case d.Checks.has(States) && stateOf(old) != 0 && stateOf(now) != 0 && stateOf(old) != stateOf(now),
		d.Checks.has(AsListed|LIDs) && renumbered(old, now),
		d.Checks.has(AsListed|Cables) && old.GUID != now.GUID:
		return true
	case !d.Checks.has(Cables):
		return false
	case old.Peer == nil || now.Peer == nil:
		return old.Peer != now.Peer
	}
	newLID := d.Checks.has(LIDs) && renumbered(old.Peer, now.Peer)
	newName := d.Checks.has(Descriptions) && renamed(old.Peer.Node, now.Peer.Node)
	return old.Peer.GUID != now.Peer.GUID || newLID || newName
}

// What was not read on one side is no difference.

func stateOf(p *fabric.Port) mad.PortState {
	if p.Info == nil {
		return 0
	}
	return p.Info.PortState
}

func renamed(a, b *fabric.Node) bool {
	return a.Description != nil && b.Description != nil && a.Description.Raw() != b.Description.Raw()
}

func renumbered(a, b *fabric.Port) bool {
	return a.Base().Info != nil && b.Base().Info != nil && a.LID() != b.LID()
}

type changeView struct {
	// Old is the node as it was, with the ports that differ, or with all ports if the node is gone. It is nil for a new node.
	Old *nodeview.Node
	// New is the node as it is now, with the ports that differ, or with all ports if the node is new. It is nil for a node that is
	// gone.
	New *nodeview.Node
}

// diffView is the form that a Diff has in JSON.
type diffView struct {
	// Changes has one entry for each node that differs.
	Changes []changeView
	nodeview.Trouble
}

// JSONView gives each side of a change as a node with the ports that differ, or with all of them if the
// node came or went.
func (d Diff) JSONView() any {
	var view diffView
	for _, c := range d.Changes {
		var old, now []*fabric.Port
		for _, p := range c.Ports {
			old, now = append(old, p.Old), append(now, p.New)
		}
		view.Changes = append(view.Changes, changeView{sideOf(d.Old, c.Old, old, c.New == nil), sideOf(d.New, c.New, now, c.Old == nil)})
	}
	if d.New != nil {
		view.Trouble = d.New.Trouble()
	}
	return view
}

func sideOf(s *nodeview.Scene, n *fabric.Node, ports []*fabric.Port, whole bool) *nodeview.Node {
	if n == nil {
		return nil
	}
	if whole {
		ports = nodeview.Ports(n)
	}
	return new(s.Detail(n, slices.DeleteFunc(ports, func(p *fabric.Port) bool { return p == nil })))
}
