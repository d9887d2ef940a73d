package report

import (
	"fmt"
	"strings"

	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// Verdict is one of "healthy", "faulty" (there is a warning or an error) and "unsure" (there is none, but not everything
// could be read). The exit status says the same.
type Verdict string

// The verdicts.
const (
	Healthy Verdict = "healthy"
	Faulty  Verdict = "faulty" // there is a finding of warning or above
	Unsure  Verdict = "unsure" // there is none, but not everything was seen
)

// VerdictOn sums up findings, given whether everything was seen.
func VerdictOn(findings []*Finding, complete bool) Verdict {
	switch {
	case Worst(findings) > Info:
		return Faulty
	case !complete:
		return Unsure
	}
	return Healthy
}

// Worst returns the highest severity among findings, or Info.
func Worst(findings []*Finding) (severity Severity) {
	for _, f := range findings {
		severity = max(severity, f.Severity)
	}
	return severity
}

func countOf(findings []*Finding, severity Severity) int {
	return lists.Count(findings, func(f *Finding) bool { return f.Severity == severity })
}

// Verdict prints the line with the verdict: a word in its colour, the main figures, and the rest.
func (p Printer) Verdict(word string, v Verdict, findings []*Finding, main, rest string) {
	shade := green
	if v != Healthy {
		shade = max(Worst(findings), Warning).colour()
	}
	p.line(span{shade, word}, span{bold, main + ";"}, span{plain, rest})
}

// Summary prints the lines that sum a report up.
func (p Printer) Summary(r *Report) {
	c := &r.Coverage
	read := fmt.Sprintf("%s of %s read (%s, %s, %s)", words.Thousands(c.PortsRead), words.Count(c.PortsKnown, "port", "ports"),
		words.Count(c.Switches, "switch", "switches"), words.Count(c.Adapters, "adapter", "adapters"),
		words.Count(c.Links, "link", "links"))
	p.Verdict(string(r.Verdict), r.Verdict, r.Findings, Tally(r.Findings, r.Silenced), read)
	p.origin(r.Origin)
	if r.Focus != nil {
		p.Aside("among", r.Focus.String())
	}
	if c.PortsOffPaths > 0 {
		p.Aside("left out", "the counters and signals of "+words.Count(c.PortsOffPaths, "port", "ports")+" outside their paths")
	}
	if c.Interval != nil {
		text := "counters for " + words.Duration(*c.Interval)
		if c.BERBound != nil {
			text += ", which shows only that the links without errors have a BER below " + words.Ratio(*c.BERBound)
		}
		p.Aside("watched", text)
	}
	for _, line := range p.abridged(c.Unread) {
		p.Aside("unread", line)
	}
	p.Skipped(c.Skipped)
}

// Tally counts findings in words: "2 errors, 1 note".
func Tally(findings, silenced []*Finding) string {
	var parts []string
	add := func(n int, one, many string) {
		if n > 0 {
			parts = append(parts, words.Count(n, one, many))
		}
	}
	if Worst(findings) == Info {
		parts = append(parts, "no fault found")
	}
	add(countOf(findings, Error), "error", "errors")
	add(countOf(findings, Warning), "warning", "warnings")
	add(countOf(findings, Info), "note", "notes")
	add(len(silenced), "silenced", "silenced")
	return strings.Join(parts, ", ")
}
