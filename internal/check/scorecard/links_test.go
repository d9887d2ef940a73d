package scorecard

import (
	"math"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

type counters = mad.PortCountersExtended

func narrowLink(t *trial) *fault {
	cable := t.anyCable()
	link := cable[0].Link()
	if link.Width == mad.Width1x {
		return nil // a plane has one lane
	}
	width := mad.Width1x
	if link.Width == mad.Width4x && link.Speed >= mad.HDR {
		width = one(t, mad.Width1x, mad.Width2x)
	}
	fabrictest.Retrain(cable[0], width, link.Speed)
	return newFault("link_degraded").on(cable...)
}

func slowLink(t *trial) *fault {
	cable := t.anyCable()
	link := cable[0].Link()
	speed := one(t, mad.SDR, mad.FDR, link.Speed/2)
	for _, p := range t.someLinks(cable) {
		fabrictest.Retrain(p, link.Width, speed)
	}
	return newFault("link_degraded").on(cable...)
}

func stuckLink(t *trial) *fault {
	cable := t.anyCable()
	setState(one(t, mad.PortInit, mad.PortArmed), t.someLinks(cable)...)
	return newFault("link_stuck").on(cable...)
}

func setState(state mad.PortState, links ...*fabric.Port) {
	for _, p := range links {
		p.Info.PortState, p.Peer.Info.PortState = state, state
	}
}

func mismatchedLink(t *trial) *fault {
	cable, ofMTU := t.anyCable(), t.IntN(2) == 0
	for _, p := range t.eitherEnd(t.someLinks(cable)) {
		if ofMTU {
			p.Info.NeighborMTU = mad.MTU2048
		} else {
			p.Info.OperationalVLs--
		}
	}
	return newFault("link_mismatch").on(cable...)
}

func disabledPort(t *trial) *fault {
	cable := t.anyCable()
	if cable[0].Node.IsHost() && t.hidesHosts(cable[0].Node) {
		return nil
	}
	f, ports := newFault("port_disabled").on(cable...), peers(cable)
	if cable[0].Node.IsSwitch() {
		ports = t.eitherEnd(cable)
	}
	t.unplug(cable...)
	for _, p := range ports {
		p.Info.PhysState = mad.PhysDisabled
	}
	return f
}

// record enters a cable in the ledger of isolated ports, by its upper end.
func (t *trial) record(cable fabrictest.Cable) {
	if t.options.Ledger == nil {
		t.options.Ledger = new(ledger.Ledger)
	}
	for _, p := range cable {
		t.options.Ledger.Entries = append(t.options.Ledger.Entries, &ledger.Entry{
			Port: ledger.EndOf(p.Peer, p.Peer.Node.ShortName()), Peer: new(ledger.EndOf(p, p.Node.ShortName())),
			Isolated: &ledger.Act{Time: t.Time.Add(-time.Hour), Who: "root", Reason: "errors", Confirmed: true},
		})
	}
}

func isolatedPort(t *trial) *fault {
	cable := t.take(one(t, t.free(t.HostCables, t.Trunks)...))
	f, ports := newFault("port_isolated").on(cable...).note(), peers(cable)
	t.record(cable)
	t.unplug(cable...)
	for _, p := range ports {
		p.Info.PhysState = mad.PhysDisabled
	}
	t.mustRoute = true
	return f
}

func isolationLost(t *trial) *fault {
	cable := t.take(one(t, t.free(t.HostCables, t.Trunks)...))
	t.record(cable)
	return newFault("isolation_lost").on(cable...)
}

func localPortDown(t *trial) *fault {
	f := newFault("local_port_down").on(t.HostCables[0]...)
	t.unplug(t.HostCables[0]...)
	return f
}

func lostPlane(t *trial) *fault {
	cable := t.anyCable()
	f := newFault("lost_plane").on(cable...)
	t.unplug(one(t, cable...))
	return f
}

func flappingLink(t *trial) *fault {
	cable, downs := t.anyCable(), t.between(1, 5)
	links := t.someLinks(cable)
	for _, p := range slices.Concat(links, peers(links)) {
		t.Add(p, 1, func(c *counters) {
			c.LinkDownedCounter, c.SymbolErrorCounter = c.LinkDownedCounter+downs, c.SymbolErrorCounter+40*downs
		})
	}
	return newFault("link_flapping").on(cable...)
}

func oftenDown(t *trial) *fault {
	cable, downs := t.trunk(), t.between(10, 200)
	for _, p := range slices.Concat(cable, peers(cable)) {
		t.Add(p, 0, func(c *counters) { c.LinkDownedCounter += downs })
	}
	return newFault("link_flapping").on(cable...)
}

// manyErrors returns from 10 to 10,000, evenly by their logarithm.
func (t *trial) manyErrors() uint64 { return uint64(math.Pow(10, 1+3*t.Float64())) }

func linkErrors(t *trial) *fault {
	cable, n := t.anyCable(), t.manyErrors()
	raise := one(t,
		func(c *counters) { c.SymbolErrorCounter += n },
		func(c *counters) { c.PortRcvErrors += n },
		func(c *counters) {
			c.SymbolErrorCounter, c.PortRcvErrors = c.SymbolErrorCounter+n, c.PortRcvErrors+n/10
		},
		func(c *counters) { c.LinkErrorRecoveryCounter += min(n, 100) })
	for _, p := range t.eitherEnd(t.someLinks(cable)) {
		t.Add(p, 1, raise)
	}
	return newFault("link_errors").on(cable...)
}

func discards(t *trial) *fault {
	cable, n := t.anyCable(), t.manyErrors()
	for _, p := range peers(t.someLinks(cable)) {
		t.Add(p, 1, func(c *counters) { c.PortXmitDiscards += n })
	}
	return newFault("packets_dropped").on(cable...)
}

// fullCounter gives a node the narrow error counters of older firmware, and fills one.
func fullCounter(t *trial) *fault {
	cable := t.anyCable()
	p := one(t, t.eitherEnd(cable)...)
	narrow := mad.Encode(mad.ClassPortInfo{BaseVersion: 1, ClassVersion: 1, CapabilityMask: uint16(fabrictest.Caps & 0xffff)})
	t.Put(p.Node, replay.KeyOf(p, mad.Kind{Class: mad.ClassPerformance, ID: mad.ClassPortInfoID}, 0, nil, 0), replay.Answer{Data: narrow})
	t.Add(p, 0, one(t, func(c *counters) { c.SymbolErrorCounter = math.MaxUint16 }, func(c *counters) { c.PortRcvErrors = math.MaxUint16 }))
	return newFault("counter_saturated").on(cable...)
}

func oldErrors(t *trial) *fault {
	cable, n := t.anyCable(), t.manyErrors()
	for _, p := range t.eitherEnd(cable) {
		t.Add(p, 0, func(c *counters) { c.PortRcvErrors += n })
	}
	return newFault("old_errors").on(cable...).note()
}

// slowReceiver makes the port in front of a host wait for credit. Its tick is the time of one byte on a lane.
func slowReceiver(t *trial) *fault {
	cable, share := t.hostCable(), 0.2+0.7*t.Float64()
	for _, p := range peers(cable) {
		tick := float64(8*p.Link().Width.Lanes()) / (p.Link().DataGbps() * 1e9)
		t.Add(p, 1, func(c *counters) { c.PortXmitWait += uint64(share * fabrictest.Interval.Seconds() / tick) })
		t.Set(p, mad.PortSamplesControl{PortSelect: p.Number}, 0)
	}
	return newFault("congestion").on(cable...).note()
}

func restart(t *trial) *fault {
	f := newFault("node_restarted")
	nodes := t.wholeHost()
	if t.IntN(2) == 0 {
		f.note()
	} else {
		nodes = t.wholeSwitch(t.Leaves, t.Spines)
	}
	if nodes == nil {
		return nil
	}
	downs := t.between(1, 2)
	for _, p := range linksOf(nodes...) {
		if !slices.Contains(nodes, p.Peer.Node) && !p.Peer.Node.IsAggregationNode() {
			t.Add(p.Peer, 1, func(c *counters) {
				c.LinkDownedCounter, c.PortXmitDiscards = c.LinkDownedCounter+downs, c.PortXmitDiscards+20
			})
		} else {
			t.Add(p.Peer, 1, func(c *counters) { *c = counters{PortRcvPkts: 5} })
		}
		t.Add(p, 1, func(c *counters) { *c = counters{PortRcvPkts: 5} })
	}
	return f.at(nodes...)
}
