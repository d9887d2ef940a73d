// Package multicast reads the multicast tables of a fabric and its IPoIB broadcast groups. It finds the members that
// a group's tree does not reach, the trees that have a loop, and the ports that are too slow to join.
//
// The SA lists the members of a group only to those who have the SM_Key. So a port counts as a member if its switch
// copies the group's packets to it, or if the SA confirms that it has joined a broadcast group.
package multicast

import (
	"ibkit/fabric"
	"ibkit/internal/paths"
	"ibkit/umad/mad"
)

// Map is what is known of the multicast groups of a fabric. The tables themselves are in its switches.
type Map struct {
	// LIDs is the groups whose entries were asked for, in order. MoreLIDs says that tables have entries beyond them.
	LIDs     []mad.LID
	MoreLIDs bool
	// Gaps is the tables that could not be read.
	Gaps []fabric.Gap

	// Broadcasts is the broadcast groups of the local port's partitions. The SA shows it no others.
	Broadcasts []Broadcast
	// SAError is why some of those groups, or of their members, are not known.
	SAError error
	// Unasked counts the ports off the trees that were too many to ask the SA about.
	Unasked int

	switches []*fabric.Node
	ends     []*fabric.Port
}

// Broadcast is the group that IPoIB needs in a partition.
type Broadcast struct {
	mad.MCMemberRecord
	// Ports is the ends that are in the partition.
	Ports []*fabric.Port
	// OffTree is those of them that have joined, though their switches do not copy the group's packets to them.
	OffTree []*fabric.Port
}

// RateOf returns the rate of an adapter's port as the SA counts it, with all of its planes.
func RateOf(p *fabric.Port) mad.Rate {
	gbps := 0.0
	for _, plane := range p.Planes() {
		gbps += plane.Link().NominalGbps()
	}
	return mad.RateOf(gbps)
}

// TooSlow reports whether the SA refuses to let p join because of its rate.
func (b *Broadcast) TooSlow(p *fabric.Port) bool {
	rate := RateOf(p)
	return rate != 0 && rate.Payload() < b.Rate.Payload()
}

// TooSmall reports whether the SA refuses to let p join because of its MTU.
func (b *Broadcast) TooSmall(p *fabric.Port) bool {
	mtu := p.Info.NeighborMTU.Bytes()
	return mtu != 0 && mtu < b.MTU.Bytes()
}

// Refuses reports whether p cannot join for either reason.
func (b *Broadcast) Refuses(p *fabric.Port) bool { return b.TooSlow(p) || b.TooSmall(p) }

// exits returns the ports to which a switch copies the packets of a group. known is false if that was not read.
func exits(n *fabric.Node, lid mad.LID) (ports []*fabric.Port, known bool) {
	if n.Switch == nil {
		return nil, false
	}
	if _, last, _ := n.LastMLID(); lid > last {
		return nil, true
	}
	numbers, known := n.ForwardMulticast(lid)
	for _, number := range numbers {
		if number != 0 && known {
			ports = append(ports, n.Port(number))
		}
	}
	return ports, known
}

// toSwitch reports whether p carries traffic to another switch.
func toSwitch(p *fabric.Port) bool { return paths.Carries(p) && p.Peer.Node.IsSwitch() }
