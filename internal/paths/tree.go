package paths

import (
	"iter"
	"slices"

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
				for lid := range lidsOf(to) {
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
	entries []entry // the receiver's, by switch
	hops    []hop   // by switch
	used    []int32 // the switches on those routes
}

func (net *network) newTree() *tree { return &tree{network: net, hops: make([]hop, len(net.switches))} }

// trees yields the tree of each receiver. It is valid only until the next.
func (net *network) trees() iter.Seq[*tree] {
	return func(yield func(*tree) bool) {
		t := net.newTree()
		var entries []entry
		for batch := range slices.Chunk(slices.Collect(net.receivers()), receiversAtOnce) {
			entries = net.lookUp(entries, batch...)
			for i, r := range batch {
				t.grow(r, entries[i*len(net.switches):])
				if !yield(t) {
					return
				}
			}
		}
	}
}

// entry is the port by which a table sends on the packets for one LID, or one of these.
type entry int16

const (
	noWayOn entry = 0
	unread  entry = -1
)

// receiversAtOnce is how many entries are read from one table before the next, which keeps it in the processor's cache.
const receiversAtOnce = 1024

// lookUp returns the entries of all switches for one receiver after the other. It overwrites room, if that is large enough.
func (net *network) lookUp(room []entry, receivers ...receiver) []entry {
	size := len(receivers) * len(net.switches)
	entries := slices.Grow(room[:0], size)[:size]
	for at := range net.switches {
		n := net.switches[at].node
		for i := range receivers {
			number, known := n.Forward(receivers[i].lid)
			e := entry(number)
			if !known {
				e = unread
			} else if number == mad.NoRoute || number > n.Info.NumPorts {
				e = noWayOn
			}
			entries[i*len(net.switches)+at] = e
		}
	}
	return entries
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

func (t *tree) grow(r receiver, entries []entry) {
	t.receiver, t.entries = r, entries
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
		h := t.step(at)
		t.hops[at] = h
		if h.next != none {
			at = h.next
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
	h := hop{out: none, next: none, last: at, fate: dropped}
	number := t.entries[at]
	if number == unread {
		h.fate = unknown
	}
	if number <= noWayOn {
		return h
	}
	h.out = t.switches[at].first + int32(number)
	switch c := &t.channels[h.out]; {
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
