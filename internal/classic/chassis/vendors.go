package chassis

import (
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Vendor IDs.
const (
	mellanox    = 0x2c9
	topspin     = 0x5ad
	silverStorm = 0x66a
	voltaire    = 0x8f1
	xsigo       = 0x1397
)

const (
	infiniScale4    = 0xbd36
	mellanoxSockets = 18 // of a line board, which are its first ports
)

// mellanoxBoard reads a description such as "MF0;core1:IS5600/L07/U1".
func mellanoxBoard(n *fabric.Node) (Board, bool) {
	rest, managed := strings.CutPrefix(n.Name(), "MF0;")
	if !managed || n.Info.VendorID != mellanox || n.Info.DeviceID != infiniScale4 {
		return Board{}, false
	}
	_, rest, _ = strings.Cut(rest, ":")
	parts := strings.Split(rest, "/")
	if len(parts) < 3 || !strings.HasPrefix(parts[2], "U") {
		return Board{}, false
	}
	board := Board{Model: parts[0], Role: Line}
	slot, _, _ := strings.Cut(parts[1], ":")
	if strings.HasPrefix(slot, "S") {
		board.Role = Spine
	} else if !strings.HasPrefix(slot, "L") {
		return Board{}, false
	}
	board.Slot, _ = strconv.Atoi(slot[1:])
	board.Chip, _ = strconv.Atoi(strings.TrimSpace(parts[2][1:]))
	return board, board.Slot > 0
}

// slotByte is the part of a system image GUID in which some vendors number the boards of a chassis.
const slotByte mad.GUID = 0xff << 24

// systemOf returns the GUID that all nodes in the chassis of n share.
func systemOf(n *fabric.Node) mad.GUID {
	guid := n.Info.SystemImageGUID
	switch vendor := n.Info.VendorID; {
	case vendor == topspin, vendor == silverStorm, isXsigoKind(guid, xsigoSwitch):
		return guid &^ slotByte
	case IsXsigoHost(guid) || IsXsigoModule(guid):
		const firstLeaf = 2 << 24
		if p := n.Port(1); p != nil && p.Peer != nil {
			if leaf := p.Peer.Node.Info.SystemImageGUID; isXsigoKind(leaf, xsigoSwitch) && leaf&slotByte == firstLeaf {
				return leaf &^ slotByte
			}
		}
	}
	return guid
}

// The byte after Xsigo's prefix in a GUID.
const (
	xsigoSwitch = iota + 1
	xsigoHost
	xsigoModule
)

func isXsigoKind(guid, kind mad.GUID) bool { return guid>>32 == xsigo<<8|kind }

// IsXsigo reports whether guid belongs to an Xsigo I/O director.
func IsXsigo(guid mad.GUID) bool { return guid>>40 == xsigo }

// IsXsigoHost reports whether guid belongs to the control processor of such a director.
func IsXsigoHost(guid mad.GUID) bool { return isXsigoKind(guid, xsigoHost) }

// IsXsigoModule reports whether guid belongs to one of its I/O modules, whose slot is the switch port.
func IsXsigoModule(guid mad.GUID) bool { return isXsigoKind(guid, xsigoModule) }
