package check

import (
	"strings"
	"testing"
)

func TestASilenceForAPortThatTheNodeLacksIsReported(t *testing.T) {
	r := newRig(12)
	r.options.Settings = mustParse(t, "silence * leaf002[8]\nsilence * leaf002[77]\nsilence * *002[8]")
	got := r.check(t).UnmatchedSilences
	if len(got) != 1 || got[0].Line != 2 || !strings.Contains(got[0].String(), "a port that the node does not have") {
		t.Errorf("%v", got)
	}
}
