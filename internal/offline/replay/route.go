package replay

import (
	"errors"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// cross returns the far end of p's cable. Where there is none the packet is lost, as it was when the
// capture tried.
func cross(p *fabric.Port) (*fabric.Port, error) {
	switch {
	case p != nil && p.Peer != nil:
		return p.Peer, nil
	case p != nil && p.Info == nil:
		return nil, fault.New(fault.NotCaptured, "what is cabled to %s was not captured", p)
	}
	return nil, umad.ErrTimeout
}

// followPath returns the port by which a directed route enters its last node. Only a switch or the node
// that sends it passes a packet on.
func followPath(at, local *fabric.Port, path []byte) (*fabric.Port, error) {
	for hop, number := range path {
		n := at.Node
		if n.IsSwitch() && number == 0 {
			at = n.Port(0)
			continue
		}
		if !n.IsSwitch() && (hop > 0 || at != local || mad.PortNum(number) != at.Number) {
			return nil, umad.ErrTimeout
		}
		var err error
		if at, err = cross(n.Port(mad.PortNum(number))); err != nil {
			return nil, err
		}
	}
	return at, nil
}

// followTables returns the port by which a packet for lid enters its node. It calls visit, if set, with
// the port that each hop leaves by. It fails with ErrNotCaptured at a switch whose table is not held.
func followTables(from *fabric.Port, lid mad.LID, visit func(exit *fabric.Port)) (*fabric.Port, error) {
	at := from
	for hop := range mad.MaxHops + 1 {
		exit := at
		switch {
		case at.HasLID(lid):
			return at, nil
		case at.Node.IsSwitch():
			number, known := at.Node.Forward(lid)
			if !known || at.Node.Unicast == nil {
				return nil, umad.ErrNotCaptured
			}
			exit = at.Node.Port(number)
		case hop > 0:
			return nil, umad.ErrTimeout
		}
		if exit == nil || exit.Peer == nil {
			return nil, umad.ErrTimeout
		}
		if visit != nil {
			visit(exit)
		}
		at = exit.Peer
	}
	return nil, umad.ErrTimeout // a loop
}

// reached returns the port by which a request for NodeInfo entered the node that answered it.
func (c *Capture) reached(a Answer, owner *fabric.Port) (*fabric.Port, error) {
	if a.Silent {
		return nil, umad.ErrTimeout
	}
	info := decode[mad.NodeInfo](a.Data)
	p := owner
	if info.PortGUID != owner.GUID { // two ports have the LID, or the tables are wrong
		p = c.Fabric.PortByGUID(info.PortGUID)
	}
	if p != nil && p.Node.Port(info.LocalPortNum) != nil {
		return p.Node.Port(info.LocalPortNum), nil
	}
	return nil, fault.New(fault.NotCaptured, "the port that answered at that LID was not captured")
}

// reach returns the port by which a request to lid enters its node.
func (c *Capture) reach(local *fabric.Port, lid mad.LID, class mad.Class) (*fabric.Port, error) {
	owner := c.Fabric.PortByLID(lid)
	// Other classes were captured by LID, so their answers already say whether the route worked.
	if !class.SMP() && owner != nil && owner.LID() == lid && !owner.SharesLID() {
		return owner, nil
	}
	entry, err := followTables(local, lid, nil)
	untold := errors.Is(err, umad.ErrNotCaptured)
	if class.SMP() && owner != nil && owner.LID() == lid && local.Base() == c.Fabric.Start.Base() {
		if tried, held := c.Get(owner.Node, KeyOf(owner, mad.NodeInfo{}.Kind(), 0, nil, 0)); held && tried.Status == 0 {
			return c.reached(tried, owner)
		}
	}
	switch {
	case err == nil:
		return entry, nil
	case owner == nil && untold:
		return nil, fault.New(fault.NotCaptured, "no port with that LID was captured")
	case owner == nil, class.SMP() && !untold:
		return nil, err
	case owner.Node.IsSwitch():
		return owner.Node.Port(owner.Node.Info.LocalPortNum), nil
	}
	return owner, nil
}
