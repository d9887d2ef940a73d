package check

import (
	"math"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// waitFor has a port wait for a share of the interval. A tick of 0 lasts 160 ps at HDR.
func (r *rig) waitFor(share float64, p *fabric.Port) {
	r.raise(func(c *counters) { c.PortXmitWait = uint64(share * fabrictest.Interval.Seconds() / 160e-12) }, p)
	data := mad.Encode(mad.PortSamplesControl{PortSelect: p.Number})
	r.Put(p.Node, replay.KeyOf(p, mad.PortSamplesControl{}.Kind(), 0, data, 0), replay.Answer{Data: data})
}

func TestCounterFaults(t *testing.T) {
	symbols := func(n uint64) func(*counters) { return func(c *counters) { c.SymbolErrorCounter = n } }
	downs := func(n uint64) func(*counters) { return func(c *counters) { c.LinkDownedCounter = n } }
	restart := func(r *rig, n *fabric.Node) {
		for p := range n.Ports() {
			if p.Peer != nil {
				r.raise(func(c *counters) { *c = counters{PortRcvPkts: 5} }, p)
				r.raise(func(c *counters) { c.LinkDownedCounter, c.SymbolErrorCounter = 1, 300 }, p.Peer)
			}
		}
	}
	incast := func(r *rig) {
		r.raise(func(c *counters) { c.PortXmitData += 5 * fabrictest.WordsPerSample }, r.Leaves[7].Port(1))
		r.waitFor(0.4, r.Spines[0].Port(8))
		r.waitFor(0.5, r.Leaves[2].Port(5))
		r.waitFor(0.6, r.Hosts[8].Port(1))
	}
	plantEach(t, []planted{
		// 10 s at 200 Gb/s are 2e12 bits.
		{"a dirty cable", 0, func(r *rig) { r.raise(symbols(50), r.Spines[1].Port(3)) }, Error, LinkErrors, "leaf003[6] - spine002[3]: the link takes errors, at a symbol BER of 2.5e-11"},
		{"one symbol error", 0, func(r *rig) { r.raise(symbols(1), r.Hosts[2].Port(1)) }, Warning, LinkErrors, "BER of 5e-13"},
		{"within a threshold", 0, func(r *rig) {
			r.raise(symbols(50), r.Hosts[2].Port(1))
			r.options.Settings = mustParse(t, "threshold ber_warning 1e-10")
		}, Info, LinkErrors, ""},
		{"errors at both ends, and downstream", 0, func(r *rig) {
			r.raise(func(c *counters) { c.PortRcvErrors = 4 }, ends(r.Leaves[0].Port(5))...)
			r.raise(func(c *counters) { c.PortRcvRemotePhysicalErrors = 4 }, r.Leaves[3].Port(5), r.Hosts[13].Port(1))
		}, Warning, LinkErrors, "4 bad packets at leaf001[5]; 4 bad packets at spine001[1]"},
		{"cleared in between", 0, func(r *rig) {
			r.always(symbols(70), r.Hosts[2].Port(1))
			r.raise(symbols(3), r.Hosts[2].Port(1))
		}, Error, LinkErrors, "at least 3 symbol errors"},
		{"a flap", 0, func(r *rig) {
			r.always(downs(20), ends(r.Leaves[0].Port(6))...)
			r.raise(downs(22), ends(r.Leaves[0].Port(6))...)
		}, Error, LinkFlapping, "went down twice in 10 s, and 22 times in all"},
		{"a flap that one end counted", 0, func(r *rig) { r.raise(downs(1), r.Leaves[0].Port(2)) }, Warning, LinkFlapping, "only leaf001[2] counted it"},
		{"a cable that is bad in every way", 0, func(r *rig) {
			p := r.Leaves[0].Port(6)
			setRate(p, mad.Width1x, mad.HDR)
			r.raise(func(c *counters) { c.LinkDownedCounter, c.SymbolErrorCounter, c.PortXmitDiscards = 1, 9, 9 }, ends(p)...)
		}, Error, LinkFlapping, "also: runs at 1x HDR"},
		{"a host restarts", 0, func(r *rig) { restart(r, r.Hosts[7]) }, Info, NodeRestarted, "node0008: it seems to have restarted"},
		{"a switch restarts", 0, func(r *rig) { restart(r, r.Spines[2]) }, Warning, NodeRestarted, "8 links went down"},
		{"discards", 0, func(r *rig) { r.raise(func(c *counters) { c.PortXmitDiscards = 12 }, r.Leaves[1].Port(1)) }, Warning, PacketDrops, "12 discarded packets at leaf002[1]"},
		{"the usual noise", 0, func(r *rig) {
			r.raise(func(c *counters) { c.PortRcvSwitchRelayErrors, c.VL15Dropped = 12, 1 }, r.Leaves[1].Port(1), r.Leaves[2].Port(1))
		}, Info, PacketDrops, "2 links"},
		{"noise over a threshold", 0, func(r *rig) {
			r.raise(func(c *counters) { c.VL15Dropped = 1 }, r.Leaves[1].Port(1))
			r.options.Settings = mustParse(t, "threshold VL15Dropped 359")
		}, Warning, PacketDrops, ""},
		{"saturated", 0, func(r *rig) { r.always(symbols(math.MaxUint64), r.Hosts[2].Port(1)) }, Warning, Saturated, "'perfquery -R 3 1'"},
		{"old counts", 0, func(r *rig) { r.always(symbols(700), r.Hosts[2].Port(1), r.Spines[0].Port(1), r.Spines[1].Port(2)) }, Info, OldErrors, "3 links"},
		{name: "old restarts", plant: func(r *rig) { r.always(downs(3), r.Leaves[0].Port(2)) }},
		{"an incast", 0, incast, Info, Congestion, "leaf008[1] > node0029 HCA-1[1]: full, at 192 of 200 Gb/s; 3 ports wait up to 60%"},
		{"an incast over a threshold", 0, func(r *rig) {
			incast(r)
			r.options.Settings = mustParse(t, "threshold congestion_warning 50%")
		}, Warning, Congestion, ""},
		{"a slow receiver", 0, func(r *rig) { r.waitFor(0.8, r.Leaves[7].Port(1)) }, Info, Congestion, "takes only 32 of 200 Gb/s"},
		{name: "a little waiting", plant: func(r *rig) { r.waitFor(0.02, r.Leaves[7].Port(1)) }},
	})
}

func TestCongestionIsApartFromDamage(t *testing.T) {
	r := newRig(32)
	p := r.Leaves[7].Port(1)
	r.waitFor(0.8, p)
	r.raise(func(c *counters) { c.PortRcvErrors = 1 }, p)
	if found := r.check(t).Findings; len(found) != 2 || found[0].Kind != LinkErrors || found[1].Kind != Congestion {
		t.Errorf("%+v", found)
	}
}

func TestTheBoundIsThatOfTheSlowestCleanLink(t *testing.T) {
	r := newRig(12)
	setRate(r.Hosts[3].Port(1), mad.Width2x, mad.HDR)
	if got, want := *r.check(t).Coverage.BERBound, -math.Log(0.05)/(100e9*10); math.Abs(got/want-1) > 1e-3 {
		t.Errorf("bound %g, want %g", got, want)
	}
}

func TestOneSampleProvesNothing(t *testing.T) {
	report := (&rig{Tree: fabrictest.FatTree(fabrictest.Options{Samples: 1})}).check(t)
	if c := report.Coverage; c.Complete || c.BERBound != nil || c.Interval != nil || !strings.Contains(textOf(report), "only one sample") {
		t.Error(textOf(report))
	}
}

func TestUnreadCountersAreNamed(t *testing.T) {
	r := newRig(12)
	p := r.Hosts[4].Port(1)
	r.Put(p.Node, replay.KeyOf(p, mad.Kind{Class: mad.ClassPerformance, ID: mad.ClassPortInfoID}, 0, nil, 0), replay.Answer{Silent: true})
	report := r.check(t)
	wantNothing(t, report)
	if text := textOf(report); !strings.Contains(text, "47 of 48 ports read") || !strings.Contains(text, "counters of node0005 HCA-1: no answer") {
		t.Error(text)
	}
}
