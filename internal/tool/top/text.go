package top

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// WriteText prints the frame as a table, followed by an empty line. format.Table would take longer than an
// interval on a large fabric.
func (f *Frame) WriteText(w io.Writer) {
	fmt.Fprintln(w, f.summary())
	if f.Error == nil {
		rows := []row{header}
		for _, l := range f.Links {
			rows = append(rows, l.cells())
		}
		f.writeRows(w, rows)
	}
	fmt.Fprintln(w)
}

func (f *Frame) writeRows(w io.Writer, rows []row) {
	var widths [columns]int
	for _, r := range rows {
		for i, cell := range r {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var line []byte
	for _, r := range rows {
		line = line[:0]
		for i, cell := range r {
			switch {
			case i == columnTo && f.local():
			case numeric(i):
				line = fmt.Appendf(line, "%*s  ", widths[i], cell)
			default:
				line = fmt.Appendf(line, "%-*s  ", widths[i], cell)
			}
		}
		fmt.Fprintln(w, strings.TrimRight(string(line), " "))
	}
}
