package cables

import (
	"encoding/csv"
	"iter"
	"strings"
)

// separators are what may stand between the cells of a row.
const separators = ",;\t|"

// rows yields the trimmed cells of each row that is not empty, with the line on which it starts. The cells are
// valid until the next row.
func rows(text string, separator rune) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = separator, -1, true, true
		r.TrimLeadingSpace = separator != '\t'
		for {
			cells, err := r.Read()
			if err != nil { // with these settings, only the end of the text is an error
				return
			}
			line, _ := r.FieldPos(0)
			if !yield(line, trimmed(cells)) {
				return
			}
		}
	}
}

func trimmed(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}
