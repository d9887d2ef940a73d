package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestTopNarrowsToAJob(t *testing.T) {
	for hosts, c := range map[string]struct {
		status     int
		has, lacks []string
	}{
		"gpu[001-002]":  {0, []string{"4 of 4 ports read", "gpu002"}, []string{"spine", "gpu003"}},
		"gpu001,gpu023": {0, []string{"68 of 68 ports read", "spine04", "% out", "% in"}, []string{"leaf03", "gpu002"}},
		"gpu001,nobody": {0, []string{"2 of 2 ports read", "no adapter in the fabric belongs to nobody"}, nil},
		"nobody":        {1, []string{"no adapter in the fabric belongs to nobody"}, nil},
	} {
		r := labtest.InProcess(nil, "top --demo --hosts '"+hosts+"'")
		for _, text := range c.has {
			if r.Status != c.status || !strings.Contains(r.Stdout+r.Stderr, text) {
				t.Errorf("%s: status %d, and no %q in\n%s%s", hosts, r.Status, text, r.Stdout, r.Stderr)
			}
		}
		for _, text := range c.lacks {
			if strings.Contains(r.Stdout, text) {
				t.Errorf("%s: %q in\n%s", hosts, text, r.Stdout)
			}
		}
	}
}
