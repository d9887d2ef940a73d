package report

import (
	"cmp"
	"slices"
	"strings"

	"ibkit/internal/lists"
)

// Skip is a check that could not run, or not in full.
type Skip struct {
	// Check is the name of the check: "fabric", "lids", "subnet_managers", "link_states", "counters", "rising_errors", "congestion",
	// "plan", "lost_links", "routes", "credit_loops", "service_levels", "partitions", "multicast", "firmware" or "physical". With
	// --local there are also names for the checks of a host: "ports", "pcie",
	// "verbs", "roce" and "state".
	Check Topic
	// Reason says why the check was skipped, for people.
	Reason string
	// Optional is true if the report can be complete without this check, which many fabrics do not support.
	Optional bool
}

// NoneNeeded reports whether a report can be complete without the checks that were skipped.
func NoneNeeded(skipped []Skip) bool {
	return lists.All(skipped, func(s Skip) bool { return s.Optional })
}

// Topic names a group of checks.
type Topic struct {
	// Name is released, and never changes; the comment of Skip.Check lists them.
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
