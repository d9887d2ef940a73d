package ibroute

import (
	"cmp"
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Destination is a port that has a range of LIDs.
type Destination struct {
	// LID is the base LID of the port.
	LID mad.LID
	// LMC is the LID mask control: the port has 2 to the power of this number of LIDs.
	LMC mad.LMC
	// NodeType is the type of the node: "CA" (an adapter), "Switch" or "Router".
	NodeType mad.NodeType
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// PortGUID is the GUID of the port.
	PortGUID mad.GUID
	// Name is the node's name from the node name map, or else its description.
	Name string
}

func (d Destination) lastLID() int { return int(d.LID) + d.LMC.Count() - 1 }

func byLID(a, b Destination) int { return cmp.Compare(a.LID, b.LID) }

// owners maps every unicast LID to the first of the destinations that has it.
func owners(destinations []Destination) []*Destination {
	owner := make([]*Destination, mad.MaxUnicastLID+1)
	for i := range destinations {
		d := &destinations[i]
		for lid := int(d.LID); lid <= min(d.lastLID(), int(mad.MaxUnicastLID)); lid++ {
			owner[lid] = cmp.Or(owner[lid], d)
		}
	}
	return owner
}

func destinationsOf(f *fabric.Fabric, names namemap.Map) []Destination {
	var list []Destination
	for p := range f.EndPorts() {
		if p.LID().Unicast() && p.FirstPlane() == p {
			list = append(list, Destination{p.LID(), p.LMC(), p.Node.Type(), p.Node.GUID(), p.GUID, names.Of(p.Node)})
		}
	}
	slices.SortStableFunc(list, byLID)
	return list
}

// census asks LIDs who they are.
type census struct {
	names namemap.Map
	found []Destination
	gaps  []fabric.Gap
}

// askDestinations names the LIDs that t routes. Ports of one subnet mostly share an LMC, so it first asks
// where the local port's LMC would put base LIDs, and then whatever those do not cover.
func askDestinations(ctx context.Context, client *umad.Client, t Table, q Query) ([]Destination, []fabric.Gap, error) {
	engine, c := sweep.New(client, q.Sweep.Window), census{names: q.Names}
	if q.Sweep.Progress != nil {
		engine.Progress = func(done, known int) {
			q.Sweep.Progress(fabric.Progress{Task: "naming destinations", Done: done, Known: known})
		}
	}
	for _, bases := range []bool{true, false} {
		owner := owners(slices.Clone(c.found))
		for e := range t.Unicast() {
			aligned := int(e.LID)%client.Port().LMC.Count() == 0
			if e.LID.Unicast() && t.routes(e.Port) && aligned == bases && owner[e.LID] == nil {
				c.identify(engine.SubnetAgent(), e.LID)
			}
		}
		if err := engine.Run(ctx); err != nil {
			return nil, nil, err
		}
	}
	slices.SortFunc(c.found, byLID)
	slices.SortFunc(c.gaps, func(a, b fabric.Gap) int { return cmp.Compare(a.To.LID, b.To.LID) })
	return slices.Compact(c.found), c.gaps, nil
}

// identify stops at the first failure, which leaves the LID unnamed.
func (c *census) identify(agent *sweep.Agent, lid mad.LID) {
	ask(c, agent, lid, func(port mad.PortInfo) {
		ask(c, agent, lid, func(node mad.NodeInfo) {
			ask(c, agent, lid, func(description mad.NodeDescription) {
				name := c.names.Name(node.NodeGUID, description.Text)
				d := Destination{port.LID, port.LMC, node.NodeType, node.NodeGUID, node.PortGUID, name}
				if lid < d.LID || int(lid) > d.lastLID() { // it answers to a LID that it does not claim
					d.LID, d.LMC = lid, 0
				}
				c.found = append(c.found, d)
			})
		})
	})
}

func ask[T mad.Attribute](c *census, agent *sweep.Agent, lid mad.LID, then func(T)) {
	var value T
	r := umad.NewRequest(umad.ByLID(lid), value, 0)
	agent.Ask(sweep.Job{Request: r, Done: func(reply umad.Reply, err error) {
		if err == nil {
			err = mad.Unmarshal(reply.Data, &value)
		}
		if err == nil {
			then(value)
			return
		}
		if fault.KindOf(err) == fault.Timeout {
			err = fault.New(fault.Timeout, "%w", err).Advise("'ibkit iblinkinfo' names the switch port that a silent node is connected to")
		}
		c.gaps = append(c.gaps, fabric.Gap{To: r.To, Attribute: r.Name, Kind: r.Kind, Err: err})
	}})
}
