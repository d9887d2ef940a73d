package cables

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

const (
	// MaxCables is the most that a file may list.
	MaxCables = 1_000_000
	maxTitles = 100 // rows above the header
)

// ErrNoTable is the cause when a text is not a list of cables at all.
var ErrNoTable = errors.New("found no table of cables")

// table is a text whose header has been found.
type table struct {
	text      string
	separator rune
	columns   Columns
	layout    layout
	header    []string // nil if there is none
	firstLine int      // rows that start above it are titles, or the header
}

// Parse reads a table that [textfile.Decode] has cleaned. It finds the header, takes the columns by their meaning
// or as columns says, and accounts for every row below: a row is a cable, a spare port, a comment or an error.
func Parse(text string, columns Columns) ([]Cable, error) {
	t, err := findTable(text, columns)
	if err != nil {
		return nil, err
	}
	top := *t // a later header changes the layout
	var list []Cable
	for line, cells := range rows(text, t.separator) {
		if line < t.firstLine {
			continue
		}
		c, isCable, err := t.read(cells)
		if err != nil {
			return nil, atLine(line, err)
		}
		if isCable {
			c.Line = line
			list = append(list, c)
		}
		if len(list) > MaxCables {
			return nil, errTooMany()
		}
	}
	if err := top.checkTitles(list); err != nil {
		return nil, err
	}
	return list, nil
}

func errTooMany() error {
	return fault.New(fault.BadInput, "it lists more than the limit of %d cables", MaxCables).Advise("check that it is the right file")
}

