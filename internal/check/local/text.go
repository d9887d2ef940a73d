package local

import (
	"fmt"
	"io"

	"ibkit/format"
	"ibkit/internal/check/report"
	"ibkit/internal/text/words"
)

// WriteText prints the ports, the findings and the verdict.
func (r *Report) WriteText(w io.Writer, style report.Style) {
	p := report.Printer{Writer: w, Style: style}
	if len(r.Ports) > 0 {
		_ = r.table().Write(w) // the caller learns of a failure from its writer
		fmt.Fprintln(w)
	}
	p.Findings(r.Findings)
	if len(r.Findings) > 0 {
		fmt.Fprintln(w)
	}
	word := map[report.Verdict]string{report.Healthy: "fit", report.Faulty: "unfit", report.Unsure: "unsure"}[r.Verdict]
	good := fmt.Sprintf("%d of %s good", r.Good, words.Count(r.Wanted, "port", "ports"))
	p.Verdict(word, r.Verdict, r.Findings, good, report.Tally(r.Findings, r.Silenced))
	if r.Coverage.Interval != nil {
		p.Aside("watched", "counters for "+words.Duration(*r.Coverage.Interval))
	}
	p.Skipped(r.Coverage.Skipped)
}

func (r *Report) table() format.Table {
	table := format.Table{Header: []string{"PORT", "LAYER", "STATE", "RATE", "PCIE", "VERDICT"}}
	for _, p := range r.Ports {
		rate := format.Unread
		if p.Gbps != nil {
			rate = p.speed()
		}
		verdict := string(p.Fitness)
		if !p.physical() {
			verdict += " (" + p.Role.words() + ")"
		}
		table.Add(p.label(), format.Cell(p.LinkLayer), format.Cell(p.State), rate, format.Cell(p.PCIe), verdict)
	}
	return table
}
