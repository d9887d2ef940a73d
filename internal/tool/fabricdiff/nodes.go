package fabricdiff

import (
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/match"
)

func (c *comparison) nodes() {
	for _, old := range c.old.Fabric.Nodes {
		now := c.match.Later(old)
		switch c.match.Fate(old) {
		case match.Silent:
			c.add(NodeSilent, c.node(old), nil, "%s%s cannot be reached", c.name(old), c.place(old))
		case match.Gone:
			c.add(NodeGone, c.node(old), nil, "%s%s", c.name(old), c.place(old))
		case match.Replaced:
			c.add(NodeReplaced, c.node(old), c.node(now), "%s%s: GUID %s -> %s", c.name(now), c.place(now), old.GUID(), now.GUID())
		case match.Present:
			if now != nil && renamed(old, now) {
				c.add(NodeRenamed, c.node(old), c.node(now), "%q -> %q (%s)", old.Name(), now.Name(), now.GUID())
			}
		}
	}
	for _, now := range c.now.Fabric.Nodes {
		if c.match.Added(now) {
			c.add(NodeAdded, nil, c.node(now), "%s%s", c.name(now), c.place(now))
		}
	}
}

func renamed(old, now *fabric.Node) bool {
	return old.Description != nil && now.Description != nil && old.ShortName() != now.ShortName()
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
