package fabric

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ibkit/umad/mad"
)

// Duplicate is a GUID that more than one device claims.
type Duplicate struct {
	GUID  mad.GUID
	Nodes []*Node // those that have it as their node GUID or as the GUID of a port
}

// String names the GUID and where each of its nodes is.
func (d Duplicate) String() string {
	places := make([]string, len(d.Nodes))
	for i, n := range d.Nodes {
		places[i] = fmt.Sprintf("%q at %s", n.Name(), n.Route)
		if via := n.via(nil); via != nil {
			places[i] = fmt.Sprintf("%q behind %s", n.Name(), via)
		}
	}
	return fmt.Sprintf("%d nodes share the GUID %s: %s", len(d.Nodes), d.GUID, strings.Join(places, "; "))
}

// duplicateView is the form that a duplicate has in JSON.
type duplicateView struct {
	// GUID is the GUID that the nodes share.
	GUID mad.GUID
	// Nodes lists the nodes that have this GUID.
	Nodes []placed
}

// placed is a node, and where it is connected.
type placed struct {
	nodeView
	// Via is the port of a neighbour to which the node is connected, or nil if there is none.
	Via *portView
}

// JSONView gives the form that a duplicate has in JSON.
func (d Duplicate) JSONView() any {
	nodes := make([]placed, len(d.Nodes))
	for i, n := range d.Nodes {
		nodes[i] = placed{viewOf(n), viewOfPort(n.via(nil))}
	}
	return duplicateView{d.GUID, nodes}
}

// Duplicates lists the node GUIDs and port GUIDs that several nodes share, in order of GUID.
func (f *Fabric) Duplicates() []Duplicate {
	owners := map[mad.GUID][]*Node{}
	claim := func(guid mad.GUID, nodes ...*Node) {
		for _, n := range nodes {
			if !slices.Contains(owners[guid], n) {
				owners[guid] = append(owners[guid], n)
			}
		}
	}
	for _, n := range f.Nodes {
		if first := f.Node(n.GUID()); first != n {
			claim(n.GUID(), first, n)
		}
	}
	for p := range f.EndPorts() {
		if first := f.PortByGUID(p.GUID); p.GUID != 0 && first.Node.GUID() != p.Node.GUID() {
			claim(p.GUID, first.Node, p.Node)
		}
	}
	list := make([]Duplicate, 0, len(owners))
	for guid, nodes := range owners {
		list = append(list, Duplicate{guid, nodes})
	}
	slices.SortFunc(list, func(a, b Duplicate) int { return cmp.Compare(a.GUID, b.GUID) })
	return list
}
