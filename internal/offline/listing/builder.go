package listing

import (
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// endID is how a line names one end of a cable.
type endID struct {
	guid mad.GUID
	port mad.PortNum
}

// cable is a cable as the line of its near end gives it. Knowing it by both ends keeps apart nodes
// that share a GUID.
type cable struct{ near, far endID }

// pairUp returns for each cable the index of the one that gives it from the other end.
func pairUp[T any](items []T, describe func(*T) (c cable, line int)) ([]int, error) {
	index := make(map[cable]int, len(items))
	for i := range items {
		c, line := describe(&items[i])
		if first, again := index[c]; again {
			_, firstLine := describe(&items[first])
			return nil, damaged(line, "port %d of %s is already on line %d", c.near.port, c.near.guid, firstLine)
		}
		index[c] = i
	}
	mates := make([]int, len(items))
	for i := range items {
		c, line := describe(&items[i])
		mate, found := index[cable{c.far, c.near}]
		if !found || mate == i {
			return nil, damaged(line, "this cable leads to port %d of %s, but no line lists it from that end", c.far.port, c.far.guid)
		}
		mates[i] = mate
	}
	return mates, nil
}

// builder makes the graph for any kind of file.
type builder struct {
	fabric fabric.Fabric
	lines  []int // of each node, until they are sorted
	ports  int
}

// add returns nil once there are too many ports.
func (b *builder) add(info mad.NodeInfo, description string, line int) *fabric.Node {
	b.ports += int(info.NumPorts) + 1
	if b.ports > fabric.MaxPorts {
		return nil
	}
	info.BaseVersion, info.ClassVersion = 1, 1
	n := b.fabric.Add(info)
	n.Description = new(mad.MakeText(description))
	b.lines = append(b.lines, line)
	return n
}

// state is what some listings say of a port. Either part is 0 if they do not.
type state struct {
	logical  mad.PortState
	physical mad.PhysState
}

// apply comes after SetLink, which takes the port to be up.
func (s state) apply(p *fabric.Port) {
	p.Info.PortState = s.logical
	switch {
	case s.physical != 0:
		p.Info.PhysState = s.physical
	case s.logical == mad.PortDown:
		p.Info.PhysState = mad.PhysPolling
	}
}

// join records a cable that a file may list from one end or from both.
func join(a, b *fabric.Port, line int) error {
	if a == b {
		return damaged(line, "%s is cabled to itself", a)
	}
	for _, ends := range [][2]*fabric.Port{{a, b}, {b, a}} {
		if p := ends[0]; p.Peer != nil && p.Peer != ends[1] {
			return damaged(line, "%s has a cable to %s already", p, p.Peer)
		}
	}
	fabric.Connect(a, b)
	return nil
}

// cablePort returns a port of n, with a PortInfo. It is nil if n has no such port for a cable.
func cablePort(n *fabric.Node, number mad.PortNum) *fabric.Port {
	if n == nil || number == 0 {
		return nil
	}
	p := n.AddPort(number)
	if p == nil {
		return nil
	}
	for _, q := range []*fabric.Port{p, p.Base()} {
		if q.Info == nil {
			q.Info = new(mad.PortInfo)
		}
	}
	return p
}

// finishAnywhere is finish for a file that may not say where it was made. It then starts at the first adapter.
func (b *builder) finishAnywhere(start *fabric.Port, lastLine int) (*fabric.Fabric, error) {
	for p := range b.fabric.Ports() {
		if start == nil && p.Peer != nil && p.Node.IsHost() {
			start = p
		}
	}
	for p := range b.fabric.Ports() {
		if start == nil && p.Peer != nil {
			start = p.Base()
		}
	}
	if start == nil {
		return nil, damaged(lastLine, "the file ends without a cable")
	}
	return b.finish(start)
}

const tooManyPorts = "more ports than any subnet has"

// finish indexes the graph, and makes sure that a walk from start would find all of it.
func (b *builder) finish(start *fabric.Port) (*fabric.Fabric, error) {
	f := &b.fabric
	inFileOrder := slices.Clone(f.Nodes)
	f.Start = start
	start.Node.Route = umad.ByPath("")
	start.Node.Info.LocalPortNum, start.Node.Info.PortGUID = start.Number, start.GUID
	if f.Unknown.Has(fabric.UnknownIdentity) {
		joinChips(f.Nodes)
	}
	f.Index()
	for i, n := range inFileOrder {
		if n.Hops < 0 {
			return nil, damaged(b.lines[i], "no cables lead from %s to %s", start.Node, n)
		}
	}
	return f, nil
}

// joinChips makes up for the system image GUIDs that a file lacks. The chips of one managed switch have names such as
// "MF0;core1:MCS8500/L01/U1", which differ only after the first slash.
func joinChips(nodes []*fabric.Node) {
	chips := lists.Filter(nodes, func(n *fabric.Node) bool { return n.IsSwitch() && strings.HasPrefix(n.Name(), "MF0;") })
	_, chipsOf := lists.GroupBy(chips, func(n *fabric.Node) string {
		box, _, _ := strings.Cut(n.Name(), "/")
		return box
	})
	for _, box := range chipsOf {
		if len(lists.Distinct(lists.Map(box, (*fabric.Node).Name))) < len(box) {
			continue // several switches have this name
		}
		for _, n := range box {
			n.Info.SystemImageGUID = box[0].GUID()
		}
	}
}
