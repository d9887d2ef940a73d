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

// listedNodes is a result of node records that were made from a listing. It has the keys of
// saquery.Result[saquery.Node], with null for what the file lacks.
type listedNodes struct {
	Type    string
	Records []listedNode
	Err     error `json:"error"`
}

type listedNode struct {
	LID         mad.LID
	NodeInfo    listedInfo
	Description mad.Text
	Name        string
}

type listedInfo struct {
	BaseVersion, ClassVersion *uint8
	NodeType                  mad.NodeType
	NumPorts                  *mad.PortNum
	SystemImageGUID, NodeGUID *mad.GUID
	PortGUID                  mad.GUID
	PartitionCap, DeviceID    *uint16
	Revision                  *uint32
	LocalPortNum              mad.PortNum
	VendorID                  *uint32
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
