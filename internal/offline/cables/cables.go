// Package cables writes and reads a fabric's cables as CSV, a row for each.
package cables

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// End is one end of a cable. It has a name, a GUID or both.
type End struct {
	Name string
	GUID mad.GUID // of the node; a file may give that of a port
	Port mad.PortNum
}

// Cable is a row of the file.
type Cable struct {
	A, B End
	Rate string  // such as "4x NDR", for writing
	Gbps float64 // what the rate is listed under; 0 if it is not known
	Line int     // where it was read from, if it was
}

// Of lists the cables of a fabric, in order of name and port, with a switch as the first end where there
// is one. The link to an aggregation node is inside a switch, and is left out.
func Of(f *fabric.Fabric, name func(*fabric.Node) string) []Cable {
	var list []Cable
	for a, b := range f.Links() {
		if a.Node.IsAggregationNode() || b.Node.IsAggregationNode() {
			continue
		}
		c := Cable{A: End{name(a.Node), a.Node.GUID(), a.Number}, B: End{name(b.Node), b.Node.GUID(), b.Number}}
		if link := cmp.Or(a.Link(), b.Link()); link.NominalGbps() > 0 {
			c.Rate = link.Width.String() + " " + link.Speed.String()
			c.Gbps = link.NominalGbps()
		}
		if alike := a.Node.IsSwitch() == b.Node.IsSwitch(); alike && compareEnds(c.A, c.B) > 0 || !alike && b.Node.IsSwitch() {
			c.A, c.B = c.B, c.A
		}
		list = append(list, c)
	}
	slices.SortStableFunc(list, func(x, y Cable) int { return compareEnds(x.A, y.A) })
	return list
}

func compareEnds(a, b End) int {
	return cmp.Or(natural.Compare(a.Name, b.Name), cmp.Compare(a.GUID, b.GUID), cmp.Compare(a.Port, b.Port))
}

// Write writes the cables under a header.
func Write(w io.Writer, list []Cable) error {
	rows := [][]string{{"node_a", "port_a", "guid_a", "node_b", "port_b", "guid_b", "rate"}}
	for _, c := range list {
		rows = append(rows, slices.Concat(c.A.cells(), c.B.cells(), []string{c.Rate}))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (e End) cells() []string {
	guid := ""
	if e.GUID != 0 {
		guid = e.GUID.String()
	}
	return []string{defuse(strings.TrimSpace(e.Name)), strconv.Itoa(int(e.Port)), guid}
}

// defuse keeps a spreadsheet from running a name, which any host can choose, as a formula. It marks a
// leading # too, which would make the row a comment.
func defuse(name string) string {
	if name != "" && strings.Contains("=+-@#'", name[:1]) {
		return "'" + name
	}
	return name
}
