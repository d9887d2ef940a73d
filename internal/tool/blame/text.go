package blame

import (
	"fmt"
	"io"
	"strings"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// WriteText prints the suspects by rank, and then what they rest on.
func (r *Result) WriteText(w io.Writer, style report.Style) {
	const fewRanks = 5
	p := report.Printer{Writer: w, Style: style}
	ranks, byRank := lists.GroupBy(r.Suspects, func(s Suspect) int { return s.Rank })
	shown, rest := few(ranks, fewRanks, style)
	for _, rank := range shown {
		r.writeRank(p, byRank[rank])
	}
	if rest > 0 {
		p.Aside("", "and "+words.Count(rest, "more cause", "more causes")+"; -v lists them")
	}
	if len(ranks) > 0 {
		fmt.Fprintln(w)
	}
	p.Aside("verdict", r.summary(len(ranks)))
	r.writeLimits(p, len(ranks))
}

func few[T any](items []T, most int, style report.Style) (shown []T, rest int) {
	if style.Verbose || len(items) <= most {
		return items, 0
	}
	return items[:most], len(items) - most
}

func (r *Result) writeRank(p report.Printer, alike []Suspect) {
	const fewAlike, fewFindings = 6, 3
	first := alike[0]
	if r.Verdict == Innocent && !p.Verbose {
		alike = alike[:1]
	}
	shown, rest := few(alike, fewAlike, p.Style)
	for i, s := range shown {
		heading := "  or"
		if i == 0 {
			heading = fmt.Sprintf("%d.", s.Rank)
		}
		p.Aside(heading, fmt.Sprintf("%s %s: explains %s of %s", s.Kind, s.Subject, words.Thousands(s.Explains), failedPairs(r.Failed)))
		for _, line := range s.Evidence {
			p.Aside("", line)
		}
		findings, more := few(s.Findings, fewFindings, p.Style)
		for _, f := range findings {
			p.Aside("", findingLine(f, s.Subject))
		}
		if more > 0 {
			p.Aside("", "check: "+words.Count(more, "more finding", "more findings"))
		}
	}
	if rest > 0 {
		p.Aside("  or", words.Thousands(rest)+" more; -v lists them")
	}
	if t := first.TestNext; t != nil && len(alike) > 1 {
		p.Aside("", "the results fit each of these equally well, so test "+t.Subject)
		p.Aside("", "of these suspects, that pair crosses only "+words.Series(t.Crosses))
	} else if len(alike) > 1 {
		p.Aside("", "the results fit each of these equally well")
	}
	p.Aside("", "next: "+first.Advice)
}

func failedPairs(n int) string { return words.Count(n, "failed pair", "failed pairs") }

func (r *Result) summary(causes int) string {
	switch r.Verdict {
	case Innocent:
		return "the fabric does not seem to be the cause: every error names " + r.Suspects[0].Subject + ", whose links have no fault"
	case Suspected:
		return fmt.Sprintf("%s %s of %s; %s passed", words.Count(causes, "cause explains", "causes explain"),
			words.Thousands(r.Failed-r.Unexplained), failedPairs(r.Failed), words.Count(r.Passed, "pair", "pairs"))
	case AllPassed:
		return "no pair failed; " + words.Thousands(r.Passed) + " passed"
	case Unexplained:
		return fmt.Sprintf("no suspect; of the pairs that were found in the fabric, %s failed and %s passed",
			words.Thousands(r.Failed), words.Thousands(r.Passed))
	}
	return "the input has no NCCL or UCX error of a peer that did not answer, and no table of pairs"
}

func (r *Result) writeLimits(p report.Printer, causes int) {
	if r.Unexplained > 0 {
		why := "each part of their paths also carried a pair that passed; test them again, or try --adaptive"
		if causes == MaxCauses {
			why = fmt.Sprintf("the search ends at %d causes; look for one that is not in the fabric", MaxCauses)
		}
		p.Aside("left", fmt.Sprintf("%s, such as %s: %s", failedPairs(r.Unexplained), r.UnexplainedPairs[0].Subject, why))
	}
	if r.ShortestPaths {
		p.Aside("assumed", "a pair may take any shortest path, as under adaptive routing or where the tables are not known")
	}
	if r.GuessedRails > 0 {
		p.Aside("assumed", words.Count(r.GuessedRails, "pair that does", "pairs that do")+
			" not name both adapters used adapters of the same name on both hosts")
	}
	if r.SlowBelow != nil {
		p.Aside("assumed", fmt.Sprintf("a bandwidth below %.6g is a failure; --min-bandwidth sets the limit", *r.SlowBelow))
	}
	if r.FollowOn > 0 {
		p.Aside("ignored", words.Count(r.FollowOn, "error", "errors")+" that other errors caused")
	}
	if r.Other > 0 {
		p.Aside("ignored", words.Count(r.Other, "error", "errors")+" of the program or its host, such as a fault of memory access")
	}
	for _, u := range r.Unplaced {
		p.Aside("unplaced", u.String())
	}
}

func (u *Unplaced) String() string {
	const ifDown = "if its link is down now, give --since with a snapshot from before the job"
	var what, advice string
	switch u.Reason {
	case noEnd:
		what = "without both the host and its peer"
	case overEthernet:
		what = "about RoCE, or with GIDs that are not in this fabric"
	case unknownAddress:
		what, advice = "with an IP address that has no name", "give the names with --addresses"
	case unknownHost:
		what, advice = "with a host that has no adapter in this fabric", ifDown+"; --node-name-map names adapters"
	case unknownPort:
		what, advice = "with a port that is not in this fabric", ifDown
	case samePort:
		what = "with the same port at both ends"
	case noResult:
		what = "without a pair and its result"
	}
	text := words.Count(u.Lines, "line", "lines") + " " + what
	if len(u.Examples) > 0 {
		text += " (" + strings.Join(u.Examples[:min(len(u.Examples), 3)], ", ") + ")"
	}
	return strings.TrimSuffix(text+"; "+advice, "; ")
}
