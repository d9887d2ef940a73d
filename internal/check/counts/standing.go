package counts

import (
	"fmt"
	"math"
	"slices"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// The kinds of [Cable.Standing].
var (
	Saturated = report.Kind{Name: "counter_saturated", Rank: report.RankSymptoms + 20, OnMostLinks: "have error counters that are full"}
	OldErrors = report.Kind{
		Name: "old_errors", Rank: report.RankSymptoms + 90,
		Notes: &report.Notes{Things: "links", Summary: "they have old errors, and no new errors were seen"},
	}
)

// LossesOfRestarts is how many losses of link are put down to restarts of a host, each of which leaves some behind.
const LossesOfRestarts = 10

// Standing judges what one sample shows: counters that are full, and counts from before.
func (c Cable) Standing() (found []report.Finding) {
	all := c.tallies(tally.showsFaults)
	full, old := lists.Split(all, func(t tally) bool { return t.counter.Saturated() })
	if len(full) > 0 {
		found = append(found, c.saturated(full))
	}
	old = slices.DeleteFunc(old, func(t tally) bool { return t.meaning == outage && t.counter.Value <= LossesOfRestarts })
	if len(old) > 0 && !slices.ContainsFunc(all, tally.rose) {
		found = append(found, c.oldErrors(old))
	}
	return found
}

func (c Cable) saturated(full []tally) report.Finding {
	stopped := func(t tally) string {
		return fmt.Sprintf("%s has stopped at %s", t.name, words.Thousands(t.counter.Value))
	}
	f := report.Finding{
		Kind: Saturated, Severity: report.Warning, Weight: float64(len(full)), Counters: figures(full),
		Summary:  "an error counter is full, so it cannot show new errors",
		Evidence: []string{byEnd(full, stopped)},
		Advice:   "as root, clear the port's counters with 'perfquery -R " + full[0].end.Operands + "', and check again",
	}
	fillsInService := func(t tally) bool { return t.counter.Max() <= math.MaxUint8 || t.meaning == loss }
	if c.BeforeJob && lists.All(full, fillsInService) {
		f.Severity = report.Info
	}
	return f
}

func (c Cable) oldErrors(old []tally) report.Finding {
	f := report.Finding{
		Kind: OldErrors, Summary: byEnd(old, tally.total) + ", counted before this check", Counters: figures(old),
		Advice: "no action is needed now; to find rare errors, save 'ibkit snapshot FILE' and later run 'ibkit check --since FILE'",
	}
	if c.BeforeJob {
		f.Advice = "no action is needed now; runs with --state find rare errors"
	}
	for _, t := range old {
		f.Weight += float64(t.counter.Value)
	}
	return f
}
