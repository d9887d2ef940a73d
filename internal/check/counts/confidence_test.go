package counts

import (
	"math"
	"testing"
)

// The manual gives these counts for 2 s at 400 Gb/s.
func TestTheFewestThatAreAFault(t *testing.T) {
	for _, c := range []struct{ expected, fewest float64 }{{1e-15 * 8e11, 3}, {1.0 / 1800, 3}, {200.0 / 1800, 6}, {1e-12 * 8e11, 10}, {1e-12, 2}, {0, 1}} {
		if surelyAbove(c.fewest-1, c.expected) || !surelyAbove(c.fewest, c.expected) {
			t.Errorf("%g is not the fewest above %g", c.fewest, c.expected)
		}
	}
}

func TestChanceIsRarelyAFault(t *testing.T) {
	for _, expected := range []float64{1e-3, 0.5, 10, 300} {
		chance, exactly := 0.0, math.Exp(-expected)
		for n := 1.0; n < 1000; n++ {
			exactly *= expected / n
			if surelyAbove(n, expected) {
				chance += exactly
			}
		}
		if chance > falseAlarm || chance == 0 {
			t.Errorf("at %g expected, the chance of a false alarm is %g", expected, chance)
		}
	}
}
