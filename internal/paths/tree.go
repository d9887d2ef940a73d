package paths

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

// fate is how a route ends.
type fate uint8

const (
	unvisited fate = iota
	pending        // on the route now being followed
	delivered
	dropped  // the table has no entry, or one that leads to the wrong place
	deadEnd  // the entry names a port that carries no traffic
	circling // the route comes back to a switch that it has passed
	unknown  // the entry was not read, or leads to a node that did not answer
)

// hop is what one switch does with the packets for one LID.
type hop struct {
	out  int32 // the channel, or none
	next int32 // the switch behind it, or none
	last int32 // where the route ends: the last switch, or one in its circle
	fate fate
}

// tree is the routes from every end to one LID.
type tree struct {
	*network
	to   *fabric.Port
	home int32
	lid  mad.LID
	hops []hop   // by switch
	used []int32 // the switches on those routes
}

// eachTree calls visit for each LID of each end, home by home. The tree is valid only during the call.
func (net *network) eachTree(visit func(*tree)) {
	t := &tree{network: net, hops: make([]hop, len(net.switches))}
	for _, t.home = range net.homes {
		for _, t.to = range net.switches[t.home].ends {
			for _, t.lid = range lidsOf(t.to) {
				t.grow()
				visit(t)
			}
		}
	}
}

// sendersAt counts the ends of a switch, less the receiver.
func (t *tree) sendersAt(at int32) int {
	if at == t.home {
		return len(t.switches[at].ends) - 1
	}
	return len(t.switches[at].ends)
}

// senderAt returns the first of those.
func (t *tree) senderAt(at int32) *fabric.Port {
	ends := t.switches[at].ends
	if ends[0] == t.to {
		return ends[1]
	}
	return ends[0]
}

func (t *tree) grow() {
	clear(t.hops)
	t.used = t.used[:0]
	for _, from := range t.homes {
		if t.sendersAt(from) > 0 {
			t.follow(from)
		}
	}
}

// follow adds the route from a switch, as far as one that the tree has.
func (t *tree) follow(at int32) {
	start := len(t.used)
	for t.hops[at].fate == unvisited {
		t.used = append(t.used, at)
		if t.hops[at] = t.step(at); t.hops[at].next != none {
			at = t.hops[at].next
		}
	}
	end := t.hops[at]
	if end.fate == pending {
		end.fate = circling
	}
	for _, passed := range t.used[start:] {
		t.hops[passed].fate, t.hops[passed].last = end.fate, end.last
	}
}

func (t *tree) step(at int32) hop {
	s := &t.switches[at]
	h := hop{out: none, next: none, last: at, fate: dropped}
	number, known := s.node.Forward(t.lid)
	if !known {
		h.fate = unknown
	}
	if !known || number == 0 || number == mad.NoRoute || number > s.node.Info.NumPorts {
		return h
	}
	h.out = s.first + int32(number)
	switch c := t.channels[h.out]; {
	case c.to != none:
		h.next, h.fate = c.to, pending
	case c.port.Peer == t.to:
		h.fate = delivered
	case c.port.Peer == nil && (c.port.Info == nil || c.port.Up()):
		h.fate = unknown
	case !carries(c.port):
		h.fate = deadEnd
	}
	return h
}
