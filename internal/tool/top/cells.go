package top

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibkit/format"
	"ibkit/umad/mad"
)

// The columns of a table.
const (
	columnFrom = iota
	columnTo
	columnRate
	columnOut
	columnIn
	columnLoad
	columnStall
	columnErrors
	columnNote
	columns
)

type row [columns]string

var header = row{"PORT", "PEER", "RATE", "OUT Gb/s", "IN Gb/s", "LOAD", "STALL", "ERRORS", "NOTE"}

func numeric(column int) bool { return columnOut <= column && column <= columnErrors }

func (l *Link) cells() row {
	r := row{
		columnFrom: l.A.label(), columnTo: format.Unread, columnRate: cmp.Or(l.Rate, format.Unread),
		columnOut: l.A.sent().text(), columnIn: l.inbound().text(), columnLoad: format.Unread,
		columnStall: l.stallText(), columnErrors: l.errorsText(), columnNote: l.note(),
	}
	if l.B != nil {
		r[columnTo] = l.B.label()
	}
	if busier := l.busier(); l.share(busier.gbps) != nil {
		r[columnLoad] = atLeast(busier.lowerBound) + percent(*l.share(busier.gbps))
	}
	return r
}

// name is what people are shown. A local device has only its Name.
func (e *End) name() string { return cmp.Or(e.shown, e.Name) }

func (e *End) label() string { return format.Printable(e.name()) + "[" + strconv.Itoa(e.Port) + "]" }

func atLeast(bound bool) string {
	if bound {
		return ">"
	}
	return ""
}

func (f flow) text() string {
	switch {
	case f.gbps == nil:
		return format.Unread
	case *f.gbps >= 1e4: // no link carries that, but a faulty counter may say so
		return fmt.Sprintf("%.0e", *f.gbps)
	}
	return fmt.Sprintf("%s%.2f", atLeast(f.lowerBound), *f.gbps)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", min(100*share, 999)) }

func stallText(share, ticks *float64) string {
	switch {
	case ticks == nil:
		return format.Unread
	case *ticks > 0 && (share == nil || *share == 0):
		return short(*ticks) + "/s"
	}
	return percent(*share)
}

// stallText marks a share as a bound if an end did not tell its own. A congested port's counter is the first to saturate.
func (l *Link) stallText() string {
	text, told := stallText(l.stall()), 0
	for _, e := range l.ends() {
		if e.Stalled != nil {
			told++
		}
	}
	return atLeast(strings.HasSuffix(text, "%") && told < l.endsOfCable()) + text + l.stallDirection(text)
}

// stallDirection says which way the link stalls most: " out" if the first end waits, and " in" if the second does.
func (l *Link) stallDirection(shown string) string {
	if shown == format.Unread || shown == "0%" || l.endsOfCable() == 1 {
		return ""
	}
	share, ticks := l.stall()
	firstWaits := ticks == l.A.WaitTicksRate
	if strings.HasSuffix(shown, "%") {
		firstWaits = share == l.A.Stalled
	}
	if firstWaits {
		return " out"
	}
	return " in"
}

// short spells a count in five characters or fewer.
func short(n float64) string {
	if n < 99_999.5 {
		return fmt.Sprintf("%.0f", n)
	}
	const units = "kMGTPE"
	unit := 0
	for n /= 1000; n >= 999.5 && unit < len(units)-1; n /= 1000 {
		unit++
	}
	return fmt.Sprintf("%.3g%c", n, units[unit])
}

func (l *Link) errorsText() string {
	sum := l.errors()
	compared, cleared := 0, false
	for _, e := range l.ends() {
		cleared = cleared || e.ErrorsCleared
		if e.compared {
			compared++
		}
	}
	if compared == 0 && sum.SinceStart == 0 {
		return format.Unread
	}
	return atLeast(sum.Saturated || cleared || compared < l.endsOfCable()) + short(float64(sum.SinceStart))
}

// note says what is unusual about l.
func (l *Link) note() string {
	var notes []string
	add := func(text string) {
		if text != "" && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	if l.State != mad.PortActive.String() {
		add(strings.ToLower(l.State))
	}
	for _, e := range l.ends() {
		for _, c := range e.Errors {
			add(c.name())
		}
	}
	switch {
	case l.State == Gone:
	case !l.A.Read:
		add("port not read")
	case l.B == nil && l.A.NodeGUID != nil:
		add("peer is silent")
	case l.B != nil && !l.B.Read:
		add("peer not read")
	}
	add(format.Printable(l.A.Remark))
	return strings.Join(notes, ", ")
}

func (c ErrorCount) name() string {
	name := strings.TrimPrefix(strings.TrimSuffix(c.Counter, "Counter"), "Port")
	if c.Saturated {
		return name + " saturated"
	}
	return name
}

// detail describes an end in full.
func (e *End) detail() string {
	parts := []string{e.label()}
	if e.NodeGUID != nil {
		parts = append(parts, e.NodeGUID.String())
	}
	for _, c := range e.Errors {
		parts = append(parts, fmt.Sprintf("%s +%d (+%d now)", c.name(), c.SinceStart, c.Delta))
	}
	if !e.Read {
		return strings.Join(append(parts, "not read"), "  ")
	}
	return strings.Join(append(parts, "sends "+e.sent().text()+" Gb/s", "stalls "+stallText(e.Stalled, e.WaitTicksRate)), "  ")
}

// summary is the first line of a frame.
func (f *Frame) summary() string {
	when := f.Time.Local().Format(time.TimeOnly)
	if f.Error != nil {
		return when + "  nothing read"
	}
	text := fmt.Sprintf("%s  %d of %d ports read in %.2f s", when, f.PortsRead, f.PortsKnown, f.Took.Seconds())
	if f.Elapsed == nil {
		return text + ", no rates yet"
	}
	return text + fmt.Sprintf(", rates over %.1f s", f.Elapsed.Seconds())
}

// local reports whether the frame is of this host's ports, whose peers are never known.
func (f *Frame) local() bool { return len(f.Links) > 0 && f.Links[0].A.NodeGUID == nil }
