package counts

import (
	"slices"
	"time"

	"ibkit/internal/offline/ledger"
	"ibkit/umad/mad"
)

// Sample is a port's counters at one time. The zero value stands for none.
type Sample struct {
	Counters mad.Counters
	Time     time.Time
}

// AfterRepair is [Compare] without the errors that a port had counted by its repair. It is nil if the record does not
// apply: the sample is older, or the counters have been cleared since.
func AfterRepair(repair ledger.Repair, earlier, later Sample) *History {
	hasFallen := func(old ledger.Count) bool {
		now := later.Counters.Named(old.Name)
		if now != nil && old.Name == LinkDowned {
			return now.Value+1 < old.Value // the ledger may have expected one for the isolation itself
		}
		return now == nil || now.Value < old.Value
	}
	if !later.Time.After(repair.Time) || slices.ContainsFunc(repair.Counts, hasFallen) {
		return nil
	}
	rest := withoutOld(later.Counters, repair)
	switch {
	case earlier.Counters == nil:
		return Compare(nil, rest, 0)
	case earlier.Time.After(repair.Time):
		return Compare(withoutOld(earlier.Counters, repair), rest, later.Time.Sub(earlier.Time))
	}
	// The errors are measured from the repair, and the traffic is not known.
	atRepair := slices.Clone(rest)
	for i := range atRepair {
		c := &atRepair[i]
		c.Unsupported = c.Unsupported || !c.Errors
		if c.Saturated() {
			c.Value = min(countAt(repair, c.Name), c.Value)
		} else {
			c.Value = 0
		}
	}
	return Compare(atRepair, rest, later.Time.Sub(repair.Time))
}

// withoutOld leaves a counter that is full, since it still hides errors.
func withoutOld(counters mad.Counters, repair ledger.Repair) mad.Counters {
	rest := slices.Clone(counters)
	for i, c := range rest {
		if c.Errors && !c.Saturated() {
			rest[i].Value -= min(countAt(repair, c.Name), c.Value)
		}
	}
	return rest
}

func countAt(repair ledger.Repair, name string) uint64 {
	if i := slices.IndexFunc(repair.Counts, func(c ledger.Count) bool { return c.Name == name }); i >= 0 {
		return repair.Counts[i].Value
	}
	return 0
}
