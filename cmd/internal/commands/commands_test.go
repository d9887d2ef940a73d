package commands

import (
	"strings"
	"testing"
)

func TestForKeepsTheCommandThatRuns(t *testing.T) {
	for line, want := range map[string]string{"ibkit ibstat -V": "ibstat", "/sbin/perfquery ibstat": "perfquery"} {
		if got := For(strings.Fields(line)); len(got) != 1 || got[0].Name != want {
			t.Errorf("%s: got %d commands, the first of them %s", line, len(got), got[0].Name)
		}
	}
	for _, line := range []string{"ibkit help ibstat", "ibkit ibstats", "ibkit-1.0 ibstat"} {
		if got := For(strings.Fields(line)); len(got) != len(constructors) {
			t.Errorf("%s: got %d commands", line, len(got))
		}
	}
}
