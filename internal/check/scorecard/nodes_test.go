package scorecard

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// adaptersOf returns all adapters of the host that n is in.
func (t *trial) adaptersOf(n *fabric.Node) []*fabric.Node {
	return lists.Filter(t.Hosts, func(other *fabric.Node) bool { return other == n || hostOf(other) == hostOf(n) && hostOf(n) != "" })
}

// wholeHost takes the adapters of a host that has no fault yet, with their cables. It returns nil if it draws one that has.
func (t *trial) wholeHost() []*fabric.Node {
	adapters := t.adaptersOf(one(t, t.free(t.HostCables)...)[0].Node)
	if slices.ContainsFunc(adapters, func(n *fabric.Node) bool { return t.touched[n] }) {
		return nil
	}
	for _, n := range adapters {
		t.take(linksOf(n))
	}
	return adapters
}

func (t *trial) silence(nodes ...*fabric.Node) {
	for _, n := range nodes {
		t.Silence(n)
	}
	t.unplug()
}

func silentHost(t *trial) *fault {
	cable := t.hostCable()
	f := newFault("silent_node").on(cable...).at(cable[0].Node)
	t.silence(cable[0].Node)
	return f
}

func silentSwitch(t *trial) *fault {
	chips := t.wholeSwitch(t.Leaves, t.Spines, t.Cores)
	if chips == nil || t.hidesHosts(chips[0]) {
		return nil
	}
	f := newFault("silent_node").on(linksOf(chips...)...).at(chips...)
	t.silence(chips...)
	return f
}

func silentChip(t *trial) *fault {
	chip, f := oneChip(t, "silent_node")
	if f != nil {
		t.silence(chip)
	}
	return f
}

func stopSM(adapters ...*fabric.Node) {
	for _, p := range linksOf(adapters...) {
		p.Info.CapabilityMask &^= mad.CapIsSM
	}
}

func noMaster(t *trial) *fault {
	stopSM(t.Hosts[:2]...)
	if t.IntN(2) == 0 {
		t.RunSM(t.Fabric.Start, one(t, mad.SMNotActive, mad.SMStandby))
	}
	f := newFault("no_master_sm")
	f.anywhere = true
	return f
}

func secondMaster(t *trial) *fault {
	cable := t.hostCable()
	t.RunSM(cable[0], mad.SMMaster)
	return newFault("several_master_sms").on(cable...)
}

func noStandby(t *trial) *fault {
	stopSM(t.Hosts[1])
	return newFault("no_standby_sm").on(t.HostCables[0]...).note()
}

// clonedGUID gives an adapter the GUIDs of another. The subnet manager sets up only the first that it finds.
func clonedGUID(t *trial) *fault {
	original, clone := t.hostCable(), t.hostCable()
	n, guid := clone[0].Node, original[0].GUID
	n.Info.NodeGUID, n.Info.PortGUID, n.Info.SystemImageGUID = guid, guid, guid
	for _, p := range clone {
		p.GUID, p.Info.LID = guid, 0
	}
	setState(mad.PortInit, clone...)
	t.mustRoute = true
	return newFault("duplicate_guid").on(peers(clone)...)
}

func lidUsedTwice(t *trial) *fault {
	owner, other := t.hostCable(), t.hostCable()
	for _, p := range other {
		p.Info.LID = owner[0].LID()
	}
	t.mustRoute = true
	return newFault("duplicate_lid").on(other...)
}

// noLID leaves a host or a switch as it comes up, with its links in Init.
func noLID(t *trial) *fault {
	var nodes []*fabric.Node
	if t.IntN(3) == 0 {
		nodes = t.wholeSwitch(t.Leaves, t.Spines)
	} else {
		nodes = nodesOf(t.hostCable())
	}
	if nodes == nil {
		return nil
	}
	links, lid := linksOf(nodes...), one(t, 0, mad.PermissiveLID)
	setState(mad.PortInit, links...)
	for _, p := range links {
		p.Base().Info.LID = lid
		if !p.Peer.Node.IsSwitch() {
			p.Peer.Info.LID = lid
		}
	}
	f := newFault("missing_lid").at(nodes...)
	if !nodes[0].IsSwitch() {
		f.on(links...)
	}
	return f
}

// oldFirmware picks a device of which there are at least five, or none could stand out.
func oldFirmware(t *trial) *fault {
	const several = 5
	nodes := nodesOf(t.hostCable())
	if t.IntN(2) == 0 {
		nodes = one(t, t.present(slices.Concat(t.Leaves, t.Spines))...)
	}
	firmware := t.FirmwareOf(nodes[0])
	if lists.Count(t.Fabric.Nodes, func(n *fabric.Node) bool { return t.FirmwareOf(n) == firmware && !n.IsAggregationNode() }) < several*len(nodes) {
		return nil
	}
	firmware.Version[1] -= uint32(t.between(1, 4))
	t.touch(nodes...)
	for _, n := range nodes {
		t.SetFirmware(n, firmware)
	}
	return newFault("firmware_outlier").at(nodes...)
}

func unnamedAdapter(t *trial) *fault {
	n := t.hostCable()[0].Node
	f := newFault("unnamed_adapters").at(n).note()
	n.Description = new(mad.MakeText("MT4129 ConnectX7   Mellanox Technologies"))
	return f
}

// otherLeaf takes the cable of a host on none of those leaves, and returns its leaf. It is nil if there is none.
func (t *trial) otherLeaf(not ...*fabric.Node) *fabric.Node {
	cable := one(t, lists.Filter(t.free(t.HostCables), func(c fabrictest.Cable) bool { return !slices.Contains(not, c[0].Peer.Node) })...)
	if cable == nil {
		return nil
	}
	return t.take(cable)[0].Peer.Node
}
