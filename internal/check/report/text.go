package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"ibkit/format"
	"ibkit/internal/text/words"
)

// Style says how a report is written as text.
type Style struct {
	Colour  bool
	Verbose bool // every finding in full, however many
	Width   int  // at which lines are broken; 0 leaves them whole
}

const (
	screenful    = 26 // lines of findings, beyond which those of one kind are cut short
	fewEvidence  = 3  // lines of evidence, unless all are asked for
	fewNotes     = 2  // findings of one kind that are only information
	margin       = len("warning  ")
	narrowestFit = 40
)

// colour is the parameter of a terminal's escape sequence.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "1;31"
	green  colour = "1;32"
	yellow colour = "1;33"
	cyan   colour = "36"
)

func (s Severity) colour() colour { return [...]colour{cyan, yellow, red}[s] }

// span is text in one colour.
type span struct {
	colour colour
	text   string
}

// Printer writes the parts of a report as text.
type Printer struct {
	io.Writer
	Style
}

// WriteText prints the findings, and then the verdict and its coverage.
func (r *Report) WriteText(w io.Writer, style Style) {
	p := Printer{w, style}
	groups := alike(r.Findings)
	most := len(r.Findings)
	if !style.Verbose {
		for most = 1; most < screenful && p.height(groups, most+1) <= screenful; {
			most++
		}
	}
	for _, group := range groups {
		p.group(group, most)
	}
	if style.Verbose {
		for _, f := range r.Silenced {
			p.line(span{faint, "silenced"}, span{faint, fmt.Sprintf("%s: %s (%s)", f.Subject, f.Summary, f.Kind)})
		}
	}
	if len(r.Findings) > 0 {
		fmt.Fprintln(w)
	}
	p.Summary(r)
}

// Findings prints every finding.
func (p Printer) Findings(findings []*Finding) {
	for _, group := range alike(findings) {
		p.group(group, len(group))
	}
}

// Aside prints a line with a faint heading in the margin.
func (p Printer) Aside(heading, text string) { p.line(span{faint, heading}, span{plain, text}) }

// alike cuts findings into runs of one kind and severity.
func alike(findings []*Finding) (groups [][]*Finding) {
	for i, f := range findings {
		if i == 0 || f.Kind != findings[i-1].Kind || f.Severity != findings[i-1].Severity {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	return groups
}

// height counts the lines that it takes to show that many findings of each group.
func (p Printer) height(groups [][]*Finding, most int) int {
	var text strings.Builder
	for _, group := range groups {
		Printer{&text, p.Style}.group(group, most)
	}
	return strings.Count(text.String(), "\n")
}

// group gives advice that several findings in a row share once, after the last of them.
func (p Printer) group(group []*Finding, most int) {
	if group[0].Severity == Info && !p.Verbose {
		most = min(most, fewNotes)
	}
	shown := group[:min(most, len(group))]
	for i, f := range shown {
		heading := span{f.Severity.colour(), f.Severity.String()}
		p.line(heading, span{bold, f.Subject + ":"}, span{plain, f.Summary}, span{faint, "(" + f.Kind.Name + ")"})
		for _, line := range p.abridged(f.Evidence) {
			p.line(span{}, span{plain, line})
		}
		if f.Advice != "" && (i+1 == len(shown) || shown[i+1].Advice != f.Advice) {
			p.line(span{}, span{cyan, "next:"}, span{plain, f.Advice})
		}
	}
	if rest := len(group) - len(shown); rest > 0 {
		p.line(span{}, span{faint, fmt.Sprintf("... and %s more of the kind %s; -v shows all", words.Thousands(rest), group[0].Kind)})
	}
}

func (p Printer) abridged(lines []string) []string {
	if p.Verbose || len(lines) <= fewEvidence+1 {
		return lines
	}
	more := fmt.Sprintf("... and %s more; -v shows all", words.Thousands(len(lines)-fewEvidence))
	return append(slices.Clone(lines[:fewEvidence]), more)
}

// line prints a heading in the margin, and the rest beside it.
func (p Printer) line(heading span, spans ...span) {
	fmt.Fprint(p, p.paint(heading), strings.Repeat(" ", max(margin-len(heading.text), 1)))
	column := margin
	for _, s := range spans {
		for _, piece := range p.pieces(format.Printable(s.text)) {
			switch {
			case column == margin:
			case p.Width >= narrowestFit && column+1+utf8.RuneCountInString(piece) > p.Width:
				fmt.Fprint(p, "\n", strings.Repeat(" ", margin))
				column = margin
			default:
				fmt.Fprint(p, " ")
				column++
			}
			fmt.Fprint(p, p.paint(span{s.colour, piece}))
			column += utf8.RuneCountInString(piece)
		}
	}
	fmt.Fprintln(p)
}

// pieces cuts text where a line may be broken, which is never inside a quoted command.
func (p Printer) pieces(text string) (pieces []string) {
	if p.Width < narrowestFit {
		return []string{text}
	}
	quoted := false
	for word := range strings.FieldsSeq(text) {
		if quoted {
			pieces[len(pieces)-1] += " " + word
		} else {
			pieces, quoted = append(pieces, word), word[0] == '\''
		}
		quoted = quoted && !strings.Contains(word[1:], "'")
	}
	return pieces
}

func (p Printer) paint(s span) string {
	if !p.Colour || s.colour == plain {
		return s.text
	}
	return "\x1b[" + string(s.colour) + "m" + s.text + "\x1b[0m"
}
