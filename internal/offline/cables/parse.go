package cables

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

const (
	// MaxCables is the most that a file may list.
	MaxCables = 1_000_000
	maxBanner = 50 // lines above the table
)

// ErrNoTable is the cause when a text is not a list of cables at all.
var ErrNoTable = errors.New("found no table of cables")

const advice = "give it the header node_a,port_a,node_b,port_b and a row for each cable"

// columns says where the parts of the two ends are in a row; -1 is nowhere.
type columns struct {
	ends [2]endColumns
	rate int
}

type endColumns struct{ name, port, guid int }

// Parse reads a text that [textfile.Decode] has cleaned. Commas, semicolons or tabs separate its cells.
// The header may lie below a banner, and may have other columns and any order; without a header, the
// columns are node, port, node, port. A node is given by name, by GUID or by both.
func Parse(text string) ([]Cable, error) {
	skipped, start := 0, 0
	for line := range strings.Lines(text) {
		for _, separator := range ",;\t" {
			cells, _ := newReader(line, separator).Read()
			if layout, ok := header(cells); ok {
				return parseRows(text[start+len(line):], skipped+1, separator, layout)
			}
			plain := columns{ends: [2]endColumns{{0, 1, -1}, {2, 3, -1}}, rate: -1}
			if _, err := plain.cable(cells); err == nil && !isComment(cells) {
				return parseRows(text[start:], skipped, separator, plain)
			}
		}
		skipped, start = skipped+1, start+len(line)
		if skipped > maxBanner {
			break
		}
	}
	return nil, fault.New(fault.BadInput, "%w", ErrNoTable).Advise(advice)
}

func newReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = separator, -1, true, true
	r.TrimLeadingSpace = separator != '\t'
	return r
}

func isComment(cells []string) bool { return strings.HasPrefix(strings.TrimSpace(cells[0]), "#") }

// header recognises titles such as "node_a", "Source Port" and "dst-guid".
func header(cells []string) (layout columns, ok bool) {
	titles := make([]string, len(cells))
	for i, cell := range cells {
		titles[i] = strings.Map(func(c rune) rune {
			if strings.ContainsRune(" \t_-#.", c) {
				return -1
			}
			return c
		}, strings.ToLower(cell))
	}
	wordsForEnds := [2][]string{
		{"a", "1", "src", "source", "from", "local"},
		{"b", "2", "dst", "dest", "destination", "to", "remote", "peer"},
	}
	for end, sides := range wordsForEnds {
		at := &layout.ends[end]
		at.name = findTitle(titles, sides, "node", "name", "device", "host", "switch", "")
		at.port, at.guid = findTitle(titles, sides, "port"), findTitle(titles, sides, "guid")
		if at.port < 0 || at.name < 0 && at.guid < 0 {
			return layout, false
		}
	}
	layout.rate = slices.Index(titles, "rate")
	return layout, true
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

func parseRows(text string, linesAbove int, separator rune, layout columns) ([]Cable, error) {
	var list []Cable
	for r := newReader(text, separator); len(list) <= MaxCables; {
		cells, err := r.Read()
		switch {
		case errors.Is(err, io.EOF):
			return list, nil
		case err != nil:
			return nil, fault.New(fault.BadInput, "%w", err).Advise(advice)
		case isComment(cells) || strings.TrimSpace(strings.Join(cells, "")) == "":
			continue
		}
		line, _ := r.FieldPos(0)
		c, err := layout.cable(cells)
		if err != nil {
			if _, repeated := header(cells); repeated {
				continue
			}
			return nil, fault.New(fault.BadInput, "line %d: %w", linesAbove+line, err).
				Advise("give each end a name or a GUID like 0x0002c90300000010, and the port number that iblinkinfo shows; " +
					"a rate may be empty")
		}
		c.Line = linesAbove + line
		list = append(list, c)
	}
	return nil, fault.New(fault.BadInput, "it lists more than the limit of %d cables", MaxCables).Advise("check that it is the right file")
}

func (layout columns) cable(cells []string) (c Cable, err error) {
	cell := func(i int) string {
		if i < 0 || i >= len(cells) {
			return ""
		}
		return strings.TrimPrefix(strings.TrimSpace(cells[i]), "'")
	}
	for i, end := range []*End{&c.A, &c.B} {
		at := layout.ends[i]
		*end, err = parseEnd(cell(at.name), cell(at.port), cell(at.guid))
		if err != nil {
			return c, err
		}
	}
	if rate := cell(layout.rate); strings.Trim(rate, "-") != "" {
		c.Gbps, err = ParseRate(rate)
	}
	return c, err
}

func parseEnd(name, port, guid string) (End, error) {
	id, valid := parseGUID(guid)
	end := End{Name: name, GUID: id}
	if !valid && guid != "" {
		return end, fmt.Errorf("%.40q is not a GUID", guid)
	}
	if id, nameIsGUID := parseGUID(name); nameIsGUID && guid == "" {
		end = End{GUID: id}
	}
	if end == (End{}) {
		return end, errors.New("an end of the cable has neither a name nor a GUID")
	}
	number, err := strconv.ParseUint(strings.TrimSuffix(port, ".0"), 10, 8)
	if err != nil || number == 0 {
		return end, fmt.Errorf("%.40q is not a port from 1 to 255", port)
	}
	end.Port = mad.PortNum(number)
	return end, nil
}

// parseGUID takes hex only, so that a number which a spreadsheet has rounded is refused.
func parseGUID(text string) (mad.GUID, bool) {
	if len(text) == 16 && !strings.ContainsAny(text, "xX") {
		text = "0x" + text
	}
	guid, err := mad.ParseGUID(text)
	return guid, err == nil && strings.ContainsAny(text, "xX:")
}
