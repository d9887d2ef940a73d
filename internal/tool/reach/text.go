package reach

import (
	"fmt"
	"io"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// WriteText prints the answer for each pair with its steps. Of several pairs, one that can talk and meets no finding
// takes one line.
func (r *Result) WriteText(w io.Writer, style report.Style) {
	p := report.Printer{Writer: w, Style: style}
	for _, pair := range r.Pairs {
		p.Aside(string(pair.Verdict), pair.summary())
		isPlain := pair.Verdict == Yes && len(pair.Findings) == 0
		if len(r.Pairs) > 1 && isPlain && !style.Verbose {
			continue
		}
		for _, step := range pair.Steps {
			p.Aside("  "+marks[step.Outcome], step.Name+": "+step.Detail)
			if step.Advice != nil {
				p.Aside("", "next: "+*step.Advice)
			}
		}
		p.Findings(pair.Findings)
	}
	for _, port := range r.Unpaired {
		p.Aside("untried", fmt.Sprintf("%s[%d]: the other host has no such adapter in the fabric; if it should, its link is down",
			port.Name, port.Port))
	}
	p.Findings(r.Findings)
	if len(r.Pairs)+len(r.Unpaired) > 1 {
		fmt.Fprintln(w)
		p.Aside(string(r.Verdict), r.summary())
	}
}

func (r *Result) summary() string {
	can := lists.Count(r.Pairs, func(pair *Pair) bool { return pair.Verdict == Yes })
	text := fmt.Sprintf("%d of %d pairs of ports are known to be able to talk", can, len(r.Pairs))
	if len(r.Unpaired) > 0 {
		text += ", and " + words.Count(len(r.Unpaired), "port has", "ports have") + " no partner"
	}
	return text
}

var marks = map[Answer]string{Yes: "ok", No: "FAIL", Unknown: "?", Skipped: "-"}

func (p *Pair) summary() string {
	switch p.Verdict {
	case Yes:
		return p.Subject + " can talk"
	case No:
		return p.Subject + " cannot talk: " + p.Reason.Detail
	}
	return p.Subject + " may be able to talk: " + p.Reason.Detail
}
