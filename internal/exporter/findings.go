package exporter

import (
	"slices"

	"ibkit/internal/check"
)

// maxSubjects bounds the series that name findings, whose number a sick fabric decides.
const maxSubjects = 200

// unjudged are the kinds that need the forwarding tables or a plan, which a sweep does not have.
var unjudged = [...]check.Kind{
	check.Unreachable, check.RoutingLoop, check.CreditLoop, check.UnbalancedRoutes,
	check.MissingNode, check.CablesSwapped, check.CableMisplaced, check.MissingCable, check.ExtraCable,
}

// writeFindings gives a kind a zero only if it was looked for.
func writeFindings(e *encoder, report *check.Report, seen *check.Observations) {
	counts := map[check.Kind][check.Error + 1]uint64{}
	for _, f := range report.Findings {
		bySeverity := counts[f.Kind]
		bySeverity[f.Severity]++
		counts[f.Kind] = bySeverity
	}
	for _, kind := range check.Kinds() {
		if bySeverity, found := counts[kind]; found || judged(kind, seen) {
			for severity, count := range bySeverity {
				e.count(findings, labels("kind", string(kind), "severity", check.Severity(severity).String()), count)
			}
		}
	}
	named := map[string]bool{}
	for _, f := range report.Findings {
		if text := labels("kind", string(f.Kind), "severity", f.Severity.String(), "subject", f.Subject); len(named) < maxSubjects && !named[text] {
			named[text] = true
			e.count(findingInfo, text, 1)
		}
	}
}

func judged(kind check.Kind, seen *check.Observations) bool {
	switch kind {
	case check.LinkFlapping, check.LinkErrors, check.PacketDrops, check.Congestion, check.NodeRestarted:
		return len(seen.Counters.Samples) > 0 && seen.Earlier != nil && len(seen.Earlier.Samples) > 0
	case check.Saturated, check.OldErrors:
		return len(seen.Counters.Samples) > 0
	}
	return seen.Fabric.Unknown == 0 && !slices.Contains(unjudged[:], kind)
}
