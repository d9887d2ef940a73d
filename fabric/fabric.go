package fabric

import (
	"cmp"
	"iter"
	"slices"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Fabric is a subnet, or the part of one that was seen.
type Fabric struct {
	// Nodes is in order of node GUID. Nodes that share a GUID are kept apart; see Duplicates.
	Nodes []*Node
	// Start is where discovery began: port 0 of a switch, or a port of another node. It may be nil in a
	// graph built by hand.
	Start *Port
	// Gaps lists what discovery could not read, in the order of Nodes.
	Gaps []Gap
	// Requests is how many questions discovery asked, not counting repeats.
	Requests int
	// Loss is the share of discovery's requests that were lost on the way to or from nodes that answer. Later
	// sweeps of the graph repeat their requests often enough to make up for it.
	Loss float64
	// Unknown is what the file that the graph came from does not say. It is empty after discovery.
	Unknown Unknown

	byPortGUID map[mad.GUID]*Port
	byLID      []*Port
}

// Add appends a node, with all of its ports if it is a switch and otherwise with none. Call
// [Fabric.Index] after the last change.
func (f *Fabric) Add(info mad.NodeInfo) *Node {
	n := &Node{Info: info}
	if n.IsSwitch() {
		ports := make([]Port, int(info.NumPorts)+1)
		n.ports = make([]*Port, len(ports))
		for i := range ports {
			ports[i] = Port{Node: n, Number: mad.PortNum(i), GUID: info.PortGUID, base: &ports[0]}
			n.ports[i] = &ports[i]
		}
	}
	f.Nodes = append(f.Nodes, n)
	return n
}

// Index makes a changed graph ready for use. It gives each node the shortest route from Start, by the
// lowest port numbers where there is a choice, sorts the nodes and builds the lookups. The node of
// Start keeps its own Route, on which the others build.
func (f *Fabric) Index() {
	f.route()
	slices.SortStableFunc(f.Nodes, compareNodes)
	f.byPortGUID = make(map[mad.GUID]*Port, len(f.Nodes))
	f.byLID = nil
	shared := map[mad.LID]bool{}
	for p := range f.EndPorts() {
		if f.byPortGUID[p.GUID] == nil {
			f.byPortGUID[p.GUID] = p
		}
		f.indexLIDs(p, shared)
	}
	for p := range f.EndPorts() {
		p.lidIsShared = shared[p.LID()]
	}
}

func compareNodes(a, b *Node) int {
	if a.GUID() != b.GUID() {
		return cmp.Compare(a.GUID(), b.GUID())
	}
	return cmp.Or(cmp.Compare(a.Hops, b.Hops), cmp.Compare(a.Route.Path, b.Route.Path))
}

// indexLIDs adds to shared the LIDs of p that another port has too.
func (f *Fabric) indexLIDs(p *Port, shared map[mad.LID]bool) {
	if !p.LID().Unicast() {
		return
	}
	end := min(int(p.LID())+p.LMC().Count(), int(mad.MaxUnicastLID)+1)
	if missing := end - len(f.byLID); missing > 0 {
		f.byLID = append(f.byLID, make([]*Port, missing)...)
	}
	for lid := int(p.LID()); lid < end; lid++ {
		f.byLID[lid] = cmp.Or(f.byLID[lid], p)
		if !p.SharesAddress(f.byLID[lid]) {
			shared[mad.LID(lid)] = true
		}
	}
}

// route searches breadth first, so that routes depend on the cabling and not on which reply came first.
func (f *Fabric) route() {
	for _, n := range f.Nodes {
		n.Hops = -1
	}
	if f.Start == nil {
		return
	}
	f.Start.Node.Hops = 0
	for queue := []*Node{f.Start.Node}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		if from.Hops == mad.MaxHops {
			break // no directed route is longer
		}
		for p := range from.Ports() {
			if p.Peer == nil || p.Peer.Node.Hops >= 0 || !from.IsSwitch() && p != f.Start {
				continue
			}
			n := p.Peer.Node
			n.Hops = from.Hops + 1
			n.reachBy(p)
			queue = append(queue, n)
		}
	}
}

// reachBy routes n through the cable from a neighbour's port.
func (n *Node) reachBy(from *Port) {
	n.Route, n.Info.LocalPortNum, n.Info.PortGUID = beyond(from), from.Peer.Number, from.Peer.GUID
}

// beyond returns the route to the far end of p's cable. No route passes through an adapter, so the
// neighbour of a remote one is a step back along the way to it.
func beyond(p *Port) umad.Address {
	route := p.Node.Route
	if p.Node.IsSwitch() || route.Path == "" {
		return route.Then(p.Number)
	}
	route.Path = route.Path[:len(route.Path)-1]
	return route
}

// StartIsDown fails if the port from which f was discovered has no link, so that f holds nothing of the fabric.
// local names that port.
func (f *Fabric) StartIsDown(local umad.LocalPort) error {
	p := f.Start
	if p == nil || p.Node.IsSwitch() || p.Info == nil || p.Up() {
		return nil
	}
	return fault.New(fault.PortDown, "%s is down (%s)", local, p.Info.PhysState).
		Advise("check its cable, or choose another port with -C and -P")
}

// Node returns the first node with that node GUID, or nil.
func (f *Fabric) Node(guid mad.GUID) *Node {
	i, found := slices.BinarySearchFunc(f.Nodes, guid, func(n *Node, g mad.GUID) int { return cmp.Compare(n.GUID(), g) })
	if !found {
		return nil
	}
	return f.Nodes[i]
}

// Port returns a port of the first node with that node GUID, or nil.
func (f *Fabric) Port(guid mad.GUID, number mad.PortNum) *Port {
	if n := f.Node(guid); n != nil {
		return n.Port(number)
	}
	return nil
}

// PortByGUID returns the first port with that port GUID, or nil. For a switch that is port 0.
func (f *Fabric) PortByGUID(guid mad.GUID) *Port { return f.byPortGUID[guid] }

// PortByLID returns the first port that answers to lid, allowing for LMC, or nil. For a switch that is
// port 0.
func (f *Fabric) PortByLID(lid mad.LID) *Port {
	if int(lid) >= len(f.byLID) {
		return nil
	}
	return f.byLID[lid]
}

// Switches returns the switches among Nodes.
func (f *Fabric) Switches() []*Node {
	return slices.DeleteFunc(slices.Clone(f.Nodes), func(n *Node) bool { return !n.IsSwitch() })
}

// Ports yields every known port, node by node.
func (f *Fabric) Ports() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for _, n := range f.Nodes {
			for p := range n.Ports() {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// EndPorts yields the ports that have addresses of their own: port 0 of each switch, and the known
// ports of other nodes.
func (f *Fabric) EndPorts() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for p := range f.Ports() {
			if p.Base() == p && !yield(p) {
				return
			}
		}
	}
}

// Links yields the two ends of each cable, once. The end that comes first in Ports is the first.
func (f *Fabric) Links() iter.Seq2[*Port, *Port] {
	return func(yield func(a, b *Port) bool) {
		for p := range f.Ports() {
			if p.Peer != nil && comparePorts(p, p.Peer) <= 0 && !yield(p, p.Peer) {
				return
			}
		}
	}
}

func comparePorts(a, b *Port) int {
	return cmp.Or(compareNodes(a.Node, b.Node), cmp.Compare(a.Number, b.Number))
}
