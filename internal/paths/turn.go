package paths

import "ibkit/fabric"

// Through returns a route among ends that leaves one switch by first, and the next by second. It returns nil
// if there is none.
func Through(f *fabric.Fabric, ends []*fabric.Port, first, second *fabric.Port) *Route {
	net := newNetwork(f, ends)
	t := &tree{network: net, hops: make([]hop, len(net.switches))}
	for _, t.to = range ends {
		for _, t.lid = range lidsOf(t.to) {
			a, _ := first.Node.Forward(t.lid)
			b, _ := second.Node.Forward(t.lid)
			if a != first.Number || b != second.Number {
				continue
			}
			t.home = net.index[t.to.Peer.Node]
			if from := t.senderThrough(net.index[first.Node]); from != nil {
				return &Route{From: from, To: t.to, LID: t.lid, At: second.Node}
			}
		}
	}
	return nil
}

// senderThrough grows the tree until it takes in a switch, and returns the end whose route did.
func (t *tree) senderThrough(at int32) *fabric.Port {
	clear(t.hops)
	t.used = t.used[:0]
	for _, from := range t.homes {
		if t.sendersAt(from) == 0 {
			continue
		}
		if t.follow(from); t.hops[at].fate != unvisited {
			return t.senderAt(from)
		}
	}
	return nil
}
