// Package nodeview gives the nodes and ports of a graph the form that they have in JSON and in tables,
// which all the commands that list them share.
package nodeview

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/classic/chassis"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

// Scene is a graph with all that it takes to show it.
type Scene struct {
	*fabric.Fabric
	Layout *chassis.Layout
	names  namemap.Map
}

// New returns the scene of an indexed graph.
func New(f *fabric.Fabric, names namemap.Map) *Scene { return &Scene{f, chassis.Find(f), names} }

// Name returns what the node name map calls n, or else its description.
func (s *Scene) Name(n *fabric.Node) string { return s.names.Of(n) }

// OfType returns the nodes of each type in turn, or all nodes if no type is given.
func (s *Scene) OfType(types ...mad.NodeType) []*fabric.Node {
	if len(types) == 0 {
		return s.Nodes
	}
	return Filter(s.Nodes, types...)
}

// Filter returns those of nodes that have each type in turn.
func Filter(nodes []*fabric.Node, types ...mad.NodeType) (found []*fabric.Node) {
	for _, t := range types {
		found = append(found, slices.DeleteFunc(slices.Clone(nodes), func(n *fabric.Node) bool { return n.Type() != t })...)
	}
	return found
}

// Ports returns the ports of n that take a cable and about which something is known.
func Ports(n *fabric.Node) (ports []*fabric.Port) {
	for p := range n.Ports() {
		if p.Number != 0 && (p.Info != nil || p.Peer != nil) {
			ports = append(ports, p)
		}
	}
	return ports
}

// Potential returns the best width and the best speed that both ends of p's cable support. Each is zero
// unless the link is known to run below it.
func Potential(p *fabric.Port) (width mad.Width, speed mad.Speed) {
	if p.Peer == nil {
		return 0, 0
	}
	near, far := p.Link(), p.Peer.Link()
	if best := (near.WidthsSupported & far.WidthsSupported).Best(); near.Width != 0 && best.Lanes() > near.Width.Lanes() {
		width = best
	}
	if best := (near.SpeedsSupported & far.SpeedsSupported).Best(); near.Speed != 0 && best > near.Speed {
		speed = best
	}
	return width, speed
}
