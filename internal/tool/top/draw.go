package top

import (
	"fmt"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/uniseg"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

const (
	linesAbove   = 3  // the summary, the view and the header
	detailHeight = 12 // the least height that leaves room to describe the selected link
	minName      = 13 // below this, columns are dropped
	minNote      = 10

	busyLoad, longStall = 0.8, 0.1 // shares from which a cell is coloured
)

// linesBelow are the keys and, if there is room, the two ends of the selected link.
func (s *Screen) linesBelow() int {
	if _, height := s.terminal.Size(); height >= detailHeight {
		return 3
	}
	return 1
}

func (s *Screen) pageRows() int {
	_, height := s.terminal.Size()
	return max(height-linesAbove-s.linesBelow(), 1)
}

func (s *Screen) draw() {
	width, height := s.terminal.Size()
	plain := tcell.StyleDefault
	s.terminal.Clear()
	s.terminal.HideCursor()
	s.line(0, s.title+"  "+s.frame.summary(), plain.Bold(true))
	s.line(1, s.viewText(), plain)
	if err := s.frame.Error; err != nil {
		s.line(linesAbove, err.Error(), plain.Foreground(tcell.ColorRed))
		s.line(linesAbove+1, fault.AdviceOf(err), plain)
	} else {
		s.drawTable(layout(width, s.nameWidths, s.frame.local()))
	}
	if len(s.links) > 0 && s.linesBelow() > 1 {
		for i, e := range s.links[s.cursor].ends() {
			s.line(height-3+i, e.detail(), plain.Bold(true))
		}
	}
	if height > linesAbove+1 {
		s.line(height-1, s.keysText(width), plain.Reverse(true))
	}
	if s.typing {
		s.terminal.ShowCursor(uniseg.StringWidth(s.keysText(width)), height-1)
	}
	s.terminal.Show()
}

func (s *Screen) viewText() string {
	what := "link"
	if s.frame.local() {
		what = "port"
	}
	if len(s.links) != 1 {
		what += "s"
	}
	text := fmt.Sprintf("%d %s", len(s.links), what)
	if s.Switch != nil {
		text += " of " + s.Switch.name()
	}
	if s.Filter != "" {
		text += ` with "` + s.Filter + `"`
	}
	text += ", by " + string(s.Order)
	if s.Reverse {
		text += ", reversed"
	}
	if s.paused {
		text += "  PAUSED"
	}
	erring, lost := 0, 0
	for _, l := range s.links {
		if l.errors().SinceStart > 0 {
			erring++
		}
		if l.State == Gone {
			lost++
		}
	}
	if erring > 0 {
		text += fmt.Sprintf("; %d with errors", erring)
	}
	if lost > 0 {
		text += fmt.Sprintf("; %d gone", lost)
	}
	return text
}

func (s *Screen) keysText(width int) string {
	const all = "q quit  / filter  Enter open  Esc back  sort: (l)oad (t)raffic (s)tall (e)rrors (n)ame  r reverse  Space pause"
	switch {
	case s.typing:
		return "filter: " + s.Filter
	case width < len(all):
		return "q quit  / filter  Enter open  Esc back  l t s e n sort  r reverse  Space pause"
	}
	return all
}

func (s *Screen) drawTable(widths [columns]int) {
	s.line(linesAbove-1, "", tcell.StyleDefault.Reverse(true))
	s.cells(linesAbove-1, header, widths, func(int) tcell.Style { return tcell.StyleDefault.Reverse(true) })
	page := s.pageRows()
	s.scroll = max(min(s.scroll, s.cursor, len(s.links)-page), s.cursor-page+1, 0)
	for i, l := range s.links[s.scroll:min(s.scroll+page, len(s.links))] {
		style := l.style
		if s.scroll+i == s.cursor {
			style = func(int) tcell.Style { return tcell.StyleDefault.Reverse(true).Foreground(tcell.ColorTeal) }
			s.line(linesAbove+i, "", style(0))
		}
		s.cells(linesAbove+i, l.cells(), widths, style)
	}
}

func (l *Link) style(column int) tcell.Style {
	load := l.share(l.busier().gbps)
	stalled, _ := l.stall()
	switch plain := tcell.StyleDefault; {
	case column == columnLoad && load != nil && *load >= busyLoad, column == columnStall && stalled != nil && *stalled >= longStall:
		return plain.Foreground(tcell.ColorOlive).Bold(true)
	case column >= columnErrors && l.errors().SinceStart > 0:
		return plain.Foreground(tcell.ColorRed).Bold(l.errors().Delta > 0)
	case column == columnNote && l.State != mad.PortActive.String():
		return plain.Foreground(tcell.ColorRed)
	default:
		return plain
	}
}

func (s *Screen) cells(y int, r row, widths [columns]int, style func(column int) tcell.Style) {
	x := 0
	for i, text := range r {
		if widths[i] == 0 {
			continue
		}
		text = fit(text, widths[i], i <= columnTo)
		if numeric(i) {
			text = fmt.Sprintf("%*s", widths[i], text)
		}
		s.terminal.PutStrStyled(x, y, text, style(i))
		x += widths[i] + 1
	}
}

// line fills a whole line.
func (s *Screen) line(y int, text string, style tcell.Style) {
	width, _ := s.terminal.Size()
	s.terminal.PutStrStyled(0, y, fit(format.Printable(text), width, false)+strings.Repeat(" ", width), style)
}

func nameWidths(links []*Link) [2]int {
	const brackets = len("[255]")
	widths := [2]int{len(header[columnFrom]), len(header[columnTo])}
	for _, l := range links {
		for i, e := range l.ends() {
			widths[i] = max(widths[i], len(e.name())+brackets)
		}
	}
	return widths
}

// layout shares out the width of the terminal. Names shrink first, and then columns go. One that is left out has no width.
func layout(total int, names [2]int, local bool) [columns]int {
	widths := [columns]int{names[0], names[1], 9, 8, 8, 5, 8, 6, minNote}
	if local {
		widths[columnTo] = 0
	}
	excess := func() int {
		sum := -1
		for _, w := range widths {
			if w > 0 {
				sum += w + 1
			}
		}
		return sum - total
	}
	shrinkTo := func(least int) {
		for excess() > 0 && max(widths[columnFrom], widths[columnTo]) > least {
			if widths[columnFrom] > widths[columnTo] {
				widths[columnFrom]--
			} else {
				widths[columnTo]--
			}
		}
	}
	wanted := widths
	for _, group := range [][]int{{columnRate}, {columnNote}, {columnOut, columnIn}, {columnStall}} {
		shrinkTo(minName)
		if excess() <= 0 {
			break
		}
		widths[columnFrom], widths[columnTo] = wanted[columnFrom], wanted[columnTo]
		for _, column := range group {
			widths[column] = 0
		}
	}
	shrinkTo(1)
	if widths[columnNote] > 0 {
		widths[columnNote] -= min(excess(), 0)
	}
	return widths
}

// fit shortens text to width cells. A name loses its middle, since the ends tell most.
func fit(text string, width int, name bool) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	head, tail := []rune(text), []rune(nil)
	if name {
		cut := max(len(head)-(width*2/3), 0)
		head, tail = head[:cut], head[cut:]
	}
	for head = head[:min(len(head), width)]; len(head)+len(tail) > 0 && uniseg.StringWidth(string(head)+string(tail)) >= width; {
		if len(head) > 0 {
			head = head[:len(head)-1]
		} else {
			tail = tail[1:]
		}
	}
	return string(head) + "~" + string(tail)
}
