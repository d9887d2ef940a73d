package paths

import "ibkit/fabric"

// Break is a set of broken routes that look to have one cause. An empty table breaks the routes to many
// ends, and an end that was never routed breaks them at many switches, so routes belong together if they
// share the switch at fault or the receiver's switch.
type Break struct {
	Pairs     int
	Switches  []*fabric.Node // those at fault
	Receivers []*fabric.Port
	Example   Route
}

// Route is the way of one pair.
type Route struct {
	Pair
	At *fabric.Node // where it ends, or enters its circle
	// Exits is the ports of the circle, or the port by which the packets go astray. It is empty if At discards them.
	Exits []*fabric.Port
}

// breaks gathers broken routes, and joins them by union-find over the switches.
type breaks struct {
	*network
	parent    []int32
	atFault   []bool
	pairs     []int // by the receiver's switch, as are the next two
	receivers [][]*fabric.Port
	examples  []Route
}

func newBreaks(net *network) *breaks {
	n := len(net.switches)
	b := &breaks{net, make([]int32, n), make([]bool, n), make([]int, n), make([][]*fabric.Port, n), make([]Route, n)}
	for i := range b.parent {
		b.parent[i] = int32(i)
	}
	return b
}

func (b *breaks) root(at int32) int32 {
	for b.parent[at] != at {
		b.parent[at] = b.parent[b.parent[at]]
		at = b.parent[at]
	}
	return at
}

func (b *breaks) addHole(t *tree, from int32) { b.blame(t, t.hops[from].last, b.add(t, from)) }

func (b *breaks) addCircle(t *tree, from int32) {
	example, entry := b.add(t, from), t.hops[from].last
	b.blame(t, entry, example)
	for at := t.hops[entry].next; at != entry; at = t.hops[at].next {
		b.blame(t, at, example)
	}
}

// add counts the senders of a switch. If theirs is the first broken route to the tree's home, it returns
// the example to complete.
func (b *breaks) add(t *tree, from int32) *Route {
	b.pairs[t.home] += t.sendersAt(from)
	known := b.receivers[t.home]
	if len(known) == 0 || known[len(known)-1] != t.to {
		b.receivers[t.home] = append(known, t.to)
	}
	if len(known) > 0 {
		return nil
	}
	b.examples[t.home] = Route{Pair: Pair{t.senderAt(from), t.to, t.lid}, At: t.switches[t.hops[from].last].node}
	return &b.examples[t.home]
}

func (b *breaks) blame(t *tree, at int32, example *Route) {
	b.atFault[at] = true
	b.parent[b.root(at)] = b.root(t.home)
	if out := t.hops[at].out; example != nil && out != none {
		example.Exits = append(example.Exits, t.channels[out].port)
	}
}

func (b *breaks) list() (list []Break) {
	place := map[int32]int{}
	for _, home := range b.homes {
		if b.pairs[home] == 0 {
			continue
		}
		if _, listed := place[b.root(home)]; !listed {
			place[b.root(home)] = len(list)
			list = append(list, Break{Example: b.examples[home]})
		}
		one := &list[place[b.root(home)]]
		one.Pairs += b.pairs[home]
		one.Receivers = append(one.Receivers, b.receivers[home]...)
	}
	for at, s := range b.switches {
		if b.atFault[at] {
			one := &list[place[b.root(int32(at))]]
			one.Switches = append(one.Switches, s.node)
		}
	}
	return list
}
