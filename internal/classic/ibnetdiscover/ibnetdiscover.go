// Package ibnetdiscover writes what ibnetdiscover, ibnodes, ibswitches and ibhosts print. Package listing reads it again.
package ibnetdiscover

import (
	"io"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/classic/cachediff"
	"ibkit/internal/classic/chassis"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/offline/ibcache"
	"ibkit/umad/mad"
)

// Order returns the types of node in the order of a topology listing.
func Order() []mad.NodeType { return []mad.NodeType{mad.NodeSwitch, mad.NodeCA, mad.NodeRouter} }

// Map is the whole fabric, with or without --ports.
//
// It can be written as a listing or as a report.
type Map struct {
	Scene *nodeview.Scene
	Time  time.Time
}

// WriteTopology writes the listing. With effort, its heading also says how far and how long the sweep was.
func (m Map) WriteTopology(w io.Writer, style Style, effort bool) {
	s := m.Scene
	o := nodeWriter{Style: style, w: w, scene: s}
	o.printf("#\n# Topology file: generated on %s\n#\n", m.Time.Format(time.ANSIC))
	if effort {
		o.printf("# Reported max hops discovered: %d\n# Total MADs used: %d\n", ibcache.LongestProbe(s.Fabric), s.Requests)
	}
	o.printf("# Initiated from node %016x port %016x\n", uint64(s.Start.Node.GUID()), uint64(s.Start.GUID))
	nodes := s.OfType(Order()...)
	if style.Grouped {
		for _, c := range s.Layout.Chassis {
			o.chassis(c)
		}
		o.printf("\nNon-Chassis Nodes\n")
		nodes = slices.DeleteFunc(nodes, func(n *fabric.Node) bool { return s.Layout.Of(n) != nil })
	}
	o.nodes(nodes)
}

func (o nodeWriter) chassis(c *chassis.Chassis) {
	o.printf("\nChassis %d", c.Number)
	if c.GUID != 0 {
		o.printf(" (guid %#x)", uint64(c.GUID))
	}
	o.printf("\n")
	if c.Hostname != "" {
		o.printf("Hostname: %s\n", c.Hostname)
	}
	o.printf("\n# Spine Nodes")
	o.nodes(c.Spines)
	o.printf("\n# Line Nodes")
	o.nodes(c.Lines)
	o.printf("\n# Chassis Switches")
	o.nodes(nodeview.Filter(c.Others, mad.NodeSwitch))
	o.printf("\n# Chassis CAs")
	o.nodes(nodeview.Filter(c.Others, mad.NodeCA, mad.NodeRouter))
}

type mapView struct {
	// Start is the port from which the fabric was discovered, or nil if it is not known.
	Start *nodeview.Peer
	// MaxHops is the number of hops to the most distant node.
	MaxHops int
	// Nodes lists every node, with its ports.
	Nodes []nodeview.Node
	nodeview.Trouble
}

func (m Map) nodeViews() (nodes []nodeview.Node) {
	for _, n := range m.Scene.OfType(Order()...) {
		nodes = append(nodes, m.Scene.Detail(n, nodeview.Ports(n)))
	}
	return nodes
}

// JSONView implements format.Viewer.
func (m Map) JSONView() any {
	if m.Scene == nil {
		return mapView{}
	}
	return mapView{m.Scene.Peer(m.Scene.Start), ibcache.LongestProbe(m.Scene.Fabric), m.nodeViews(), m.Scene.Trouble()}
}

// Table has a row for each port.
func (m Map) Table() format.Table { return nodeview.PortTable(m.nodeViews()) }

// WriteDiff writes the parts of two listings that differ.
func WriteDiff(w io.Writer, d cachediff.Diff, full bool) {
	d.Write(w, func(scene *nodeview.Scene, mark string) cachediff.Printer {
		o := nodeWriter{Style: Style{Full: full}, w: w, scene: scene, mark: mark}
		return cachediff.Printer{Node: o.node, Prelude: o.ids, Heading: o.heading, Port: o.cable}
	})
}
