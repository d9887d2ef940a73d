package check

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
)

func planOf(f *fabric.Fabric) []cables.Cable { return cables.Of(f, (*fabric.Node).ShortName) }

func withoutGUIDs(plan []cables.Cable) []cables.Cable {
	return lists.Map(plan, func(c cables.Cable) cables.Cable {
		c.A.GUID, c.B.GUID = 0, 0
		return c
	})
}

func dropFromPlan(r *rig, name string) {
	r.options.Plan = slices.DeleteFunc(r.options.Plan, func(c cables.Cable) bool { return strings.Contains(c.A.Name+c.B.Name, name) })
}

func TestPlanFaults(t *testing.T) {
	cases := []planted{
		{name: "as planned", plant: func(*rig) {}},
		{"a missing uplink", 0, func(r *rig) { r.Unplug(r.Leaves[2].Port(6)) }, report.Warning, "missing_cable", "leaf003[6] - spine002[3]"},
		{"a missing host", 0, func(r *rig) { r.powerOff(r.Hosts[6]) }, report.Warning, "missing_node", "it should be connected to leaf002[3]"},
		{"a missing leaf", 0, func(r *rig) { r.powerOff(r.Leaves[6]) }, report.Warning, "missing_node", "leaf007: it is in the plan"},
		{"a missing spine", 0, func(r *rig) { r.powerOff(r.Spines[1]) }, report.Warning, "missing_node", "spine002: it is in the plan"},
		{"a silent leaf", 0, func(r *rig) { r.Silence(r.Leaves[6]) }, report.Error, "silent_node", "leaf007: its 4 links are up"},
		{"a silent host", 0, func(r *rig) { r.Silence(r.Hosts[6]) }, report.Error, "silent_node", "leaf002[3] - node0007 HCA-1"},
		{"a disabled uplink", 0, func(r *rig) { r.disable(r.Leaves[2].Port(6)) }, report.Warning, "port_disabled",
			"takes down its link to spine002"},
		{"swapped at a leaf", 0, func(r *rig) { r.exchange(r.Leaves[2].Port(5), r.Leaves[2].Port(8)) },
			report.Warning, "cables_swapped", "swap these two: the plugs in leaf003[5] and leaf003[8]"},
		{"swapped at a spine", 0, func(r *rig) { r.exchange(r.Spines[2].Port(2), r.Spines[2].Port(7)) },
			report.Warning, "cables_swapped", "the plugs in spine003[2] and spine003[7]"},
		{"a host in the next port", 33, func(r *rig) { r.plug(r.Hosts[32].Port(1), r.Leaves[8].Port(2)) },
			report.Warning, "cable_misplaced", "move the plug in leaf009[2] to leaf009[1]"},
		{"a host on another leaf", 33, func(r *rig) { r.plug(r.Hosts[5].Port(1), r.Leaves[8].Port(2)) },
			report.Warning, "cable_misplaced", "move the plug in leaf009[2] to leaf002[2]"},
		{"an extra cable", 34, func(r *rig) { r.plug(r.Leaves[8].Port(4), r.Spines[8].Port(4)) }, report.Warning, "extra_cable", "leaf009[4] - spine009[4]"},
		{"a new host", 0, func(r *rig) { dropFromPlan(r, "node0009") }, report.Warning, "extra_cable", "node0009"},
		{"a new leaf", 33, func(r *rig) { dropFromPlan(r, "leaf009") }, report.Warning, "extra_cable",
			"it has 5 cables, but is not in the plan"},
		{name: "only the trunks", plant: func(r *rig) { dropFromPlan(r, "node") }},
		{"only the hosts", 0, func(r *rig) {
			dropFromPlan(r, "spine")
			r.Unplug(r.Leaves[2].Port(6))
		}, report.Warning, "missing_uplinks", ""},
		{name: "a replaced adapter and switch", plant: func(r *rig) {
			r.Hosts[6].Info.NodeGUID += 1 << 32
			r.Leaves[3].Info.NodeGUID += 1 << 32
			for p := range r.Leaves[3].Ports() {
				p.GUID += 1 << 32
			}
			r.Leaves[3].Info.PortGUID += 1 << 32
		}},
		{"another host in its place", 0, func(r *rig) {
			r.Hosts[6].Info.NodeGUID += 1 << 32
			rename(r.Hosts[6], "other HCA-1")
		}, report.Warning, "cable_misplaced", "leads to other HCA-1[1], but the plan has node0007 HCA-1[1]"},
		{name: "an adapter without a name, replaced", plant: func(r *rig) {
			for _, n := range r.Hosts {
				rename(n, "localhost HCA-1")
			}
			r.options.Settings = mustParse(t, "silence unnamed_adapters")
			r.options.Plan = planOf(r.Fabric)
			r.Hosts[6].Info.NodeGUID += 1 << 32
		}},
		{name: "built short", plant: func(r *rig) {
			r.Unplug(r.Leaves[2].Port(6))
			r.options.Plan = planOf(r.Fabric)
		}},
		{name: "namesakes", plant: func(r *rig) {
			for _, n := range r.Hosts {
				rename(n, "localhost HCA-1")
			}
			r.options.Settings = mustParse(t, "silence unnamed_adapters")
			r.options.Plan = withoutGUIDs(planOf(r.Fabric))
		}},
	}
	for name, form := range map[string]func([]cables.Cable) []cables.Cable{"guids": slices.Clone[[]cables.Cable], "names": withoutGUIDs} {
		t.Run(name, func(t *testing.T) {
			plantEach(t, lists.Map(cases, func(c planted) planted {
				plant := c.plant
				c.plant = func(r *rig) {
					r.options.Plan = form(planOf(r.Fabric))
					plant(r)
				}
				return c
			}))
		})
	}
}

