package report

import (
	"fmt"
	"io"
	"slices"

	"ibkit/format"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// Fabrics is the result of check --all-fabrics.
type Fabrics struct {
	// Verdict is the worst verdict of all fabrics: "healthy", "unsure" or "faulty". A fabric that could not be checked is "unsure".
	Verdict Verdict
	// Fabrics has one entry for each fabric of this host.
	Fabrics []OneFabric
	// PortsDown lists the ports of this host that are down, and so do not lead to a fabric.
	PortsDown []LocalPort
}

// OneFabric is the part of [Fabrics] for one fabric.
type OneFabric struct {
	// Name is the name of the fabric.
	Name string
	// Ports lists the ports of this host that lead to the fabric. The first one was used.
	Ports []LocalPort
	// Report is what check prints for this fabric alone, or nil if the fabric could not be checked.
	Report *Report
	// Error says why the fabric could not be checked, and is nil otherwise.
	Error error
}

func (f OneFabric) verdict() Verdict {
	if f.Report == nil {
		return Unsure
	}
	return f.Report.Verdict
}

// Worst returns the verdict on them all.
func (r Fabrics) Worst() Verdict {
	verdicts := lists.Map(r.Fabrics, OneFabric.verdict)
	for _, v := range []Verdict{Faulty, Unsure} {
		if slices.Contains(verdicts, v) {
			return v
		}
	}
	return Healthy
}

// UnmatchedSilences returns those whose place is on none of the fabrics.
func (r Fabrics) UnmatchedSilences() []UnmatchedSilence {
	var all []UnmatchedSilence
	for _, f := range r.Fabrics {
		if f.Report != nil {
			all = append(all, f.Report.UnmatchedSilences...)
		}
	}
	texts, alike := lists.GroupBy(all, UnmatchedSilence.String)
	texts = lists.Filter(texts, func(text string) bool { return len(alike[text]) == len(r.Fabrics) })
	return lists.Map(texts, func(text string) UnmatchedSilence { return alike[text][0] })
}

// WriteText writes each report under the name of its fabric, and then a line for them all.
func (r Fabrics) WriteText(w io.Writer, style Style) {
	ports := func(list []LocalPort) string { return words.Series(lists.Map(list, LocalPort.String)) }
	for _, f := range r.Fabrics {
		fmt.Fprintf(w, "fabric %s, on %s\n", f.Name, format.Printable(ports(f.Ports)))
		if f.Report != nil {
			f.Report.WriteText(w, style)
		} else {
			fmt.Fprintf(w, "not checked: %s\n", format.Printable(f.Error.Error()))
		}
		fmt.Fprintln(w)
	}
	verdicts, fabricsOf := lists.GroupBy(r.Fabrics, OneFabric.verdict)
	tally := lists.Map(verdicts, func(v Verdict) string { return fmt.Sprintf("%d %s", len(fabricsOf[v]), v) })
	fmt.Fprintf(w, "%s: %s", words.Count(len(r.Fabrics), "fabric", "fabrics"), words.Series(tally))
	if len(r.PortsDown) > 0 {
		fmt.Fprintf(w, "; not checked because the link is down: %s", format.Printable(ports(r.PortsDown)))
	}
	fmt.Fprintln(w)
}
