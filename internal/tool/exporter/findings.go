package exporter

import (
	"ibkit/internal/check"
)

// maxSubjects bounds the series that name findings, whose number a sick fabric decides.
const maxSubjects = 200

// writeFindings gives a kind a zero only if it was looked for.
func writeFindings(e *encoder, report *check.Report, seen *check.Observations, planned bool) {
	counts := map[check.Kind][check.Error + 1]uint64{}
	for _, f := range report.Findings {
		bySeverity := counts[f.Kind]
		bySeverity[f.Severity]++
		counts[f.Kind] = bySeverity
	}
	for _, kind := range check.Kinds() {
		if bySeverity, found := counts[kind]; found || judged(kind, seen, planned) {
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

func judged(kind check.Kind, seen *check.Observations, planned bool) bool {
	switch kind {
	case check.Unreachable, check.RoutingLoop, check.CreditLoop, check.UnbalancedRoutes, check.FirmwareOutlier:
		return false // a sweep reads neither forwarding tables nor firmware versions
	case check.MissingHost, check.PCIeDegraded:
		return false // those of check --hosts and check --local
	case check.MissingNode, check.CablesSwapped, check.CableMisplaced, check.MissingCable, check.ExtraCable:
		return planned
	case check.LinkFlapping, check.LinkErrors, check.PacketDrops, check.Congestion, check.NodeRestarted:
		return len(seen.Counters.Samples) > 0 && seen.Earlier != nil && len(seen.Earlier.Samples) > 0
	case check.Saturated, check.OldErrors:
		return len(seen.Counters.Samples) > 0
	}
	return seen.Fabric.Unknown == 0
}
