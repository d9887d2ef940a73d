package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Gap is something that a sweep could not read. A node that falls silent is one gap, however many
// questions were left for it.
type Gap struct {
	// Node is the node that was asked; nil if it never said who it is.
	Node *Node
	// Port is the port of Node that the question was about, if it was about one.
	Port *Port
	// Via is the neighbour's port that the node is connected to; nil if none is known.
	Via *Port

	To        umad.Address // where the request went
	Attribute string       // such as "NodeInfo"
	Kind      mad.Kind
	Modifier  uint32
	Err       error
	// Skipped counts the further questions to Node that were dropped when it was given up as silent.
	Skipped int
}

// String says what is missing and where to look for it.
func (g Gap) String() string {
	switch {
	case g.Node == nil && g.Via == nil:
		return fmt.Sprintf("the node at %s: %v", g.To, g.Err)
	case g.Node == nil:
		return fmt.Sprintf("the node behind %s: %v", g.Via, g.Err)
	}
	subject := g.Node.String()
	if g.Port != nil {
		subject = g.Port.String()
	}
	if g.Via != nil {
		subject += ", behind " + g.Via.String()
	}
	if g.Skipped > 0 {
		return fmt.Sprintf("%s: %v; gave up on %d more of its attributes", subject, g.Err, g.Skipped)
	}
	return fmt.Sprintf("%s: %v", subject, g.Err)
}

// portView identifies a port in JSON.
type portView struct {
	nodeView
	// Port is the number of the port.
	Port mad.PortNum
}

type nodeView struct {
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// Description is the node's own description, or nil if it was not read.
	Description *mad.Text
}

func viewOf(n *Node) nodeView { return nodeView{n.GUID(), n.Description} }

func viewOfPort(p *Port) *portView {
	if p == nil {
		return nil
	}
	return &portView{viewOf(p.Node), p.Number}
}

// gapView is the form that a gap has in JSON.
type gapView struct {
	// Node is the node that was asked, or nil if it never answered. A switch that does not answer is one gap for each of its cables.
	Node *nodeView
	// Port is the number of the port that was asked about, or nil if the request was not about a port.
	Port *mad.PortNum
	// Via is the port of a neighbour to which the node is connected, or nil if there is none.
	Via *portView
	// Address is the LID or directed route to which the request was sent.
	Address string
	// Attribute is the name of the attribute that was asked for.
	Attribute string
	// Modifier is the attribute modifier of the request.
	Modifier uint32
	// Skipped is how many more requests were not sent, because the node had stopped answering.
	Skipped int
	// Error says why the request failed.
	Error error
}

// JSONView gives the form that a gap has in JSON.
func (g Gap) JSONView() any {
	view := gapView{
		Via: viewOfPort(g.Via), Address: g.To.String(), Attribute: g.Attribute, Modifier: g.Modifier, Skipped: g.Skipped, Error: g.Err,
	}
	if g.Node != nil {
		view.Node = new(viewOf(g.Node))
	}
	if g.Port != nil {
		view.Port = &g.Port.Number
	}
	return view
}

// NotCaptured reports whether a file lacks the answer, which says nothing about the fabric.
func (g Gap) NotCaptured() bool { return errors.Is(g.Err, umad.ErrNotCaptured) }

// Faults returns the gaps that say something about the fabric, and not only that a file lacks an answer.
func Faults(gaps []Gap) []Gap { return slices.DeleteFunc(slices.Clone(gaps), Gap.NotCaptured) }

// arrangeGaps says where each node hangs, and sorts the gaps by node. The graph must be indexed.
func arrangeGaps(gaps []Gap) {
	for i := range gaps {
		if g := &gaps[i]; g.Node != nil {
			g.Via = g.Node.via(g.Port)
		}
	}
	// A file can leave a gap at every port, and a gap is large, so each is moved only once.
	order, unsorted := make([]int, len(gaps)), slices.Clone(gaps)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(compareGaps(&unsorted[i], &unsorted[j]), i-j) })
	for to, from := range order {
		gaps[to] = unsorted[from]
	}
}

func compareGaps(a, b *Gap) int {
	aNode, aPort := a.place()
	bNode, bPort := b.place()
	byPlace := cmp.Or(compareNodes(aNode, bNode), cmp.Compare(aPort, bPort))
	return cmp.Or(byPlace, cmp.Compare(a.Kind.ID, b.Kind.ID), cmp.Compare(a.Modifier, b.Modifier))
}

// place returns the known node and port that are nearest to the gap.
func (g Gap) place() (*Node, mad.PortNum) {
	switch {
	case g.Port != nil:
		return g.Node, g.Port.Number
	case g.Node != nil:
		return g.Node, 0
	}
	return g.Via.Node, g.Via.Number
}

// via returns the neighbour's port through which n, or its port p, is reached.
func (n *Node) via(p *Port) *Port {
	if p == nil || n.IsSwitch() {
		p = n.Port(n.Info.LocalPortNum)
	}
	if p == nil || n.IsSwitch() && n.Hops == 0 {
		return nil
	}
	return p.Peer
}
