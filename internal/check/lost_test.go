package check

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// snapshot has the check compare with the tree as it is now, as if that were an hour ago.
func (r *rig) snapshot(t *testing.T) {
	t.Helper()
	client, f := r.discover(t)
	reading, err := new(fabric.CounterReader).Read(t.Context(), client, f.CounterPorts())
	if err != nil {
		t.Fatal(err)
	}
	for i := range reading.Samples {
		reading.Samples[i].Time = reading.Samples[i].Time.Add(-time.Hour)
	}
	r.scope.Before, r.scope.Earlier = f, reading
}

func TestWhatIsLostSinceASnapshot(t *testing.T) {
	off := func(hosts ...int) func(*rig) {
		return func(r *rig) {
			for _, i := range hosts {
				r.powerOff(r.Hosts[i])
			}
		}
	}
	since := func(before, after func(*rig)) func(*rig) {
		return func(r *rig) {
			if before != nil {
				before(r)
			}
			r.snapshot(t)
			after(r)
		}
	}
	rails := (*rig).rail
	plan := func(r *rig) { r.options.Plan = planOf(r.Fabric) }
	partial := func(trunks bool) func(*rig) {
		return func(r *rig) {
			plan(r)
			dropFromPlan(r, map[bool]string{true: "node", false: "spine"}[trunks])
			r.options.Plan = withoutGUIDs(r.options.Plan)
		}
	}
	uplink, leaf := func(r *rig) { r.Unplug(r.Leaves[2].Port(6)) }, func(r *rig) { r.powerOff(r.Leaves[6]) }
	plantEach(t, []planted{
		{name: "nothing", plant: since(nil, off())},
		{name: "a host that was off already", plant: since(off(6), off())},
		{"a host", 0, since(nil, off(6)), report.Warning, "missing_node", "node0007 HCA-1: it was on the fabric in the snapshot, and is gone (missing_node)\n         it was connected to leaf002[3]"},
		{"most hosts of a leaf", 0, since(nil, off(4, 5, 7)), report.Warning, "missing_node", "node[0005-0006,0008]: 3 adapters"},
		{"an adapter on a rail", 0, since(rails, off(5)), report.Warning, "missing_node", "gpu02 mlx5_1: it was"},
		{"a host on rails", 0, since(rails, off(18, 22, 26, 30)), report.Warning, "missing_node", "gpu07: 4 adapters"},
		{"the leaf of a rail", 0, since(rails, leaf), report.Warning, "missing_node", "leaf007: it was"},
		{"a pod", 48, since(nil, func(r *rig) {
			for _, n := range r.Spines[4:8] {
				r.powerOff(n)
			}
		}), report.Warning, "missing_node", "spine005, spine006, spine007 and spine008: they were"},
		{"an uplink", 0, since(nil, uplink), report.Warning, "missing_cable", "leaf003[6] - spine002[3]: the link was up in the snapshot, and is down"},
		{"half of a spine's links", 0, since(nil, func(r *rig) {
			for _, n := range r.Leaves[2:6] {
				r.Unplug(n.Port(6))
			}
		}), report.Warning, "missing_cable", "spine002[3,4,5,6]: these 4 links"},
		{"one port of two on an adapter", 0, since(func(r *rig) {
			r.Hosts[6].Info.NumPorts = 2
			p := r.Hosts[6].AddPort(2)
			p.GUID, p.Info = r.Hosts[31].Port(1).GUID, new(*r.Hosts[31].Port(1).Info)
			p.Info.LocalPortNum = 2
			r.plug(p, r.Leaves[7].Port(4))
			r.Hosts[31].Port(1).GUID++
		}, func(r *rig) { r.Unplug(r.Leaves[7].Port(4)) }), report.Warning, "missing_cable", "leaf008[4] - node0007 HCA-1[2]"},
		{name: "a host that has moved", plant: since(off(31), func(r *rig) { r.plug(r.Hosts[6].Port(1), r.Leaves[7].Port(4)) })},
		{"a host whose place another took", 0, since(nil, func(r *rig) { r.plug(r.Hosts[6].Port(1), r.Leaves[7].Port(4)) }), report.Warning, "missing_node", "node0032"},
		{name: "an adapter replaced", plant: since(off(31), func(r *rig) { r.plug(r.Hosts[31].Port(1), r.Leaves[1].Port(3)) })},
		{name: "an adapter replaced, in another port", plant: since(off(31), func(r *rig) {
			r.powerOff(r.Hosts[6])
			rename(r.Hosts[31], "node0007 HCA-1")
			r.plug(r.Hosts[31].Port(1), r.Leaves[7].Port(4))
		})},
		{"a disabled port", 0, since(nil, func(r *rig) { r.disable(r.Leaves[1].Port(3)) }), report.Warning, "port_disabled",
			"takes down its link to node0007"},
		{"a silent leaf", 0, since(nil, func(r *rig) { r.Silence(r.Leaves[3]) }), report.Error, "silent_node", "leaf004: its 4 links are up"},
		{"the local port", 0, since(nil, off(0)), report.Error, "local_port_down", "node0001"},
		{"an uplink of the plan", 0, since(plan, uplink), report.Warning, "missing_cable", "is in the plan"},
		{"a host of the plan", 0, since(plan, off(6)), report.Warning, "missing_node", "in the plan"},
		{"a host beside a plan of trunks", 0, since(partial(true), off(6)), report.Warning, "missing_node", "in the snapshot"},
		{"a leaf beside a plan of trunks", 0, since(partial(true), leaf), report.Warning, "missing_node", "in the plan"},
		{"a leaf beside a plan of hosts", 0, since(partial(false), leaf), report.Warning, "missing_node", "in the plan"},
		{name: "a host that the plan has dropped", plant: since(nil, func(r *rig) { off(6)(r); plan(r) })},
		{name: "a snapshot that is newer", plant: since(nil, func(r *rig) {
			off(6)(r)
			for i := range r.scope.Earlier.Samples {
				r.scope.Earlier.Samples[i].Time = time.Now().AddDate(100, 0, 0)
			}
		})},
	})
}

