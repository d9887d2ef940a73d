package ibroute

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Trace is the path that the forwarding tables give from one LID to another.
type Trace struct {
	// SourceLID is the LID of the source, or nil if its address could not be resolved.
	SourceLID *mad.LID
	// DestinationLID is the LID of the destination, or nil if its address could not be resolved.
	DestinationLID *mad.LID
	// MLID is the LID of the multicast group, or nil for a unicast path.
	MLID *mad.LID
	// Approach lists the hops from the local port to the source, which were followed to find the source.
	Approach []Hop
	// Source is the node at which the path starts, or nil if it was not reached.
	Source *Stop
	// Hops lists the hops from the source towards the destination.
	Hops []Hop
	// Error says why the path ends before the destination. It is nil if the path is complete.
	Error error
}

// Hop is one cable of a path.
type Hop struct {
	// OutPort is the port through which the path leaves the previous node.
	OutPort mad.PortNum
	Stop
}

// Stop is a node on a path.
type Stop struct {
	// NodeType is the type of the node: "CA" (an adapter), "Switch" or "Router".
	NodeType mad.NodeType
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// PortGUID is the GUID of the port.
	PortGUID mad.GUID
	// Port is the port at which the path arrives. For a source that is an adapter, it is the port through which the path leaves.
	Port mad.PortNum
	// LID is the base LID of the port.
	LID mad.LID
	// LMC is the LID mask control: the port has 2 to the power of this number of LIDs.
	LMC mad.LMC
	// Name is the node's name from the node name map, or else its description.
	Name string

	node  *fabric.Node // with the directed route by which it was reached
	state mad.PortState
}

// Tracer follows paths. It reads tables along directed routes, and sends nothing along the path itself.
type Tracer struct {
	Client *umad.Client
	Names  namemap.Map
	Force  bool // go on although the destination does not answer at its LID

	stops map[umad.Address]Stop
}

// Unicast follows the path from one LID to another.
func (t *Tracer) Unicast(ctx context.Context, from, to mad.LID) Trace {
	trace := t.approach(ctx, from, to)
	if trace.Error == nil {
		var arrived func(Stop) bool
		arrived, trace.Error = t.goal(ctx, to)
		if trace.Error != nil {
			trace.Source = nil
			return trace
		}
		trace.Hops, trace.Error = t.walk(ctx, *trace.Source, to, arrived)
	}
	return trace
}

// RouteTo returns a directed route to the port with that LID. Unlike the LID, it also leads on to the
// neighbours of any kind of node.
func (t *Tracer) RouteTo(ctx context.Context, lid mad.LID) (umad.Address, error) {
	trace := t.approach(ctx, lid, lid)
	if trace.Error != nil {
		return umad.Address{}, trace.Error
	}
	return trace.Source.node.Route, nil
}

// approach finds a directed route to the source, by following the tables from the local port.
func (t *Tracer) approach(ctx context.Context, from, to mad.LID) Trace {
	trace := Trace{SourceLID: &from, DestinationLID: &to}
	at, err := t.stop(ctx, umad.ByPath(""))
	var arrived func(Stop) bool
	if err == nil {
		arrived, err = t.goal(ctx, from)
	}
	if err == nil {
		trace.Approach, err = t.walk(ctx, at, from, arrived)
	}
	if err != nil {
		trace.Error = fmt.Errorf("cannot reach the source, LID %d: %w", from, err)
		return trace
	}
	if n := len(trace.Approach); n > 0 {
		at = trace.Approach[n-1].Stop
	}
	trace.Source = &at
	return trace
}

// goal returns the test of having arrived at the port with that LID.
func (t *Tracer) goal(ctx context.Context, lid mad.LID) (func(Stop) bool, error) {
	hasLID := func(s Stop) bool { return s.LID <= lid && int(lid) < int(s.LID)+s.LMC.Count() }
	if t.Client.Port().HasPlanes() {
		return hasLID, nil // it need not answer at its LID
	}
	end, err := t.stop(ctx, umad.ByLID(lid))
	switch {
	case err == nil:
		return func(s Stop) bool { return s.PortGUID == end.PortGUID || t.Force && s.LID == end.LID }, nil
	case t.Force && ctx.Err() == nil:
		return hasLID, nil
	}
	return nil, fault.New(fault.KindOf(err), "%w", err).Advise("with -f, the tables are followed as far as they lead")
}

