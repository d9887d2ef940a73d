package check

import (
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

func TestServiceLevels(t *testing.T) {
	plantInManaged(t, []planted{
		{"all are dropped", 0, func(r *rig) {
			for p := range r.Fabric.Ports() {
				r.MapLevel(p, 0, 15)
			}
		}, report.Error, "sl_dropped", "paths use SL 0, but 128 ports map it to VL15"},
		{"a lane is not operational", 0, func(r *rig) {
			r.SetLevel(func(_, _ *fabric.Port) mad.SL { return 3 })
			r.MapLevel(r.Leaves[2].Port(6), 3, 5)
		}, report.Error, "sl_dropped", "leaf003[6] maps SL 3 to VL5"},
		{"a level that no path has", 0, func(r *rig) { r.MapLevel(r.Leaves[2].Port(6), 3, 15) }, 0, "", ""},
		{"one end runs fewer lanes", 0, func(r *rig) {
			r.SetLevel(func(_, _ *fabric.Port) mad.SL { return 3 })
			r.Leaves[2].Port(6).Info.OperationalVLs = 1
		}, report.Error, "link_mismatch", "a lane that is not operational"},
		{"a credit loop", 0, func(r *rig) {
			fabrictest.LoopCredits(r.Leaves[1], r.Leaves[2], r.Leaves[3])
		}, report.Warning, "credit_loop", "and up again"},
	})
}

func TestACreditLoopThatCannotBeToldIsSkipped(t *testing.T) {
	r := &rig{Tree: fabrictest.Ring(5), staleRoutes: true}
	r.Manage()
	wantOnly(t, r.check(t), report.Warning, "credit_loop", "5 links", "VL0 >")

	r.Tables = map[mad.AttributeID]replay.Table{mad.ClassPortInfoID: {Answer: replay.Answer{Silent: true}}}
	got := r.check(t)
	wantNothing(t, got)
	if text := strings.Join(strings.Fields(textOf(got)), " "); got.Verdict != report.Unsure || !strings.Contains(text, "credit loops: the routes through") {
		t.Error(text)
	}
}

func TestMulticast(t *testing.T) {
	plantInManaged(t, []planted{
		{"a leaf is cut off", 0, func(r *rig) {
			r.CutMulticast(r.Leaves[2])
		}, report.Error, "multicast_unreachable", "leaf003[5]: 4 of 32 members are cut off"},
		{"the root has no entry", 0, func(r *rig) {
			r.Set(r.Spines[0].Port(0), mad.MulticastForwardingTable{}, 0)
		}, report.Error, "multicast_unreachable", "spine001[1,2,3,4,5,6,7,8]: 28 of 32"},
		{"a member is left out", 0, func(r *rig) {
			r.Copy(r.Leaves[2].Port(2), false)
		}, report.Error, "multicast_unreachable", "cut off: node0010"},
		{"a loop", 0, func(r *rig) { r.LoopMulticast(r.Leaves[2]) }, report.Error, "multicast_loop", "leaf003"},
		{"the tree is older than a lost uplink", 0, func(r *rig) {
			r.Unplug(r.Leaves[2].Port(5))
		}, report.Error, "missing_uplinks", "4 of 32 members are cut off"},
		{"the tree is older than a stuck link", 0, func(r *rig) {
			r.Leaves[2].Port(5).Info.PortState, r.Leaves[2].Port(5).Peer.Info.PortState = mad.PortInit, mad.PortInit
		}, report.Error, "link_stuck", "4 of 32 members are cut off"},
		{"an MTU is too small", 0, func(r *rig) {
			fabrictest.SetMTU(r.Hosts[5].Port(1), mad.MTU1024)
		}, report.Error, "broadcast_refused", "needs an MTU of 2048"},
		{"the group is too fast for all", 0, func(r *rig) {
			r.SetBroadcast(mad.MTU2048, mad.RateOf(400))
		}, report.Error, "broadcast_refused", "32 ports cannot join"},
		{"a degraded link is too slow", 0, func(r *rig) {
			r.SetBroadcast(mad.MTU2048, mad.RateOf(100))
			setRate(r.Hosts[5].Port(1), mad.Width1x, mad.HDR)
		}, report.Error, "link_degraded", "needs 100 Gb/s"},
	})
}

func TestACutTreeConcernsOnlyTheJobsThatItCutsOff(t *testing.T) {
	r := managedRig()
	r.Copy(r.Leaves[2].Port(2), false)
	wantNothing(t, r.checkHosts(t, "node0009", "node0020"))
	wantOnly(t, r.checkHosts(t, "node0010", "node0020"), report.Error, "multicast_unreachable")
}

func TestAdaptiveRouting(t *testing.T) {
	r := managedRig()
	exitTo := func(leaf, host *fabric.Node) *fabric.Port {
		number, _ := leaf.Forward(host.Port(1).LID())
		return leaf.Port(number)
	}
	// Both directions between these two hosts take one spine.
	used := exitTo(r.Leaves[0], r.Hosts[5])
	spare := r.Leaves[0].Port(5 + used.Number%4)
	for _, p := range []*fabric.Port{used, spare, r.Leaves[4].Port(5)} {
		setRate(p, mad.Width1x, mad.HDR)
	}
	r.raise(func(c *counters) { c.SymbolErrorCounter = 100_000 }, spare)

	got := r.checkHosts(t, "node0002", "node0006")
	if len(got.Findings) != 2 || got.Focus.Elsewhere != 1 {
		t.Fatal(textOf(got))
	}
	first, second := got.Findings[0], got.Findings[1]
	if first.Pairs == nil || first.AdaptivePairs != nil || second.Pairs != nil || *second.AdaptivePairs != 2 || second.Severity != report.Error {
		t.Error(textOf(got))
	}
	if !strings.Contains(second.Evidence[0], "adaptive routing") {
		t.Errorf("it is not marked: %q", second.Evidence)
	}

	r.options.StaticRoutes = true
	wantOnly(t, r.checkHosts(t, "node0002", "node0006"), report.Warning, "link_degraded", "2 findings are not on their paths")
}
