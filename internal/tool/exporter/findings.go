package exporter

import (
	"slices"

	"ibkit/internal/check"
	"ibkit/internal/check/report"
)

// maxSubjects bounds the series that name findings, whose number a sick fabric decides.
const maxSubjects = 200

// writeFindings gives a kind a zero only if it was looked for.
func writeFindings(e *encoder, r *report.Report) {
	counts := map[report.Kind][report.Error + 1]uint64{}
	for _, f := range r.Findings {
		bySeverity := counts[f.Kind]
		bySeverity[f.Severity]++
		counts[f.Kind] = bySeverity
	}
	for _, kind := range check.Kinds() {
		bySeverity, found := counts[kind]
		if !found && !slices.Contains(r.LookedFor, kind) {
			continue
		}
		for severity, count := range bySeverity {
			e.count(findings, labels("kind", kind.Name, "severity", report.Severity(severity).String()), count)
		}
	}
	named := map[string]bool{}
	for _, f := range r.Findings {
		text := labels("kind", f.Kind.Name, "severity", f.Severity.String(), "subject", f.Subject)
		if len(named) < maxSubjects && !named[text] {
			named[text] = true
			e.count(findingInfo, text, 1)
		}
	}
}
