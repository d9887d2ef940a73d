package fold

import (
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
)

// Replaced drops the findings that another takes the place of. That one inherits their figures and their effects.
func Replaced(findings []*report.Finding) []*report.Finding {
	heirs := map[*report.Finding]*report.Finding{}
	for _, f := range findings {
		for _, old := range f.Replaces {
			heirs[old] = f
			f.Evidence = append(f.Evidence, old.Evidence...)
			f.Measures = append(f.Measures, old.Measures...)
			f.ShortOfUplinks = append(f.ShortOfUplinks, old.ShortOfUplinks...)
		}
	}
	for _, f := range findings {
		if heir := heirs[f.Cause.Finding]; heir != nil {
			f.Cause.Finding = heir
		}
	}
	return lists.Filter(findings, func(f *report.Finding) bool { return heirs[f] == nil })
}
