package scorecard

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
)

// remembered reports whether the check is told which cables should be there.
func (t *trial) remembered() bool { return t.reference == plan || t.reference == snapshot }

func (t *trial) hasRails() bool { return slices.Contains(onRails, t.Shape) }

// hidesHosts reports whether --hosts would miss a host if n or its cable were dead, without being told where it
// was. Nothing then says that the absent host and the dead port are one fault, so the check rightly reports both.
func (t *trial) hidesHosts(n *fabric.Node) bool {
	return t.reference == job && (n.IsHost() || slices.Contains(t.Leaves, n))
}

func nodesOf(ports []*fabric.Port) []*fabric.Node {
	return lists.Distinct(lists.Map(ports, func(p *fabric.Port) *fabric.Node { return p.Node }))
}

func pulledTrunk(t *trial) *fault {
	cable := t.trunk()
	f := newFault("missing_uplinks").on(cable...)
	if t.remembered() {
		f.kind = "missing_cable"
	}
	t.unplug(cable...)
	return f
}

func pulledHost(t *trial) *fault {
	cable := t.hostCable()
	f := newFault("missing_host").on(cable...).at(t.adaptersOf(cable[0].Node)...)
	switch {
	case t.remembered():
		f.kind = "missing_node"
	case t.hasRails():
		f.kind = "missing_adapter"
	}
	t.unplug(cable...)
	return f
}

func switchOff(t *trial) *fault {
	among := [][]*fabric.Node{t.Leaves, t.Spines, t.Cores}
	if t.reference == job && t.Shape == fabrictest.Directors {
		among = among[:2] // no shortest path between hosts crosses a spine board
	}
	chips := t.wholeSwitch(among...)
	if chips == nil || t.hidesHosts(chips[0]) {
		return nil
	}
	f := newFault("missing_switch").on(linksOf(chips...)...).at(chips...)
	if t.remembered() {
		f.kind = "missing_node"
	}
	t.unplug(linksOf(chips...)...)
	return f
}

// oneChip takes a whole switch, and returns one of its planes with the fault that names it.
func oneChip(t *trial, kind string) (*fabric.Node, *fault) {
	chips := t.wholeSwitch(t.Leaves, t.Spines)
	if chips == nil {
		return nil, nil
	}
	chip := one(t, chips...)
	return chip, newFault(kind).on(linksOf(chip)...).at(chips...)
}

func deadChip(t *trial) *fault {
	chip, f := oneChip(t, "lost_plane")
	if f != nil {
		t.unplug(linksOf(chip)...)
	}
	return f
}

// plug lays a cable at the rate of another.
func (t *trial) plug(from, to []*fabric.Port, like *fabric.Port) {
	link := like.Link()
	for plane := range from {
		speed := (from[plane].Link().SpeedsSupported & to[plane].Link().SpeedsSupported).Best()
		fabrictest.Plug(from[plane], to[plane], link.Width, speed)
		for _, p := range []*fabric.Port{from[plane], to[plane]} {
			t.taken[p] = true
		}
	}
	t.mustRoute = true
}

// present returns the switches that no fault has taken whole.
func (t *trial) present(chips []*fabric.Node) []fabrictest.Switch {
	firsts := lists.Filter(chips, func(n *fabric.Node) bool {
		return t.SwitchOf(n)[0] == n && slices.ContainsFunc(t.free(t.Trunks), func(c fabrictest.Cable) bool {
			return c[0].Node == n || c[0].Peer.Node == n
		})
	})
	return lists.Map(firsts, t.SwitchOf)
}

func sidewaysCable(t *trial) *fault {
	tier := t.Leaves
	if t.Shape != fabrictest.Directors && t.IntN(3) == 0 {
		tier = t.Spines
	}
	a, b := one(t, t.present(tier)...), one(t, t.present(tier)...)
	if a == nil || a[0] == b[0] {
		return nil
	}
	from, to := t.emptyPort(a), t.emptyPort(b)
	if from == nil || to == nil {
		return nil
	}
	t.plug(from, to, t.free(t.Trunks)[0][0])
	if t.reference == plan {
		return newFault("extra_cable").on(from...)
	}
	return newFault("same_tier_link").on(from...)
}

// movedUplink moves the upper end of a cable to another of the switches above, or to the other director.
func movedUplink(t *trial) *fault {
	cable := t.trunk()
	box := func(c fabrictest.Cable) any { return c[0].Peer.Node.Info.SystemImageGUID }
	sibling := one(t, lists.Filter(t.free(t.Trunks), func(c fabrictest.Cable) bool { return c[0].Node == cable[0].Node && box(c) != box(cable) })...)
	if sibling == nil {
		return nil
	}
	to := t.emptyPort(t.SwitchOf(sibling[0].Peer.Node))
	if to == nil {
		return nil
	}
	f := newFault("uneven_uplinks").on(cable...).at(nodesOf(cable)...)
	if t.reference == plan {
		f = newFault("cable_misplaced").on(cable...)
	}
	t.unplug(cable...)
	t.plug(cable, to, sibling[0])
	return f.on(cable...)
}

// swap lets two cables of hosts change places at the leaves.
func (t *trial) swap(a, b fabrictest.Cable) {
	first, second := peers(a), peers(b)
	t.plug(a, second, a[0])
	t.plug(b, first, b[0])
}

func swappedRails(t *trial) *fault {
	adapters := t.wholeHost()
	if adapters == nil {
		return nil
	}
	t.Shuffle(len(adapters), func(i, k int) { adapters[i], adapters[k] = adapters[k], adapters[i] })
	a, b := linksOf(adapters[0]), linksOf(adapters[1])
	t.swap(a, b)
	if t.reference == plan {
		return newFault("cables_swapped").on(a...).on(b...)
	}
	return newFault("wrong_rail").on(a...).on(b...)
}

func swappedHosts(t *trial) *fault {
	a, b := t.hostCable(), t.hostCable()
	if a[0].Link() != b[0].Link() {
		return nil // one of them would run slower too
	}
	t.swap(a, b)
	return newFault("cables_swapped").on(a...).on(b...)
}
