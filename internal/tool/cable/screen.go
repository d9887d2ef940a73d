package cable

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibkit/format"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/words"
)

// screen is a table with a column for each end of a cable.
type screen struct {
	format.Table
	ends []*End
}

// WriteScreen prints the first cable in full.
func (r *Result) WriteScreen(w io.Writer, style report.Style, histogram bool) {
	c := r.Cables[0]
	s := &screen{ends: c.Ends}
	s.Header = append([]string{"port"}, lists.Map(c.Ends, (*End).title)...)
	s.link(c)
	s.signal()
	s.modules()
	s.counters(r.Interval)
	_ = s.Write(w) // w keeps its first error

	p := report.Printer{Writer: w, Style: style}
	fmt.Fprintln(w)
	for _, e := range c.Ends {
		e.writeRemarks(p)
	}
	writeUnread(p, c.Ends, func(ends []*End) string { return words.Series(lists.Map(ends, func(e *End) string { return e.name })) })
	p.Findings(r.Findings)
	switch at := c.Ends[0].At; {
	case len(r.Findings) > 0:
	case at.Info != nil && !at.Up():
		p.Aside("findings", "none, but the port has no link; if it should have one, check the cable and the node behind it")
	case site.Stuck(at):
		p.Aside("findings", "none on this cable, but the link is not Active; 'ibkit check' says why")
	default:
		p.Aside("findings", "none in what was read")
	}
	if histogram {
		fmt.Fprintln(w)
		writeHistogram(w, c.Ends)
	}
}

func (e *End) title() string {
	if e.Cage == nil {
		return e.name
	}
	return e.name + ", cage " + *e.Cage
}

// row adds a line, unless neither end has anything to put in it.
func (s *screen) row(heading string, cell func(*End) string) {
	cells := lists.Map(s.ends, cell)
	if strings.Join(cells, "") != "" {
		s.Add(append([]string{heading}, format.Marked(cells)...)...)
	}
}

// rowOf is row for a part of an end that may not have been read.
func rowOf[T any](s *screen, heading string, part func(*End) *T, cell func(*T) string) {
	s.row(heading, func(e *End) string {
		if value := part(e); value != nil {
			return cell(value)
		}
		return ""
	})
}

