package check

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// These are faults and designs of current fabrics that a regular tree with one fault does not show.

func (r *rig) trunks() []*fabric.Port { return lists.FlatMap(r.Leaves, r.Fabric.Tiers().Uplinks) }

func (r *rig) withBoards(boardOf func(host int) string) {
	r.amend = func(o *Observations) {
		for i, n := range r.Hosts {
			o.Firmware[o.Fabric.Node(n.GUID())] = mlnx.Firmware{Board: boardOf(i)}
		}
	}
}

func TestRatesThatAreAndAreNotTheDesign(t *testing.T) {
	allAt := func(ports []*fabric.Port, width mad.Width, speed mad.Speed) {
		for _, p := range ports {
			setRate(p, width, speed)
		}
	}
	halfRate := func(r *rig, hosts ...int) {
		allAt(lists.Map(hosts, func(i int) *fabric.Port { return r.Hosts[i].Port(1) }), mad.Width2x, mad.HDR)
	}
	stated := func(r *rig, gbps float64) {
		r.options.Plan = planOf(r.Fabric)
		for i := range r.options.Plan {
			r.options.Plan[i].Gbps, r.options.Plan[i].Line = gbps, i+2
		}
	}
	plantEach(t, []planted{
		{"every uplink on one lane", 0, func(r *rig) { allAt(r.trunks(), mad.Width1x, mad.HDR) },
			report.Warning, "link_degraded", "32 links: they run below their rate"},
		{"one lane, though the plan was made so", 0, func(r *rig) {
			setRate(r.Hosts[5].Port(1), mad.Width1x, mad.HDR)
			stated(r, 50)
		}, report.Warning, "link_degraded", "1x HDR"},
		{"EDR uplinks where HDR is expected", 0, func(r *rig) {
			allAt(r.trunks(), mad.Width4x, mad.EDR)
			r.options.Expected = &Expectation{Gbps: 200}
		}, report.Warning, "link_degraded", "32 links"},
		{"EDR uplinks but the plan has HDR", 0, func(r *rig) {
			allAt(r.trunks(), mad.Width4x, mad.EDR)
			stated(r, 200)
		}, report.Warning, "link_degraded", "32 links"},
		{name: "an EDR cable that the plan has", plant: func(r *rig) {
			setRate(r.Hosts[5].Port(1), mad.Width4x, mad.EDR)
			stated(r, 100)
		}},
		{name: "an HDR100 card", plant: func(r *rig) {
			halfRate(r, 5)
			r.withBoards(func(host int) string { return map[bool]string{true: "MT_100", false: "MT_200"}[host == 5] })
		}},
		{"an HDR card on two lanes", 0, func(r *rig) {
			halfRate(r, 5)
			r.withBoards(func(int) string { return "MT_200" })
		}, report.Warning, "link_degraded", "other cards with its PSID, MT_200, use four lanes"},
		{"a card that may be either", 0, func(r *rig) { halfRate(r, 5) }, report.Warning, "link_degraded", "if this is an HDR100 card"},
		{"several such cards", 0, func(r *rig) { halfRate(r, 5, 9, 13, 22) }, report.Info, "link_degraded", "as HDR100 cards do"},
		{"fewer ports than expected", 0, func(r *rig) {
			r.rail()
			rename(r.Hosts[31], "login mlx5_0")
			r.options.Expected = &Expectation{Ports: 4}
			r.options.Settings = mustParse(t, "silence missing_adapter gpu*")
		}, report.Warning, "missing_adapter", "login: has 1 port in the fabric, but --expect asks for 4"},
	})
}

