package check

import (
	"strings"
	"testing"

	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// These are facts that a report must not keep from the operator, though it folds, narrows or excuses them.

func TestAJobSeesTheLostLeafOfItsMissingHost(t *testing.T) {
	r := newRig(32)
	r.powerOff(r.Leaves[3])
	client, f := r.discover(t)
	o, err := Gather(t.Context(), client, f, Scope{})
	if err != nil {
		t.Fatal(err)
	}
	got := textOf(judgeJob(t, o, "node[0001,0013]"))
	if !strings.Contains(got, "(missing_switch)") || !strings.Contains(got, "a switch is missing or cut off") {
		t.Error(got)
	}
	if got := ranking(judgeJob(t, o, "node[0001,0002]")); strings.Contains(got, "missing") {
		t.Errorf("a job on another leaf sees %s", got)
	}
}

func TestAWidespreadFaultShowsOneLink(t *testing.T) {
	r := newRig(32)
	for _, p := range r.trunks() {
		setRate(p, mad.Width1x, mad.HDR)
	}
	wantOnly(t, r.check(t), report.Warning, "link_degraded", "for example, leaf001[5] - spine001[1]: runs at 1x HDR")
}

func TestAFullLeafWithFewUplinksIsNoted(t *testing.T) {
	r := &rig{Tree: fabrictest.FatTree(fabrictest.Options{Hosts: 24, Radix: 12})}
	for _, spine := range r.Spines[3:] {
		r.powerOff(spine)
	}
	for i, leaf := range r.Leaves[:3] {
		for j, spine := range r.Spines[:3] {
			r.plug(leaf.Port(mad.PortNum(10+j)), spine.Port(mad.PortNum(5+i)))
		}
	}
	r.asListing()
	wantOnly(t, r.check(t), report.Info, "missing_uplinks", "leaf004 has 3 uplinks, but others have 6")
}

func TestACutOffLeafGivesItsGUID(t *testing.T) {
	r := newRig(32)
	r.hoqLifetimes()
	for n := range mad.PortNum(4) {
		r.Unplug(r.Leaves[0].Port(5 + n))
	}
	wantOnly(t, r.check(t), report.Error, "missing_uplinks", r.Leaves[0].GUID().String())
}

func TestAJobSeesAStuckUplinkThatTheRoutesAvoid(t *testing.T) {
	tree := routedTree()
	uplink, spine := tree.Leaves[0].Port(5), tree.Leaves[0].Port(5).Peer
	tree.Unplug(uplink)
	tree.Fabric.Index()
	fabrictest.Route(tree.Fabric)
	(&rig{Tree: tree}).plug(uplink, spine)
	holdInInit(uplink)
	tree.Fabric.Index()
	o := &Observations{Fabric: tree.Fabric, Routed: true}
	if got := ranking(judgeJob(t, o, "node[0001,0005]")); got != "link_stuck leaf001[5] - spine001[1] 2" {
		t.Error(got)
	}
	if got := ranking(judgeJob(t, o, "node[0005,0009]")); got != "" {
		t.Errorf("a job on other leaves sees %s", got)
	}
}
