package fabrictest

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

const (
	blockSize = len(mad.LinearForwardingTable{}.Ports)
	// spineToOtherPod counts the switches from a spine to a leaf of another pod, both included.
	spineToOtherPod = 4
)

// Route gives each switch a table of shortest routes, spread over its ports by destination LID. The
// tables end at each switch's LinearFDBTop. The routes to an adapter stay within each of its planes.
func Route(f *fabric.Fabric) {
	switches := f.Switches()
	index := make(map[*fabric.Node]int32, len(switches))
	for i, n := range switches {
		index[n] = int32(i)
	}
	r := router{links: make([][]link, len(switches)), tables: make([][]mad.LinearForwardingTable, len(switches))}
	for i, n := range switches {
		r.tables[i] = emptyTable(n)
		for p := range n.Ports() {
			if p.Peer != nil && p.Peer.Node.IsSwitch() {
				r.links[i] = append(r.links[i], link{p.Number, index[p.Peer.Node], p.JoinsPlanes()})
			}
		}
	}
	for i, n := range switches {
		r.towards(int32(i), n)
	}
}

type link struct {
	port        mad.PortNum
	peer        int32
	joinsPlanes bool
}

// router holds the switches by number.
type router struct {
	links  [][]link
	tables [][]mad.LinearForwardingTable
}

func emptyTable(n *fabric.Node) []mad.LinearForwardingTable {
	var empty mad.LinearForwardingTable
	for i := range empty.Ports {
		empty.Ports[i] = mad.NoRoute
	}
	blocks := make([]mad.LinearForwardingTable, int(n.Switch.LinearFDBTop)/blockSize+1)
	n.Unicast = new(fabric.UnicastTable)
	for i := range blocks {
		blocks[i] = empty
		n.Unicast.SetBlock(i, &blocks[i])
	}
	return blocks
}

func (r router) set(at int32, lid int, port mad.PortNum) {
	if table := r.tables[at]; lid/blockSize < len(table) {
		table[lid/blockSize].Ports[lid%blockSize] = port
	}
}

// towards routes the LIDs of one switch and of its hosts.
func (r router) towards(target int32, n *fabric.Node) {
	var lids []int
	for p := range n.Ports() {
		owner := p
		if p.Number > 0 {
			owner = p.Peer
		}
		if owner != nil && owner.Base() == owner && owner.LID().Unicast() {
			lids = append(lids, int(owner.LID()))
			r.set(target, int(owner.LID()), p.Number)
		}
	}
	if len(n.Planes()) > 1 && n.Port(0).LID().Unicast() {
		r.search(target, lids[:1], true)
	}
	r.search(target, lids, false)
}

// search goes outwards from a switch, and routes the LIDs back to it.
func (r router) search(target int32, lids []int, acrossPlanes bool) {
	distance := make([]int8, len(r.links)) // from 1; 0 is not yet reached
	distance[target] = 1
	var exits []mad.PortNum
	for queue := []int32{target}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		exits = exits[:0]
		for _, l := range r.links[at] {
			if l.joinsPlanes && !acrossPlanes {
				continue
			}
			switch distance[l.peer] {
			case 0:
				distance[l.peer] = distance[at] + 1
				queue = append(queue, l.peer)
			case distance[at] - 1:
				exits = append(exits, l.port)
			}
		}
		for i := 0; len(exits) > 0 && i < len(lids); i++ {
			// A spine sees only the LIDs that its leaves chose it for, so it goes by their next digit.
			choice := lids[i]
			if distance[at] == spineToOtherPod {
				choice /= len(exits)
			}
			r.set(at, lids[i], exits[choice%len(exits)])
		}
	}
}
