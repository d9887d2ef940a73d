package routes

import (
	"cmp"
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/namemap"
	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Destination is a port that has a range of LIDs.
type Destination struct {
	LID      mad.LID
	LMC      mad.LMC
	NodeType mad.NodeType
	NodeGUID mad.GUID
	PortGUID mad.GUID
	Name     string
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
		if p.LID().Unicast() {
			list = append(list, Destination{p.LID(), p.LMC(), p.Node.Type(), p.Node.GUID(), p.GUID, nameOf(p.Node, names)})
		}
	}
	slices.SortStableFunc(list, byLID)
	return list
}

// askDestinations asks the LIDs that t routes who they are. Ports of one subnet mostly share an LMC, so it
// first asks where the local port's LMC would put base LIDs, and then whatever those do not cover.
func askDestinations(ctx context.Context, client *umad.Client, t Table, q Query) ([]Destination, error) {
	engine := sweep.New(client, q.Sweep.Window)
	var found []Destination
	for _, bases := range []bool{true, false} {
		owner := owners(slices.Clone(found))
		for _, e := range t.Unicast {
			aligned := int(e.LID)%client.Port().LMC.Count() == 0
			if e.LID.Unicast() && t.routes(e.Port) && aligned == bases && owner[e.LID] == nil {
				askDestination(engine.SubnetAgent(), e.LID, q.Names, func(d Destination) { found = append(found, d) })
			}
		}
		if err := engine.Run(ctx); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found, byLID)
	return slices.Compact(found), nil
}

// askDestination stops at the first failure, which leaves the LID unnamed.
func askDestination(agent *sweep.Agent, lid mad.LID, names namemap.Map, found func(Destination)) {
	ask(agent, lid, func(port mad.PortInfo) {
		ask(agent, lid, func(node mad.NodeInfo) {
			ask(agent, lid, func(description mad.NodeDescription) {
				d := Destination{port.LID, port.LMC, node.NodeType, node.NodeGUID, node.PortGUID, names.Name(node.NodeGUID, description.Text)}
				if lid < d.LID || int(lid) > d.lastLID() { // it answers to a LID that it does not claim
					d.LID, d.LMC = lid, 0
				}
				found(d)
			})
		})
	})
}

func ask[T mad.Attribute](agent *sweep.Agent, lid mad.LID, then func(T)) {
	var value T
	agent.Ask(sweep.Job{Request: umad.NewRequest(umad.ByLID(lid), value, 0), Done: func(reply umad.Reply, err error) {
		if err == nil && mad.Unmarshal(reply.Data, &value) == nil {
			then(value)
		}
	}})
}
