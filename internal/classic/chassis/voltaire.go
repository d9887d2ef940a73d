package chassis

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

// wiring says how the ports of a chip are spread over the boards across the backplane: in runs of
// perSlot to each slot, and within that in runs of perChip to each of its chips.
type wiring struct {
	ports            mad.PortNum // that lead to the backplane
	perSlot, perChip int
}

// reaches returns the slot and chip at the other end of a port.
func (w wiring) reaches(port mad.PortNum) (slot, chip int) {
	if port > w.ports {
		return 0, 0
	}
	i := int(port) - 1
	return i/w.perSlot + 1, i%w.perSlot/w.perChip + 1
}

// director is a model of chassis, which is known by the device ID of its spines.
type director struct {
	model               string
	fromSpine, fromLine wiring
}

const (
	doubleDensitySpine = 0x5a5d
	spine4200          = 0x5a60
	line8              = 0x5a0d
	line2024           = 0x5a38
	line4018           = 0x5a5b
)

func directorOf(spine *fabric.Node) (director, bool) {
	if !spine.IsSwitch() || spine.Info.VendorID != voltaire {
		return director{}, false
	}
	fourSlots := func(model string) director { return director{model, wiring{24, 6, 3}, wiring{12, 3, 3}} }
	twelveSlots := func(model string) director { return director{model, wiring{24, 2, 1}, wiring{12, 3, 1}} }
	switch spine.Info.DeviceID {
	case 0x5a0b, 0x5a33:
		return fourSlots("ISR9096"), true
	case 0x5a40:
		return fourSlots("ISR2004"), true
	case 0x5a08, 0x5a32:
		return twelveSlots("ISR9288"), true
	case 0x5a37:
		return twelveSlots("ISR2012"), true
	case 0x5a5c:
		return director{"ISR4700", wiring{36, 2, 2}, wiring{18, 2, 2}}, true
	case doubleDensitySpine:
		return director{"ISR4700", wiring{18, 1, 1}, wiring{18, 2, 1}}, true
	case spine4200:
		return director{"ISR4200", wiring{36, 4, 4}, wiring{18, 4, 4}}, true
	}
	return director{}, false
}

// roleAcross returns the role of a node that is cabled to the backplane side of a spine, or 0.
func roleAcross(n *fabric.Node) Role {
	switch {
	case !n.IsSwitch():
		return Router
	case n.Info.VendorID != voltaire:
		return 0
	}
	switch n.Info.DeviceID {
	case 0x5a09, 0x5a34, 0x5a42, line8, line2024, line4018:
		return Line
	case 0x5a00, 0x5a01:
		return Router
	}
	return 0
}

// onBackplane reports whether the cable of p joins a spine to a board of the same director.
func onBackplane(p *fabric.Port) bool {
	leaves := func(spine *fabric.Port) bool {
		d, isSpine := directorOf(spine.Node)
		return isSpine && spine.Number <= d.fromSpine.ports && roleAcross(spine.Peer.Node) != 0
	}
	return p.Peer != nil && (leaves(p) || leaves(p.Peer))
}

// placeVoltaire finds the slots of a spine and of the boards that it is wired to.
func (l *Layout) placeVoltaire(spine *fabric.Node) {
	d, isSpine := directorOf(spine)
	if !isSpine {
		return
	}
	for p := range spine.Ports() {
		if !onBackplane(p) {
			continue
		}
		board := Board{Model: d.model, Role: roleAcross(p.Peer.Node)}
		board.Slot, board.Chip = d.fromSpine.reaches(p.Number)
		if board.Role == Router {
			board.Chip = routerChip(d, p)
		} else if l.boards[spine].Role == 0 {
			l.boards[spine] = spineBoard(d, p)
		}
		if l.boards[p.Peer.Node].Role == 0 {
			l.boards[p.Peer.Node] = board
		}
	}
}

// spineBoard places the spine that p belongs to by the port at which it meets a line board.
func spineBoard(d director, p *fabric.Port) Board {
	port := p.Peer.Number
	if p.Node.Info.DeviceID == spine4200 && port > 6 {
		port -= 2 // ports 5 and 6 are not wired
	}
	board := Board{Model: d.model, Role: Spine}
	board.Slot, board.Chip = d.fromLine.reaches(port)
	if p.Node.Info.DeviceID == doubleDensitySpine && board.Chip != 0 {
		board.Chip = 3 - board.Chip
	}
	return board
}

// routerChip numbers the three modules of a router board. With twelve slots each is wired to one chip
// of the spine, and those have consecutive GUIDs.
func routerChip(d director, p *fabric.Port) int {
	if d.fromSpine.perChip == 3 {
		return 3 - int(p.Number-1)%3
	}
	return [...]int{2, 3, 2, 1}[p.Node.GUID()%4]
}

// gatherVoltaire makes a chassis of all that shares a backplane with a spine.
func (l *Layout) gatherVoltaire(spine *fabric.Node) {
	if spine.Info.VendorID != voltaire || l.boards[spine].Role != Spine || l.homes[spine] != nil {
		return
	}
	nodes, seen := []*fabric.Node{spine}, map[*fabric.Node]bool{spine: true}
	for i := 0; i < len(nodes); i++ {
		for p := range nodes[i].Ports() {
			if onBackplane(p) && !seen[p.Peer.Node] && l.homes[p.Peer.Node] == nil {
				nodes, seen[p.Peer.Node] = append(nodes, p.Peer.Node), true
			}
		}
	}
	c := l.add(0, nodes)
	c.GUID = c.Spines[0].GUID() - 1 // as Voltaire's own manager has it
}

// voltaireExternal returns the socket of a port. A 12x socket holds three ports.
func voltaireExternal(p *fabric.Port, board Board) int {
	second := board.Chip - 1
	i, device := int(p.Number)-13, p.Node.Info.DeviceID
	if device == line4018 || device == doubleDensitySpine {
		i = int(p.Number) - 19
	}
	switch {
	case i < 0 || i >= 18 || second != 0 && second != 1:
		return 0
	case device == line4018:
		return i + 1
	case device == doubleDensitySpine:
		return i/3 + 7 - 6*second
	case board.Role != Line || i >= 12:
		return 0
	case device == line2024:
		return i + 13 - 12*second
	case device == line8:
		return [...]int{2, 6, 1, 5}[i/3] + 2*second
	}
	return [...]int{6, 5, 4, 18, 17, 16, 1, 2, 3, 13, 14, 15}[i] + 6*second
}
