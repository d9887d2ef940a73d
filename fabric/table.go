package fabric

import (
	"math/bits"

	"ibkit/umad/mad"
)

// The LIDs in one block of each forwarding table, and the ports in one of its multicast masks.
const (
	unicastBlock   = len(mad.LinearForwardingTable{}.Ports)
	multicastBlock = len(mad.MulticastForwardingTable{}.PortMasks)
	portsPerMask   = 16
)

// UnicastTable is a switch's linear forwarding table. The zero value has no block read.
type UnicastTable struct {
	blocks []*mad.LinearForwardingTable
}

// Block returns the block that starts at LID 64*i, or nil if it was not read.
func (t *UnicastTable) Block(i int) *mad.LinearForwardingTable {
	if t == nil || i >= len(t.blocks) {
		return nil
	}
	return t.blocks[i]
}

// SetBlock stores the block that starts at LID 64*i.
func (t *UnicastTable) SetBlock(i int, block *mad.LinearForwardingTable) {
	if missing := i + 1 - len(t.blocks); missing > 0 {
		t.blocks = append(t.blocks, make([]*mad.LinearForwardingTable, missing)...)
	}
	t.blocks[i] = block
}

// Forward returns the port by which a switch sends packets for lid: 0 for itself, or [mad.NoRoute] if
// it discards them. known is false if that part of its table was not read.
func (n *Node) Forward(lid mad.LID) (port mad.PortNum, known bool) {
	if n.Switch != nil && lid > n.Switch.LinearFDBTop {
		return mad.NoRoute, true
	}
	block := n.Unicast.Block(int(lid) / unicastBlock)
	if block == nil {
		return mad.NoRoute, false
	}
	return block.Ports[int(lid)%unicastBlock], true
}

// MulticastTable is a switch's multicast forwarding table. The zero value has no block read.
type MulticastTable struct {
	blocks map[uint32]*mad.MulticastForwardingTable
}

// Block returns the block with that attribute modifier, or nil if it was not read.
func (t *MulticastTable) Block(modifier uint32) *mad.MulticastForwardingTable {
	if t == nil {
		return nil
	}
	return t.blocks[modifier]
}

// SetBlock stores the block with that attribute modifier.
func (t *MulticastTable) SetBlock(modifier uint32, block *mad.MulticastForwardingTable) {
	if t.blocks == nil {
		t.blocks = map[uint32]*mad.MulticastForwardingTable{}
	}
	t.blocks[modifier] = block
}

func multicastModifier(block, position int) uint32 { return uint32(position<<28 | block) }

// LastMLID returns the highest multicast LID for which a switch's table has room, and the highest for which the switch
// uses it. hasTop is false if the switch does not tell, and so uses all. Its SwitchInfo must have been read.
func (n *Node) LastMLID() (room, used mad.LID, hasTop bool) {
	const empty = mad.MinMulticastLID - 1 // a lower top means that there is none
	room = empty + min(mad.LID(n.Switch.MulticastFDBCap), mad.PermissiveLID-mad.MinMulticastLID)
	if top := n.Switch.MulticastFDBTop; top >= empty {
		return room, min(room, top), true
	}
	return room, room, false
}

// maskPositions is the number of multicast masks that cover the ports of a switch.
func (n *Node) maskPositions() int { return int(n.Info.NumPorts)/portsPerMask + 1 }

// MulticastMasks returns a switch's entry for mlid as it is stored: a mask for each 16 ports, the lowest
// ports first. known is false if any part of it was not read.
func (n *Node) MulticastMasks(mlid mad.LID) (masks []uint16, known bool) {
	if mlid < mad.MinMulticastLID {
		return nil, true
	}
	entry := int(mlid - mad.MinMulticastLID)
	masks, known = make([]uint16, n.maskPositions()), true
	for position := range masks {
		if block := n.Multicast.Block(multicastModifier(entry/multicastBlock, position)); block != nil {
			masks[position] = block.PortMasks[entry%multicastBlock]
		} else {
			known = false
		}
	}
	return masks, known
}

// ForwardMulticast returns the ports to which a switch copies packets for mlid, in order. known is
// false if any part of that entry was not read.
func (n *Node) ForwardMulticast(mlid mad.LID) (ports []mad.PortNum, known bool) {
	masks, known := n.MulticastMasks(mlid)
	for position, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			if port := position*portsPerMask + bits.TrailingZeros16(mask); port <= int(n.Info.NumPorts) {
				ports = append(ports, mad.PortNum(port))
			}
		}
	}
	return ports, known
}
