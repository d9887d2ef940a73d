package paths

import (
	"cmp"
	"slices"

	"ibkit/fabric"
)

// An uplink is overloaded with more than overload times its fair share, and idle with nothing. Either
// counts only if it is off by at least slack LIDs, since a few cannot be spread evenly.
const (
	overload = 2
	slack    = 4
)

// Spread is how a switch divides the receivers among its uplinks.
type Spread struct {
	Switch  *fabric.Node
	Uplinks []Uplink
	Worst   Uplink // the most overloaded, or else an idle one
}

// Uplink is the load of one port.
type Uplink struct {
	Port *fabric.Port
	LIDs int // the receivers to which some end sends through it
	// Fair is what it would have if each receiver were shared among the uplinks that are nearest to it. In an
	// irregular tree that differs from one uplink to the next.
	Fair float64
}

// Overloaded reports whether the port has far more than its share.
func (u Uplink) Overloaded() bool {
	return float64(u.LIDs) > overload*u.Fair && float64(u.LIDs) >= u.Fair+slack
}

// Idle reports whether the port has nothing, though it should have a good deal.
func (u Uplink) Idle() bool { return u.LIDs == 0 && u.Fair >= slack }

// excess ranks the uplinks that are out of balance, from 1 up. It is 0 for the others.
func (u Uplink) excess() float64 {
	switch {
	case u.Overloaded():
		return float64(u.LIDs) / max(u.Fair, 1)
	case u.Idle():
		return 1
	}
	return 0
}

// loads counts the receivers on each uplink.
type loads struct {
	*network
	uplinks  [][]int32 // by switch
	isUplink []bool    // by channel, as are the next two
	lids     []int
	fair     []float64

	home     int32   // the receivers' switch, for the next two
	distance []int32 // from each switch to it
	climbing []int   // how many of its LIDs each switch has sent up, not yet shared out in fair
}

func newLoads(net *network, tiers *fabric.Tiers) *loads {
	switches, channels := len(net.switches), len(net.channels)
	l := &loads{
		network: net, uplinks: make([][]int32, switches), distance: make([]int32, switches), climbing: make([]int, switches),
		isUplink: make([]bool, channels), lids: make([]int, channels), fair: make([]float64, channels), home: none,
	}
	for i, c := range net.channels {
		if c.to != none && tiers.IsUplink(c.port) {
			at := net.index[c.port.Node]
			l.isUplink[i], l.uplinks[at] = true, append(l.uplinks[at], int32(i))
		}
	}
	return l
}

func (l *loads) add(t *tree) {
	if t.home != l.home {
		l.shareOut()
		l.home = t.home
		l.measure(t.home, l.distance)
	}
	for _, at := range t.used {
		// A detour is the engine's way round a forbidden turn, where it had no choice to make.
		if h := &t.hops[at]; h.next != none && l.isUplink[h.out] && l.distance[h.next] < l.distance[at] {
			l.lids[h.out]++
			l.climbing[at]++
		}
	}
}

func (l *loads) nearer(at, c int32) bool { return l.distance[l.channels[c].to] < l.distance[at] }

func (l *loads) shareOut() {
	var choices []int32
	for at, lids := range l.climbing {
		if lids == 0 {
			continue
		}
		choices = slices.DeleteFunc(append(choices[:0], l.uplinks[at]...), func(c int32) bool { return !l.nearer(int32(at), c) })
		for _, c := range choices {
			l.fair[c] += float64(lids) / float64(len(choices))
		}
	}
	clear(l.climbing)
}

func (l *loads) lopsided() (list []Spread) {
	l.shareOut()
	for at, uplinks := range l.uplinks {
		s := Spread{Switch: l.switches[at].node}
		for _, c := range uplinks {
			u := Uplink{l.channels[c].port, l.lids[c], l.fair[c]}
			s.Uplinks = append(s.Uplinks, u)
			if u.excess() > s.Worst.excess() {
				s.Worst = u
			}
		}
		if s.Worst.Port != nil {
			list = append(list, s)
		}
	}
	slices.SortStableFunc(list, func(a, b Spread) int { return cmp.Compare(b.Worst.excess(), a.Worst.excess()) })
	return list
}
