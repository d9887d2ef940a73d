package physical

import (
	"strconv"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/umad/mad"
)

// Label is where a port is on a switch's front panel. The zero Label means that this is not known.
type Label struct {
	Cage  int
	Half  int // from 1; 0 if the cage has no halves
	Split int // from 1; 0 if the label has no such part
}

// String gives the label as NVIDIA's tools take it, such as "17", "17/2" or "17/2/2". It is "" for the zero Label.
func (l Label) String() string {
	if l.Cage == 0 {
		return ""
	}
	text := strconv.Itoa(l.Cage)
	for _, part := range []int{l.Half, l.Split} {
		if part > 0 {
			text += "/" + strconv.Itoa(part)
		}
	}
	return text
}

// JSONView gives the text, or null.
func (l Label) JSONView() any {
	if l.Cage == 0 {
		return (*string)(nil)
	}
	return new(l.String())
}

// chip is what differs among the generations of switches.
type chip struct {
	id, device    uint16 // as MGIR and as NVIDIA's own NodeInfo give it
	lastLocalPort register.LocalPort
	cages, halves int // zero where only the switch can tell its labels
	inDirector    bool
}

var chips = []chip{
	{id: 0x247, device: 0xcb20, lastLocalPort: 36, cages: 36, halves: 1},  // Switch-IB
	{id: 0x24b, device: 0xcf08, lastLocalPort: 36, cages: 36, halves: 1},  // Switch-IB 2
	{id: 0x24d, device: 0xd2f0, lastLocalPort: 82, cages: 40, halves: 1},  // Quantum
	{id: 0x257, device: 0xd2f2, lastLocalPort: 130, cages: 32, halves: 2}, // Quantum-2
	{id: 0x25b, device: 0xd2f4, lastLocalPort: 148},                       // Quantum-3
}

// chipOf goes by MGIR's id if that was read, since other makers give the same chips their own device IDs.
func chipOf(n *fabric.Node, id uint16) chip {
	for _, c := range chips {
		if c.id == id || id == 0 && c.device == n.Info.DeviceID {
			c.inDirector = inDirector(n)
			return c
		}
	}
	return chip{lastLocalPort: 255}
}

// label works out a label from the port's number. A switch that is ready for split cables has twice the ports.
func (c chip) label(p *fabric.Port) Label {
	if c.cages == 0 || !p.Node.IsSwitch() || p.Number == 0 || p.Internal() {
		return Label{}
	}
	if c.inDirector {
		return Label{} // its boards number their sockets in their own way
	}
	var label Label
	position := int(p.Number) - 1
	if splitReady := int(p.Node.Info.NumPorts) > c.cages*c.halves+1; splitReady {
		if position%2 == 1 {
			label.Split = 2
		}
		position /= 2
	}
	label.Cage = position/c.halves + 1
	if c.halves > 1 {
		label.Half = position%c.halves + 1
	}
	if label.Cage > c.cages {
		return Label{}
	}
	return label
}

func inDirector(n *fabric.Node) bool {
	for p := range n.Ports() {
		if p.Internal() && p.Peer != nil && p.Peer.Node.IsSwitch() {
			return true
		}
	}
	return false
}

func labelFromPanel(panel register.PanelLabel) Label {
	label := Label{Cage: int(panel.Cage), Half: int(panel.Half)}
	if panel.SplitBits > 0 || panel.Split > 0 {
		label.Split = int(panel.Split) + 1
	}
	return label
}

// HasSocket is false for the ports that cannot have a cable: a switch's port 0, and the link to its aggregation node.
func HasSocket(p *fabric.Port) bool { return p.Number != 0 && !p.JoinsAggregationNode() }

// Label returns the label of a switch's port. Up to Quantum-2 it follows from the port's number, so it is known
// without registers, from a nil Reading too.
func (r *Reading) Label(p *fabric.Port) Label {
	node := r.Node(p.Node)
	if node == nil {
		return chipOf(p.Node, 0).label(p)
	}
	if label, told := node.labels[p.Number]; told {
		return label
	}
	return chipOf(p.Node, node.chip).label(p)
}

// Twins returns the other ports in the cage of p. They share its module, so pulling that takes them all down.
func (r *Reading) Twins(p *fabric.Port) []*fabric.Port {
	cage := r.Label(p).Cage
	if cage == 0 {
		return nil
	}
	var twins []*fabric.Port
	for other := range p.Node.Ports() {
		if other != p && r.Label(other).Cage == cage {
			twins = append(twins, other)
		}
	}
	return twins
}

// panel holds the labels that a switch has told.
type panel map[mad.PortNum]Label
