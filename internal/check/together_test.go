package check

import (
	"cmp"
	"slices"
	"testing"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// Each of these faults is at a place of its own, so none may hide another or make a third.
func TestTwoFaultsAreTwoFindings(t *testing.T) {
	faults := []planted{
		{name: "an uplink out", kind: "missing_uplinks", plant: func(r *rig) { r.Unplug(r.Leaves[1].Port(5)) }},
		{name: "an uplink disabled", kind: "port_disabled", plant: func(r *rig) { r.disable(r.Leaves[2].Port(6)) }},
		{name: "a slow uplink", kind: "link_degraded", plant: func(r *rig) { setRate(r.Leaves[2].Port(5), mad.Width1x, mad.HDR) }},
		{name: "a silent spine", kind: "silent_node", plant: func(r *rig) { r.Silence(r.Spines[2]) }},
		{name: "a spine off", kind: "missing_switch", plant: func(r *rig) { r.powerOff(r.Spines[3]) }},
		{name: "a silent leaf", kind: "silent_node", plant: func(r *rig) { r.Silence(r.Leaves[3]) }},
		{name: "a leaf off", kind: "missing_switch", plant: func(r *rig) { r.powerOff(r.Leaves[7]) }},
		{name: "a silent host", kind: "silent_node", plant: func(r *rig) { r.Silence(r.Leaves[1].Port(2).Peer.Node) }},
		{name: "uplinks joined", kind: "same_tier_link", plant: func(r *rig) { r.plug(r.Leaves[4].Port(5), r.Leaves[5].Port(6)) }},
	}
	exact := map[string]string{"missing_uplinks": "missing_cable", "missing_switch": "missing_node"} // what a snapshot makes of them
	for _, c := range []struct {
		hosts int
		since bool
	}{{32, false}, {64, false}, {32, true}} {
		for i, a := range faults {
			for _, b := range faults[:i] {
				r, want := newRig(c.hosts), []string{a.kind, b.kind}
				if c.since {
					r.snapshot(t)
					want = lists.Map(want, func(k string) string { return cmp.Or(exact[k], k) })
				}
				a.plant(r)
				b.plant(r)
				rep := r.check(t)
				got := lists.Map(rep.Findings, func(f *report.Finding) string { return f.Kind.Name })
				if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
					t.Errorf("%+v, %s and %s:\n%s", c, a.name, b.name, textOf(rep))
				}
			}
		}
	}
}
