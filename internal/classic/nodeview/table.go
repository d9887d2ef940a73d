package nodeview

import (
	"fmt"
	"strings"

	"ibkit/format"
	"ibkit/umad/mad"
)

// HexCell is format.Cell for a vendor or device.
func HexCell[T uint16 | uint32](value *T) string {
	if value == nil {
		return format.Unread
	}
	return fmt.Sprintf("%#x", *value)
}

// NodeTable has a row for each node.
func NodeTable(nodes []Summary) format.Table {
	t := format.Table{Header: []string{"TYPE", "GUID", "PORTS", "LID", "VENDOR", "DEVICE", "NAME"}}
	for _, n := range nodes {
		t.Add(n.Type.String(), format.Cell(n.NodeGUID), format.Cell(n.NumPorts), format.Cell(n.LID),
			HexCell(n.VendorID), HexCell(n.DeviceID), format.Cell(n.Name))
	}
	return t
}

// PortTable has a row for each port of the nodes.
func PortTable(nodes []Node) format.Table {
	t := format.Table{Header: []string{
		"NAME", "PORT GUID", "LID", "PORT", "STATE", "PHYSICAL", "LINK", "COULD BE", "PEER", "PEER LID", "PEER PORT",
	}}
	for _, n := range nodes {
		for _, p := range n.Ports {
			peer := []string{format.Unread, format.Unread, format.Unread}
			if p.Peer != nil {
				peer = []string{format.Cell(p.Peer.Name), format.Cell(p.Peer.LID), fmt.Sprint(p.Peer.Port)}
			}
			t.Add(append([]string{
				format.Cell(n.Name), p.PortGUID.String(), format.Cell(p.LID), fmt.Sprint(p.Port),
				format.Cell(p.State), format.Cell(p.PhysState),
				rateCell(nonZero(p.Width), nonZero(p.Speed)), rateCell(nonZero(p.CouldBeWidth), nonZero(p.CouldBeSpeed)),
			}, peer...)...)
		}
	}
	return t
}

func rateCell(width *mad.Width, speed *mad.Speed) string {
	if width == nil && speed == nil {
		return format.Unread
	}
	return strings.Trim(format.Cell(width)+" "+format.Cell(speed), " "+format.Unread)
}
