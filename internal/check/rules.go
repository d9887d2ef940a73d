// Package check says what is wrong with a fabric, with one finding for each physical cause.
//
// [Gather] asks the fabric for what the rules need, and [Judge] turns that into a report without any I/O.
package check

import (
	"cmp"
	"slices"
	"time"

	"ibkit/internal/check/local"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/lists"
)

// rules is every check of a fabric. Their order is only that of the skipped checks in a report.
var rules = []*rule{
	cablingRule,
	isolatedRule,
	haltingRule,
	managersRule,
	duplicateGUIDsRule,
	duplicateLIDsRule,
	missingLIDsRule,
	stuckRule,
	rateRule,
	mismatchRule,
	limitedRule,
	oldCountsRule,
	risingRule,
	congestionRule,
	routesRule,
	creditRule,
	levelsRule,
	partitionsRule,
	violationsRule,
	multicastRule,
	broadcastRule,
	firmwareRule,
	signalRule,
	modulesRule,
	chassisRule,
	unnamedRule,
	jobHostsRule,
}

// Kinds lists every kind of finding, on a fabric or on a host, in the order of their ranks.
func Kinds() []report.Kind {
	kinds := slices.Concat(localPortRule.Kinds, local.Kinds(), lists.FlatMap(rules, func(r *rule) []report.Kind { return r.Kinds }))
	return slices.SortedFunc(slices.Values(lists.Distinct(kinds)), func(a, b report.Kind) int { return cmp.Compare(a.Rank, b.Rank) })
}

func vocabulary() settings.Vocabulary {
	thresholds := lists.FlatMap(rules, func(r *rule) []settings.Threshold { return r.Thresholds })
	return settings.Vocabulary{Kinds: Kinds(), Thresholds: append(thresholds, local.Thresholds()...)}
}

// LoadSettings reads a file of silences and thresholds. It leaves out the silences that have run out by now.
func LoadSettings(path string, now time.Time) (settings.Settings, error) {
	return vocabulary().Load(path, now)
}
