// Package sheet makes the cells of CSV files, which people open in spreadsheets.
package sheet

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
)

// Text keeps a spreadsheet from running a name or a serial number, which any device can choose, as a formula. It marks
// a leading # too, which would make the row a comment.
func Text(text string) string {
	text = strings.TrimSpace(text)
	if text != "" && strings.Contains("=+-@#'", text[:1]) {
		return "'" + text
	}
	return text
}

// Number writes a number without its unit. The cell is empty if the number was not read.
func Number[T ~int | ~float64](value *T) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*value), 'g', 9, 64)
}

// Write prints rows. It leaves errors to w, which must remember them.
func Write(w io.Writer, rows [][]string) { _ = csv.NewWriter(w).WriteAll(rows) }
