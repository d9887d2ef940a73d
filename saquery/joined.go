package saquery

import (
	"cmp"
	"context"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Namer names a node, given its GUID and description. A nil Namer gives the description.
type Namer func(node mad.GUID, description mad.Text) string

func (name Namer) node(r mad.NodeRecord) Node {
	if name == nil {
		return Node{r, r.Description.String()}
	}
	return Node{r, name(r.NodeInfo.NodeGUID, r.Description)}
}

// Node is an addressable port and the name of its node.
type Node struct {
	mad.NodeRecord
	// Name is the node's name from the node name map, or else its description.
	Name string
}

// Group is a multicast group. The SA repeats it for each member if the client has the SM_Key.
type Group struct{ mad.MCMemberRecord }

// Member is a port in a multicast group. Without the SM_Key the SA gives one for each group, with
// a zero PortGID.
type Member struct {
	mad.MCMemberRecord
	// Name is the name of the member's node. It is nil if the SA has no record of it, as when no SM_Key was given.
	Name *string
}

// Manager is a port on which a subnet manager runs or, if Disabled, may not run.
type Manager struct {
	mad.PortInfoRecord
	// Disabled is false where a subnet manager runs, and true where none is allowed to run.
	Disabled bool
}

// Nodes is Fetch for NodeRecords, which it also names.
func Nodes(ctx context.Context, c *umad.Client, q Query[mad.NodeRecord], name Namer) (Result[Node], error) {
	records, err := Fetch(ctx, c, q)
	return convert(records, name.node), err
}

// Groups lists the multicast groups.
func Groups(ctx context.Context, c *umad.Client) (Result[Group], error) {
	records, err := Fetch(ctx, c, Query[mad.MCMemberRecord]{})
	return convert(records, func(r mad.MCMemberRecord) Group { return Group{r} }), err
}

// Members lists the members of all multicast groups, and names them.
func Members(ctx context.Context, c *umad.Client, name Namer) (Result[Member], error) {
	records, err := Fetch(ctx, c, Query[mad.MCMemberRecord]{})
	if failed(err) {
		return Result[Member]{}, err
	}
	nodes, err := Nodes(ctx, c, Query[mad.NodeRecord]{}, name)
	if failed(err) {
		return Result[Member]{}, err
	}
	names := make(map[mad.GUID]*string, len(nodes.Records))
	for i, node := range nodes.Records {
		port := node.NodeInfo.PortGUID
		names[port] = cmp.Or(names[port], &nodes.Records[i].Name)
	}
	if records.Err == nil {
		records.Err = nodes.Err
	}
	return convert(records, func(r mad.MCMemberRecord) Member { return Member{r, names[r.PortGID.GUID()]} }), records.Err
}

// Managers lists the ports whose CapabilityMask has IsSM, then those whose mask has IsSMdisabled.
func Managers(ctx context.Context, c *umad.Client) (Result[Manager], error) {
	var all Result[Manager]
	for _, capability := range []mad.CapMask{mad.CapIsSM, mad.CapSMDisabled} {
		q := Query[mad.PortInfoRecord]{Match: []string{"PortInfo.CapabilityMask"}}
		q.Like.PortInfo.CapabilityMask = capability
		ports, err := q.fetch(ctx, c, mad.ModifierHasCapabilities)
		if failed(err) {
			return Result[Manager]{}, err
		}
		all.Type = ports.Type
		if all.Err == nil {
			all.Err = err
		}
		for _, port := range ports.Records {
			all.Records = append(all.Records, Manager{port, capability == mad.CapSMDisabled})
		}
	}
	return all, all.Err
}

func convert[From, To Record](from Result[From], to func(From) To) Result[To] {
	result := Result[To]{Type: from.Type, Records: make([]To, len(from.Records)), Err: from.Err}
	for i, record := range from.Records {
		result.Records[i] = to(record)
	}
	return result
}
