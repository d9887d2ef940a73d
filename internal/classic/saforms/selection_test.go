package saforms

import (
	"slices"
	"testing"
)

func TestNamesMayHoldSlashes(t *testing.T) {
	for text, want := range map[string][]string{
		"17/3":                   {"17", "3"},
		"/3":                     {"", "3"},
		"17/x":                   {"17", "x"},
		"leaf1//2":               {"leaf1", "", "2"},
		"MF0;leaf1:MQM9700/U1":   {"MF0;leaf1:MQM9700/U1"},
		"MF0;leaf1:MQM9700/U1/7": {"MF0;leaf1:MQM9700/U1", "7"},
	} {
		if got := splitOperand(text); !slices.Equal(got, want) {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestEndsMayHoldColons(t *testing.T) {
	const leaf = "MF0;leaf1:MQM9700/U1"
	for _, ends := range [][2]string{{"1", "2"}, {"", "2"}, {leaf, "2"}, {"node1", leaf}, {leaf, leaf}} {
		if source, destination, ok := SplitEnds(ends[0] + ":" + ends[1]); !ok || [2]string{source, destination} != ends {
			t.Errorf("%q became %q and %q", ends, source, destination)
		}
	}
}

// FuzzCheck wants a plan or an error, and no panic, for any operand and filter.
func FuzzCheck(f *testing.F) {
	f.Add("17/1/2", "0x85")
	f.Add("MF0;a:b/U1//", "tcp:4420")
	f.Add("/", "fe80::1")
	f.Fuzz(func(t *testing.T, operand, value string) {
		var lines []Line
		for _, record := range Types() {
			lines = append(lines, Line{Operands: []string{record.Alias, operand}})
		}
		for _, field := range []string{"SLID", "SGID", "MTU", "Reversible", "ServiceID", "MLID"} {
			lines = append(lines, Line{Type: "PR", Filters: []Filter{{"--option", field, value}}})
		}
		for k := range Adapters + 1 {
			lines = append(lines, Line{Form: Nodes, Lookup: k, Operands: []string{operand}})
		}
		for _, line := range lines {
			if plan, err := line.Check(); err == nil && plan.Ask == nil {
				t.Errorf("%+v has neither a plan nor an error", line)
			}
		}
	})
}
