package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestMonitorsExitStatuses(t *testing.T) {
	for _, c := range []struct {
		line   string
		status int
		says   string
	}{
		{"top --demo", 0, "no answer"},
		{"top --demo --strict", 1, "--strict was given"},
		{"exporter --demo --once --strict", 1, "--strict was given"},
		{"topology --demo --output=", 2, "is empty"},
	} {
		if r := labtest.InProcess(nil, c.line); r.Status != c.status || !strings.Contains(r.Stderr, c.says) {
			t.Errorf("%s: exit status %d\n%s", c.line, r.Status, r.Stderr)
		}
	}
}
