package check

import (
	"fmt"
	"io"

	"ibkit/format"
)

// WriteText prints the ports, the findings and the verdict.
func (r *HostReport) WriteText(w io.Writer, style Style) {
	p := printer{w, style}
	if len(r.Ports) > 0 {
		_ = r.table().Write(w) // the caller learns of a failure from its writer
		fmt.Fprintln(w)
	}
	for _, group := range alike(r.Findings) {
		p.group(group, len(group))
	}
	if len(r.Findings) > 0 {
		fmt.Fprintln(w)
	}
	word := map[Verdict]string{Healthy: "fit", Faulty: "unfit", Unsure: "unsure"}[r.Verdict]
	p.line(span{r.Verdict.colour(r.Findings), word},
		span{bold, fmt.Sprintf("%d of %s good;", r.Good, count(r.Wanted, "port", "ports"))}, span{plain, tallyOf(r.Findings, r.Silenced)})
	if r.Coverage.Interval != nil {
		p.line(span{faint, "watched"}, span{plain, "counters for " + brief(*r.Coverage.Interval)})
	}
	for _, line := range skipLines(r.Coverage.Skipped) {
		p.line(span{faint, "skipped"}, span{plain, line})
	}
}

func (r *HostReport) table() format.Table {
	table := format.Table{Header: []string{"PORT", "LAYER", "STATE", "RATE", "PCIE", "VERDICT"}}
	for _, p := range r.Ports {
		rate := format.Unread
		if p.Gbps != nil {
			rate = p.speed()
		}
		table.Add(p.label(), format.Cell(p.LinkLayer), format.Cell(p.State), rate, format.Cell(p.PCIe), string(p.Fitness))
	}
	return table
}
