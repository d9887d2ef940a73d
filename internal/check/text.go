package check

import (
	"fmt"
	"io"
)

// Style says how a report is written as text.
type Style struct {
	Colour  bool
	Verbose bool // every finding in full, however many
}

// WriteText prints the findings, and then the verdict and its coverage.
func (r *Report) WriteText(w io.Writer, _ Style) {
	for _, f := range r.Findings {
		fmt.Fprintf(w, "%s %s: %s\n", f.Severity, f.Subject, f.Summary)
	}
	fmt.Fprintf(w, "%s; %d of %d ports read\n", count(len(r.Findings), "finding", "findings"), r.Coverage.PortsRead, r.Coverage.PortsKnown)
}