// text is "" for what was not read.
func text[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func detailsOf(e *End) *physical.Details { return e.Details }

func (s *screen) link(c *Cable) {
	s.row("address", func(e *End) string {
		if e.LID == nil {
			return text(e.PortGUID)
		}
		return fmt.Sprintf("LID %d, %s", *e.LID, text(e.PortGUID))
	})
	s.row("link", func(e *End) string {
		if c.Up != nil && !*c.Up {
			return words.Join(", ", "Down", text(e.PhysState))
		}
		return cmp.Or(words.Join(", ", text(e.State), text(c.Rate)), "not read")
	})
	rowOf(s, "FEC", detailsOf, func(d *physical.Details) string { return text(d.FEC) })
}

func (s *screen) signal() {
	signalOf := func(e *End) *physical.Signal { return e.Signal }
	withCount := func(ber *register.BER, errors uint64) string {
		if errors == 0 {
			return text(ber)
		}
		return words.Join(", ", text(ber), "errors: "+words.Thousands(errors))
	}
	rowOf(s, "raw BER", signalOf, func(g *physical.Signal) string { return text(g.RawBER) })
	rowOf(s, "effective BER", signalOf, func(g *physical.Signal) string { return withCount(g.EffectiveBER, g.EffectiveErrors) })
	rowOf(s, "symbol BER", signalOf, func(g *physical.Signal) string { return withCount(g.SymbolBER, g.SymbolErrors) })
	rowOf(s, "BERs cover", signalOf, func(g *physical.Signal) string { return words.Duration(g.Period) })
}

func (s *screen) modules() {
	row := func(heading string, cell func(*physical.Module) string) {
		rowOf(s, heading, func(e *End) *physical.Module { return e.Module }, cell)
	}
	s.row("module", func(e *End) string {
		switch m := e.Module; {
		case e.EmptyCage:
			return "none is plugged in"
		case m == nil:
			return ""
		case m.LengthMetres != nil:
			return fmt.Sprintf("%s %s, %.4g m", m.Form, m.Type, *m.LengthMetres)
		default:
			return fmt.Sprintf("%s %s", m.Form, m.Type)
		}
	})
	row("part", func(m *physical.Module) string { return words.Join(" ", m.Vendor, m.Part, m.Revision) })
	row("serial", func(m *physical.Module) string { return m.Serial })
	row("temperature C", func(m *physical.Module) string { return against("%.0f", m.Limits.Temperature, m.Temperature) })
	row("receives dBm", func(m *physical.Module) string { return against("%.1f", m.Limits.Receive, received(m)...) })
	row("sends dBm", func(m *physical.Module) string {
		return against("%.1f", m.Limits.Transmit, lists.Map(m.Lanes, func(l physical.Lane) *register.DBm { return l.Transmit })...)
	})
}

func received(m *physical.Module) []*register.DBm {
	return lists.Map(m.Lanes, func(l physical.Lane) *register.DBm { return l.Receive })
}

// against gives readings and their limits, and marks those outside: "1.2 -9.0! (-7.0 to 4.0)".
func against[T ~float64](layout string, limits *physical.Range[T], readings ...*T) string {
	var parts []string
	for _, reading := range readings {
		switch {
		case reading == nil:
		case limits.Exceeded(reading):
			parts = append(parts, fmt.Sprintf(layout+"!", float64(*reading)))
		default:
			parts = append(parts, fmt.Sprintf(layout, float64(*reading)))
		}
	}
	if len(parts) > 0 && limits != nil {
		parts = append(parts, fmt.Sprintf("("+layout+" to "+layout+")", float64(limits.Low), float64(limits.High)))
	}
	return strings.Join(parts, " ")
}

// counters has a line for each error counter that is above zero at either end.
func (s *screen) counters(interval *time.Duration) {
	row := func(heading string, cell func(*Counters) string) {
		rowOf(s, heading, func(e *End) *Counters { return e.Counters }, cell)
	}
	row("sends Gb/s", func(c *Counters) string {
		if c.TransmitGbps == nil {
			return ""
		}
		return fmt.Sprintf("%.2f", *c.TransmitGbps)
	})
	var names []string
	for _, e := range s.ends {
		if e.Counters != nil {
			names = append(names, lists.Map(e.Counters.Errors, func(c Count) string { return c.Counter })...)
		}
	}
	if len(names) == 0 {
		row("error counters", func(*Counters) string { return "all 0" })
	}
	for _, name := range lists.Distinct(names) {
		row(strings.TrimPrefix(strings.TrimSuffix(name, "Counter"), "Port"), func(c *Counters) string { return c.text(name, interval) })
	}
}

func (c *Counters) text(name string, interval *time.Duration) string {
	i := slices.IndexFunc(c.Errors, func(c Count) bool { return c.Counter == name })
	if i < 0 {
		return "0"
	}
	switch count := c.Errors[i]; {
	case count.Saturated:
		return words.Thousands(count.Value) + " (saturated)"
	case count.Rise != nil && *count.Rise > 0 && interval != nil:
		return fmt.Sprintf("%s (+%s in %s)", words.Thousands(count.Value), words.Thousands(*count.Rise), words.Duration(*interval))
	default:
		return words.Thousands(count.Value)
	}
}

// writeRemarks prints what is too long for a column.
func (e *End) writeRemarks(p report.Printer) {
	for _, twin := range e.Twins {
		p.Aside("twin", fmt.Sprintf("%s shares its module with port %d (%s), which %s", e.name, twin.Port, twin.Cage, twin.leadsTo))
	}
	if m := e.Module; m != nil && m.Flags != nil {
		p.Aside("flags", e.name+": "+cmp.Or(strings.Join(*m.Flags, ", "), "none was set"))
	}
	d := e.Details
	if d == nil {
		return
	}
	if d.LastDown != nil {
		p.Aside("lost", e.name+" "+lastDownText(d.LastDown))
	}
	if d.Advice != nil {
		p.Aside("firmware", fmt.Sprintf("%s: %s (code %d)", e.name, cmp.Or(d.Advice.Message, "no text"), d.Advice.Code))
	}
}

func lastDownText(down *physical.LinkDown) string {
	line := "last lost the link"
	if down.Intended != nil && *down.Intended {
		line += " on purpose"
	}
	switch down.Blame {
	case register.BlameLocal:
		line += ", and reports that its own end was the cause"
	case register.BlameRemote:
		line += ", and reports that the other end was the cause"
	default:
		line += ", and reports that neither end was the cause"
	}
	if down.LocalReason != 0 {
		line += "; reason here: " + down.LocalReason.String()
	}
	if down.RemoteReason != 0 {
		line += "; reason there: " + down.RemoteReason.String()
	}
	return line
}

// writeUnread says of which ends the physical layer or the counters are missing, and why.
func writeUnread(p report.Printer, ends []*End, who func([]*End) string) {
	skipped := lists.Filter(ends, func(e *End) bool { return e.NoRegisters != nil })
	reasons, endsOf := lists.GroupBy(skipped, func(e *End) physical.Reason { return *e.NoRegisters })
	for _, reason := range reasons {
		p.Aside("skipped", fmt.Sprintf("the physical layer of %s, because %s", who(endsOf[reason]), reason))
	}
	if unread := lists.Filter(ends, func(e *End) bool { return e.Unread }); len(unread) > 0 {
		p.Aside("unread", "the signal or the module of "+who(unread))
	}
	if unread := lists.Filter(ends, func(e *End) bool { return e.Counters == nil && e.At.HasLink() }); len(unread) > 0 {
		p.Aside("unread", "the counters of "+who(unread))
	}
}

// writeHistogram gives each end its own table, since the two may have different bins.
func writeHistogram(w io.Writer, ends []*End) {
	for _, e := range ends {
		if e.Details == nil || e.Details.Histogram == nil {
			fmt.Fprintf(w, "%s has no FEC histogram to show\n", format.Printable(e.name))
			continue
		}
		h := e.Details.Histogram
		t := format.Table{Header: []string{"wrong symbols", "codewords received by " + e.name}}
		for _, bin := range h.Bins {
			symbols := strconv.Itoa(bin.Fewest)
			if bin.Most != bin.Fewest {
				symbols += "-" + strconv.Itoa(bin.Most)
			}
			t.Add(symbols, words.Thousands(bin.Codewords))
		}
		_ = t.Write(w) // w keeps its first error
		if h.Corrects > 0 {
			fmt.Fprintf(w, "error correction repairs up to %d wrong symbols in a codeword\n", h.Corrects)
		}
	}
}
