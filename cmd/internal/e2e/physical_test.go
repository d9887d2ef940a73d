package e2e

import (
	"strings"
	"testing"
)

// The file was taken once in the lab, from lab/sound.regs with one weak port, and must never be replaced.
func TestSnapshotWithRegistersOpens(t *testing.T) {
	text := fromFile(t, "check --from testdata/snapshots/registers-version2.ibsnap", 1).Stdout
	for _, want := range []string{
		"the effective BER at leaf002[6] is 3e-11 over 90 min (weak_signal)",
		"cage 6 of leaf002 (active cable MFS1S00-H030V, serial MT2117FT01234)",
	} {
		if !strings.Contains(text, want) || strings.Contains(text, "physical layer") {
			t.Errorf("no %q, or not all was read, in:\n%s", want, text)
		}
	}
}
