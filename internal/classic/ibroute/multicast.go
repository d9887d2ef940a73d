package ibroute

import (
	"context"
	"errors"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Multicast searches the tree of a multicast LID for the path from one port to another. warn is told of
// branches that could not be followed, and of loops.
func (t *Tracer) Multicast(ctx context.Context, mlid, from, to mad.LID, warn func(error)) Trace {
	trace := t.approach(ctx, from, to)
	trace.MLID = &mlid
	if trace.Error != nil {
		return trace
	}
	arrived, err := t.goal(ctx, to)
	if err == nil {
		trace.Hops, err = t.search(ctx, *trace.Source, mlid, arrived, warn)
	}
	trace.Error = err
	return trace
}

// search goes breadth first; each item of its queue is the path to a node.
func (t *Tracer) search(ctx context.Context, source Stop, mlid mad.LID, arrived func(Stop) bool, warn func(error)) ([]Hop, error) {
	if arrived(source) {
		return nil, t.deliversToItself(ctx, source, mlid)
	}
	seen := map[mad.GUID]bool{source.PortGUID: true}
	for queue := [][]Hop{nil}; len(queue) > 0; queue = queue[1:] {
		hops, failures := t.branches(ctx, source, queue[0], mlid)
		if err := errors.Join(ctx.Err(), t.Client.Err()); err != nil {
			return nil, err
		}
		for _, err := range failures {
			warn(err)
		}
		for _, hop := range hops {
			path := append(slices.Clone(queue[0]), hop)
			switch {
			case arrived(hop.Stop):
				return path, nil
			case !hop.node.IsSwitch():
			case seen[hop.PortGUID]:
				warn(badRoute("the tree of MLID %#x has a loop at %s", mlid, hop.node))
			default:
				seen[hop.PortGUID], queue = true, append(queue, path)
			}
		}
	}
	return nil, fault.New(fault.NotFound, "the tree of MLID %#x does not join these ports", mlid).
		Advise("'ibkit saquery -m' lists the members of each group")
}

// branches returns the hops that a packet for mlid takes from the end of path.
func (t *Tracer) branches(ctx context.Context, source Stop, path []Hop, mlid mad.LID) (hops []Hop, failures []error) {
	at, ports := source, []mad.PortNum{source.Port}
	if len(path) > 0 {
		at = path[len(path)-1].Stop
	}
	if at.node.IsSwitch() {
		var err error
		if ports, err = t.members(ctx, at.node, mlid); err != nil {
			return nil, []error{err}
		}
	}
	for _, out := range ports {
		if out == 0 || len(path) > 0 && out == at.Port {
			continue
		}
		if hop, err := t.cross(ctx, at, out); err != nil {
			failures = append(failures, err)
		} else {
			hops = append(hops, hop)
		}
	}
	return hops, failures
}

func (t *Tracer) members(ctx context.Context, n *fabric.Node, mlid mad.LID) ([]mad.PortNum, error) {
	gaps, err := fabric.ReadMulticast(ctx, t.Client, []*fabric.Node{n}, fabric.TableOptions{First: mlid, Last: mlid})
	ports, _ := n.ForwardMulticast(mlid) // beyond the end of the table there are none
	return ports, firstFailure(gaps, err)
}

func (t *Tracer) deliversToItself(ctx context.Context, s Stop, mlid mad.LID) error {
	var ports []mad.PortNum
	var err error
	if s.node.IsSwitch() {
		ports, err = t.members(ctx, s.node, mlid)
	}
	if err == nil && !slices.Contains(ports, 0) {
		err = fault.New(fault.NotFound, "no multicast path leads from %s to itself", s.node).Advise("give two different ports")
	}
	return err
}
