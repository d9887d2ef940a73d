// Package fold leaves one finding for each physical cause. A rule may name the cause of its finding, but
// only this package merges two.
package fold

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/natural"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// Hides reports whether the settings silence a finding.
type Hides func(*report.Finding) bool

// Fabric folds the findings on a fabric, and returns them worst first. inUse says whether a disabled port is one
// of its switch's links. Silencing comes first, so that hiding one fault of a cable leaves its others in sight.
func Fabric(s *site.Site, findings []*report.Finding, hides Hides, inUse func(*fabric.Port) bool) (shown, silenced []*report.Finding) {
	shown, silenced = silence(findings, hides)
	shown = effects(shown)
	shown = planes(s, shown)
	shown = cables(shown)
	shown = boxes(s, shown, inUse)
	shown = widespread(shown)
	shown = modules(s, shown)
	shown = notes(shown)
	report.Sort(shown)
	report.Sort(silenced)
	return shown, silenced
}

// Together makes one finding of all that is wrong in one place, led by the worst. It is nil if there is none.
func Together(findings []*report.Finding, hides Hides) (shown *report.Finding, silenced []*report.Finding) {
	findings, silenced = silence(findings, hides)
	if len(findings) == 0 {
		return nil, silenced
	}
	report.Sort(findings)
	for _, f := range findings[1:] {
		addAsEvidence(findings[0], f, "also: ")
	}
	return findings[0], silenced
}

// silence sets apart the findings that the settings hide. An effect stays, to be folded into its cause wherever
// that is, unless it is separate.
func silence(findings []*report.Finding, hides Hides) (shown, silenced []*report.Finding) {
	hidden := map[*report.Finding]bool{}
	for _, f := range findings {
		hidden[f] = (f.Cause.Finding == nil || f.Cause.Separate) && hides(f)
	}
	for _, f := range findings {
		if f.Cause.Separate && f.Root() != f && hidden[f.Root()] {
			f.Cause = report.Cause{}
		}
	}
	silenced, shown = lists.Split(findings, func(f *report.Finding) bool { return hidden[f] })
	return shown, silenced
}

// effects folds each finding for which a rule has named the cause.
func effects(findings []*report.Finding) []*report.Finding {
	causes, effects := lists.Split(findings, func(f *report.Finding) bool { return f.Cause.Finding == nil })
	slices.SortStableFunc(effects, func(a, b *report.Finding) int { return cmp.Compare(a.Kind.Rank, b.Kind.Rank) })
	for _, f := range effects {
		cause := f.Root()
		absorb(cause, f)
		cause.Evidence = append(cause.Evidence, f.Cause.Evidence...)
		if cause.Kind.Lost && f.Pairs != nil {
			cause.Pairs = f.Pairs // what is not there has no pairs of its own
		}
	}
	return causes
}

// cables makes the findings on one cable evidence for the likeliest cause among them.
func cables(findings []*report.Finding) (kept []*report.Finding) {
	slices.SortStableFunc(findings, func(a, b *report.Finding) int {
		return cmp.Or(report.FaultsFirst(a, b), cmp.Compare(a.Kind.Rank, b.Kind.Rank))
	})
	owners := map[*fabric.Port]*report.Finding{}
	for _, f := range findings {
		if len(f.Cables) != 1 || owners[f.Cables[0]] == nil {
			for _, p := range f.Cables {
				owners[p] = cmp.Or(owners[p], f)
			}
			kept = append(kept, f)
			continue
		}
		owner, lead := owners[f.Cables[0]], "also: "
		if len(owner.Cables) > 1 {
			lead = "also, at " + f.Subject + ": "
		}
		addAsEvidence(owner, f, lead)
	}
	return kept
}

// notes makes one finding of the notes of a kind, which a large fabric has many of.
func notes(findings []*report.Finding) []*report.Finding {
	foldable, kept := lists.Split(findings, func(f *report.Finding) bool { return !f.IsFault() && f.Kind.Notes != nil })
	kinds, notesOf := lists.GroupBy(foldable, func(f *report.Finding) report.Kind { return f.Kind })
	for _, kind := range kinds {
		parts := notesOf[kind]
		if len(parts) == 1 {
			kept = append(kept, parts[0])
			continue
		}
		f := merge(parts)
		f.Subject, f.Summary = words.Thousands(len(parts))+" "+kind.Notes.Things, kind.Notes.Summary
		f.Advice = cmp.Or(kind.Notes.Advice, f.Advice)
		kept = append(kept, f)
	}
	return kept
}

// merge makes a finding that has each of parts as a line of evidence.
func merge(parts []*report.Finding) *report.Finding {
	slices.SortStableFunc(parts, func(a, b *report.Finding) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), natural.Compare(a.Subject, b.Subject))
	})
	f := &report.Finding{Kind: parts[0].Kind, Advice: parts[0].Advice}
	for _, part := range parts {
		absorb(f, part)
		f.Evidence = append(f.Evidence, part.Subject+": "+part.Summary)
		f.Ports = append(f.Ports, part.Ports...)
		f.Nodes = append(f.Nodes, part.Nodes...)
		f.Weight += part.Weight
	}
	return f
}

func addAsEvidence(f, other *report.Finding, lead string) {
	absorb(f, other)
	f.Counters = countedOnce(f.Counters)
	f.Evidence = slices.Concat(f.Evidence, []string{lead + other.Summary}, other.Evidence)
}

// absorb notes that f stands for other too.
func absorb(f, other *report.Finding) {
	f.Severity = max(f.Severity, other.Severity)
	f.ShortOfUplinks = append(f.ShortOfUplinks, other.ShortOfUplinks...)
	f.Counters = append(f.Counters, other.Counters...)
	f.Measures = append(f.Measures, other.Measures...)
	for _, kind := range append([]report.Kind{other.Kind}, other.Also...) {
		if !f.Is(kind) {
			f.Also = append(f.Also, kind)
		}
	}
}

// countedOnce drops repeats: a counter that rose to its limit is in two findings on its cable.
func countedOnce(counts []report.Count) []report.Count {
	type key struct {
		node    mad.GUID
		port    mad.PortNum
		counter string
	}
	seen := lists.Census[key]{}
	return slices.DeleteFunc(counts, func(c report.Count) bool {
		k := key{*cmp.Or(c.At.NodeGUID, new(mad.GUID)), *cmp.Or(c.At.Port, new(mad.PortNum)), c.Counter}
		seen[k]++
		return seen[k] > 1
	})
}
