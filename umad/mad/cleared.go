package mad

import "time"

// SurvivedClear reports whether c, read after it was cleared, still holds old counts. before is its value ahead of
// the clearing, or 0 if that is not known. elapsed runs from the clearing to the reading.
//
// Traffic goes on meanwhile, so a counter need not be zero. It has survived if it has not fallen, or if it holds
// more than any port could have counted in that time.
func (c Counter) SurvivedClear(before uint64, elapsed time.Duration) bool {
	const (
		mostPerSecond = 1e11 // words at 3.2 Tb/s
		ownTraffic    = 4096 // what the requests themselves may add
	)
	switch {
	case c.Unsupported:
		return false
	case float64(c.Value) > mostPerSecond*max(elapsed, time.Millisecond).Seconds():
		return true
	case c.Errors:
		return before > 0 && c.Value >= before
	}
	return before > ownTraffic && c.Value >= before
}
