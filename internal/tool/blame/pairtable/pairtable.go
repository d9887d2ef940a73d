// Package pairtable reads the results of pairwise tests: two ends in each row, with a verdict or a bandwidth.
package pairtable

import (
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
)

// The limits of a table.
const (
	MaxRows  = 2_000_000
	MaxBytes = 128 << 20

	maxBanner = 50 // lines above the table
)

const advice = "give it the header host_a,host_b,result and a row for each pair, with pass, fail or a bandwidth"

// Row is one test.
type Row struct {
	A, B      string // a host, with its adapter after a space if the table gives one
	Failed    bool
	Bandwidth *float64
}

// Table is the rows of a file.
type Table struct {
	Rows []Row
	// Skipped is the lines that hold no test and may have been meant to: one without a result, or an unknown header.
	Skipped []int
	// Diagonal is the ends of the rows that pair an end with itself, and do not say that it failed.
	Diagonal []string
}

// layout says where the parts of a row are; -1 is nowhere.
type layout struct {
	separator              rune
	hosts, adapters        [2]int
	verdict, bandwidth     int
	titled, hasOtherTitles bool
	width                  int // of the header
	firstLine              int // of the rows
}

// Is reports whether a text begins like a table.
func Is(start string) bool {
	_, found := findLayout(start)
	return found
}

// findLayout looks for a header. Without one, most lines must have two ends and a result.
func findLayout(text string) (layout, bool) {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, line)
		if len(lines) > maxBanner {
			break
		}
	}
	const separators = ",;\t| "
	for i, line := range lines {
		for _, separator := range separators {
			if l, found := header(cellsOf(line, separator)); found {
				l.separator, l.firstLine = separator, i+2
				return l, true
			}
		}
	}
	filled := lists.Count(lines, func(line string) bool { return !isBlank(line) })
	for _, separator := range separators {
		isRow := func(line string) bool {
			cells := cellsOf(line, separator)
			return !isBlank(line) && len(cells) >= 3 && isResult(cells[2])
		}
		if 2*lists.Count(lines, isRow) > filled {
			plain := layout{separator: separator, hosts: [2]int{0, 1}, adapters: [2]int{-1, -1}, verdict: 2, bandwidth: -1}
			plain.firstLine = slices.IndexFunc(lines, isRow) + 1
			return plain, true
		}
	}
	return layout{}, false
}

// isBlank reports whether a line is a comment, a rule, or has only empty cells.
func isBlank(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, " \t\""), "#") || strings.Trim(line, ",;|\t \n\"-=+:") == ""
}

func cellsOf(line string, separator rune) []string {
	line = strings.TrimRight(line, "\n")
	cells := strings.Split(line, string(separator))
	if separator == ' ' {
		cells = strings.Fields(line)
	} else if strings.Contains(line, `"`) {
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = separator, true, separator != '\t'
		cells, _ = r.Read() // with lazy quotes, every line has cells
	}
	return lists.Map(cells, func(cell string) string { return strings.Trim(cell, " \t'\"") })
}

// header recognises titles such as "host_a", "Source Node", "client" and "bandwidth (Gb/s)".
func header(cells []string) (l layout, found bool) {
	titles := lists.Map(cells, func(cell string) string {
		return strings.Map(func(c rune) rune {
			if unicode.IsLetter(c) || unicode.IsDigit(c) {
				return unicode.ToLower(c)
			}
			return -1
		}, cell)
	})
	sides := [2][]string{
		{"a", "1", "src", "source", "from", "client", "sender", "local"},
		{"b", "2", "dst", "dest", "destination", "to", "server", "receiver", "remote", "peer", "target"},
	}
	for end, words := range sides {
		l.hosts[end] = findTitle(titles, words, "host", "hostname", "node", "name", "")
		l.adapters[end] = findTitle(titles, words, "hca", "adapter", "device", "dev", "nic")
	}
	l.verdict = startsWith(titles, "result", "status", "verdict", "outcome", "passed", "passfail", "passorfail")
	if l.verdict < 0 {
		l.verdict = slices.Index(titles, "pass")
	}
	l.bandwidth = startsWith(titles, "bandwidth", "bwav", "avgbw", "busbw", "bw", "algbw", "throughput")
	if l.bandwidth < 0 {
		l.bandwidth = slices.IndexFunc(cells, rateUnit().MatchString)
	}
	known := []int{l.hosts[0], l.hosts[1], l.adapters[0], l.adapters[1], l.verdict, l.bandwidth}
	l.width = len(cells)
	l.titled, l.hasOtherTitles = true, len(cells) > lists.Count(known, func(column int) bool { return column >= 0 })
	const mostOtherTitles = 12 // a sentence in a log may have "from" and "to" too
	hasResult := l.verdict >= 0 || l.bandwidth >= 0
	return l, min(l.hosts[0], l.hosts[1]) >= 0 && (hasResult || len(cells) == 3) && len(cells) <= 3+mostOtherTitles
}

