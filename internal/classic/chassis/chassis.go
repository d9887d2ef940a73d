// Package chassis works out which nodes share a box, and which socket on its front each port is.
//
// Nodes with one system image GUID are a chassis. The boards of Mellanox's InfiniScale IV directors
// also name their slot, and those of Voltaire's directors are placed by their backplane's wiring.
package chassis

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Role is the job of a board.
type Role uint8

// The roles, in the order in which a chassis lists them.
const (
	Spine Role = iota + 1
	Line
	Router
)

func (r Role) String() string { return [...]string{"", "Spine", "Line", "SRBD"}[r] }

// Board is the place of a node in a director. The zero value is no place.
type Board struct {
	Model      string // of the director
	Role       Role
	Slot, Chip int
}

// Chassis is a box that holds several nodes.
type Chassis struct {
	Number   int // from 1
	GUID     mad.GUID
	Hostname string // of an Xsigo director
	// Spines and Lines are in order of slot, and Lines includes router boards. Others have no known slot.
	Spines, Lines, Others []*fabric.Node
}

// Layout is the chassis of one fabric.
type Layout struct {
	Chassis []*Chassis
	homes   map[*fabric.Node]*Chassis
	boards  map[*fabric.Node]Board
}

// Find lays out an indexed graph.
func Find(f *fabric.Fabric) *Layout {
	l := &Layout{homes: map[*fabric.Node]*Chassis{}, boards: map[*fabric.Node]Board{}}
	for _, n := range f.Switches() {
		if board, named := mellanoxBoard(n); named {
			l.boards[n] = board
		}
		l.placeVoltaire(n)
	}
	for _, n := range f.Switches() {
		l.gatherVoltaire(n)
	}
	l.gatherSystems(f)
	return l
}

// Of returns the chassis that n is in, or nil.
func (l *Layout) Of(n *fabric.Node) *Chassis { return l.homes[n] }

// Board returns the place of n in its chassis.
func (l *Layout) Board(n *fabric.Node) Board {
	if l.homes[n] == nil {
		return Board{}
	}
	return l.boards[n]
}

// External returns the number of p on the front of its board, or 0 if it has none.
func (l *Layout) External(p *fabric.Port) int {
	switch board := l.boards[p.Node]; {
	case board.Role == 0:
	case p.Node.Info.VendorID == voltaire:
		return voltaireExternal(p, board)
	case board.Role == Line && p.Number <= mellanoxSockets:
		return int(p.Number)
	}
	return 0
}

func (l *Layout) add(guid mad.GUID, nodes []*fabric.Node) *Chassis {
	c := &Chassis{Number: len(l.Chassis) + 1, GUID: guid}
	l.Chassis = append(l.Chassis, c)
	slices.SortStableFunc(nodes, func(a, b *fabric.Node) int {
		return cmp.Or(l.boards[a].Slot-l.boards[b].Slot, l.boards[a].Chip-l.boards[b].Chip)
	})
	for _, n := range nodes {
		l.homes[n] = c
		switch l.boards[n].Role {
		case Spine:
			c.Spines = append(c.Spines, n)
		case Line, Router:
			c.Lines = append(c.Lines, n)
		default:
			c.Others = append(c.Others, n)
		}
		if IsXsigo(guid) && IsXsigoHost(n.GUID()) {
			c.Hostname = n.Name()
		}
	}
	return c
}

func (l *Layout) gatherSystems(f *fabric.Fabric) {
	members := map[mad.GUID][]*fabric.Node{}
	var systems []mad.GUID
	for _, n := range f.Nodes {
		if n.Info.SystemImageGUID == 0 || n.Info.VendorID == voltaire || l.homes[n] != nil {
			continue
		}
		guid := systemOf(n)
		members[guid] = append(members[guid], n)
		if len(members[guid]) == 1 {
			systems = append(systems, guid)
		}
	}
	for _, guid := range systems {
		if len(members[guid]) > 1 {
			l.add(guid, members[guid])
		}
	}
}
