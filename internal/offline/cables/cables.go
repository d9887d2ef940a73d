// Package cables writes a fabric's cables as CSV, and reads plans: tables with a row for each cable, and ibdiagnet's
// topology files.
package cables

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"ibkit/fabric"
	"ibkit/internal/text/natural"
	"ibkit/internal/text/sheet"
	"ibkit/umad/mad"
)

// End is one end of a cable. It has a name, a GUID or both.
type End struct {
	Name string
	GUID mad.GUID // of the node; a file may give that of a port
	// Port is 0 if a plan gives the Cage instead, or names an adapter and none of its ports.
	Port mad.PortNum
	Cage string // a label such as "17/2" or "1/17/2", which only the switch's model can turn into a number
}

// Cable is a row of the file.
type Cable struct {
	A, B  End
	Rate  string  // such as "4x NDR", for writing
	Gbps  float64 // what the rate is listed under; 0 if it is not known
	Line  int     // where it was read from, if it was
	Label string  // what a plan says is written on it
}

// Of lists the cables of a fabric, in order of name and port, with a switch as the first end where there
// is one. The link to an aggregation node is inside a switch, and is left out.
func Of(f *fabric.Fabric, name func(*fabric.Node) string) []Cable {
	var list []Cable
	endAt := func(p *fabric.Port) End { return End{Name: name(p.Node), GUID: p.Node.GUID(), Port: p.Number} }
	for a, b := range f.Links() {
		if a.Node.IsAggregationNode() || b.Node.IsAggregationNode() {
			continue
		}
		c := Cable{A: endAt(a), B: endAt(b)}
		if link := cmp.Or(a.Link(), b.Link()); link.NominalGbps() > 0 {
			c.Rate = link.Width.String() + " " + link.Speed.String()
			c.Gbps = link.NominalGbps()
		}
		swap := b.Node.IsSwitch()
		if a.Node.IsSwitch() == b.Node.IsSwitch() {
			swap = compareEnds(c.A, c.B) > 0
		}
		if swap {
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
	return []string{sheet.Text(e.Name), strconv.Itoa(int(e.Port)), guid}
}
