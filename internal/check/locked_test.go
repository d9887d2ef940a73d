package check

import (
	"strings"
	"testing"

	"ibkit/internal/check/cabling"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
)

func TestManySilentNodesOfASecuredFabricAreOneFinding(t *testing.T) {
	for _, c := range []struct {
		protection       uint8
		silent, findings int
	}{{2, 5, 1}, {2, 3, 3}, {0, 5, 5}} {
		r := newRig(32)
		r.Hosts[0].Port(1).Info.MKeyProtectBits = c.protection
		for i := range c.silent {
			r.Silence(r.Hosts[5+5*i])
		}
		found := lists.Filter(r.check(t).Findings, func(f *report.Finding) bool { return f.Kind == cabling.SilentNode })
		ports := lists.FlatMap(found, func(f *report.Finding) []report.Port { return f.Ports })
		if len(found) != c.findings || len(ports) != c.silent || !strings.Contains(found[0].Advice, "--keys") {
			t.Errorf("%+v: %d findings, at %d ports", c, len(found), len(ports))
		}
	}
}
