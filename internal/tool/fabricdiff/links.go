package fabricdiff

import (
	"ibkit/fabric"
	"ibkit/format"
	"ibkit/umad/mad"
)

// links compares the cables between nodes that are on both sides. Those of a node that came or went are
// part of that one change.
func (c *comparison) links() {
	explained := map[*fabric.Port]bool{} // the ends of new cables that are accounted for
	var missing []*fabric.Port
	for a, b := range c.old.Fabric.Links() {
		p, q := c.match.LaterPort(a), c.match.LaterPort(b)
		switch {
		case p != nil && q != nil && p.Peer == q:
			explained[p], explained[q] = true, true
			c.sameCable(a, p)
		case c.match.Later(a.Node) == nil || c.match.Later(b.Node) == nil:
		case b.Node.IsSwitch():
			missing = append(missing, a)
		default: // an adapter keeps its cable when the other end moves
			missing = append(missing, b)
		}
	}
	for _, a := range missing {
		c.missingCable(a, explained)
	}
	for p, q := range c.now.Fabric.Links() {
		if !explained[p] && c.match.Earlier(p.Node) != nil && c.match.Earlier(q.Node) != nil {
			c.add(LinkGained, nil, c.ports(p, q), "%s - %s", c.label(p), c.label(q))
		}
	}
}

func (c *comparison) missingCable(a *fabric.Port, explained map[*fabric.Port]bool) {
	b := a.Peer
	candidates := []*fabric.Port{a}
	if a.Node.IsSwitch() {
		candidates = append(candidates, b)
	}
	for _, stayed := range candidates {
		p := c.match.LaterPort(stayed)
		if p == nil || p.Peer == nil || explained[p] || c.match.Earlier(p.Peer.Node) == nil {
			continue
		}
		explained[p], explained[p.Peer] = true, true
		c.add(LinkMoved, c.ports(stayed, stayed.Peer), c.ports(p, p.Peer),
			"%s: from %s to %s", c.label(p), c.label(stayed.Peer), c.label(p.Peer))
		return
	}
	p, q := c.match.LaterPort(a), c.match.LaterPort(b)
	if (p == nil || c.match.Undecided(p)) && (q == nil || c.match.Undecided(q)) {
		c.NotCompared = append(c.NotCompared, "the link "+c.label(a)+" - "+c.label(b)+", which could not be followed")
		return
	}
	c.add(LinkLost, c.ports(a, b), c.ports(p, q), "%s - %s", c.label(a), c.label(b))
}

func (c *comparison) sameCable(old, now *fabric.Port) {
	if old.Info == nil || now.Info == nil {
		return
	}
	change := func(kind Kind, from, to any) {
		c.add(kind, c.ports(old, old.Peer), c.ports(now, now.Peer), "%s - %s: %s -> %s", c.label(now), c.label(now.Peer), from, to)
	}
	was, is := c.comparable(old.Link()), c.comparable(now.Link())
	switch from, to := format.Link(was.Width, was.Speed), format.Link(is.Width, is.Speed); {
	case from == to || was.Width == 0 || is.Width == 0:
	case is.DataGbps() > was.DataGbps():
		change(LinkFaster, from, to)
	default:
		change(LinkSlowed, from, to)
	}
	if old.Info.PortState != now.Info.PortState && !c.unknown(fabric.UnknownSettings) {
		change(LinkState, old.Info.PortState, now.Info.PortState)
	}
}

// comparable takes FDR10 for QDR where one side cannot tell them apart.
func (c *comparison) comparable(l mad.Link) mad.Link {
	if l.Speed == mad.FDR10 && c.unknown(fabric.UnknownFDR10) {
		l.Speed = mad.QDR
	}
	return l
}
