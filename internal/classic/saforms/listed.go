package saforms

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/saquery"
	"ibkit/umad/mad"
)

// listedNodes is the node records that were made from a listing, with nil for what the file does not hold.
//
// It has the keys of saquery.Result[saquery.Node].
type listedNodes struct {
	// Type is the name of the record type: "NodeRecord".
	Type string
	// Records lists the records.
	Records []listedNode
	// Err says why the list is not complete, and is nil otherwise.
	Err error `json:"error"`
}

type listedNode struct {
	// LID is the base LID of the port.
	LID mad.LID
	// NodeInfo is what the file holds of the node's NodeInfo attribute.
	NodeInfo listedInfo
	// Description is the node's own description.
	Description mad.Text
	// Name is the node's name from the node name map, or else its description.
	Name string
}

type listedInfo struct {
	// BaseVersion is the version of management packets that the node supports, or nil if the file does not say.
	BaseVersion *uint8
	// ClassVersion is the version of subnet management that the node supports, or nil if the file does not say.
	ClassVersion *uint8
	// NodeType is the type of the node: "CA" (an adapter), "Switch" or "Router".
	NodeType mad.NodeType
	// NumPorts is the number of ports of the node, or nil if the file does not say.
	NumPorts *mad.PortNum
	// SystemImageGUID is the system image GUID, which the chips of one device share, or nil if it is not known.
	SystemImageGUID *mad.GUID
	// NodeGUID is the GUID of the node, or nil if it is not known.
	NodeGUID *mad.GUID
	// PortGUID is the GUID of the port.
	PortGUID mad.GUID
	// PartitionCap is the size of the P_Key table, or nil if the file does not say.
	PartitionCap *uint16
	// DeviceID is the ID of the device's model, or nil if the file does not say.
	DeviceID *uint16
	// Revision is the revision of the device, or nil if the file does not say.
	Revision *uint32
	// LocalPortNum is the number of the port.
	LocalPortNum mad.PortNum
	// VendorID is the ID of the vendor, or nil if the file does not say.
	VendorID *uint32
}

func listed(result saquery.Result[saquery.Node], unknown fabric.Unknown) listedNodes {
	view := listedNodes{Type: result.Type, Err: result.Err}
	for _, n := range result.Records {
		from := &n.NodeInfo
		info := listedInfo{NodeType: from.NodeType, PortGUID: from.PortGUID, LocalPortNum: from.LocalPortNum}
		if !unknown.Has(fabric.UnknownIdentity) {
			info.NumPorts, info.SystemImageGUID, info.NodeGUID = &from.NumPorts, &from.SystemImageGUID, &from.NodeGUID
			info.DeviceID, info.VendorID = &from.DeviceID, &from.VendorID
		}
		view.Records = append(view.Records, listedNode{n.LID, info, n.Description, n.Name})
	}
	return view
}

// lacking returns what the text and the table call the fields that are nil in a listedInfo.
func lacking(unknown fabric.Unknown) (labels, columns []string) {
	labels = []string{"reserved", "base_version", "class_version", "partition_cap", "revision"}
	if !unknown.Has(fabric.UnknownIdentity) {
		return labels, nil
	}
	return append(labels, "num_ports", "sys_guid", "node_guid", "device_id", "vendor_id"), []string{"Ports", "NodeGUID", "DeviceID"}
}

// Without hides the stand-ins in node records that come from a file which lacks those things. No other
// record is made from such a file unless all of it is known.
func (a Answer) Without(unknown fabric.Unknown) Answer {
	result, ok := a.Result.(saquery.Result[saquery.Node])
	if !ok || !unknown.Has(fabric.UnknownSettings) {
		return a
	}
	labels, columns := lacking(unknown)
	return Answer{
		Result: listed(result, unknown),
		Text: func(w io.Writer) {
			var text bytes.Buffer
			a.Text(&text)
			for line := range strings.Lines(text.String()) {
				io.WriteString(w, withoutValue(line, labels))
			}
		},
		Table: func() format.Table {
			table := a.Table()
			for _, title := range columns {
				for _, row := range table.Rows {
					row[slices.Index(table.Header, title)] = format.Unread
				}
			}
			return table
		},
	}
}

// withoutValue marks a dotted line as unread if it has one of the labels.
func withoutValue(line string, labels []string) string {
	field, indented := strings.CutPrefix(line, "\t\t")
	label, rest, _ := strings.Cut(field, ".")
	if !indented || !slices.Contains(labels, label) {
		return line
	}
	return strings.TrimSuffix(line, strings.TrimLeft(rest, ".")) + format.Unread + "\n"
}
