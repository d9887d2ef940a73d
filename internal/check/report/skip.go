package report

import (
	"cmp"
	"slices"
	"strings"

	"ibkit/internal/lists"
)

// Skip is a check that could not run, or not in full.
type Skip struct {
	Check  Topic
	Reason string
	// Optional marks a check that many fabrics cannot have. Without it a report is still complete.
	Optional bool
}

// NoneNeeded reports whether a report can be complete without the checks that were skipped.
func NoneNeeded(skipped []Skip) bool {
	return lists.All(skipped, func(s Skip) bool { return s.Optional })
}

// Topic names a group of checks.
type Topic struct {
	// Name is released, and never changes; docs/json.md lists them.
	Name string
	// Words is what the text calls it, if that is not the name with spaces.
	Words string
}

// The topics that the checks of a fabric and of a host share. The others are declared beside their rules.
var (
	TopicCounters     = Topic{Name: "counters"}
	TopicRisingErrors = Topic{Name: "rising_errors"}
)

func (t Topic) String() string { return cmp.Or(t.Words, strings.ReplaceAll(t.Name, "_", " ")) }

// JSONView gives the name.
func (t Topic) JSONView() any { return t.Name }

// Skipped prints the checks that were skipped, with those of one reason on one line.
func (p Printer) Skipped(skipped []Skip) {
	reasons, checks := lists.GroupBy(skipped, func(s Skip) string { return s.Reason })
	for _, reason := range reasons {
		names := lists.Map(checks[reason], func(s Skip) string { return s.Check.String() })
		p.Aside("skipped", strings.Join(slices.Compact(names), ", ")+": "+reason)
	}
}
