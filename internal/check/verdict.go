package check

import (
	"fmt"
	"slices"
	"strings"
)

// verdict prints the lines that sum a report up.
func (p printer) verdict(r *Report) {
	c := &r.Coverage
	heading := span{green, "healthy"}
	switch {
	case r.Count(Error) > 0:
		heading = span{red, "faulty"}
	case r.Faulty():
		heading = span{yellow, "faulty"}
	case !c.Complete:
		heading = span{yellow, "unsure"}
	}
	p.line(heading, span{bold, r.tally() + ";"}, span{plain, fmt.Sprintf("%s of %s read (%s, %s, %s)",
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

func (r *Report) tally() string {
	var parts []string
	add := func(n int, one, many string) {
		if n > 0 {
			parts = append(parts, count(n, one, many))
		}
	}
	if !r.Faulty() {
		parts = append(parts, "no fault found")
	}
	add(r.Count(Error), "error", "errors")
	add(r.Count(Warning), "warning", "warnings")
	add(r.Count(Info), "note", "notes")
	add(len(r.Silenced), "silenced", "silenced")
	return strings.Join(parts, ", ")
}

// skipLines puts the checks that were skipped for one reason on one line.
func skipLines(skipped []Skip) (lines []string) {
	reasons, checks := groupBy(skipped, func(s Skip) string { return s.Reason })
	for _, reason := range reasons {
		names := mapped(checks[reason], func(s Skip) string { return s.Check })
		lines = append(lines, strings.Join(slices.Compact(names), ", ")+": "+reason)
	}
	return lines
}
