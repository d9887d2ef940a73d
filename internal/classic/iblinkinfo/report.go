package iblinkinfo

import (
	"bytes"
	"io"
	"slices"
	"sync"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/classic/cachediff"
	"ibkit/internal/classic/nodeview"
)

// Filter selects ports. The zero value selects all.
type Filter struct {
	DownOnly bool
	// Baseline, if set, hides the ports that are down in it too.
	Baseline *fabric.Fabric
}

func (f Filter) wasDown(p *fabric.Port) bool {
	if f.Baseline == nil || !isDown(p) {
		return false
	}
	n := f.Baseline.Node(p.Node.GUID())
	return n != nil && isDown(n.Port(p.Number))
}

// ports returns the selected ports of n, and whether n is listed: a node keeps its heading even if Baseline
// hides all of its ports.
func (f Filter) ports(n *fabric.Node) (ports []*fabric.Port, listed bool) {
	ports = slices.DeleteFunc(nodeview.Ports(n), func(p *fabric.Port) bool { return f.DownOnly && !isDown(p) })
	return slices.DeleteFunc(ports, f.wasDown), len(ports) > 0
}

// Report is the selected nodes and their ports.
type Report struct {
	Scene  *nodeview.Scene
	Nodes  []*fabric.Node
	Filter Filter
	Err    error // why the node that was asked for is not among Nodes
}

const nodesAtOnce = 256

// WriteText writes a line for each port.
func (r Report) WriteText(w io.Writer, style Style) {
	write := func(w io.Writer, nodes []*fabric.Node) {
		o := writer{Style: style, Filter: r.Filter, w: w, scene: r.Scene, room: make([]byte, 0, 256)}
		for _, n := range nodes {
			o.node(n)
		}
	}
	// A second processor words half of each block.
	var second bytes.Buffer
	for block := range slices.Chunk(r.Nodes, nodesAtOnce) {
		var wording sync.WaitGroup
		wording.Go(func() { write(&second, block[len(block)/2:]) })
		write(w, block[:len(block)/2])
		wording.Wait()
		_, _ = second.WriteTo(w) // the caller learns of a failure when it flushes
	}
}

func (r Report) nodeViews() (nodes []nodeview.Node) {
	for _, n := range r.Nodes {
		if ports, _ := r.Filter.ports(n); len(ports) > 0 {
			nodes = append(nodes, r.Scene.Detail(n, ports))
		}
	}
	return nodes
}

// reportView is the form that a Report has in JSON.
type reportView struct {
	// Nodes lists the nodes, each with the ports that were selected.
	Nodes []nodeview.Node
	nodeview.Trouble
	// Error says why the node that was asked for was not found, and is nil otherwise.
	Error error
}

// JSONView implements format.Viewer.
func (r Report) JSONView() any {
	view := reportView{Nodes: r.nodeViews(), Error: r.Err}
	if r.Scene != nil {
		view.Trouble = r.Scene.Trouble()
	}
	return view
}

// Table has a row for each port.
func (r Report) Table() format.Table { return nodeview.PortTable(r.nodeViews()) }

// WriteDiff writes the lines of two reports that differ.
func WriteDiff(w io.Writer, d cachediff.Diff, filter Filter, style Style) {
	d.Write(w, func(scene *nodeview.Scene, mark string) cachediff.Printer {
		o := writer{Style: style, Filter: filter, w: w, scene: scene, mark: mark}
		return cachediff.Printer{Node: o.node, Heading: o.heading, Port: o.port}
	})
}
