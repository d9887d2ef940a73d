package ibqueryerrors

import (
	"math"
	"slices"
	"strings"
	"testing"

	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

func TestThresholdsAsPeopleSaveThem(t *testing.T) {
	text := textfile.Decode([]byte("\ufeff$ cat thresholds\r\n# note\r\n\r\n  SymbolErrorCounter = 0x10 # tolerated\r\nVL15Dropped=1\r\nVL15Dropped=3"))
	var warnings []error
	thresholds, err := ParseThresholds(text, func(err error) { warnings = append(warnings, err) })
	if want := []Threshold{{"SymbolErrorCounter", 16}, {"VL15Dropped", 1}, {"VL15Dropped", 3}}; err != nil || !slices.Equal(thresholds, want) {
		t.Fatalf("got %v, %v; want %v", thresholds, err, want)
	}
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0].Error(), "line 1: ") {
		t.Errorf("warnings: %v", warnings)
	}
	rules := Rules{Thresholds: thresholds, Suppressed: []string{"PortXmitWait"}}
	for c, want := range map[mad.Counter]bool{
		{Name: "VL15Dropped", Value: 3}: false, {Name: "VL15Dropped", Value: 4}: true, {Name: "PortRcvErrors", Value: 1}: true,
		{Name: "PortXmitWait", Value: 1}: false, {Name: "PortRcvPkts", Value: 1}: false, {Name: "PortRcvErrors", Value: 1, Unsupported: true}: false,
	} {
		if rules.exceeded(c) != want {
			t.Errorf("%+v: want exceeded to be %t", c, want)
		}
	}
}

func TestBadThresholdNamesItsLine(t *testing.T) {
	for _, line := range []string{"VL15Dropped", "VL15Dropped=", "VL15Dropped=-1", "VL15Dropped=1k"} {
		if _, err := ParseThresholds("\n"+line, nil); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func FuzzParseThresholds(f *testing.F) {
	f.Add("# note\nSymbolErrorCounter=10\nPortXmitWait = 0x10\nnonsense\n")
	f.Fuzz(func(t *testing.T, text string) {
		thresholds, _ := ParseThresholds(text, func(error) {})
		for _, threshold := range thresholds {
			if !slices.Contains(ErrorNames(), threshold.Counter) {
				t.Errorf("accepted %q", threshold.Counter)
			}
		}
	})
}

func TestScaled(t *testing.T) {
	for c, want := range map[mad.Counter]string{
		{}: "0.000", {Value: 1023}: "1023.000", {Value: 1024}: "1.000K", {Value: math.MaxUint64}: "16.000E",
		{Value: 256, Words: true}: "1024.000B", {Value: 86616, Words: true}: "338.344KB", {Value: math.MaxUint64, Words: true}: "64.000EB",
	} {
		if got := scaled(c); got != want {
			t.Errorf("%+v: got %s, want %s", c, got, want)
		}
	}
}
