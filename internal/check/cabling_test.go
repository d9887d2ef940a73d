package check

import (
	"fmt"
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// rail renames the adapters of a tree, so that four hosts have one on each of four leaves.
func (r *rig) rail() {
	for i, n := range r.Hosts {
		rename(n, fmt.Sprintf("gpu%02d mlx5_%d", i/16*4+i%4+1, i/4%4))
	}
}

// asListing keeps what a listing would tell.
func (r *rig) asListing() {
	r.amend = func(o *Observations) {
		o.Fabric.Unknown = fabric.UnknownSettings
		*o = Observations{Fabric: o.Fabric}
	}
}

func TestCablingFaults(t *testing.T) {
	plantEach(t, []planted{
		{"an uplink out", 0, func(r *rig) { r.Unplug(r.Leaves[2].Port(6)) },
			report.Warning, "missing_uplinks", "leaf003: has 3 of 4 uplinks, " +
				"and is missing 1 to spine002 (missing_uplinks)\n         judging by the other switches, leaf003[6] should be cabled to spine002[3]"},
		{"a spine that has lost most", 0, func(r *rig) {
			for n := range mad.PortNum(5) {
				r.Unplug(r.Spines[3].Port(n + 2))
			}
		}, report.Warning, "missing_uplinks", "spine004: is missing cables to 5 of the 8"},
		{name: "hosts that are off", plant: func(r *rig) {
			for _, n := range r.Hosts[3:10] {
				r.powerOff(n)
			}
		}},
		{"leaf to leaf on spare ports", 34, func(r *rig) { r.plug(r.Leaves[8].Port(4), r.Leaves[1].Port(4)) }, report.Warning, "same_tier_link", "1 cable joins two leaf switches"},
		{"uplinks plugged into each other", 0, func(r *rig) { r.plug(r.Leaves[2].Port(5), r.Leaves[5].Port(8)) }, report.Warning, "same_tier_link", "leaf006 is left with 3 of 4 uplinks"},
		{"a loopback", 0, func(r *rig) { r.plug(r.Leaves[2].Port(1), r.Leaves[2].Port(2)) }, report.Info, "same_tier_link", "1 to 2"},
		{"two to one spine", 0, func(r *rig) {
			r.powerOff(r.Leaves[7])
			r.plug(r.Leaves[2].Port(5), r.Spines[1].Port(8))
			r.asListing()
		}, report.Warning, "uneven_uplinks", "move 1 cable from spine002 to spine001"},
		{"a spine that is off", 0, func(r *rig) { r.powerOff(r.Spines[0]) }, report.Warning, "missing_switch", "a spine switch seems to be off"},
		{"a leaf that is off", 0, func(r *rig) { r.powerOff(r.Leaves[3]) }, report.Warning, "missing_switch", "spine001[4]"},
		{"a spine of one pod, in a listing", 64, func(r *rig) {
			r.powerOff(r.Spines[5])
			r.asListing()
		}, report.Warning, "missing_switch", "leaf005[6]"},
		{name: "rails", plant: (*rig).rail},
		{name: "a host with rails that is off", plant: func(r *rig) {
			r.rail()
			for i := range 8 {
				r.powerOff(r.Hosts[4*i+3])
			}
		}},
		{"rails swapped", 0, func(r *rig) {
			r.rail()
			r.exchange(r.Hosts[5].Port(1), r.Hosts[9].Port(1))
		}, report.Warning, "wrong_rail", "swap the cables of mlx5_1 and mlx5_2"},
		{"an adapter on the wrong leaf", 0, func(r *rig) {
			r.rail()
			for i := range 4 {
				r.powerOff(r.Hosts[16+4*i])
			}
			r.plug(r.Hosts[21].Port(1), r.Leaves[6].Port(1))
		}, report.Warning, "wrong_rail", "move mlx5_1 to leaf006"},
		{"an adapter without a link", 0, func(r *rig) {
			r.rail()
			r.powerOff(r.Hosts[21])
		}, report.Warning, "missing_adapter", "gpu06: 3 of 4 adapters"},
		{"a silent adapter of a host with rails", 0, func(r *rig) {
			r.rail()
			r.Silence(r.Hosts[21])
		}, report.Error, "silent_node", ""},
		{"an adapter that its host has not named", 0, func(r *rig) {
			r.rail()
			rename(r.Hosts[21], "MT4129 ConnectX7   Mellanox Technologies")
		}, report.Info, "unnamed_adapters", "connected to leaf006[2]"},
		{"the leaf of a rail", 0, func(r *rig) {
			r.rail()
			r.powerOff(r.Leaves[6])
		}, report.Warning, "missing_switch", "4 hosts have no mlx5_2"},
		{"all adapters of a host", 0, func(r *rig) {
			r.rail()
			for i := range 4 {
				setRate(r.Hosts[4*i+1].Port(1), mad.Width4x, mad.EDR)
			}
		}, report.Warning, "link_degraded", "gpu02: 4 of its 4 links"},
	})
}

func TestAnyLostTrunkOrSwitchIsOneFinding(t *testing.T) {
	for _, hosts := range []int{12, 48} {
		uplinks := func(r *rig) []*fabric.Port {
			return slices.Concat(lists.Map(r.Fabric.Switches(), r.Fabric.Tiers().Uplinks)...)
		}
		for i, all := 0, len(uplinks(newRig(hosts))); i < all; i += 7 {
			r := newRig(hosts)
			r.Unplug(uplinks(r)[i])
			wantOnly(t, r.check(t), report.Warning, "missing_uplinks")
		}
		for i := range len(newRig(hosts).Fabric.Switches()) - 1 {
			r := newRig(hosts)
			r.powerOff(slices.Concat(r.Leaves[1:], r.Spines, r.Cores)[i])
			wantOnly(t, r.check(t), report.Warning, "missing_switch")
		}
	}
}

func TestARingIsNoMiscabledTree(t *testing.T) {
	r := newRig(32)
	for i, n := range r.Leaves {
		r.plug(n.Port(5), r.Leaves[(i+1)%8].Port(6))
	}
	for _, n := range r.Spines {
		r.powerOff(n)
	}
	wantOnly(t, r.check(t), report.Warning, "credit_loop") // which its shortest routes do have
}

func TestAnyGraphCanBeJudgedAndAlwaysAlike(t *testing.T) {
	for seed := range uint64(400) {
		o := &Observations{Fabric: fabrictest.Random(seed)}
		options := Options{Plan: planOf(fabrictest.Random(seed + seed%2))}
		if first, second := textOf(Judge(o, options)), textOf(Judge(o, options)); first != second {
			t.Fatalf("seed %d:\n%s\n%s", seed, first, second)
		}
	}
}

func BenchmarkJudge(b *testing.B) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 40_000, Radix: 64, Unrouted: true})
	options := Options{Plan: planOf(tree.Fabric)[:20_000]}
	for b.Loop() {
		Judge(&Observations{Fabric: tree.Fabric}, options)
	}
}