// rateUnit matches a title such as "Gb/s" or "MBytes_per_sec". "MBytes" alone is an amount.
var rateUnit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*[gm]i?b(it|s|ps|(ytes?)?[ _]*(/|per|_s))`)
})

// startsWith returns the column of the first of some words with which any title starts. It passes over those that only
// describe a result, such as "bw_threshold".
func startsWith(titles []string, words ...string) int {
	describes := func(title string) bool {
		marks := []string{"expect", "threshold", "limit", "target", "baseline", "required", "std", "pct", "percent", "unit"}
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(title, mark) })
	}
	for _, word := range words {
		if i := slices.IndexFunc(titles, func(title string) bool { return strings.HasPrefix(title, word) && !describes(title) }); i >= 0 {
			return i
		}
	}
	return -1
}

func isHeader(cells []string) bool {
	_, found := header(cells)
	return found
}

func findTitle(titles, sides []string, words ...string) int {
	for _, word := range words {
		for _, side := range sides {
			if i := max(slices.Index(titles, word+side), slices.Index(titles, side+word)); i >= 0 {
				return i
			}
		}
	}
	return -1
}

// Parse reads a cleaned text for which [Is] holds.
func Parse(text string) (*Table, error) {
	l, found := findLayout(text)
	if !found || l.verdict < 0 && l.bandwidth < 0 {
		return nil, fault.New(fault.BadInput, "found no column of results or bandwidths").Advise(advice)
	}
	return l.parse(text, false)
}

// ParseInLog reads the rows that a test has written among other output. It returns nil unless they have a header that
// cannot be a sentence.
func ParseInLog(text string) (*Table, error) {
	l, found := findLayout(text)
	if !found || !l.titled || l.separator == ' ' && l.hasOtherTitles || l.verdict < 0 && l.bandwidth < 0 {
		return nil, nil
	}
	return l.parse(text, true)
}

// parse takes in a log only the lines that are as wide as the header, and refuses none of them.
func (l layout) parse(text string, inLog bool) (*Table, error) {
	t, number := new(Table), 0
	var figures []figure
	for line := range strings.Lines(text) {
		number++
		if isBlank(line) || l.titled && number < l.firstLine {
			continue
		}
		cells := cellsOf(line, l.separator)
		if inLog && len(cells) != l.width {
			continue
		}
		row, measured, err := l.row(cells)
		switch {
		case err != nil && !errors.Is(err, errNoResult) && isHeader(cells): // of a further table
		case row.A != "" && row.A == row.B && !row.Failed:
			t.Diagonal = append(t.Diagonal, row.A)
		case number < l.firstLine || errors.Is(err, errNoResult) || inLog && err != nil:
			t.Skipped = append(t.Skipped, number)
		case err != nil:
			return nil, fault.New(fault.BadInput, "line %d: %w", number, err).Advise(advice)
		case len(t.Rows) == MaxRows:
			return nil, fault.New(fault.BadInput, "it has more than the limit of %d rows", MaxRows).Advise("give fewer of the tests")
		default:
			if measured != "" {
				figures = append(figures, figure{text: measured, line: number, row: len(t.Rows)})
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t, t.setBandwidths(figures)
}

// row returns the bandwidth as text, since only the whole column tells how its numbers are written.
func (l layout) row(cells []string) (row Row, measured string, err error) {
	cell := func(i int) string {
		if i < 0 || i >= len(cells) {
			return ""
		}
		return cells[i]
	}
	end := func(i int) string { return strings.TrimSpace(cell(l.hosts[i]) + " " + cell(l.adapters[i])) }
	row = Row{A: end(0), B: end(1)}
	hasResult := false
	for _, column := range []int{l.verdict, l.bandwidth} {
		text := cell(column)
		failed, isVerdict := verdictOf(text)
		switch {
		case isVerdict:
			row.Failed, hasResult = row.Failed || failed, true
		case isFigure(text) && column == l.verdict && l.bandwidth >= 0:
			return row, "", fmt.Errorf("%.40q may mean pass or fail, since another column has the bandwidth", text)
		case isFigure(text) && !l.titled && slices.ContainsFunc(cells[column+1:], isResult):
			return row, "", errors.New("several columns may hold the result, and no header says which")
		case isFigure(text):
			measured, hasResult = text, true
		case !isUntested(text):
			return row, "", fmt.Errorf("%.40q is not pass, fail or a bandwidth", text)
		}
	}
	if !hasResult || cell(l.hosts[0]) == "" || cell(l.hosts[1]) == "" {
		return row, "", errNoResult
	}
	return row, measured, nil
}
