package format

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"ibkit/internal/lists"

	"github.com/olekukonko/tablewriter"
)

// Unread stands in a table for a value that is unsupported or could not be read.
const Unread = "-"

// Table is a list of results with a row for each.
type Table struct {
	Header []string
	Rows   [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Cell prints what value points to, or Unread if it is nil.
func Cell[T any](value *T) string {
	if value == nil {
		return Unread
	}
	return fmt.Sprint(*value)
}

// Write prints the table in aligned columns, without borders and without cutting or wrapping a cell.
func (t Table) Write(w io.Writer) error {
	var padded bytes.Buffer
	table := tablewriter.NewWriter(&padded)
	table.SetBorder(false)
	table.SetHeaderLine(false)
	table.SetNoWhiteSpace(true)
	table.SetTablePadding("  ")
	table.SetAutoWrapText(false)
	table.SetAlignment(tablewriter.ALIGN_LEFT)
	// The header is a row like the others, which keeps it from being respelled.
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		cells := make([]string, max(len(row), len(t.Header)))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		if len(cells) > 0 {
			table.Append(cells)
		}
	}
	table.Render()
	// Padding after the last column would wrap every line as soon as one of its cells is long.
	for line := range bytes.Lines(padded.Bytes()) {
		if _, err := fmt.Fprintf(w, "%s\n", bytes.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

// Marked returns cells with [Unread] in place of each that is empty.
func Marked(cells []string) []string {
	return lists.Map(cells, func(cell string) string { return cmp.Or(cell, Unread) })
}
