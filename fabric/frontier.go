package fabric

import (
	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

const (
	crossingsPerNode = 2
	lookAhead        = 256 // how far down the queue to look for a cable that may be crossed now
)

// frontier holds the ports whose cables are still to be crossed.
//
// Who is at the far end is not known until it answers, so the engine cannot limit what waits there.
// Instead, few crossings at a time leave one switch, whose cables may run side by side, and only one
// leaves by each port number, which on the switches of a tier tends to lead to the same place.
type frontier struct {
	waiting []crossing
	numbers portSet // of the ports being crossed
}

// crossing is a port that waits. It repeats the port's number, since the queue is searched for each cable.
type crossing struct {
	*Port
	number mad.PortNum
}

// explore queues the crossing of p's cable, if that is possible, wanted and not yet done.
func (d *discovery) explore(p *Port) {
	v := p.Node.visit
	if p.Peer != nil || !p.Up() || v.early || v.crossed.has(p.Number) {
		return
	}
	atLastHop := d.options.MaxHops > 0 && v.depth >= d.options.MaxHops
	if !d.leadsOn(p) || atLastHop {
		return
	}
	v.crossed.add(p.Number)
	d.frontier.waiting = append(d.frontier.waiting, crossing{p, p.Number})
	if len(d.frontier.waiting) <= lookAhead { // otherwise the search would end before it
		d.advance()
	}
}

// leadsOn reports whether a directed route can reach what is cabled to p.
func (d *discovery) leadsOn(p *Port) bool {
	if p.Node.IsSwitch() {
		return p.Number != 0
	}
	route := p.Node.Route
	return p == d.fabric.Start && (route.LID == 0 || route.Path != "")
}

// advance starts every crossing that the frontier allows.
func (d *discovery) advance() {
	for p := d.nextCrossing(); p != nil; p = d.nextCrossing() {
		if p.Peer == nil {
			d.cross(p)
		} else {
			p.Node.visit.crossed.remove(p.Number) // the other end came first
		}
	}
}

func (d *discovery) nextCrossing() *Port {
	queue := d.frontier.waiting
	for i, c := range queue[:min(len(queue), lookAhead)] {
		if !d.frontier.numbers.has(c.number) && (c.Peer != nil || c.Node.visit.crossing < crossingsPerNode) {
			queue[i] = queue[0]
			d.frontier.waiting = queue[1:]
			return c.Port
		}
	}
	return nil
}

func (d *discovery) cross(p *Port) {
	f, v := &d.frontier, p.Node.visit
	f.numbers.add(p.Number)
	v.crossing++
	released := false
	release := func() {
		if !released {
			released = true
			f.numbers.remove(p.Number)
			v.crossing--
			d.advance()
		}
	}
	d.identify(beyond(p), release, func(info mad.NodeInfo, err error) {
		if err != nil {
			d.unreached(p, err)
		} else {
			d.arrive(p, info)
			d.headStart()
		}
		release()
	})
}

// identify asks who is at the end of a route. late, if set, is called if the answer is overdue.
func (d *discovery) identify(route umad.Address, late func(), done func(mad.NodeInfo, error)) {
	d.engine.SubnetAgent().Ask(sweep.Job{
		Request: nodeInfoRequest(route), Late: late,
		Done: func(reply umad.Reply, err error) { done(decodeNodeInfo(reply, err)) },
	})
}

// unreached records that the far end of p's cable is unknown.
func (d *discovery) unreached(p *Port, err error) {
	gap := gapOf(nodeInfoRequest(beyond(p)), err)
	gap.Via = p
	d.gaps = append(d.gaps, gap)
}

// connect records a cable, and that it may bring the nodes beyond it closer to the start.
func (d *discovery) connect(a, b *Port) {
	delete(d.claims, a)
	delete(d.claims, b)
	Connect(a, b)
	d.shorten(a)
	d.shorten(b)
}

// shorten corrects the depth of a node that was first reached the long way round, on which MaxHops depends.
func (d *discovery) shorten(p *Port) {
	near, far := p.Node.visit, p.Peer.Node.visit
	if near.depth+1 >= far.depth || !d.leadsOn(p) {
		return
	}
	far.depth = near.depth + 1
	for next := range p.Peer.Node.Ports() {
		if next.Peer != nil {
			d.shorten(next)
		} else {
			d.explore(next)
		}
	}
}
