package cable

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ibkit/format"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/sheet"
	"ibkit/internal/text/words"
)

// WriteTable prints a line for each cable, with the worse of its two ends in each figure.
func (r *Result) WriteTable(w io.Writer, style report.Style) {
	t := format.Table{Header: []string{
		"PORT", "CAGE", "PEER", "RATE", "RAW BER", "EFFECTIVE", "SYMBOL", "TEMP", "RECEIVES", "SERIAL", "FINDINGS",
	}}
	for _, c := range r.Cables {
		t.Add(c.cells()...)
	}
	_ = t.Write(w) // w keeps its first error

	p := report.Printer{Writer: w, Style: style}
	faulty := lists.Count(r.Cables, func(c *Cable) bool { return c.Severity != nil && *c.Severity > report.Info })
	fmt.Fprintf(w, "\n%s, %s with a fault; 'ibkit cable PLACE' shows one in full\n",
		words.Count(len(r.Cables), "cable", "cables"), words.Thousands(faulty))
	ends := lists.FlatMap(r.Cables, func(c *Cable) []*End { return c.Ends })
	writeUnread(p, ends, func(ends []*End) string { return words.Count(len(ends), "port", "ports") })
}

func (c *Cable) cells() []string {
	var hottest *register.Celsius
	var dimmest *register.DBm
	var serials []string
	for _, e := range c.Ends {
		m := e.Module
		if m == nil {
			continue
		}
		serials = append(serials, m.Serial)
		if m.Temperature != nil && (hottest == nil || *m.Temperature > *hottest) {
			hottest = m.Temperature
		}
		dimmest = least(dimmest, e.dimmest())
	}
	peer := ""
	if len(c.Ends) > 1 {
		peer = c.Ends[1].name
	}
	cells := []string{
		c.Ends[0].name, text(c.Ends[0].Cage), peer, c.rateText(),
		text(c.worstBER(rawBER)), text(c.worstBER(effectiveBER)), text(c.worstBER(symbolBER)),
		text(hottest), text(dimmest), words.Join(",", lists.Distinct(serials)...),
	}
	return append(format.Marked(cells), words.Join(": ", text(c.Severity), c.kinds()))
}

func least(a, b *register.DBm) *register.DBm {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}

// dimmest returns the least light that arrives on the lanes of a link.
func (e *End) dimmest() *register.DBm {
	if e.Module == nil || !e.At.HasLink() {
		return nil
	}
	return physical.Dimmest(e.Module.LanesOf(e.At.Link().Width.Lanes()), func(l physical.Lane) *register.DBm { return l.Receive })
}

func (c *Cable) rateText() string {
	if c.Up != nil && !*c.Up {
		return "down"
	}
	return text(c.Rate)
}

func (c *Cable) kinds() string {
	return strings.Join(lists.Map(c.Kinds, func(k report.Kind) string { return k.Name }), " ")
}

// WriteCSV prints a row for each cable, with the columns of both ends.
func (r *Result) WriteCSV(w io.Writer) {
	var header []string
	for _, suffix := range []string{"_a", "_b"} {
		header = append(header, lists.Map(endColumns, func(name string) string { return name + suffix })...)
	}
	rows := [][]string{append(header, "rate", "severity", "findings")}
	for _, c := range r.Cables {
		row := make([]string, 2*len(endColumns))
		copy(row, lists.FlatMap(c.Ends, (*End).csvCells))
		rows = append(rows, append(row, c.rateText(), text(c.Severity), c.kinds()))
	}
	sheet.Write(w, rows)
}

// endColumns names the cells of [End.csvCells].
var endColumns = []string{
	"node", "port", "guid", "cage", "type", "vendor", "part", "serial", "length_m", "temperature_c", "receive_dbm",
	"raw_ber", "effective_ber", "symbol_ber", "ber_seconds",
}

func (e *End) csvCells() []string {
	m, g := cmp.Or(e.Module, new(physical.Module)), cmp.Or(e.Signal, new(physical.Signal))
	var kind, seconds string
	if e.Module != nil {
		kind = m.Type.String()
	}
	if e.Signal != nil {
		seconds = sheet.Number(new(g.Period.Seconds()))
	}
	return []string{
		sheet.Text(e.Name), strconv.Itoa(int(e.Port.Port)), text(e.NodeGUID), text(e.Cage),
		kind, sheet.Text(m.Vendor), sheet.Text(m.Part), sheet.Text(m.Serial),
		sheet.Number(m.LengthMetres), sheet.Number(m.Temperature), sheet.Number(e.dimmest()),
		sheet.Number(g.RawBER), sheet.Number(g.EffectiveBER), sheet.Number(g.SymbolBER), seconds,
	}
}
