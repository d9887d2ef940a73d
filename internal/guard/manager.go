package guard

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// MayCarryManager reports whether a subnet manager may depend on the link of a port, of which info was read.
// If none does, as with the cable of an ordinary host, there is no need to discover the fabric.
func MayCarryManager(
	ctx context.Context, client *umad.Client, to umad.Address, node mad.NodeInfo, port mad.PortNum, info mad.PortInfo,
) bool {
	switch {
	case node.NodeType != mad.NodeSwitch || port == 0:
		return info.CapabilityMask.Has(mad.CapIsSM) && info.PortState > mad.PortDown
	case info.PhysState != mad.PhysLinkUp:
		return false
	}
	peer, err := umad.Get[mad.NodeInfo](ctx, client, to.Then(port), 0)
	if err != nil || peer.NodeType == mad.NodeSwitch {
		return true
	}
	far, err := umad.Get[mad.PortInfo](ctx, client, to.Then(port), uint32(peer.LocalPortNum))
	return err != nil || far.CapabilityMask.Has(mad.CapIsSM)
}

// KeepsManager refuses to take down a link without which most of the fabric would have no subnet manager. That
// holds for a link that is only to train again, since nothing would be left to route around it if it stayed down.
func (c Cable) KeepsManager() error {
	p := c.Port
	if p.Number == 0 {
		return KeepsManagerPort(c.fabric, p)
	}
	if p.Peer == nil {
		return nil
	}
	near, far := sideOf(p), sideOf(p.Peer)
	if near.managers == nil {
		near, far = far, near
	}
	if near.managers == nil || far.managers != nil || near.hosts > far.hosts {
		return nil // a loop round the cable puts the managers on both sides
	}
	return fault.New(fault.Refused, "without the link of %s, the fabric would be cut off from its only subnet manager, at %s",
		p, near.managers[0]).Advise(standbyAdvice)
}

const standbyAdvice = "first start a standby subnet manager on another host, or use --force"

// KeepsManagerPort refuses to upset a port, as a new address does, if the only subnet manager runs on it.
func KeepsManagerPort(f *fabric.Fabric, p *fabric.Port) error {
	isOther := func(other *fabric.Port) bool { return !p.SharesAddress(other) && other.RunsSM() }
	if !p.RunsSM() || slices.ContainsFunc(slices.Collect(f.EndPorts()), isOther) {
		return nil
	}
	return fault.New(fault.Refused, "%s runs the only subnet manager, and the change would cut the fabric off from it", p).
		Advise(standbyAdvice)
}

// side is what one end of a cable reaches without that cable.
type side struct {
	hosts    int // ports of adapters and routers
	managers []*fabric.Port
}

func sideOf(end *fabric.Port) side {
	var s side
	seen := map[*fabric.Node]bool{}
	for queue := []*fabric.Port{end}; len(queue) > 0; queue = queue[1:] {
		entry := queue[0]
		if seen[entry.Node] {
			continue
		}
		if entry.Base().RunsSM() {
			s.managers = append(s.managers, entry.Base())
		}
		if !entry.Node.IsSwitch() { // an adapter forwards nothing between its ports
			s.hosts++
			continue
		}
		seen[entry.Node] = true
		for p := range entry.Node.Ports() {
			if p.Peer != nil && p != end && p != end.Peer {
				queue = append(queue, p.Peer)
			}
		}
	}
	return s
}
