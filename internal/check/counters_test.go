package check

import (
	"math"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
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
		{"a dirty cable", 0, func(r *rig) { r.raise(symbols(50), r.Spines[1].Port(3)) }, report.Error, "link_errors",
			"leaf003[6] - spine002[3]: the link has errors, at a symbol BER of 2.5e-11"},
		{"one symbol error", 0, func(r *rig) { r.raise(symbols(1), r.Hosts[2].Port(1)) }, report.Info, "link_errors", "watch for 2 min"},
		{"within a threshold", 0, func(r *rig) {
			r.raise(symbols(50), r.Hosts[2].Port(1))
			r.options.Settings = mustParse(t, "threshold ber_warning 1e-10")
		}, report.Info, "link_errors", ""},
		{"errors at both ends, and downstream", 0, func(r *rig) {
			r.raise(func(c *counters) { c.PortRcvErrors = 4 }, site.Ends(r.Leaves[0].Port(5))...)
			r.raise(func(c *counters) { c.PortRcvRemotePhysicalErrors = 4 }, r.Leaves[3].Port(5), r.Hosts[13].Port(1))
		}, report.Warning, "link_errors", "4 bad packets at leaf001[5]; 4 bad packets at spine001[1]"},
		{"cleared in between", 0, func(r *rig) {
			r.always(symbols(70), r.Hosts[2].Port(1))
			r.raise(symbols(3), r.Hosts[2].Port(1))
		}, report.Warning, "link_errors", "at least 3 symbol errors"},
		{"a flap", 0, func(r *rig) {
			r.always(downs(20), site.Ends(r.Leaves[0].Port(6))...)
			r.raise(downs(22), site.Ends(r.Leaves[0].Port(6))...)
		}, report.Error, "link_flapping", "went down twice in 10 s, and 22 times in all"},
		{"a flap that one end counted", 0, func(r *rig) { r.raise(downs(1), r.Leaves[0].Port(2)) }, report.Warning, "link_flapping", "only leaf001[2] counted it"},
		{"a cable that is bad in every way", 0, func(r *rig) {
			p := r.Leaves[0].Port(6)
			setRate(p, mad.Width1x, mad.HDR)
			r.raise(func(c *counters) { c.LinkDownedCounter, c.SymbolErrorCounter, c.PortXmitDiscards = 1, 9, 9 }, site.Ends(p)...)
		}, report.Error, "link_flapping", "also: runs at 1x HDR"},
		{"a host restarts", 0, func(r *rig) { restart(r, r.Hosts[7]) }, report.Info, "node_restarted", "node0008: it seems to have restarted"},
		{"a switch restarts", 0, func(r *rig) { restart(r, r.Spines[2]) }, report.Warning, "node_restarted", "8 links went down"},
		{"discards", 0, func(r *rig) { r.raise(func(c *counters) { c.PortXmitDiscards = 12 }, r.Leaves[1].Port(1)) }, report.Warning, "packets_dropped", "12 discarded packets at leaf002[1]"},
		{"the usual noise", 0, func(r *rig) {
			r.raise(func(c *counters) { c.PortRcvSwitchRelayErrors, c.VL15Dropped = 12, 1 }, r.Leaves[1].Port(1), r.Leaves[2].Port(1))
		}, report.Info, "packets_dropped", "2 links"},
		{"noise over a threshold", 0, func(r *rig) {
			r.raise(func(c *counters) { c.VL15Dropped = 20 }, r.Leaves[1].Port(1))
			r.options.Settings = mustParse(t, "threshold VL15Dropped 359")
		}, report.Warning, "packets_dropped", ""},
		{"saturated", 0, func(r *rig) { r.always(symbols(math.MaxUint64), r.Hosts[2].Port(1)) }, report.Warning, "counter_saturated", "'perfquery -R 3 1'"},
		{"old counts", 0, func(r *rig) { r.always(symbols(700), r.Hosts[2].Port(1), r.Spines[0].Port(1), r.Spines[1].Port(2)) }, report.Info, "old_errors", "3 links"},
		{name: "old restarts", plant: func(r *rig) { r.always(downs(3), r.Leaves[0].Port(2)) }},
		{"an incast", 0, incast, report.Info, "congestion", "leaf008[1] > node0029 HCA-1[1]: the link is full, at 192 of 200 Gb/s; " +
			"3 ports wait up to 60%"},
		{"an incast over a threshold", 0, func(r *rig) {
			incast(r)
			r.options.Settings = mustParse(t, "threshold congestion_warning 50%")
		}, report.Warning, "congestion", ""},
		{"a slow receiver", 0, func(r *rig) { r.waitFor(0.8, r.Leaves[7].Port(1)) }, report.Info, "congestion", "accepts only 32 of 200 Gb/s"},
		{name: "a little waiting", plant: func(r *rig) { r.waitFor(0.02, r.Leaves[7].Port(1)) }},
	})
}

func TestCongestionIsApartFromDamage(t *testing.T) {
	r := newRig(32)
	p := r.Leaves[7].Port(1)
	r.waitFor(0.8, p)
	r.raise(func(c *counters) { c.PortRcvErrors = 1 }, p)
	if found := r.check(t).Findings; len(found) != 2 || found[0].Kind.Name != "link_errors" || found[1].Kind.Name != "congestion" {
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
	rep := (&rig{Tree: fabrictest.FatTree(fabrictest.Options{Samples: 1})}).check(t)
	if c := rep.Coverage; c.Complete || c.BERBound != nil || c.Interval != nil || !strings.Contains(textOf(rep), "only one sample") {
		t.Error(textOf(rep))
	}
}

func TestUnreadCountersAreNamed(t *testing.T) {
	r := newRig(12)
	p := r.Hosts[4].Port(1)
	r.Put(p.Node, replay.KeyOf(p, mad.Kind{Class: mad.ClassPerformance, ID: mad.ClassPortInfoID}, 0, nil, 0), replay.Answer{Silent: true})
	rep := r.check(t)
	wantNothing(t, rep)
	if text := textOf(rep); !strings.Contains(text, "47 of 48 ports read") || !strings.Contains(text, "counters of node0005 HCA-1: no answer") {
		t.Error(text)
	}
}
