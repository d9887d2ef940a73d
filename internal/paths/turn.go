package paths

import (
	"iter"
	"math/bits"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Pair is a sender, and one LID of a receiver.
type Pair struct {
	From, To *fabric.Port
	LID      mad.LID
}

// Turn is a way through a switch.
type Turn struct {
	In, Out *fabric.Port
}

// Follow returns the turns that the tables give a pair, as far as its packets get.
func (p Pair) Follow() (turns []Turn, arrives bool) {
	for out := p.From; Carries(out); {
		in := out.Peer
		if !in.Node.IsSwitch() {
			return turns, p.To.SharesAddress(in)
		}
		number, known := in.Node.Forward(p.LID)
		out = in.Node.Port(number)
		circles := slices.ContainsFunc(turns, func(t Turn) bool { return t.Out == out })
		if !known || number == 0 || out == nil || circles {
			break
		}
		turns = append(turns, Turn{in, out})
	}
	return turns, false
}

// portSet has a bit for each port of a switch.
type portSet [4]uint64

func (s *portSet) add(number mad.PortNum)      { s[number/64] |= 1 << (number % 64) }
func (s *portSet) has(number mad.PortNum) bool { return s[number/64]>>(number%64)&1 != 0 }

func (s *portSet) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Usage is the turns that the routes among some ends take. Routes that circle are left out.
type Usage struct {
	*network
	onward   []portSet // by channel: the ports by which its packets leave the switch behind it
	fromEnds []portSet // by switch: the ports by which the packets of its own ends leave
}

// Use follows the routes among ends, which are out of [Ends].
func Use(f *fabric.Fabric, ends []*fabric.Port) *Usage {
	net := newNetwork(f, ends)
	u := &Usage{net, make([]portSet, len(net.channels)), make([]portSet, len(net.switches))}
	for t := range u.trees() {
		u.add(t)
	}
	return u
}

func (u *Usage) add(t *tree) {
	for _, at := range t.used {
		h := &t.hops[at]
		if !h.passesOn() {
			continue
		}
		if t.sendersAt(at) > 0 {
			u.fromEnds[at].add(mad.PortNum(h.out - t.switches[at].first))
		}
		if h.next != none && t.hops[h.next].passesOn() {
			u.onward[h.out].add(mad.PortNum(t.hops[h.next].out - t.switches[h.next].first))
		}
	}
}

// Entries returns the ports of a switch from which routes go on to its port out, in order.
func (u *Usage) Entries(out *fabric.Port) (entries []*fabric.Port) {
	at := u.index[out.Node]
	channels := u.channelsOf(at)
	entries = make([]*fabric.Port, 0, len(channels))
	for _, c := range channels {
		in := c.port
		fromSwitch := c.to != none && u.onward[u.switches[c.to].first+int32(c.farPort)].has(out.Number)
		fromEnd := c.toEnd && in != out && u.fromEnds[at].has(out.Number)
		if fromSwitch || fromEnd {
			entries = append(entries, in)
		}
	}
	return entries
}

// Through yields the pairs whose routes take a turn between two other switches.
func (u *Usage) Through(turn Turn) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		t := u.newTree()
		for r := range u.receivers() {
			before, _ := turn.In.Peer.Node.Forward(r.lid)
			here, _ := turn.In.Node.Forward(r.lid)
			if before != turn.In.Peer.Number || here != turn.Out.Number {
				continue
			}
			t.grow(r, u.lookUp(t.entries, r))
			if !t.eachPair(func(other Turn) bool { return other == turn }, yield) {
				return
			}
		}
	}
}

// Taking yields the pairs whose routes take a wanted turn. It offers only turns between two other switches.
func (u *Usage) Taking(wanted func(Turn) bool) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for t := range u.trees() {
			if !t.eachPair(wanted, yield) {
				return
			}
		}
	}
}

// eachPair reports false if yield did.
func (t *tree) eachPair(wanted func(Turn) bool, yield func(Pair) bool) bool {
	for _, home := range t.homes {
		if t.sendersAt(home) == 0 || !t.takes(home, wanted) {
			continue
		}
		for _, from := range t.switches[home].ends {
			if from != t.to && !yield(Pair{from, t.to, t.lid}) {
				return false
			}
		}
	}
	return true
}

func (t *tree) takes(from int32, wanted func(Turn) bool) bool {
	for h := t.hops[from]; h.fate != circling && h.next != none; h = t.hops[h.next] {
		next := t.hops[h.next]
		if next.next != none && wanted(Turn{t.channels[h.out].port.Peer, t.channels[next.out].port}) {
			return true
		}
	}
	return false
}
