package scorecard

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

func holeInTable(t *trial) *fault {
	to := t.hostCable()[0]
	leaf := t.otherLeaf(to.Peer.Node)
	t.afterRouting = append(t.afterRouting, func() { fabrictest.SetRoute(leaf, to, mad.NoRoute) })
	return newFault("unreachable").at(leaf).on(to)
}

// uplinkOf takes an uplink of a leaf that has no fault. It returns nil if there is none.
func (t *trial) uplinkOf(leaf *fabric.Node, test func(spine *fabric.Node) bool) *fabric.Port {
	cable := one(t, lists.Filter(t.free(t.Trunks), func(c fabrictest.Cable) bool { return c[0].Node == leaf && test(c[0].Peer.Node) })...)
	if cable == nil {
		return nil
	}
	return t.take(cable)[0]
}

func anySpine(*fabric.Node) bool { return true }

// routingLoop makes a leaf send the packets for one of its hosts up again.
func routingLoop(t *trial) *fault {
	to := t.hostCable()[0]
	up := t.uplinkOf(to.Peer.Node, anySpine)
	if up == nil {
		return nil
	}
	t.afterRouting = append(t.afterRouting, func() { fabrictest.SetRoute(up.Node, to, up.Number) })
	return newFault("routing_loop").at(up.Node).on(to, up)
}

// creditLoop sends two routes down to a leaf and up again, the opposite ways round two spines and two leaves.
func creditLoop(t *trial) *fault {
	toA := t.hostCable()[0]
	a := toA.Peer.Node
	upA := []*fabric.Port{t.uplinkOf(a, anySpine), nil}
	if upA[0] == nil {
		return nil
	}
	upA[1] = t.uplinkOf(a, func(spine *fabric.Node) bool { return spine != upA[0].Peer.Node })
	if upA[1] == nil {
		return nil
	}
	toB, upB := t.besides(upA, a)
	if toB == nil {
		return nil
	}
	sender, upSender := t.besides(upA, a, toB.Peer.Node)
	if sender == nil {
		return nil
	}
	t.afterRouting = append(t.afterRouting, func() {
		for to, exits := range map[*fabric.Port][]*fabric.Port{
			toB: {upSender[0], upA[0].Peer, upA[1], upB[1].Peer},
			toA: {upSender[1], upB[1].Peer, upB[0], upA[0].Peer},
		} {
			for _, exit := range exits {
				fabrictest.SetRoute(exit.Node, to, exit.Number)
			}
		}
	})
	return newFault("credit_loop").on(upA...).on(upB...)
}

// besides takes a host on another leaf, and that leaf's uplinks to the same spines as some others. It returns nil if it
// draws a leaf that lacks one.
func (t *trial) besides(uplinks []*fabric.Port, not ...*fabric.Node) (host *fabric.Port, own []*fabric.Port) {
	cable := one(t, lists.Filter(t.free(t.HostCables), func(c fabrictest.Cable) bool { return !slices.Contains(not, c[0].Peer.Node) })...)
	host = t.take(cable)[0]
	for _, up := range uplinks {
		own = append(own, t.uplinkOf(host.Peer.Node, func(spine *fabric.Node) bool { return spine == up.Peer.Node }))
	}
	if slices.Contains(own, nil) {
		return nil, nil
	}
	return host, own
}

// crowdedUplink sends all that a leaf sends up through one uplink.
func crowdedUplink(t *trial) *fault {
	leaf := t.otherLeaf()
	up := t.uplinkOf(leaf, anySpine)
	if up == nil {
		return nil
	}
	t.afterRouting = append(t.afterRouting, func() {
		for _, cable := range t.HostCables {
			number, _ := leaf.Forward(cable[0].LID())
			if out := leaf.Port(number); out != nil && out.Peer != nil && out.Peer.Node.IsSwitch() && !leadsBack(up, cable[0]) {
				fabrictest.SetRoute(leaf, cable[0], up.Number)
			}
		}
	})
	return newFault("unbalanced_routes").at(leaf).on(linksOf(leaf)...)
}

// leadsBack reports whether the switch behind an uplink lacks a cable, and so would send a host's packets to another leaf first.
func leadsBack(up, to *fabric.Port) bool {
	number, _ := up.Peer.Node.Forward(to.LID())
	out := up.Peer.Node.Port(number)
	if out == nil || out.Peer == nil {
		return true
	}
	next, _ := out.Peer.Node.Forward(to.LID())
	hasHosts := slices.ContainsFunc(linksOf(out.Peer.Node), func(p *fabric.Port) bool { return p.Peer.Node.IsHost() })
	return hasHosts && out.Peer.Node.Port(next) != to.Peer
}

func otherKeysAtSwitch(t *trial) *fault {
	cable := t.hostCable()
	t.afterRouting = append(t.afterRouting, func() {
		for _, p := range cable {
			t.SetPKeys(p, mad.DefaultPKey, 0x8005)
		}
	})
	return newFault("partition_mismatch").on(cable...)
}

func ownPartition(t *trial) *fault {
	cable, key := t.hostCable(), mad.PKey(0x8010+len(t.faults))
	t.SetPartitions(cable[0], one(t, 0, key))
	return newFault("no_shared_partition").on(cable...)
}

func keyViolations(t *trial) *fault {
	cable, before, rise := t.hostCable(), uint16(t.between(0, 100)), uint16(t.manyErrors())
	t.afterRouting = append(t.afterRouting, func() {
		for _, p := range cable {
			t.CountViolations(p, before, before+rise)
		}
	})
	return newFault("pkey_violations").on(cable...)
}

// droppedLevel maps service level 0 to VL15, or to a lane that is not operational.
func droppedLevel(t *trial) *fault {
	cable := t.take(one(t, t.free(t.HostCables, t.Trunks)...))
	lane := one[uint8](t, 15, 6)
	for _, p := range t.eitherEnd(cable) {
		t.MapLevel(p, 0, lane)
	}
	t.mustRoute = true
	return newFault("sl_dropped").on(cable...)
}

func hostOffTheTree(t *trial) *fault {
	cable := t.hostCable()
	t.afterRouting = append(t.afterRouting, func() {
		for _, p := range peers(cable) {
			t.Copy(p, false)
		}
	})
	return newFault("multicast_unreachable").on(cable...)
}

func multicastLoop(t *trial) *fault {
	f := newFault("multicast_loop")
	t.afterRouting = append(t.afterRouting, func() {
		p := one(t, lists.Filter(t.free(t.Trunks), func(c fabrictest.Cable) bool { return !t.Copies(c[0]) })...)[0]
		t.Copy(p, true)
		t.Copy(p.Peer, true)
		f.on(p)
	})
	return f
}

func smallMTU(t *trial) *fault {
	cable := t.hostCable()
	for _, p := range cable {
		fabrictest.SetMTU(p, mad.MTU1024)
	}
	return newFault("broadcast_refused").on(cable...)
}
