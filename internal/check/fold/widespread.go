package fold

import (
	"cmp"
	"slices"
	"strings"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// widespread makes one finding of a fault that many switches, or many links of a kind that the subnet manager sets up,
// have at once. No list of places helps with that: the cause is one setting or one service.
func widespread(findings []*report.Finding) []*report.Finding {
	const manySwitches, manyLinks = 3, 10
	candidates, kept := lists.Split(findings, func(f *report.Finding) bool {
		return f.IsFault() && (f.LinksOfSwitch > 0 || f.Kind.SetByManager)
	})
	kinds, findingsOf := lists.GroupBy(candidates, func(f *report.Finding) report.Kind { return f.Kind })
	for _, kind := range kinds {
		parts := findingsOf[kind]
		switches, links := 0, 0
		for _, f := range parts {
			switches += min(f.LinksOfSwitch, 1)
			links += max(f.LinksOfSwitch, 1)
		}
		if switches < manySwitches && len(parts) < manyLinks {
			kept = append(kept, parts...)
			continue
		}
		f := merge(parts)
		f.Subject, f.Summary = words.Count(links, "link", "links"), "they "+kind.OnMostLinks
		if example := parts[0].Example; example != "" {
			f.Evidence = slices.Insert(f.Evidence, 0, "for example, "+example)
		}
		_, forEach, _ := strings.Cut(f.Advice, forEachLink)
		f.Advice = "these faults probably have one cause, such as a setting or the subnet manager" +
			forEachLink + cmp.Or(forEach, f.Advice)
		kept = append(kept, f)
	}
	return kept
}
