package cnum

import (
	"fmt"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]uint8{"0": 0, "10": 10, "010": 8, "0x10": 16, "0XfF": 255, " 7\r": 7} {
		if got, err := Parse[uint8]("n", text); got != want || err != nil {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "0x", "256", "-1", "+1", "12abc", "08", "1_0", "0b1", "0o7", "1 2", "18446744073709551616"} {
		if got, err := Parse[uint8]("n", text); err == nil {
			t.Errorf("%q was taken for %d", text, got)
		}
	}
}

func FuzzBetween(f *testing.F) {
	f.Add("0x1f", uint16(3), uint16(40))
	f.Fuzz(func(t *testing.T, text string, low, high uint16) {
		n, err := Between("n", text, low, high)
		if err != nil {
			return
		}
		for _, form := range []string{"%d", "%#x", "%#o"} {
			if again, err := Parse[uint16]("n", fmt.Sprintf(form, n)); again != n || err != nil || n < low || n > high || !Is(text) {
				t.Errorf("%q from %d to %d gave %d, and then %d, %v", text, low, high, n, again, err)
			}
		}
	})
}
