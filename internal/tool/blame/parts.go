package blame

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/site"
	"ibkit/internal/match"
	"ibkit/internal/paths"
	"ibkit/umad/mad"
)

// Kind is what sort of thing a suspect is.
type Kind string

// The kinds, from the narrowest.
const (
	Route  Kind = "route" // a switch's forwarding table
	Link   Kind = "link"
	Host   Kind = "host"
	Switch Kind = "switch"
)

// part is something that can fail. It is known by GUID, so it is the same in the fabric and in its earlier state.
type part struct {
	kind Kind
	guid mad.GUID
	port mad.PortNum
	host string
}

// partID is a part's place in [catalog.parts].
type partID = int32

// footprint is the parts that a pair depends on, as sorted lists that may overlap. Pairs share the long ones.
type footprint [][]partID

func (f footprint) has(id partID) bool {
	return slices.ContainsFunc(f, func(ids []partID) bool {
		_, found := slices.BinarySearch(ids, id)
		return found
	})
}

// catalog numbers the parts, and works out footprints.
type catalog struct {
	*locator
	Scene
	match *match.Match // of Before and Fabric; nil without Before
	parts []part
	at    []*fabric.Port // for each part: an end of the cable, or a port of the node
	ids   map[part]partID

	ofPort   map[*fabric.Port][2]partID // its cable and its node
	shortest map[*fabric.Fabric]*paths.Shortest
	between  map[[2]*fabric.Node][]partID
	// untabled means that some pair's tables were not known, so that its shortest paths were taken.
	untabled bool
}

func newCatalog(l *locator, s Scene) *catalog {
	c := &catalog{
		locator: l, Scene: s, ids: map[part]partID{}, ofPort: map[*fabric.Port][2]partID{},
		shortest: map[*fabric.Fabric]*paths.Shortest{}, between: map[[2]*fabric.Node][]partID{},
	}
	if s.Before != nil {
		c.match = match.Fabrics(s.Before, s.Fabric)
	}
	return c
}

func (c *catalog) id(p part, at *fabric.Port) partID {
	id, known := c.ids[p]
	if !known {
		id = partID(len(c.parts))
		c.ids[p], c.parts, c.at = id, append(c.parts, p), append(c.at, at)
	}
	return id
}

func endPart(p *fabric.Port) part { return part{kind: Link, guid: p.Node.GUID(), port: p.Number} }

func (l *locator) nodePart(n *fabric.Node) part {
	if n.IsSwitch() {
		return part{kind: Switch, guid: n.GUID()}
	}
	if host := l.known.Name(n); host != "" {
		return part{kind: Host, host: l.known.Key(host)}
	}
	return part{kind: Host, guid: n.GUID()}
}

// add appends p's cable and p's node.
func (c *catalog) add(ids []partID, p *fabric.Port) []partID {
	both, known := c.ofPort[p]
	if !known {
		end := p
		if old := portIn(c.Before, p); p.Peer == nil && old != nil {
			end = old
		}
		if far := end.Peer; far != nil && (far.Node.GUID() < end.Node.GUID() || far.Node == end.Node && far.Number < end.Number) {
			end = far
		}
		both = [2]partID{c.id(endPart(end), end), c.id(c.nodePart(p.Node), p)}
		c.ofPort[p] = both
	}
	return append(ids, both[:]...)
}

// portIn returns the same port in another graph, which may be nil.
func portIn(f *fabric.Fabric, p *fabric.Port) *fabric.Port {
	if f == nil {
		return nil
	}
	return f.Port(p.Node.GUID(), p.Number)
}

// isLost reports whether p had a cable before, and has none now.
func (c *catalog) isLost(p *fabric.Port) bool {
	old := portIn(c.Before, p)
	if old == nil || old.Peer == nil {
		return false
	}
	now := c.match.LaterPort(old)
	return now == nil || now.Peer == nil
}

// isStillUp reports whether a lost cable has a link, so that it is the node behind it that was lost.
func (c *catalog) isStillUp(p *fabric.Port) bool {
	return slices.ContainsFunc(site.Ends(portIn(c.Before, p)), func(old *fabric.Port) bool {
		now := c.match.LaterPort(old)
		return now != nil && c.match.Undecided(now)
	})
}

