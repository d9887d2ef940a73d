package ibportstate

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/guard"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

// Impact is what disabling a port would do to the fabric.
type Impact struct {
	// Port is the port that would be disabled.
	Port End
	// Peer is the other end of the cable, or nil if no cable is known there.
	Peer *End
	// CutOff lists the host adapters that would be cut off from the rest of the fabric.
	CutOff []Node
	// ManagersCutOff lists the adapters in CutOff that run a subnet manager.
	ManagersCutOff []Node
	// Uplinks counts the uplinks of the switch, and is nil unless the cable is an uplink.
	Uplinks *Uplinks
	// Undo is the command that enables the port again, or nil if no command would reach the port from this host.
	Undo *string
	// Complete is true if the whole fabric could be read.
	Complete bool
}

// Node names a node.
type Node struct {
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// Name is the name of the node.
	Name string
}

// End is one end of a cable.
type End struct {
	Node
	// Port is the number of the port.
	Port mad.PortNum
}

// Uplinks counts a switch's cables to the tier above, before and after.
type Uplinks struct {
	// Switch is the switch whose uplinks are counted.
	Switch Node
	// Now is how many uplinks it has now.
	Now int
	// Remaining is how many uplinks it would have after the change.
	Remaining int
}

func impactOf(f *fabric.Fabric, cable guard.Cable, names namemap.Map) *Impact {
	named := func(n *fabric.Node) Node { return Node{n.GUID(), names.Of(n)} }
	p := cable.Port
	impact := &Impact{Port: End{named(p.Node), p.Number}, Complete: len(f.Gaps) == 0}
	if undo := cable.Undo(); undo != "" {
		impact.Undo = &undo
	}
	if p.Peer == nil {
		return impact
	}
	impact.Peer = &End{named(p.Peer.Node), p.Peer.Number}
	for _, n := range p.CutOff() {
		impact.CutOff = append(impact.CutOff, named(n))
		if slices.ContainsFunc(slices.Collect(n.Ports()), (*fabric.Port).RunsSM) {
			impact.ManagersCutOff = append(impact.ManagersCutOff, named(n))
		}
	}
	tiers := f.Tiers()
	for _, lower := range []*fabric.Port{p, p.Peer} {
		if lower.Node.IsSwitch() && tiers.IsUplink(lower) {
			now := len(tiers.Uplinks(lower.Node))
			impact.Uplinks = &Uplinks{named(lower.Node), now, now - 1}
		}
	}
	return impact
}
