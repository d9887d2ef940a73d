package cables

import (
	"encoding/csv"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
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
		cells[i] = strings.TrimSpace(strings.Map(plain, cell))
	}
	return cells
}

// plain undoes what cannot be seen in a spreadsheet. Descriptions are ASCII, so a byte that is not UTF-8 is most
// likely the no-break space of a Windows code page.
func plain(c rune) rune {
	switch {
	case c == 0:
		return -1
	case c < utf8.RuneSelf:
		return c
	case c == utf8.RuneError, unicode.IsSpace(c):
		return ' '
	case unicode.Is(unicode.Cf, c):
		return -1
	case unicode.Is(unicode.Pd, c):
		return '-'
	}
	return c
}
