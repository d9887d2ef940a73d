package paths

import (
	"iter"
	"math/bits"
	"slices"

	"ibkit/fabric"
)

// waits is the channel dependency graph: for each channel, the ports of the switch behind it by which its
// packets go on to a further switch. A cycle in it can deadlock.
type waits struct {
	*network
	onward [][4]uint64 // a bit for each port
}

func newWaits(net *network) *waits { return &waits{net, make([][4]uint64, len(net.channels))} }

func (w *waits) add(t *tree) {
	for _, at := range t.used {
		h := &t.hops[at]
		if h.fate == circling || h.next == none || t.hops[h.next].next == none {
			continue
		}
		port := t.hops[h.next].out - t.switches[h.next].first
		w.onward[h.out][port/64] |= 1 << (port % 64)
	}
}

// after yields the channels that c waits for.
func (w *waits) after(c int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range w.onward[c] {
			for ; word != 0; word &= word - 1 {
				if !yield(w.switches[w.channels[c].to].first + int32(64*i+bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// cycle returns the ports of a short cycle, or nil if there is none.
func (w *waits) cycle() []*fabric.Port {
	state := make([]fate, len(w.channels))
	for c := range w.channels {
		if on := w.search(int32(c), state); on != none {
			return w.shortestThrough(on)
		}
	}
	return nil
}

// search goes depth first from c, and returns a channel that lies on a cycle, or none.
func (w *waits) search(c int32, state []fate) int32 {
	switch state[c] {
	case pending:
		return c
	case delivered:
		return none
	}
	state[c] = pending
	for next := range w.after(c) {
		if on := w.search(next, state); on != none {
			return on
		}
	}
	state[c] = delivered
	return none
}

func (w *waits) shortestThrough(start int32) (ports []*fabric.Port) {
	before := slices.Repeat([]int32{none}, len(w.channels))
	for queue := []int32{start}; before[start] == none; queue = queue[1:] {
		for next := range w.after(queue[0]) {
			if before[next] == none {
				before[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	for c := start; len(ports) == 0 || c != start; {
		c = before[c]
		ports = append(ports, w.channels[c].port)
	}
	slices.Reverse(ports)
	return ports
}
