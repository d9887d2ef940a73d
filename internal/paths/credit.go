package paths

import (
	"iter"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/paths/digraph"
)

// Waits is the channel dependency graph of some routes, as it is if all traffic shares one virtual lane. A port waits
// for the ports of the next switch by which its packets go on. A cycle in it is a credit loop, and can deadlock.
//
// Lanes can only break these cycles, so no other turn can be part of a credit loop.
type Waits struct {
	usage     *Usage
	component []int32 // by channel
}

// Waits returns the dependencies among the ports that the routes use.
func (u *Usage) Waits() *Waits {
	return &Waits{u, u.graph().Components()}
}

func (u *Usage) graph() digraph.Graph { return digraph.Graph{Size: len(u.channels), Next: u.after} }

// after yields the channels that c waits for.
func (u *Usage) after(c int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for number := range u.onward[c].all() {
			next := u.switches[u.channels[c].to].first + number
			if u.channels[next].to != none && !yield(next) {
				return
			}
		}
	}
}

// Loop returns the ports of a short cycle, each of which waits for the next. It returns nil if there is none.
func (w *Waits) Loop() []*fabric.Port {
	cycle := w.usage.graph().CycleIn(w.component)
	if cycle == nil {
		return nil
	}
	return lists.Map(cycle, func(c int32) *fabric.Port { return w.usage.channels[c].port })
}

// OnLoop reports whether a turn that the routes take is part of any cycle.
func (w *Waits) OnLoop(t Turn) bool {
	before := t.In.Peer
	return before.Node.IsSwitch() && w.component[w.usage.channelOf(before)] == w.component[w.usage.channelOf(t.Out)]
}

// LoopTurns yields all the turns that are part of a cycle.
func (w *Waits) LoopTurns() iter.Seq[Turn] {
	channels := w.usage.channels
	return func(yield func(Turn) bool) {
		for c := range int32(len(channels)) {
			for next := range w.usage.after(c) {
				if w.component[c] == w.component[next] && !yield(Turn{channels[c].port.Peer, channels[next].port}) {
					return
				}
			}
		}
	}
}