// footprintOf returns what a trial may have crossed, both ways. Under adaptive routing that is every shortest path.
// The parts that it surely crossed are in the first list, if it passed.
func (c *catalog) footprintOf(t *trial, adaptive bool) footprint {
	f := footprint{nil}
	connections, sure := c.connections(t)
	for _, conn := range connections {
		for _, p := range []*fabric.Port{conn.a, conn.a.Peer, conn.b, conn.b.Peer} {
			f[0] = c.add(f[0], p)
		}
		if now, present := conn.in(c.Fabric); present {
			f = c.addWays(f, c.Fabric, now, adaptive)
		}
		if old, present := conn.in(c.Before); present && t.failed {
			f = c.addOldWays(f, old, adaptive)
		}
	}
	slices.Sort(f[0])
	f[0] = slices.Clone(slices.Compact(f[0]))
	if !sure {
		return append(footprint{nil}, f...)
	}
	return f
}

// in returns the connection in a graph, if both of its ends are cabled there.
func (conn connection) in(f *fabric.Fabric) (connection, bool) {
	if f == nil {
		return conn, false
	}
	a, b := f.PortByGUID(conn.a.GUID), f.PortByGUID(conn.b.GUID)
	if !isCabledHost(a) || !isCabledHost(b) {
		return conn, false
	}
	return connection{a, b, a.LID(), b.LID() + conn.lidB - conn.b.LID()}, true
}

// addOldWays adds the earlier routes if they have lost a link. The subnet manager has routed round it since.
func (c *catalog) addOldWays(f footprint, old connection, adaptive bool) footprint {
	ways := c.addWays(footprint{c.add(c.add(nil, old.a), old.b)}, c.Before, old, adaptive)
	for _, ids := range ways {
		if slices.ContainsFunc(ids, func(id partID) bool { return c.parts[id].kind == Link && c.isLost(c.at[id]) }) {
			f[0] = append(f[0], ways[0]...)
			return append(f, ways[1:]...)
		}
	}
	return f
}

func (c *catalog) addWays(f footprint, graph *fabric.Fabric, conn connection, adaptive bool) footprint {
	for _, plane := range conn.planes() {
		tabled := !adaptive
		for _, pair := range []paths.Pair{{From: plane.a, To: plane.b, LID: plane.lidB}, {From: plane.b, To: plane.a, LID: plane.lidA}} {
			if tabled {
				f[0], tabled = c.addRoute(f[0], pair)
			}
		}
		if from, to := plane.a.Peer.Node, plane.b.Peer.Node; !tabled && from.IsSwitch() && to.IsSwitch() {
			c.untabled = c.untabled || !adaptive && graph == c.Fabric
			f = append(f, c.shortestBetween(graph, from, to))
		}
	}
	return f
}

// planes returns the connection in each plane that both ends are in.
func (conn connection) planes() (list []connection) {
	if len(conn.a.Planes()) < 2 {
		return []connection{conn}
	}
	for _, a := range conn.a.Planes() {
		if b := conn.b.Node.Port(a.Number); a.Peer != nil && isCabledHost(b) {
			list = append(list, connection{a, b, conn.lidA, conn.lidB})
		}
	}
	return list
}

// addRoute appends what the tables make a pair cross. known is false if one of them was not read.
func (c *catalog) addRoute(ids []partID, pair paths.Pair) (_ []partID, known bool) {
	turns, arrives := pair.Follow()
	last := pair.From
	for _, turn := range turns {
		ids, last = c.add(c.add(ids, turn.In), turn.Out), turn.Out
	}
	if arrives || !paths.Carries(last) || !pair.LID.Unicast() {
		return ids, true
	}
	at := last.Peer
	if !at.Node.IsSwitch() {
		at = last // it delivers to the wrong host
	}
	if _, read := at.Node.Forward(pair.LID); !read {
		return ids, false
	}
	return append(c.add(ids, at), c.id(part{kind: Route, guid: at.Node.GUID()}, at)), true
}

func (c *catalog) shortestBetween(graph *fabric.Fabric, from, to *fabric.Node) []partID {
	if to.GUID() < from.GUID() {
		from, to = to, from
	}
	ids, known := c.between[[2]*fabric.Node{from, to}]
	if known {
		return ids
	}
	if c.shortest[graph] == nil {
		c.shortest[graph] = paths.NewShortest(graph)
	}
	for _, exit := range c.shortest[graph].Between(from, to) {
		ids = c.add(ids, exit)
	}
	slices.Sort(ids)
	ids = slices.Clone(slices.Compact(ids))
	c.between[[2]*fabric.Node{from, to}] = ids
	return ids
}
