package paths

import (
	"slices"

	"ibkit/fabric"
)

// Crossings is how many pairs cross each of some places.
type Crossings struct {
	Pairs   int
	Unknown int   // pairs whose route could not be followed to its end
	At      []int // by place; a pair counts once, however much of a place it crosses
}

// Cross counts the pairs among ends, which are out of [Ends], that cross each place. A place is a list of
// ports, each of which stands for its cable in both directions; port 0 stands for the whole switch.
func Cross(f *fabric.Fabric, ends []*fabric.Port, places [][]*fabric.Port) Crossings {
	net := newNetwork(f, ends)
	c := &crossing{Crossings: Crossings{At: make([]int, len(places))}, marks: net.mark(places), seen: make([]int, len(places))}
	c.starts = make([][]start, len(net.switches))
	for _, home := range net.homes {
		c.starts[home] = c.startsAt(net, home)
	}
	for t := range net.trees() {
		c.Pairs += t.pairs()
		own := c.marks[net.channelOf(t.to.Peer)]
		for _, from := range net.homes {
			if t.sendersAt(from) > 0 {
				c.walk(t, from, own)
			}
		}
	}
	return c.Crossings
}

type crossing struct {
	Crossings
	marks  [][]int   // the places of each channel
	starts [][]start // by switch
	seen   []int     // by place: the last walk that crossed it
	walks  int
}

// start is a place that holds the own cables of some of a switch's ends.
type start struct{ place, ends int }

func (net *network) mark(places [][]*fabric.Port) [][]int {
	marks := make([][]int, len(net.channels))
	for place, ports := range places {
		for _, p := range ports {
			for _, end := range []*fabric.Port{p, p.Peer} {
				if end == nil || !end.Node.IsSwitch() {
					continue
				}
				if c := net.channelOf(end); !slices.Contains(marks[c], place) {
					marks[c] = append(marks[c], place)
				}
			}
		}
	}
	return marks
}

func (c *crossing) startsAt(net *network, home int32) (starts []start) {
	ends := map[int]int{}
	for _, p := range net.switches[home].ends {
		for _, place := range c.marks[net.channelOf(p.Peer)] {
			ends[place]++
		}
	}
	for place, count := range ends {
		starts = append(starts, start{place, count})
	}
	return starts
}

// walk counts the senders of one switch. own is the places of the receiver's cable, which is the pairs'
// concern even if their route breaks before it.
func (c *crossing) walk(t *tree, from int32, own []int) {
	c.walks++
	pairs := t.sendersAt(from)
	if t.hops[from].fate == unknown {
		c.Unknown += pairs
	}
	c.count(own, pairs)
	for at, left := from, len(t.used); at != none && left > 0; at, left = t.hops[at].next, left-1 {
		c.count(c.marks[t.switches[at].first], pairs)
		if out := t.hops[at].out; out != none {
			c.count(c.marks[out], pairs)
		}
	}
	for _, s := range c.starts[from] {
		if c.seen[s.place] != c.walks {
			c.At[s.place] += s.ends
		}
	}
}

func (c *crossing) count(places []int, pairs int) {
	for _, place := range places {
		if c.seen[place] != c.walks {
			c.seen[place] = c.walks
			c.At[place] += pairs
		}
	}
}
