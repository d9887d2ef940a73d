package perfquery

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ibkit/format"
	"ibkit/umad/mad"
)

// Table returns a row for each port and a column for each counter. Unless all is set, it leaves out the
// counters that are zero or unsupported on every port, other than those of data.
func (r Result) Table(all bool) format.Table {
	g := grid{lead: []string{"Port"}}
	for _, p := range r.Ports {
		g.addRow(portCell(p.Number))
		for _, c := range p.Counters {
			g.set(c.Name, counterCell(c), all || !c.Unsupported && (c.Value != 0 || c.UnitBytes() != 0))
		}
		if p.LinkQuality != nil {
			g.set("LinkQuality", fmt.Sprint(*p.LinkQuality), true)
		}
		if p.SamplesControl != nil {
			for _, f := range mad.Fields(p.SamplesControl) {
				g.set(f.Label, format.Classic{}.Value(p.SamplesControl, f.Name), true)
			}
		}
		if p.Cleared != nil {
			column := "Cleared"
			if p.Cleared.DryRun {
				column = "WouldClear"
			}
			g.set(column, fmt.Sprintf("%#x", uint64(p.Cleared.Mask)), true)
		}
	}
	return g.table()
}

// Table returns a row of rates for each port. It chooses its columns as [Result.Table] does.
func (in Interval) Table(all bool) format.Table {
	g := grid{lead: []string{"Time", "Port"}}
	for _, c := range in.Ports {
		when := format.Unread
		if c.Err == nil {
			when = c.Time.UTC().Format(time.RFC3339)
		}
		g.addRow(when, portCell(c.Number))
		for _, r := range c.Rises {
			if !r.Unknown {
				g.set(r.Counter.Name, describeRate(r), all || r.Value != 0 || r.LowerBound() || r.Counter.UnitBytes() != 0)
			}
		}
	}
	return g.table()
}

func portCell(port mad.PortNum) string {
	if port == mad.AllPorts {
		return "sum"
	}
	return strconv.Itoa(int(port))
}

func counterCell(c mad.Counter) string {
	switch {
	case c.Unsupported:
		return format.Unread
	case c.Saturated():
		return fmt.Sprint(">=", c.Value)
	}
	return fmt.Sprint(c.Value)
}

// grid is a table whose rows need not have the same columns.
type grid struct {
	lead    []string // the columns that every row starts with
	columns []string // in the order met
	wanted  []string
	rows    []gridRow
}

type gridRow struct {
	lead  []string
	cells map[string]string
}

func (g *grid) addRow(lead ...string) { g.rows = append(g.rows, gridRow{lead, map[string]string{}}) }

// set fills a cell of the last row. A column is shown if any of its cells is wanted.
func (g *grid) set(column, text string, wanted bool) {
	g.rows[len(g.rows)-1].cells[column] = text
	if !slices.Contains(g.columns, column) {
		g.columns = append(g.columns, column)
	}
	if wanted && !slices.Contains(g.wanted, column) {
		g.wanted = append(g.wanted, column)
	}
}

func (g *grid) table() format.Table {
	shown := slices.DeleteFunc(g.columns, func(column string) bool { return !slices.Contains(g.wanted, column) })
	table := format.Table{Header: slices.Concat(g.lead, shown)}
	for _, row := range g.rows {
		cells := row.lead
		for _, column := range shown {
			cells = append(cells, cmp.Or(row.cells[column], format.Unread))
		}
		table.Add(cells...)
	}
	return table
}
