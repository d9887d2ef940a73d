package check

import (
	"testing"

	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
)

func TestEachFaultOfPlanesIsOneFinding(t *testing.T) {
	type site = *fabrictest.Site
	for _, c := range []struct {
		kind, text string
		plant      func(site, *rig)
	}{
		{"lost_plane", "leaf01[2] - node002 mlx5_0[1]: the cable has a link in only 3 of its 4 planes",
			func(s site, r *rig) { r.Unplug(s.HostCables[1][2]) }},
		{"lost_plane", "are down: leaf01/U2[5] and spine01/U2[1]", func(s site, r *rig) { r.Unplug(s.Trunks[0][1]) }},
		{"lost_plane", "spine02: only 3 of its 4 planes are on the fabric", func(s site, r *rig) { r.powerOff(s.Spines[4]) }},
		{"lost_plane", "leaf03: only 3 of its 4 planes are on the fabric", func(s site, r *rig) { r.powerOff(s.Leaves[10]) }},
		{"silent_node", "leaf03: only 3 of its 4 planes answer", func(s site, r *rig) { r.Silence(s.Leaves[10]) }},
		{"missing_uplinks", "is missing 1 to spine01; the same is true in 3 more planes", func(s site, r *rig) {
			for _, p := range s.Trunks[0] {
				r.Unplug(p)
			}
		}},
		{"link_errors", "leaf01/U3[5] - spine01/U3[1]", func(s site, r *rig) {
			r.raise(func(c *counters) { c.SymbolErrorCounter += 500 }, s.Trunks[0][2])
			r.raise(func(c *counters) { c.SymbolErrorCounter += 50 }, s.Trunks[0][0])
		}},
	} {
		s := fabrictest.Generate(fabrictest.Planes, 1)
		r := &rig{Tree: s.Tree}
		c.plant(s, r)
		got := r.check(t)
		got.Findings = lists.Filter(got.Findings, (*report.Finding).IsFault)
		if len(got.Findings) != 1 {
			t.Errorf("want one %s:\n%s", c.kind, textOf(got))
			continue
		}
		wantOnly(t, got, got.Findings[0].Severity, c.kind, c.text)
	}
}

// An older adapter takes all its lanes from one chip, which leaves that port of the other chips empty.
func TestOlderAdapterOnPlanesLacksNone(t *testing.T) {
	s := fabrictest.Generate(fabrictest.Planes, 1)
	cable := s.HostCables[3]
	for _, p := range cable[1:] {
		s.Unplug(p)
	}
	cable[0].Node.Info.NumPorts = 1
	got := (&rig{Tree: s.Tree}).check(t)
	if len(lists.Filter(got.Findings, func(f *report.Finding) bool { return f.Kind.Name == "lost_plane" })) > 0 {
		t.Error(textOf(got))
	}
}
