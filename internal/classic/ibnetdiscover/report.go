package ibnetdiscover

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/offline/listing"
	"ibkit/umad/mad"
)

// WritePorts writes the --ports report. The node that the sweep started on comes last, which is all that
// tells a reader which one that was.
func (m Map) WritePorts(w io.Writer) {
	start := m.Scene.Start.Node
	for _, n := range m.Scene.Nodes {
		if n != start {
			m.writePortsOf(w, n)
		}
	}
	m.writePortsOf(w, start)
}

func (m Map) writePortsOf(w io.Writer, n *fabric.Node) {
	end := func(p *fabric.Port) {
		fmt.Fprintf(w, "%s %5d %2d 0x%016x", listing.SpellingOf(p.Node.Type()).Report, uint16(p.LID()), uint8(p.Number), uint64(p.GUID))
	}
	name := m.Scene.Name(n)
	for _, p := range slices.Backward(nodeview.Ports(n)) {
		end(p)
		width, speed := rateOf(p)
		if p.Peer == nil {
			fmt.Fprintf(w, " %s %s%36s'%s'\n", width, speed, "", name)
			continue
		}
		fmt.Fprintf(w, " %s %s - ", width, speed)
		end(p.Peer)
		fmt.Fprintf(w, " ( '%s%s%s' )\n", name, listing.NameSeparator, m.Scene.Name(p.Peer.Node))
	}
}

// WriteWalk writes a line for the start and for each cable: the route that crosses it, and whether that is
// the first to reach the node beyond. Short routes come first.
func WriteWalk(w io.Writer, f *fabric.Fabric) {
	type step struct {
		path    mad.Path
		reached *fabric.Port
	}
	steps := []step{{f.Start.Node.Route.Path, f.Start}}
	for near, far := range f.Links() {
		if far.Node.Hops < near.Node.Hops || !near.Node.IsSwitch() && near != f.Start {
			near, far = far, near
		}
		steps = append(steps, step{near.Node.Route.Path.Then(near.Number), far})
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(len(a.path)-len(b.path), cmp.Compare(a.path, b.path)) })
	for _, s := range steps {
		n, p, novelty := s.reached.Node, s.reached.Base(), "known"
		if s.path == n.Route.Path {
			novelty = "new"
		}
		fmt.Fprintf(w, "DR path slid 0; dlid 0; %s -> %s %s {%016x} portnum %d lid %d-%d \"%s\"\n",
			s.path, novelty, format.Spell(n.Type()), uint64(n.GUID()), p.Number, p.LID(), int(p.LID())+p.LMC().Count()-1, n.Name())
	}
}

// Roster is a list of nodes without their ports: what ibnodes, and ibnetdiscover with -l, -H, -S or -R, print.
type Roster struct {
	Scene *nodeview.Scene
	Types []mad.NodeType
}

// WriteDevices writes a line for each node, as ibnetdiscover --list does.
func (r Roster) WriteDevices(w io.Writer) {
	for _, n := range r.Scene.OfType(r.Types...) {
		v := r.Scene.Summary(n)
		fmt.Fprintf(w, "%s\t : %s ports %s devid %s vendid %s \"%s\"\n", listing.SpellingOf(n.Type()).List,
			format.Cell(v.NodeGUID), format.Cell(v.NumPorts), nodeview.HexCell(v.DeviceID), nodeview.HexCell(v.VendorID), r.Scene.Name(n))
	}
}

// WriteHeadings writes a line for each node, as ibswitches and ibhosts do.
func (r Roster) WriteHeadings(w io.Writer) {
	for _, n := range r.Scene.OfType(r.Types...) {
		v, comment := r.Scene.Summary(n), describe(r.Scene, n)
		if n.IsSwitch() && r.Scene.Unknown.Has(fabric.UnknownIdentity) {
			comment = fmt.Sprintf(`"%s" %s port 0 lid %d lmc %[2]s`, r.Scene.Name(n), format.Unread, n.Port(0).LID())
		}
		fmt.Fprintf(w, "%s\t: %s ports %s %s\n",
			listing.SpellingOf(n.Type()).Heading, format.Cell(v.NodeGUID), format.Cell(v.NumPorts), comment)
	}
}

func (r Roster) summaries() (nodes []nodeview.Summary) {
	for _, n := range r.Scene.OfType(r.Types...) {
		nodes = append(nodes, r.Scene.Summary(n))
	}
	return nodes
}

// rosterView is the form that a Roster has in JSON.
type rosterView struct {
	// Nodes lists the nodes of the types that were asked for.
	Nodes []nodeview.Summary
	nodeview.Trouble
}

// JSONView implements format.Viewer.
func (r Roster) JSONView() any {
	var view rosterView
	if r.Scene != nil {
		view.Nodes, view.Trouble = r.summaries(), r.Scene.Trouble()
	}
	return view
}

// Table has a row for each node.
func (r Roster) Table() format.Table { return nodeview.NodeTable(r.summaries()) }
