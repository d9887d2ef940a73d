package check

import (
	"context"
	"errors"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Observe discovers a fabric and gathers what the rules need. If a link goes down meanwhile, the observations would
// describe two states, in which sound nodes seem silent. It then starts again, but only once. discover also finds
// the job in the graph, if there is one.
func Observe(ctx context.Context, client *umad.Client, discover func() (*fabric.Fabric, *Job, error), scope Scope) (*Observations, error) {
	observe := func() (*Observations, error) {
		f, job, err := discover()
		if err != nil {
			return nil, err
		}
		scope.Job = job
		return Gather(ctx, client, f, scope)
	}
	o, err := observe()
	if err != nil || client.Recorded() {
		return o, err
	}
	if lost, err := o.lostLink(ctx, client, scope.Options); err != nil || !lost {
		return o, err
	}
	return observe()
}

// lostLink reports whether a link of the graph has gone down since it was discovered. It reads again only the ports on
// the way to what did not answer, and those that have counted a loss of link. On a sound fabric it sends nothing.
func (o *Observations) lostLink(ctx context.Context, client *umad.Client, options fabric.Options) (bool, error) {
	lost := false
	sweep := fabric.NewSweep(client, "reading ports again", options)
	for _, p := range lists.Filter(lists.Distinct(o.doubtfulPorts()), (*fabric.Port).Up) {
		sweep.Ask(p.Node, fabric.NewQuestion(p, p.Route(), mad.PortInfo{}, uint32(p.Number), func(now *mad.PortInfo) {
			lost = lost || now.PhysState != mad.PhysLinkUp
		}))
	}
	_, err := sweep.Run(ctx) // what does not answer is a gap already
	return lost, err
}

func (o *Observations) doubtfulPorts() (ports []*fabric.Port) {
	gaps := o.Gaps
	if o.Counters != nil {
		gaps = slices.Concat(gaps, o.Counters.Gaps)
	}
	for _, g := range gaps {
		if g.Node == nil || !errors.Is(g.Err, umad.ErrTimeout) {
			continue
		}
		if g.Via != nil {
			ports = append(ports, g.Via)
		}
		ports = append(ports, o.exitsOfRoute(g.Node.Route.Path)...)
		if !g.To.Directed {
			ports = append(ports, o.exitsTowards(g.To.LID)...)
		}
	}
	for p, history := range historiesOf(o) {
		if _, lately := history.Downs(); lately > 0 {
			ports = append(ports, p)
		}
	}
	return ports
}

// exitsOfRoute returns the ports by which a directed route leaves its nodes.
func (o *Observations) exitsOfRoute(path mad.Path) (exits []*fabric.Port) {
	at := o.Fabric.Start.Node
	for _, number := range []byte(path) {
		exit := at.Port(mad.PortNum(number))
		if exit == nil || exit.Peer == nil {
			break
		}
		exits, at = append(exits, exit), exit.Peer.Node
	}
	return exits
}

// exitsTowards returns the ports by which the forwarding tables send the local port's packets to a LID.
func (o *Observations) exitsTowards(lid mad.LID) (exits []*fabric.Port) {
	at := o.Fabric.Start
	if at.Peer != nil {
		at = at.Peer
	}
	for at.Node.IsSwitch() && len(exits) < mad.MaxHops {
		number, _ := at.Node.Forward(lid)
		exit := at.Node.Port(number)
		if exit == nil || exit.Peer == nil {
			break
		}
		exits, at = append(exits, exit), exit.Peer
	}
	return exits
}
