package check

import (
	"context"
	"errors"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// readOccupants asks the SA what it last saw behind the ports where nothing answers. It asks one question at a
// time and stops at the first failure, since the subnet manager of a sick fabric has other work.
func (o *Observations) readOccupants(ctx context.Context, client *umad.Client, _ Scope) error {
	const most = 256
	o.Occupants = map[*fabric.Port]Occupant{}
	known := map[mad.LID]Occupant{}
	ports := filtered(unanswered(o.Fabric), func(p *fabric.Port) bool { return p.LID().Unicast() })
	for _, p := range ports[:min(len(ports), most)] {
		link, err := askSA(ctx, client, mad.LinkRecord{FromLID: p.LID(), FromPort: p.Number}, "FromLID", "FromPort")
		if err != nil {
			return ctx.Err()
		}
		if link == nil || o.Fabric.PortByLID(link.ToLID) != nil {
			continue
		}
		if _, ok := known[link.ToLID]; !ok {
			record, err := askSA(ctx, client, mad.NodeRecord{LID: link.ToLID}, "LID")
			if err != nil {
				return ctx.Err()
			}
			if record == nil {
				continue
			}
			known[link.ToLID] = occupantOf(&fabric.Node{Info: record.NodeInfo, Description: &record.Description})
		}
		o.Occupants[p] = known[link.ToLID]
	}
	return nil
}

// askSA tries once for the record that has those fields of template. It is nil if there is none.
func askSA[T mad.Attribute](ctx context.Context, client *umad.Client, template T, fields ...string) (*T, error) {
	sa, err := client.SA()
	if err != nil {
		return nil, err
	}
	r := umad.NewRequest(sa, template, 0)
	r.Mask, r.Attempts = mad.Components(template, fields...), 1
	records, err := umad.Table[T](ctx, client, r)
	if _, refused := errors.AsType[*umad.StatusError](err); refused || err == nil && len(records) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &records[0], nil
}