func TestALostUplinkDoesNotHideAnOlderOne(t *testing.T) {
	r := newRig(32)
	r.Unplug(r.Leaves[2].Port(5))
	r.snapshot(t)
	r.Unplug(r.Leaves[2].Port(6))
	rep := r.check(t)
	got := lists.Map(rep.Findings, func(f *report.Finding) string { return f.Subject + ": " + f.Summary + "; " + f.Evidence[0] })
	if !slices.Equal(got, []string{
		"leaf003[6] - spine002[3]: the link was up in the snapshot, and is down; leaf003 is left with 2 of 4 uplinks",
		"leaf003: has 2 of 4 uplinks, and is missing 1 to spine001; judging by the other switches, leaf003[5] should be cabled to spine001[3]",
	}) {
		t.Error(textOf(rep))
	}
}

func TestAJobsLostHostComesFirst(t *testing.T) {
	r := newRig(32)
	r.snapshot(t)
	r.powerOff(r.Hosts[6])
	r.powerOff(r.Hosts[20])
	setRate(r.Hosts[2].Port(1), mad.Width1x, mad.HDR)
	var seen *Observations
	r.amend = func(o *Observations) { seen = o }
	r.check(t)
	rep := judgeJob(t, seen, "node[0001-0008]")
	if got := ranking(rep); got != "missing_node node0007 HCA-1; link_degraded leaf001[3] - node0003 HCA-1[1] 12" {
		t.Fatal(got)
	}
	if f := rep.Findings[0]; f.Severity != report.Error || !slices.Equal(f.Also, []report.Kind{MissingHost}) {
		t.Error(f.Severity, f.Also)
	}
}

func TestASnapshotThatCannotBeComparedIsNamed(t *testing.T) {
	for want, amend := range map[string]func(*Observations){
		"has no node of this fabric": func(o *Observations) { o.Before = fabrictest.Random(1) },
		"is not older":               func(o *Observations) { o.Earlier = o.Counters },
		"has no node GUIDs":          func(o *Observations) { o.Fabric.Unknown = fabric.UnknownSettings | fabric.UnknownIdentity },
	} {
		r := newRig(32)
		r.snapshot(t)
		r.powerOff(r.Hosts[6])
		r.amend = amend
		rep := r.check(t)
		wantNothing(t, rep)
		if !slices.ContainsFunc(rep.Coverage.Skipped, func(s report.Skip) bool {
			return s.Check == topicLostLinks && !s.Optional && strings.Contains(s.Reason, want)
		}) {
			t.Errorf("no %q in:\n%s", want, textOf(rep))
		}
	}
}

func TestAnyLossSinceASnapshotIsOneFinding(t *testing.T) {
	for _, hosts := range []int{12, 48} {
		links := func(r *rig) []*fabric.Port {
			return slices.Concat(lists.Map(r.Fabric.Switches(), r.Fabric.Tiers().Uplinks)...)
		}
		for i, all := 0, len(links(newRig(hosts))); i < all; i += 7 {
			r := newRig(hosts)
			r.snapshot(t)
			r.Unplug(links(r)[i])
			wantOnly(t, r.check(t), report.Warning, "missing_cable")
		}
		for i := range len(newRig(hosts).Fabric.Switches()) - 1 {
			r := newRig(hosts)
			r.snapshot(t)
			n := slices.Concat(r.Leaves[1:], r.Spines, r.Cores)[i]
			r.powerOff(n)
			wantOnly(t, r.check(t), report.Warning, "missing_node", n.ShortName()+": it was")
		}
	}
}

func TestAnyGraphCanBeComparedWithItsPast(t *testing.T) {
	reading := func(f *fabric.Fabric, at int64) *fabric.Reading {
		return &fabric.Reading{Samples: []fabric.Sample{{Port: f.Start, Time: time.Unix(at, 0), Basic: new(mad.PortCounters)}}}
	}
	found := 0
	for seed := range uint64(400) {
		before, now, random := fabrictest.Random(seed+seed%2), fabrictest.Random(seed), rand.New(rand.NewPCG(seed, 0))
		for p := range now.Ports() {
			if p.Peer != nil && random.IntN(4) == 0 {
				for _, end := range site.Ends(p) {
					end.Peer, end.Info = nil, &mad.PortInfo{PortState: mad.PortDown}
				}
			}
		}
		now.Index()
		o := &Observations{Fabric: now, Before: before, Earlier: reading(before, 1), Counters: reading(now, 2)}
		rep := Judge(o, Options{})
		if first, second := textOf(rep), textOf(Judge(o, Options{})); first != second {
			t.Fatalf("seed %d:\n%s\n%s", seed, first, second)
		}
		found += len(lists.Filter(rep.Findings, func(f *report.Finding) bool { return f.Kind.Name == "missing_cable" }))
	}
	if found == 0 {
		t.Error("no graph had lost a link")
	}
}
