package paths

import (
	"iter"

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

// passesOn reports whether packets leave the switch, on a route that does not circle.
func (h *hop) passesOn() bool { return h.fate == delivered || h.next != none && h.fate != circling }

// receiver is one LID of an end.
type receiver struct {
	to   *fabric.Port
	home int32
	lid  mad.LID
}

// receivers yields each LID of each end, home by home.
func (net *network) receivers() iter.Seq[receiver] {
	return func(yield func(receiver) bool) {
		for _, home := range net.homes {
			for _, to := range net.switches[home].ends {
				for _, lid := range lidsOf(to) {
					if !yield(receiver{to, home, lid}) {
						return
					}
				}
			}
		}
	}
}

// tree is the routes from every end to one receiver.
type tree struct {
	*network
	receiver
	hops []hop   // by switch
	used []int32 // the switches on those routes
}

func (net *network) newTree() *tree { return &tree{network: net, hops: make([]hop, len(net.switches))} }

// trees yields the tree of each receiver. It is valid only until the next.
func (net *network) trees() iter.Seq[*tree] {
	return func(yield func(*tree) bool) {
		t := net.newTree()
		for t.receiver = range net.receivers() {
			t.grow()
			if !yield(t) {
				return
			}
		}
	}
}

// pairs counts the senders to the receiver.
func (t *tree) pairs() int { return t.inPlane[t.switches[t.home].plane] - 1 }

// sendersAt counts those on one switch.
func (t *tree) sendersAt(at int32) int { return t.senders(at, t.home) }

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
		t.hops[at] = t.step(at)
		if t.hops[at].next != none {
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
	case t.to.SharesAddress(c.port.Peer):
		h.fate = delivered
	case c.port.Peer == nil && (c.port.Info == nil || c.port.Up()):
		h.fate = unknown
	case !Carries(c.port):
		h.fate = deadEnd
	}
	return h
}
