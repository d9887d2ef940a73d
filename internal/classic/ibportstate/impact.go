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
	Port           End
	Peer           *End     // nil if no cable is known there
	CutOff         []Node   // the host adapters that would lose the rest of the fabric
	ManagersCutOff []Node   // those of them that run a subnet manager
	Uplinks        *Uplinks // nil unless the cable is a switch's uplink
	Undo           *string  // the command that enables the port again; nil if none would reach it from here
	Complete       bool     // the whole fabric could be read
}

// Node names a node.
type Node struct {
	NodeGUID mad.GUID
	Name     string
}

// End is one end of a cable.
type End struct {
	Node
	Port mad.PortNum
}

// Uplinks counts a switch's cables to the tier above, before and after.
type Uplinks struct {
	Switch         Node
	Now, Remaining int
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
