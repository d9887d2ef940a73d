package fabric

import (
	"context"
	"errors"
	"slices"

	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// A request that goes unanswered does not prove that a node is silent: the cable may have been pulled since its
// port was read, or the request and its repeats were all lost. So before discovery blames a node, it asks again.

// briefWait divides the timeout when a request is repeated at the end. It has had the whole timeout before.
const briefWait = 8

// recheck reads again the port in front of each node that did not answer, and repeats the node's request. It
// takes out the cables that are down by now, queues what is missing of the nodes that answer by now, and reports
// whether it found either. Each port and each node is asked again only once, and nothing is if there is no gap.
func (d *discovery) recheck(ctx context.Context) (bool, error) {
	d.fabric.route()
	var down []*Port
	var answering []Gap
	readers := map[*Node]*sweep.Agent{}
	for _, g := range d.gaps {
		via := d.portBefore(g)
		if via == nil || d.rechecked[via] {
			continue
		}
		d.rechecked[via] = true
		if readers[via.Node] == nil {
			readers[via.Node] = d.engine.SubnetAgent()
		}
		d.readAgain(readers[via.Node], via, func() {
			if !via.Up() {
				down = append(down, via)
			} else if errors.Is(g.Err, umad.ErrTimeout) {
				d.repeat(g, func() { answering = append(answering, g) })
			}
		})
	}
	if err := d.engine.Run(ctx); err != nil {
		return false, err
	}
	if len(down)+len(answering) == 0 {
		return false, nil
	}
	for _, p := range down {
		d.unplug(p)
	}
	d.reroute()
	for _, g := range answering {
		d.revive(g)
	}
	return true, nil
}

// portBefore returns the neighbour's port in front of a gap that a pulled cable could explain, or nil.
func (d *discovery) portBefore(g Gap) *Port {
	via := g.Via
	switch {
	case g.Node == nil && via.Peer != nil:
		return nil // it was crossed the other way
	case g.Node == nil:
	case g.Node == d.fabric.Start.Node || !errors.Is(g.Err, umad.ErrTimeout):
		return nil
	default:
		via = g.Node.via(g.Port)
	}
	if via == nil || via.Node.Hops < 0 {
		return nil
	}
	return via
}

// readAgain brings p's Info up to date, and then calls done. A failure is no new gap: what was read before stands.
func (d *discovery) readAgain(agent *sweep.Agent, p *Port, done func()) {
	q := NewQuestion(p, p.Route(), mad.PortInfo{}, uint32(p.Number), func(info *mad.PortInfo) {
		info.MKey = 0
		p.Info = info
	})
	agent.Ask(sweep.Job{Request: q.Request, Done: func(reply umad.Reply, err error) {
		if err != nil {
			return
		}
		if d.observe != nil {
			d.observe(p.Node, q, reply, nil)
		}
		if q.Answer(reply) == nil {
			done()
		}
	}})
}

// repeat sends the request of a gap again, and calls answered if it now succeeds.
func (d *discovery) repeat(g Gap, answered func()) {
	request := umad.Request{To: g.To, Kind: g.Kind, Name: g.Attribute, Modifier: g.Modifier, Timeout: d.timeout / briefWait}
	d.engine.SubnetAgent().Ask(sweep.Job{Request: request, Done: func(_ umad.Reply, err error) {
		if err == nil {
			answered()
		}
	}})
}

// unplug takes out the cable of a port that is down by now. What was read of its far end is out of date.
func (d *discovery) unplug(p *Port) {
	d.unplugged = true
	d.gaps = slices.DeleteFunc(d.gaps, func(g Gap) bool { return g.Node == nil && g.Via == p })
	if far := p.Peer; far != nil {
		p.disconnect()
		d.forget(far)
	}
}

// forget makes a port unread. An adapter cannot be asked about a port without a cable, so that becomes unknown.
func (d *discovery) forget(p *Port) {
	p.Info, p.Vendor = nil, nil
	d.gaps = slices.DeleteFunc(d.gaps, func(g Gap) bool { return g.Port == p })
	if !p.Node.IsSwitch() {
		p.Node.ports[p.Number] = nil
	}
}

// revive withdraws the gap of a node that answers after all, and asks for what is missing.
func (d *discovery) revive(old Gap) {
	n := old.Node
	count := len(d.gaps)
	d.gaps = slices.DeleteFunc(d.gaps, func(g Gap) bool {
		return g.Node == n && g.Via == old.Via && errors.Is(g.Err, umad.ErrTimeout)
	})
	switch {
	case len(d.gaps) == count: // it has another route by now, and is being read along that
	case n == nil:
		old.Via.Node.visit.crossed.remove(old.Via.Number)
		d.explore(old.Via)
	default:
		d.readMissing(n)
	}
}

// dropCutOff takes out the nodes that the pulled cables have cut off, which a new sweep would not see either.
func (d *discovery) dropCutOff() {
	f := d.fabric
	f.route()
	cutOff := func(n *Node) bool { return n.Hops < 0 }
	for _, n := range f.Nodes {
		for p := range n.Ports() {
			if far := p.Peer; far != nil && cutOff(n) && !cutOff(far.Node) {
				p.disconnect()
				d.forget(far)
			}
		}
	}
	f.Nodes = slices.DeleteFunc(f.Nodes, cutOff)
	d.gaps = slices.DeleteFunc(d.gaps, func(g Gap) bool {
		n, _ := g.place()
		return cutOff(n)
	})
}
