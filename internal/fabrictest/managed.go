package fabrictest

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/attr/inquiry"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// BroadcastLID is the multicast LID of the IPoIB broadcast group that [Tree.Manage] makes.
const BroadcastLID = mad.MinMulticastLID

// Manage adds what a subnet manager sets up besides LIDs and unicast routes:
//
//   - Every port is a full member of the default partition, which the switches enforce on adapters.
//   - Every port maps the service levels to its lanes in turn.
//   - Every host has joined the IPoIB broadcast group, which has OpenSM's default rate and MTU.
//
// After a change of cables, [Tree.RouteMulticast] does for that group what [Route] does for unicast.
func (t *Tree) Manage() {
	for _, n := range t.Fabric.Nodes {
		n.Info.PartitionCap = uint16(len(mad.PKeyTable{}.PKeys))
		if n.IsSwitch() {
			n.Switch.PartitionEnforcementCap, n.Switch.MulticastFDBTop = n.Info.PartitionCap, BroadcastLID
		}
		for p := range n.Ports() {
			p.Base().Info.CapabilityMask |= mad.CapSLMapping
			facesAdapter := n.IsSwitch() && p.Peer != nil && !p.Peer.Node.IsSwitch()
			p.Info.PartitionEnforcementInbound, p.Info.PartitionEnforcementOutbound = facesAdapter, facesAdapter
			t.SetPKeys(p, mad.DefaultPKey)
			t.SetLanes(p, lanesInTurn(p))
		}
	}
	t.SetBroadcast(mad.MTU2048, mad.RateOf(10))
	t.RouteMulticast()
}

// SetPKeys fills the P_Key table of one port. On an adapter alone or on its switch port alone, that plants a mismatch.
func (t *Tree) SetPKeys(p *fabric.Port, keys ...mad.PKey) {
	var table mad.PKeyTable
	copy(table.PKeys[:], keys)
	t.Set(p, table, uint32(p.Number)<<16)
}

// SetPartitions puts an adapter's port in those partitions and no others, as a subnet manager would. With no keys, the
// port can talk to nobody.
func (t *Tree) SetPartitions(p *fabric.Port, keys ...mad.PKey) {
	for _, plane := range p.Planes() {
		t.SetPKeys(plane, keys...)
		if plane.Peer != nil {
			t.SetPKeys(plane.Peer, keys...)
		}
	}
}

// CountViolations sets the P_Key violations of a port in the first sample of the counters, and in the second.
func (t *Tree) CountViolations(p *fabric.Port, first, second uint16) {
	later := *p.Info
	p.Info.PKeyViolations, later.PKeyViolations = first, second
	t.Put(p.Node, replay.KeyOf(p, later.Kind(), uint32(p.Number), nil, 1), replay.Answer{Data: mad.Encode(later), After: Interval})
}

func lanesInTurn(p *fabric.Port) (table mad.SLToVLTable) {
	for level := range table.VLs {
		table.VLs[level] = uint8(level % max(p.Info.OperationalVLs.Count(), 1))
	}
	return table
}

// SetLanes gives a port one SL to VL table for the packets from every other.
func (t *Tree) SetLanes(out *fabric.Port, table mad.SLToVLTable) {
	answer := replay.Answer{Data: mad.Encode(table)}
	for in := range out.Node.Ports() {
		t.Put(out.Node, replay.KeyOf(out, table.Kind(), uint32(in.Number)<<8|uint32(out.Number), nil, 0), answer)
	}
}

// MapLevel makes a port send a service level on a lane. Lane 15 drops it, and lanes from 4 up are not operational.
// Paths have level 0 unless [Tree.SetLevel] is used.
func (t *Tree) MapLevel(out *fabric.Port, level mad.SL, lane uint8) {
	table := lanesInTurn(out)
	table.VLs[level] = lane
	t.SetLanes(out, table)
}

// SetLevel has the SA give a service level to each path between two adapters.
func (t *Tree) SetLevel(levelOf func(from, to *fabric.Port) mad.SL) {
	endOf := func(p *fabric.Port) inquiry.End {
		return inquiry.End{GID: mad.MakeGID(mad.DefaultPrefix, p.GUID), LID: p.LID()}
	}
	adapters := slices.DeleteFunc(slices.Collect(t.Fabric.EndPorts()), func(p *fabric.Port) bool { return p.Node.IsSwitch() })
	for _, from := range adapters {
		var records [][]byte
		for _, to := range adapters {
			a, b := endOf(from), endOf(to)
			records = append(records, mad.Encode(mad.PathRecord{SGID: a.GID, SLID: a.LID, DGID: b.GID, DLID: b.LID, SL: levelOf(from, to)}))
		}
		t.PutInquiry(inquiry.AskPaths(endOf(from), 1), replay.Answer{}, records...)
	}
}

// SetMTU gives both ends of p's cable that MTU. Below 2048 bytes, an adapter cannot join the broadcast group.
func SetMTU(p *fabric.Port, mtu mad.MTU) {
	for _, end := range []*fabric.Port{p, p.Peer} {
		end.Info.NeighborMTU = mtu
	}
}
