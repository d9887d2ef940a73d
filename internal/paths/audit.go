package paths

import "ibkit/fabric"

// Audit is what is wrong with the routes among some ends.
type Audit struct {
	Pairs   int
	Unknown int // pairs whose route meets an unread table, or a node that did not answer

	Holes    []Break // tables that lack an entry, or deliver to the wrong port
	Circles  []Break // forwarding loops
	DeadEnds []DeadEnd

	// Lopsided is the switches that spread traffic badly over their uplinks, the worst first.
	Lopsided []Spread
}

// DeadEnd is a port that routes lead into, though it carries no traffic.
type DeadEnd struct {
	Port  *fabric.Port
	Pairs int
}

// Inspect follows the routes among ends, which are out of [Ends].
func Inspect(f *fabric.Fabric, tiers *fabric.Tiers, ends []*fabric.Port) *Audit {
	net := newNetwork(f, ends)
	audit := new(Audit)
	holes, circles, loads := newBreaks(net), newBreaks(net), newLoads(net, tiers)
	lost := make([]int, len(net.channels))
	for t := range net.trees() {
		audit.Pairs += t.pairs()
		loads.add(t)
		for _, from := range net.homes {
			switch h, pairs := t.hops[from], t.sendersAt(from); {
			case pairs == 0:
			case h.fate == unknown:
				audit.Unknown += pairs
			case h.fate == deadEnd:
				lost[t.hops[h.last].out] += pairs
			case h.fate == dropped:
				holes.addHole(t, from)
			case h.fate == circling:
				circles.addCircle(t, from)
			}
		}
	}
	for c, pairs := range lost {
		if pairs > 0 {
			audit.DeadEnds = append(audit.DeadEnds, DeadEnd{net.channels[c].port, pairs})
		}
	}
	audit.Holes, audit.Circles, audit.Lopsided = holes.list(), circles.list(), loads.lopsided()
	return audit
}