func TestAPlanOfAnotherFabricIsOneFinding(t *testing.T) {
	r := newRig(32)
	r.options.Plan = lists.Map(withoutGUIDs(planOf(r.Fabric)), func(c cables.Cable) cables.Cable {
		c.A.Name, c.B.Name = "x"+c.A.Name, "x"+c.B.Name
		return c
	})
	wantOnly(t, r.check(t), report.Warning, "missing_node", "check that the plan is for this fabric")
}

func TestTheAdvisedSwapRestoresThePlan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		r := &rig{Tree: fabrictest.FatTree(fabrictest.Options{Hosts: 40, Unrouted: true})}
		options, ports := Options{Plan: planOf(r.Fabric)}, r.Fabric.CabledPorts()
		a, b := ports[random.IntN(len(ports))], ports[random.IntN(len(ports))]
		if a == b || a.Peer == b {
			continue
		}
		r.exchange(a, b)
		rep := withoutStandbyNote(Judge(&Observations{Fabric: r.Fabric}, options))
		wantOnly(t, rep, report.Warning, "cables_swapped")
		j := site.New(r.Fabric, nil, nil)
		plugs := lists.Filter(ports, func(p *fabric.Port) bool { return strings.Contains(rep.Findings[0].Advice, j.Label(p)) })
		r.exchange(plugs[0], plugs[1])
		wantNothing(t, withoutStandbyNote(Judge(&Observations{Fabric: r.Fabric}, options)))
	}
}

func TestAnyGraphIsAsItsOwnPlanSays(t *testing.T) {
	for seed := range uint64(400) {
		f := fabrictest.Random(seed)
		rep := Judge(&Observations{Fabric: f}, Options{Plan: planOf(f)})
		if slices.ContainsFunc(rep.Findings, func(f *report.Finding) bool {
			return slices.Contains([]string{"missing_node", "cables_swapped", "cable_misplaced", "missing_cable", "extra_cable"}, f.Kind.Name)
		}) {
			t.Fatalf("seed %d:\n%s", seed, textOf(rep))
		}
	}
}