func (t *Tracer) walk(ctx context.Context, at Stop, lid mad.LID, arrived func(Stop) bool) ([]Hop, error) {
	var hops []Hop
	passed := []mad.GUID{at.PortGUID}
	for err := t.usable(ctx, at); err != nil || !arrived(at); {
		if err != nil {
			return hops, err
		}
		out := at.Port
		switch {
		case at.node.IsSwitch():
			if out, err = t.exit(ctx, at, lid); err != nil {
				return hops[:max(len(hops)-1, 0)], err // the error names this switch
			}
		case len(hops) > 0:
			return hops, badRoute("the path to LID %d ends at %s, which has LID %d", lid, at.node, at.LID)
		}
		hop, err := t.cross(ctx, at, out)
		if err == nil {
			err = t.usable(ctx, hop.Stop)
		}
		if err != nil {
			return hops, err
		}
		hops, at = append(hops, hop), hop.Stop
		if slices.Contains(passed, at.PortGUID) {
			return hops, badRoute("the path to LID %d loops: it comes back to %s", lid, at.node)
		}
		passed = append(passed, at.PortGUID)
	}
	return hops, nil
}

func badRoute(format string, args ...any) error {
	return fault.New(fault.Failed, format, args...).Advise("'ibkit check' finds bad routes and links; the subnet manager's log may say why")
}

// usable fails for a port that carries no traffic. A switch's port 0 has a state only if it is enhanced.
func (t *Tracer) usable(ctx context.Context, s Stop) error {
	if s.state == mad.PortActive {
		return nil
	}
	if s.node.IsSwitch() {
		if err := t.readSwitchInfo(ctx, s.node); err != nil || !s.node.Switch.EnhancedPort0 {
			return err
		}
	}
	return badRoute("the port of %s is in state %s", s.node, s.state)
}

func (t *Tracer) readSwitchInfo(ctx context.Context, n *fabric.Node) error {
	if n.Switch != nil {
		return nil
	}
	info, err := umad.Get[mad.SwitchInfo](ctx, t.Client, n.Route, 0)
	if err == nil {
		n.Switch = &info
	}
	return err
}

// exit returns the port by which a switch sends packets for lid on.
func (t *Tracer) exit(ctx context.Context, at Stop, lid mad.LID) (mad.PortNum, error) {
	n := at.node
	port, known := n.Forward(lid)
	if !known {
		gaps, err := fabric.ReadUnicast(ctx, t.Client, []*fabric.Node{n}, fabric.TableOptions{First: lid, Last: lid})
		if err = firstFailure(gaps, err); err != nil {
			return 0, err
		}
		port, _ = n.Forward(lid)
	}
	switch {
	case port == 0:
		return 0, badRoute("%s takes LID %d for its own, but has LID %d", n, lid, at.LID)
	case port == mad.NoRoute || port > n.Info.NumPorts:
		return 0, badRoute("%s has no route to LID %d", n, lid)
	}
	return port, nil
}

func firstFailure(gaps []fabric.Gap, err error) error {
	if err == nil && len(gaps) > 0 {
		return fmt.Errorf("%s: %w", gaps[0].Node, gaps[0].Err)
	}
	return err
}

// cross follows the cable at a port. No directed route passes through an adapter, so the neighbour of a
// remote one is a step back along the route to it.
func (t *Tracer) cross(ctx context.Context, from Stop, out mad.PortNum) (Hop, error) {
	route := from.node.Route
	back := !from.node.IsSwitch() && route.Path != ""
	to := route.Then(out)
	if back {
		to = umad.ByPath(route.Path[:len(route.Path)-1])
	}
	next, err := t.stop(ctx, to)
	if errors.Is(err, umad.ErrTimeout) && from.node.IsSwitch() {
		if port, err := umad.Get[mad.PortInfo](ctx, t.Client, route, uint32(out)); err == nil && port.PortState == mad.PortDown {
			return Hop{}, badRoute("the path leads into %s port %d, which is down (%s)", from.node, out, port.PhysState)
		}
	}
	if err != nil {
		return Hop{}, fmt.Errorf("the node behind %s port %d: %w", from.node, out, err)
	}
	if back {
		next.Port = mad.PortNum(route.Path[len(route.Path)-1])
	}
	return Hop{out, next}, nil
}

// stop reads the node at an address, once.
func (t *Tracer) stop(ctx context.Context, at umad.Address) (Stop, error) {
	if s, ok := t.stops[at]; ok {
		return s, nil
	}
	n, err := readNode(ctx, t.Client, at)
	if err != nil {
		return Stop{}, err
	}
	port, err := umad.Get[mad.PortInfo](ctx, t.Client, at, 0)
	if err != nil {
		return Stop{}, err
	}
	if t.stops == nil {
		t.stops = map[umad.Address]Stop{}
	}
	t.stops[at] = Stop{n.Type(), n.GUID(), n.Info.PortGUID, n.Info.LocalPortNum, port.LID, port.LMC, t.Names.Of(n), n, port.PortState}
	return t.stops[at], nil
}