func TestParseExpectation(t *testing.T) {
	for text, want := range map[string]Expectation{
		"400": {0, 400}, "400G": {0, 400}, "ndr": {0, 400}, "2x NDR": {0, 200}, "HDR100": {0, 100}, "8x400": {8, 400}, "8": {8, 0},
		"fast": {}, "0": {}, "3xNDR": {},
	} {
		if got, err := ParseExpectation(text); got != want || (err != nil) != (want == Expectation{}) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func TestCountsAreJudgedBeyondChance(t *testing.T) {
	downs := func(n uint64) func(*counters) { return func(c *counters) { c.LinkDownedCounter = n } }
	plantEach(t, []planted{
		{"one discard", 0, func(r *rig) { r.raise(func(c *counters) { c.PortXmitDiscards = 1 }, r.Leaves[1].Port(1)) },
			report.Info, "packets_dropped", "check again with --interval"},
		{"one discard where none is allowed", 0, func(r *rig) {
			r.raise(func(c *counters) { c.PortXmitDiscards = 1 }, r.Leaves[1].Port(1))
			r.options.Settings = mustParse(t, "threshold PortXmitDiscards 0")
		}, report.Warning, "packets_dropped", ""},
		{"one error on each of many links", 0, func(r *rig) {
			r.raise(func(c *counters) { c.SymbolErrorCounter, c.PortRcvErrors = 1, 1 }, r.trunks()...)
		}, report.Info, "link_errors", "32 links: they have a few errors"},
		{"an uplink that went down ten times", 0, func(r *rig) {
			r.always(downs(2), r.trunks()...)
			r.always(downs(10), site.Ends(r.Leaves[2].Port(6))...)
		}, report.Warning, "link_flapping", "leaf003[6] - spine002[3]: the link has gone down 10 times"},
		{"a spine that restarted often", 0, func(r *rig) {
			r.always(downs(200), lists.Map(r.Leaves, func(n *fabric.Node) *fabric.Port { return n.Port(6) })...)
		}, report.Info, "old_errors", ""},
		{"a leaf with two uplinks that restarted often", 0, func(r *rig) {
			for _, n := range r.Leaves {
				r.Unplug(n.Port(7))
				r.Unplug(n.Port(8))
			}
			r.always(downs(12), r.Leaves[2].Port(5).Peer, r.Leaves[2].Port(6).Peer)
			r.amend = func(o *Observations) { clear(o.Used) }
			r.recabled = true
		}, report.Info, "old_errors", ""},
		{"a host that restarted often", 0, func(r *rig) { r.always(downs(200), r.Leaves[2].Port(1)) }, report.Info, "old_errors", ""},
	})
}

func TestOneCauseIsOneFinding(t *testing.T) {
	unconfigure := func(p *fabric.Port) {
		p.Info.LID = 0
		for _, q := range site.CabledPortsOf(p.Node) {
			holdInInit(q)
		}
	}
	plantEach(t, []planted{
		{"ports without LIDs on many leaves", 0, func(r *rig) {
			for _, i := range []int{5, 6, 9, 14, 15, 22, 27} {
				unconfigure(r.Hosts[i].Port(1))
			}
			unconfigure(r.Leaves[7].Port(0))
		}, report.Error, "missing_lid", "leaf008, node0006 HCA-1"},
		{"links stuck on many leaves", 0, func(r *rig) {
			for i := range 12 {
				holdInInit(r.Hosts[8+2*i].Port(1))
			}
		}, report.Error, "link_stuck", "12 links: they are up but carry no data"},
	})
	r := &rig{Tree: fabrictest.FatTree(fabrictest.Options{Hosts: 18 * 30, Radix: 36, Unrouted: true})}
	for _, n := range r.Leaves[5:18] {
		r.Unplug(n.Port(21))
	}
	rep := withoutStandbyNote(Judge(&Observations{Fabric: r.Fabric}, Options{}))
	wantOnly(t, rep, report.Warning, "missing_uplinks", "spine003: is missing cables to 13 of the 30", "leaf006[21] and spine003[6]")
}

// hoqLifetimes sets the lifetimes that OpenSM does.
func (r *rig) hoqLifetimes() {
	for p := range r.Fabric.Ports() {
		if p.Peer != nil {
			p.Info.HOQLife = map[bool]uint8{false: 16, true: 18}[site.BetweenSwitches(p)]
		}
	}
}

func TestLeavesAndHostsThatLackLinks(t *testing.T) {
	plantEach(t, []planted{
		{"this host's leaf without uplinks", 0, func(r *rig) {
			r.hoqLifetimes()
			r.powerOff(r.Hosts[3])
			for n := range mad.PortNum(4) {
				r.Unplug(r.Leaves[0].Port(5 + n))
			}
		}, report.Error, "missing_uplinks", "leaf001: has 0 of 4 uplinks"},
		{"a leaf with slower hosts that loses an uplink", 0, func(r *rig) {
			r.Unplug(r.Leaves[3].Port(8))
			for _, n := range r.Hosts[12:16] {
				setRate(n.Port(1), mad.Width4x, mad.EDR)
				n.Port(1).Info.LinkSpeedExtSupported = 3
			}
		}, report.Warning, "missing_uplinks", "leaf004: has 3 of 4"},
		{"a leaf whose two uplinks carry its slower hosts", 0, func(r *rig) {
			r.Unplug(r.Leaves[3].Port(7))
			r.Unplug(r.Leaves[3].Port(8))
			for _, n := range r.Hosts[12:16] {
				setRate(n.Port(1), mad.Width4x, mad.EDR)
				n.Port(1).Info.LinkSpeedExtSupported = 3
			}
			r.asListing()
		}, report.Info, "link_degraded", "4 to adapters run at 4x EDR of a possible 4x HDR"},
		{"a host with all its adapters on one leaf", 0, func(r *rig) {
			for i, n := range r.Hosts {
				rename(n, fmt.Sprintf("gpu%02d mlx5_%d", i/4+1, i%4))
			}
			r.powerOff(r.Hosts[9])
		}, report.Warning, "missing_adapter", "gpu03: 3 of 4 adapters"},
		{"a host with half of its adapters", 0, func(r *rig) {
			r.rail()
			r.powerOff(r.Hosts[1])
			r.powerOff(r.Hosts[5])
		}, report.Warning, "missing_adapter", "2 of 4 adapters"},
		{"or with only one", 0, func(r *rig) {
			r.rail()
			for _, i := range []int{1, 5, 9} {
				r.powerOff(r.Hosts[i])
			}
		}, report.Info, "missing_adapter", "1 of 4 adapters"},
		{"a spine that has lost nearly all leaves", 0, func(r *rig) {
			for _, n := range r.Leaves[1:] {
				r.Unplug(n.Port(6))
			}
		}, report.Warning, "missing_uplinks", "spine002: is missing cables to 7 of the 8"},
		{"rails swapped under a plan of hosts", 0, func(r *rig) {
			r.rail()
			r.options.Plan = withoutGUIDs(cables.Of(r.Fabric, func(n *fabric.Node) string { return strings.Fields(n.Name())[0] }))
			r.exchange(r.Hosts[5].Port(1), r.Hosts[9].Port(1))
		}, report.Warning, "wrong_rail", "swap the cables of mlx5_1 and mlx5_2"},
		{"the leaf of a rail, in a listing", 0, func(r *rig) {
			r.rail()
			r.powerOff(r.Leaves[6])
			r.asListing()
		}, report.Warning, "missing_switch", "gpu[05-08]: 4 hosts have no mlx5_2 on the fabric"},
		{"two uplinks that changed places", 0, func(r *rig) { r.exchange(r.Leaves[2].Port(5), r.Leaves[5].Port(6)) },
			report.Warning, "uneven_uplinks", "swap 1 cable of leaf003 at spine002 with the same number of leaf006 at spine001"},
	})
}

func TestTheLeafOfARailIsFoundByItsPortsAbove(t *testing.T) {
	r := newRig(32)
	r.rail()
	r.powerOff(r.Leaves[6])
	r.asListing()
	places := lists.Map(r.check(t).Findings[0].Where(), func(p *fabric.Port) string { return fmt.Sprint(p.Node.Name(), p.Number) })
	if !slices.Equal(places, []string{"spine0017", "spine0027", "spine0037", "spine0047"}) {
		t.Error(places)
	}
}

func TestALeafWhoseHostsCrawlIsNotTheDesign(t *testing.T) {
	r := newRig(32)
	for _, n := range r.Hosts[12:16] {
		for _, p := range site.Ends(n.Port(1)) {
			p.Info.LinkSpeedExtActive, p.Info.LinkSpeedExtEnabled, p.Info.LinkSpeedEnabled = 0, 0, 1
			p.SetLink(mad.Width4x, mad.SDR)
		}
	}
	if got := r.check(t); got.Verdict != report.Faulty || !strings.Contains(textOf(got), "28 links of the same type run at 4x HDR") {
		t.Error(textOf(got))
	}
}

func TestALeafThatHasLostMostHostsIsNotSaidToBeOff(t *testing.T) {
	r := &rig{Tree: fabrictest.FatTree(fabrictest.Options{Hosts: 96, Radix: 16, Samples: 2})}
	for i, n := range r.Hosts {
		rename(n, fmt.Sprintf("gpu%02d mlx5_%d", i/32*8+i%8, i/8%4))
	}
	for _, n := range r.Hosts[40:45] {
		r.powerOff(n)
	}
	if text := textOf(r.check(t)); strings.Contains(text, "missing_switch") || !strings.Contains(text, "mlx5_1 on leaf006") {
		t.Error(text)
	}
}

func TestOneSwitchWithHostsThatAreOffIsSound(t *testing.T) {
	r := newRig(4)
	r.hoqLifetimes()
	for n := range mad.PortNum(4) {
		r.Unplug(r.Leaves[0].Port(5 + n))
		r.Leaves[0].Port(5 + n).Info.HOQLife = 16
	}
	wantNothing(t, r.check(t))
}

// directors builds two chassis of four line boards and two spine boards, below which are six leaves with four uplinks
// to each chassis. The cables go to the boards at random.
func directors(seed uint64) (f *fabric.Fabric, leaves []*fabric.Node) {
	f, random := new(fabric.Fabric), rand.New(rand.NewPCG(seed, 0))
	add := func(name string, kind mad.NodeType, image mad.GUID) *fabric.Node {
		guid := mad.GUID(len(f.Nodes)+1) << 4
		n := f.Add(mad.NodeInfo{NodeType: kind, NumPorts: 16, NodeGUID: guid, PortGUID: guid, SystemImageGUID: image})
		rename(n, name)
		return n
	}
	free := func(n *fabric.Node, from mad.PortNum) *fabric.Port {
		for n.AddPort(from).Peer != nil {
			from++
		}
		return n.Port(from)
	}
	for i := range 6 {
		leaves = append(leaves, add(fmt.Sprint("leaf", i), mad.NodeSwitch, 0))
		for j := range 8 {
			fabric.Connect(free(leaves[i], 1), free(add(fmt.Sprintf("host%d-%d HCA-1", i, j), mad.NodeCA, 0), 1))
		}
	}
	for chassis := range mad.GUID(2) {
		board := func(slot string, i int) *fabric.Node {
			return add(fmt.Sprintf("MF0;core%d:CS8500/%s0%d/U1", uint64(chassis), slot, i), mad.NodeSwitch, 0x9000+chassis)
		}
		spines := []*fabric.Node{board("S", 1), board("S", 2)}
		var sockets []*fabric.Node
		for i := range 4 {
			line := board("L", i)
			sockets = append(sockets, slices.Repeat([]*fabric.Node{line}, 6)...)
			fabric.Connect(free(line, 9), free(spines[0], 1))
			fabric.Connect(free(line, 9), free(spines[1], 1))
		}
		random.Shuffle(len(sockets), func(i, j int) { sockets[i], sockets[j] = sockets[j], sockets[i] })
		for i, line := range sockets {
			fabric.Connect(free(leaves[i/4], 9), free(line, 1))
		}
	}
	f.Unknown = fabric.UnknownSettings
	f.Index()
	return f, leaves
}

func TestADirectorIsOneSwitch(t *testing.T) {
	for seed := range uint64(20) {
		f, leaves := directors(seed)
		wantNothing(t, Judge(&Observations{Fabric: f}, Options{}))
		p := leaves[2].Port(14)
		p.Peer.Peer, p.Peer = nil, nil
		wantOnly(t, Judge(&Observations{Fabric: f}, Options{}), report.Warning, "missing_uplinks",
			"leaf2: has 7 of 8 uplinks, and is missing 1 to core1 ")
	}
}

func TestTheReportSaysFromWhereItWasMade(t *testing.T) {
	r := newRig(12)
	port := func(device string, state mad.PortState, guid mad.GUID) umad.LocalPort {
		return umad.LocalPort{Device: device, Number: 1, State: state, GID: mad.MakeGID(mad.DefaultPrefix, guid)}
	}
	used := port("mlx5_0", mad.PortActive, r.Fabric.Start.GUID)
	all := []umad.LocalPort{used, port("mlx5_1", mad.PortActive, r.Hosts[1].Port(1).GUID), port("mlx5_2", mad.PortActive, 7), port("mlx5_3", mad.PortDown, 8)}
	o := &Observations{Fabric: r.Fabric}
	o.SeenFrom(today(), used, all)
	text := textOf(Judge(o, Options{}))
	for _, want := range []string{
		"at 2026-03-10 23:00:00 UTC from node0001 HCA-1[1] (mlx5_0); the master SM is on node0001 HCA-1[1]",
		"other subnets, on mlx5_2[1];", "(no_standby_sm)",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
