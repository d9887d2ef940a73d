package fabric

import (
	"context"
	"errors"
	"slices"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// detour makes up for cables that failed during the walk, each of which takes with it every route that
// crosses it. It takes them out of the graph, and queues what was lost on the routes that remain. It
// reports whether there were any.
func (d *discovery) detour(ctx context.Context) (bool, error) {
	unreachable := map[*Node]bool{}
	for _, n := range d.switchesBeforeSilence() {
		d.identify(n.Route, nil, func(info mad.NodeInfo, err error) {
			unreachable[n] = errors.Is(err, umad.ErrTimeout) || err == nil && info.NodeGUID != n.GUID()
		})
	}
	if err := d.engine.Run(ctx); err != nil {
		return false, err
	}
	var failed []*Port
	for n, lost := range unreachable {
		if via := n.via(nil); lost && via != nil && !unreachable[via.Node] {
			failed = append(failed, via)
		}
	}
	for _, via := range failed {
		d.unreached(via, errChanged(via))
		via.disconnect()
	}
	if len(failed) > 0 {
		d.reroute()
	}
	return len(failed) > 0, nil
}

// switchesBeforeSilence returns the switches on the routes of the requests that timed out.
func (d *discovery) switchesBeforeSilence() (switches []*Node) {
	seen := map[*Node]bool{d.fabric.Start.Node: true}
	for _, g := range d.gaps {
		n, _ := g.place()
		if !errors.Is(g.Err, umad.ErrTimeout) || n.Hops < 0 {
			continue // what an earlier detour left cut off is not asked again
		}
		for !seen[n] {
			seen[n] = true
			if n.IsSwitch() {
				switches = append(switches, n)
			}
			if via := n.via(nil); via != nil {
				n = via.Node
			}
		}
	}
	return switches
}

// reroute asks again for what is missing of each node that now has another route.
func (d *discovery) reroute() {
	before := make(map[*Node]mad.Path, len(d.fabric.Nodes))
	for _, n := range d.fabric.Nodes {
		before[n] = n.Route.Path
	}
	d.fabric.route()
	d.gaps = slices.DeleteFunc(d.gaps, func(g Gap) bool {
		n, _ := g.place()
		return n.Route.Path != before[n] && errors.Is(g.Err, umad.ErrTimeout)
	})
	clear(d.agents) // those that were given up get another chance
	for _, n := range d.fabric.Nodes {
		if n.Route.Path == before[n] {
			continue
		}
		d.readMissing(n)
		for p := range n.Ports() {
			if p.Info != nil && p.Peer == nil {
				n.visit.crossed.remove(p.Number)
				d.explore(p)
			}
		}
	}
}

// readMissing asks for the attributes of n and of its ports that have not been read.
func (d *discovery) readMissing(n *Node) {
	d.describe(n)
	for p := range n.Ports() {
		if p.Info == nil {
			d.Ask(n, d.portQuestion(p, p.Route()))
		}
	}
}
