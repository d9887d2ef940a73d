package counts

import (
	"math"
	"time"
)

// falseAlarm is how often a counter that rises at exactly its threshold may be called a fault. It is so small because
// one run judges every counter of up to 100,000 ports.
const falseAlarm = 1e-7

// surelyAbove reports whether the lower confidence bound of a Poisson count is above an expected count. One event is
// never a rate, unless none at all is allowed.
func surelyAbove(count, expected float64) bool {
	switch {
	case expected == 0:
		return count > 0
	case count < 2 || count <= expected:
		return false
	}
	// The chance of so many or more is below that of exactly so many, times a geometric series.
	logFactorial, _ := math.Lgamma(count + 1)
	exactly := math.Exp(count*math.Log(expected) - expected - logFactorial)
	return exactly/(1-expected/(count+1)) < falseAlarm
}

var roundTimes = [...]time.Duration{
	10 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour,
	7 * 24 * time.Hour, 30 * 24 * time.Hour,
}

// timeToTell returns a round time in which a count would be surely above the expected one, even if its pace fell
// half-way to that.
func timeToTell(count, expected float64, elapsed time.Duration) time.Duration {
	for _, d := range roundTimes {
		times := d.Seconds() / elapsed.Seconds()
		if surelyAbove(math.Floor(times*(count+expected)/2), times*expected) {
			return d
		}
	}
	return roundTimes[len(roundTimes)-1]
}

// AboveRate reports whether a count is above a threshold for an hour by more than chance.
func AboveRate(count, perHour float64, elapsed time.Duration) bool {
	return surelyAbove(count, perHour*elapsed.Hours())
}
