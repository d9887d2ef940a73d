package guard

import (
	"context"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// OnOwnPath reports whether requests to the node at to may depend on one of its ports. If they are known not
// to, the port can be changed back the same way, and there is no need to discover the fabric.
func OnOwnPath(ctx context.Context, client *umad.Client, to umad.Address, node mad.NodeInfo, port mad.PortNum) (bool, error) {
	local := client.Port()
	switch {
	case to == umad.ByPath("") || node.PortGUID == local.GID.GUID():
		return false, nil
	case node.NodeType != mad.NodeSwitch || port == 0:
		return true, nil
	case to.Directed:
		again, err := passesThrough(ctx, client, to, node.NodeGUID)
		return again || node.LocalPortNum == port || node.LocalPortNum == 0, err
	}
	// LocalPortNum cannot be trusted after routing by LID, but the table shows which way the answers come back.
	const perBlock = mad.LID(len(mad.LinearForwardingTable{}.Ports))
	table, err := umad.Get[mad.LinearForwardingTable](ctx, client, to, uint32(local.LID/perBlock))
	back := table.Ports[local.LID%perBlock]
	return err != nil || back == port || back == 0 || back > node.NumPorts, ctx.Err()
}

// passesThrough reports whether a directed route meets a node before its last hop.
func passesThrough(ctx context.Context, client *umad.Client, route umad.Address, guid mad.GUID) (bool, error) {
	for route.Path != "" {
		route.Path = route.Path[:len(route.Path)-1]
		if seen, err := umad.Get[mad.NodeInfo](ctx, client, route, 0); err != nil || seen.NodeGUID == guid {
			return true, err
		}
	}
	return false, nil
}

// Cable is a port that is about to lose its link, and what would then be left of the way to it.
type Cable struct {
	Port *fabric.Port

	fabric *fabric.Fabric
	local  umad.LocalPort
	back   *umad.Address // reaches the port's node without the cable; nil if nothing does
}

// CableAt finds a port in a fabric that was discovered from the local port. What could not be read counts
// as absent, which errs on the side of refusing.
func CableAt(f *fabric.Fabric, local umad.LocalPort, guid mad.GUID, number mad.PortNum) (Cable, error) {
	n := f.Node(guid)
	hasGUID := func(d fabric.Duplicate) bool { return d.GUID == guid }
	if n == nil || n.AddPort(number) == nil || slices.ContainsFunc(f.Duplicates(), hasGUID) {
		return Cable{}, fault.New(fault.Refused,
			"discovery did not find exactly one node with GUID %s, so the change may cut the only way to it", guid).
			Advise("run 'ibkit check' to see why, or use --force")
	}
	c := Cable{Port: n.Port(number), fabric: f, local: local}
	if peer := c.Port.Peer; peer != nil {
		c.Port.Peer, peer.Peer = nil, nil
		defer f.Index()
		defer fabric.Connect(c.Port, peer)
	}
	f.Index()
	if route := n.Route; n.Hops == 0 || n.Hops > 0 && number != 0 {
		c.back = &route
	}
	return c, nil
}

// Detour returns a route to a switch that does not use the cable, and so still carries the answer to a Set that
// takes the cable down. An adapter may not let one port be set through another.
func (c Cable) Detour() (umad.Address, bool) {
	if c.back == nil || !c.Port.Node.IsSwitch() {
		return umad.Address{}, false
	}
	return *c.back, true
}

// Undo returns the command that enables the port again, or "" if none would reach it.
func (c Cable) Undo() string {
	if c.back == nil {
		return ""
	}
	return c.command(*c.back, c.Port.Number) + " enable"
}

func (c Cable) command(route umad.Address, port mad.PortNum) string {
	return Command(c.local, route, port)
}

// Command returns the command line that shows a port. It names the local port too, since an address may mean
// something else from any other.
func Command(local umad.LocalPort, to umad.Address, port mad.PortNum) string {
	address := fmt.Sprintf("%d", to.LID)
	if to.Directed {
		address = fmt.Sprintf("-D %s", to.Path)
	}
	return fmt.Sprintf("ibkit ibportstate -C %s -P %d %s %d", local.Device, local.Number, address, port)
}

// Disable refuses to disable a port that could not be reached again.
func (c Cable) Disable() error {
	p := c.Port
	switch {
	case c.back != nil:
		return nil
	case p.Peer == nil:
		return fault.New(fault.Refused, "%s is the switch's management port, and could not be enabled again from here", p).
			Advise("disable its cabled ports from their other ends, or use --force")
	}
	return fault.New(fault.Refused, "%s is the only way to that node from here, so it could not be enabled again", p).
		Advise("disable the near end of the cable, %s, with '%s disable'; or use --force",
			p.Peer, c.command(p.Peer.Node.Route, p.Peer.Number))
}

// CanTrain reports whether a port with the settings of next has a width and a speed in common with its peer, if it has one.
func (c Cable) CanTrain(next mad.Link) bool {
	if c.Port.Peer == nil {
		return true
	}
	far := c.Port.Peer.Link()
	return next.Widths()&far.Widths() != 0 && next.Speeds()&far.Speeds() != 0
}

// Retrain refuses to leave a port that has no other way to it without a width or a speed that its peer has
// enabled, since the link would not come up after its next training.
func (c Cable) Retrain(next mad.Link) error {
	if c.back != nil || c.CanTrain(next) {
		return nil
	}
	peer := c.Port.Peer
	return fault.New(fault.Refused,
		"%s would have no width or no speed in common with its peer, and is the only way to that node from here", c.Port).
		Advise("first enable one at the near end, %s, which '%s' shows; or use --force", peer, c.command(peer.Node.Route, peer.Number))
}