func atLine(line int, err error) error {
	if fault.AdviceOf(err) != "" {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return fault.New(fault.BadInput, "line %d: %w", line, err).
		Advise("correct the row; leave one end empty if the port is spare, or start the row with '# ' if it is a note")
}

func findTable(text string, columns Columns) (*table, error) {
	var faulty error
	for _, separator := range separators {
		t := &table{text: text, separator: separator, columns: columns}
		err := t.findHeader()
		if t.header != nil {
			return t, nil
		}
		if faulty == nil {
			faulty = err
		}
	}
	if faulty != nil {
		return nil, faulty
	}
	for _, separator := range separators {
		if t := (&table{text: text, separator: separator, columns: columns}); t.findFirstCable() {
			return t, nil
		}
	}
	if columns != nil {
		return nil, fault.New(fault.BadInput, "no row has all the columns of --plan-columns").Advise(columnsAdvice)
	}
	return nil, fault.New(fault.BadInput, "%w", ErrNoTable).Advise("give it the header node_a,port_a,node_b,port_b, or %s", columnsAdvice)
}

// findHeader takes the first row that is a sound header. Without one, it returns the fault of the first that tries to be.
func (t *table) findHeader() (faulty error) {
	count, cableAbove := 0, false
	for line, cells := range rows(t.text, t.separator) {
		count++
		if count > maxTitles {
			break
		}
		// "node1,Port 1,switch2,Port 2" can be either. Below another cable, it is one.
		_, err := plainLayout.cable(cells)
		isData := err == nil && cableAbove
		cableAbove = err == nil
		h := t.asHeader(cells)
		if h == nil || isData {
			continue
		}
		t.layout, err = h.layout()
		if err == nil {
			t.header, t.firstLine = h.cells, line+1
			return nil
		}
		if faulty == nil {
			faulty = atLine(line, err)
		}
	}
	return faulty
}

// checkTitles finds cables above the header, where sorting a sheet may have put them. "Pod,1,Revision,3" reads as a
// cable too, so one such row is a title unless it resembles a cable below.
func (t *table) checkTitles(below []Cable) error {
	if t.header == nil {
		return nil
	}
	var above []Cable
	headerLine := t.firstLine - 1
	for line, cells := range rows(t.text, t.separator) {
		if line >= headerLine {
			break
		}
		if c, err := t.layout.cable(cells); err == nil && !t.layout.isComment(cells) {
			c.Line = line
			above = append(above, c)
		}
	}
	if len(above) == 0 || len(above) == 1 && len(below) > 0 && !slices.ContainsFunc(below, above[0].resembles) {
		return nil
	}
	return fault.New(fault.BadInput, "line %d: %s above the header in line %d", above[0].Line,
		words.Count(len(above), "row reads as a cable, but is", "rows read as cables, but are"), headerLine).
		Advise("move the header to the top, or start each title with #")
}

// resembles reports whether two cables each have an end whose names differ at most in their numbers.
func (c Cable) resembles(other Cable) bool {
	family := func(e End) string {
		return strings.Join(strings.FieldsFunc("<"+strings.ToLower(e.Name)+">", unicode.IsDigit), "#") // so "Spine" is not like "spine1"
	}
	own := []string{family(c.A), family(c.B)}
	return slices.Contains(own, family(other.A)) || slices.Contains(own, family(other.B))
}

// asHeader returns nil unless the row is meant as a header.
func (t *table) asHeader(cells []string) *header {
	h := newHeader(cells, t.columns)
	if h == nil || !h.isPlausible() {
		return nil
	}
	// Columns that are chosen by number are in every row, so the row must show by itself that it has titles.
	byNumber := lists.All(t.columns, func(c choice) bool { return c.number > 0 })
	if byNumber && !newHeader(cells, nil).isPlausible() {
		return nil
	}
	return h
}

// findFirstCable is for a table without known titles. Only rows that cannot be cables may lie above its first.
func (t *table) findFirstCable() bool {
	const plainColumns = 4
	count := 0
	for line, cells := range rows(t.text, t.separator) {
		count++
		if count > maxTitles {
			break
		}
		filled := lists.Count(cells, func(cell string) bool { return !isBlank(cell) })
		hasDigits := strings.ContainsAny(strings.Join(cells, ""), "0123456789")
		isNote := strings.HasPrefix(cells[0], "#") && !isCableNumber(cells[0]) && !isFormulaError(cells[0])
		if filled < 2 || !hasDigits || isNote {
			continue
		}
		t.firstLine, t.layout = line, plainLayout
		if t.columns != nil {
			return t.takeChosenColumns(len(cells))
		}
		_, err := t.layout.cable(cells)
		return err == nil && filled == plainColumns
	}
	return false
}

func (t *table) takeChosenColumns(width int) bool {
	h := newHeader(make([]string, width), t.columns)
	if h == nil {
		return false
	}
	l, err := h.layout()
	t.layout = l
	return err == nil
}

// read accounts for one row. A header among the rows starts another table, as where sheets were joined.
func (t *table) read(cells []string) (c Cable, isCable bool, err error) {
	if err := t.checkQuotes(cells); err != nil {
		return c, false, err
	}
	if lists.All(cells, isBlank) || slices.EqualFunc(cells, t.header, strings.EqualFold) {
		return c, false, nil
	}
	c, err = t.layout.cable(cells)
	if err == nil {
		return c, !t.layout.isComment(cells), nil
	}
	if h := t.asHeader(cells); h != nil {
		next, err := h.layout()
		if err == nil {
			t.layout, t.header = next, h.cells
		}
		if err == nil || !t.layout.isComment(cells) {
			return c, false, err
		}
	}
	if t.layout.isComment(cells) || t.layout.isSpare(cells) {
		return c, false, nil
	}
	return c, false, err
}

// checkQuotes finds the cables that a quote without an end has drawn into one cell.
func (t *table) checkQuotes(cells []string) error {
	for _, cell := range cells {
		_, below, _ := strings.Cut(cell, "\n")
		for line := range strings.Lines(below) {
			if _, err := t.layout.cable(trimmed(strings.Split(line, string(t.separator)))); err == nil {
				return fault.New(fault.BadInput, "a quote is not closed, so the rows below it are inside one cell").
					Advise("close or remove it")
			}
		}
	}
	return nil
}

func isCableNumber(cell string) bool {
	digits, found := strings.CutPrefix(cell, "#")
	return found && isDigits(digits)
}

// isComment tells "#leaf1,1,..." from "#5,leaf1,1,...", from a label such as "#A5" or "#17a", and from "#N/A".
func (l layout) isComment(cells []string) bool {
	first := cells[0]
	if !strings.HasPrefix(first, "#") || isFormulaError(first) || isCableNumber(first) && len(cells) > 1 {
		return false
	}
	if l.label == 0 {
		if _, err := l.cable(cells); err == nil {
			return strings.HasPrefix(first, "# ")
		}
	}
	ends := slices.Concat(l.ends[0].all(), l.ends[1].all())
	isRow := !slices.Contains(ends, 0) && lists.Count(ends, func(column int) bool { return !isBlank(cellAt(cells, column)) }) > 1
	startsWithDigit := strings.IndexFunc(first, unicode.IsDigit) == len("#")
	isLabel := !strings.Contains(first, " ") && (l.label == 0 || startsWithDigit)
	return !isRow || !isLabel
}

func cellAt(cells []string, i int) string {
	if i == nowhere || i >= len(cells) {
		return ""
	}
	return strings.TrimPrefix(cells[i], "'")
}

func (e endColumns) of(cells []string) endCells {
	return endCells{cellAt(cells, e.name), cellAt(cells, e.guid), cellAt(cells, e.port), cellAt(cells, e.adapter)}
}

// isSpare reports whether the row has a sound port or nothing at one end, and nothing at the other. A row that stops
// before that end may have been cut.
func (l layout) isSpare(cells []string) bool {
	empty := 0
	for _, columns := range l.ends {
		end := columns.of(cells)
		isCut := slices.Max(columns.all()) >= len(cells) && !slices.ContainsFunc(end.all(), saysSpare)
		if end.isEmpty() && !isCut {
			empty++
		} else if _, err := end.parse(); err != nil {
			return false
		}
	}
	return empty == 1 || empty == len(l.ends) && !holdsCable(cells)
}

// holdsCable reports whether any four cells in a row read as a cable, as in a row that has slipped out of its columns.
func holdsCable(cells []string) bool {
	const width = 4
	for i := 0; i+width <= len(cells); i++ {
		if _, err := plainLayout.cable(cells[i : i+width]); err == nil {
			return true
		}
	}
	return false
}

func (l layout) cable(cells []string) (c Cable, err error) {
	for i, end := range []*End{&c.A, &c.B} {
		*end, err = l.ends[i].of(cells).parse()
		if err != nil {
			return c, err
		}
	}
	c.Label = strings.Join(strings.Fields(cellAt(cells, l.label)), " ")
	if isBlank(c.Label) {
		c.Label = ""
	}
	if c.Label == "" && isCableNumber(cells[0]) {
		c.Label = cells[0]
	}
	if rate := cellAt(cells, l.rate); !isBlank(rate) {
		c.Gbps, err = ParseRate(rate)
	}
	return c, err
}

// OtherColumns returns the titles of a table's columns that [Write] does not write, such as that of a rack.
func OtherColumns(text string) (titles []string) {
	t, err := findTable(text, nil)
	if err != nil {
		return nil
	}
	known := slices.Concat(t.layout.ends[0].all(), t.layout.ends[1].all(), []int{t.layout.rate})
	for i, title := range t.header {
		if !slices.Contains(known, i) && !isBlank(title) {
			titles = append(titles, title)
		}
	}
	return titles
}
