package check

import (
	"fmt"
	"strings"
)

// Verdict sums a report up.
type Verdict string

// The verdicts.
const (
	Healthy Verdict = "healthy"
	Faulty  Verdict = "faulty" // there is a finding of warning or above
	Unsure  Verdict = "unsure" // there is none, but not everything was seen
)

func verdictOn(findings []*Finding, complete bool) Verdict {
	switch {
	case worst(findings) > Info:
		return Faulty
	case !complete:
		return Unsure
	}
	return Healthy
}

func worst(findings []*Finding) (severity Severity) {
	for _, f := range findings {
		severity = max(severity, f.Severity)
	}
	return severity
}

func countOf(findings []*Finding, severity Severity) int {
	return len(filtered(findings, func(f *Finding) bool { return f.Severity == severity }))
}

func (v Verdict) colour(findings []*Finding) colour {
	if v == Healthy {
		return green
	}
	return max(worst(findings), Warning).colour()
}

// verdict prints the lines that sum a report up.
func (p printer) verdict(r *Report) {
	c := &r.Coverage
	p.line(span{r.Verdict.colour(r.Findings), string(r.Verdict)}, span{bold, tallyOf(r.Findings, r.Silenced) + ";"}, span{plain, fmt.Sprintf("%s of %s read (%s, %s, %s)",
		thousands(c.PortsRead), count(c.PortsKnown, "port", "ports"),
		count(c.Switches, "switch", "switches"), count(c.Adapters, "adapter", "adapters"), count(c.Links, "link", "links"))})
	if r.Focus != nil {
		p.line(span{faint, "among"}, span{plain, r.Focus.String()})
	}
	if c.Interval != nil {
		text := "counters for " + brief(*c.Interval)
		if c.BERBound != nil {
			text += fmt.Sprintf(", which shows only that the clean links have a BER below %s", ratio(*c.BERBound))
		}
		p.line(span{faint, "watched"}, span{plain, text})
	}
	for _, line := range p.abridged(c.unread) {
		p.line(span{faint, "unread"}, span{plain, line})
	}
	for _, line := range skipLines(c.Skipped) {
		p.line(span{faint, "skipped"}, span{plain, line})
	}
}

func tallyOf(findings, silenced []*Finding) string {
	var parts []string
	add := func(n int, one, many string) {
		if n > 0 {
			parts = append(parts, count(n, one, many))
		}
	}
	if worst(findings) == Info {
		parts = append(parts, "no fault found")
	}
	add(countOf(findings, Error), "error", "errors")
	add(countOf(findings, Warning), "warning", "warnings")
	add(countOf(findings, Info), "note", "notes")
	add(len(silenced), "silenced", "silenced")
	return strings.Join(parts, ", ")
}
