package cabling

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/umad/mad"
)

const absentSwitchAdvice = "check that switch's power and cables; if it was removed permanently, silence this finding with --settings"

// missingSwitches finds a switch that is off by the idle ports that it leaves on all its neighbours. It looks from
// above only for the tiers at which nothing is found from below.
func (a *Analysis) missingSwitches(rows []*row, owed spread, rails []missingRail) {
	found := map[fabric.Tier]bool{}
	for _, rail := range rails {
		ports := a.holeOfRail(rail, rows)
		a.missingRailLeaf(rail, ports)
		found[fabric.Leaf] = found[fabric.Leaf] || len(ports) == 0
	}
	for _, r := range rows {
		if ports := a.holeAbove(r, rows); ports != nil {
			a.missingSwitch(r.tier+1, ports)
			found[r.tier+1] = true
		}
	}
	for _, r := range rows {
		ports := a.holeBelow(r, owed)
		if ports == nil || found[r.tier] {
			continue
		}
		f := a.missingSwitch(r.tier, ports)
		if chip := r.members[0]; a.directors[chip] != nil {
			a.lostBoards[chip.Info.SystemImageGUID] = f
		}
	}
}

func (a *Analysis) missingSwitch(tier fabric.Tier, ports []*fabric.Port) *report.Finding {
	neighbours := site.NodesOf(ports)
	f := a.add(report.Finding{
		Kind: MissingSwitch, Severity: report.Warning, Subject: a.NameList(neighbours),
		Ports: a.Ports(ports...), Weight: float64(len(ports)),
		Summary:  fmt.Sprintf("these %d switches have all lost links, so a %s switch seems to be off", len(neighbours), tier),
		Evidence: []string{a.holeEvidence(ports)},
		Advice:   absentSwitchAdvice,
	})
	if len(neighbours) == 1 {
		f.Summary = fmt.Sprintf("it has lost all links to a %s switch, which seems to be off", tier)
	}
	a.fill(f, ports)
	return f
}

// fill notes that the ports led to the switch of a finding, and so are no missing uplinks of another.
func (a *Analysis) fill(f *report.Finding, hole []*fabric.Port) {
	a.explain(f, hole...)
	for _, p := range hole {
		a.claimed[p] = true
	}
}

func (a *Analysis) holeEvidence(ports []*fabric.Port) string {
	if a.in.Used[ports[0]] {
		return "these ports are down, but their counters show that they were in use: " + a.Labels(ports)
	}
	return "these ports are down, but the other switches of their tier have cables there: " + a.Labels(ports)
}

// vacantSeats returns, for each port number that is vacant on all of some switches, those ports.
func (a *Analysis) vacantSeats(switches []*fabric.Node) (seats [][]*fabric.Port) {
	for p := range switches[0].Ports() {
		seat := lists.Map(switches, func(n *fabric.Node) *fabric.Port { return n.Port(p.Number) })
		if lists.All(seat, a.vacant) {
			seats = append(seats, seat)
		}
	}
	return seats
}

func (a *Analysis) allUsed(ports []*fabric.Port) bool {
	return lists.All(ports, func(p *fabric.Port) bool { return a.in.Used[p] })
}

// holeAbove returns the ports in the seats for uplinks that are idle on every member of a row.
func (a *Analysis) holeAbove(r *row, rows []*row) (hole []*fabric.Port) {
	if len(r.members) < 2 {
		return nil
	}
	shorterThanAnother := slices.ContainsFunc(rows, func(other *row) bool {
		comparable := other.tier == r.tier && other.below <= r.below
		return comparable && len(other.norm) > len(r.norm) && 2*r.norm.Total() >= other.norm.Total()
	})
	seats := a.vacantSeats(r.members)
	for _, seat := range seats {
		uplinkElsewhere := 2*a.CablesInSeat(seat[0], site.Up) >= len(a.Tiers.Switches(r.tier))
		if shorterThanAnother && uplinkElsewhere || a.allUsed(seat) && a.AmongUplinks(seat[0]) {
			hole = append(hole, seat...)
		}
	}
	if hole == nil && a.railCount > 0 {
		return a.holeBesideHosts(r, seats)
	}
	return hole
}

// holeBesideHosts judges the seats that have gone down between the hosts and the uplinks of leaves with rails. A host that
// is off leaves such a seat too, but only on the leaves of its own unit.
func (a *Analysis) holeBesideHosts(r *row, seats [][]*fabric.Port) []*fabric.Port {
	seats = lists.Filter(seats, func(seat []*fabric.Port) bool {
		before, after := a.Beside(seat[0])
		return a.allUsed(seat) && a.Facing(seat[0]) == site.Unknown && (before == site.Up || after == site.Up)
	})
	if len(seats) != r.norm[a.uppersOf(r.norm)[0]] {
		return nil // one switch above does not have that many cables
	}
	units := len(r.members) / a.railCount
	tooManyHosts := units > 1 && units*len(seats) > 2
	madeItNonBlocking := r.below == r.norm.Total()+len(seats)
	if tooManyHosts || madeItNonBlocking {
		return slices.Concat(seats...)
	}
	return nil
}

// AmongUplinks tells the place of an uplink from that of a host which has a cable to every leaf, and is off.
func (a *Analysis) AmongUplinks(p *fabric.Port) bool {
	if way := a.Facing(p); way != site.Unknown {
		return way == site.Up
	}
	before, after := a.Beside(p)
	besideHost := before == site.ToHost || after == site.ToHost
	return (before == site.Up || after == site.Up) && (a.railCount == 0 || !besideHost)
}

// MayBeUplink reports whether p, a port of a switch whose other end is not known, seems to be meant for an uplink.
func (a *Analysis) MayBeUplink(p *fabric.Port) bool {
	return a.AmongUplinks(p) || p.Up() && a.towardsSwitch(p) == site.Up
}

// holeBelow returns the ports that have gone down on the switches above a row, if each has more of them than it owes
// to the switches that are there.
func (a *Analysis) holeBelow(r *row, owed spread) []*fabric.Port {
	uppers := a.uppersOf(r.norm)
	if len(uppers) == 1 && len(a.Cabled(uppers[0], site.ToHost)) > 0 {
		return nil // it may be one of its hosts that is off
	}
	wentDown := func(p *fabric.Port) bool { return a.vacant(p) && a.in.Used[p] && a.mayBeDownlink(p) }
	var hole []*fabric.Port
	for _, upper := range uppers {
		lost := a.portsAbove(upper, r.members[0], wentDown)
		if len(lost) <= owed[upper] {
			return nil
		}
		hole = append(hole, lost...)
	}
	// Where some are owed, those that are down on all the switches tell which are not.
	common := slices.Concat(lists.Filter(a.vacantSeats(uppers), func(seat []*fabric.Port) bool { return lists.All(seat, wentDown) })...)
	if len(common) > 0 && len(common) == len(hole)-owedBy(uppers, owed) {
		return slices.DeleteFunc(hole, func(p *fabric.Port) bool { return !slices.Contains(common, p) })
	}
	return hole
}

func owedBy(uppers []*fabric.Node, owed spread) (cables int) {
	for _, upper := range uppers {
		cables += owed[upper]
	}
	return cables
}

// holeOfRail returns the ports above that led to the missing leaf of a rail, or nil if it cannot tell. They are idle on
// all the switches above a row. If the counters do not show them, they lie beside those of the hosts' other leaves.
func (a *Analysis) holeOfRail(rail missingRail, rows []*row) []*fabric.Port {
	var numbers []mad.PortNum
	for _, p := range lists.FlatMap(rail.leaves, a.Tiers.Uplinks) {
		numbers = append(numbers, p.Peer.Number)
	}
	if len(numbers) == 0 {
		return nil
	}
	first, last := int(slices.Min(numbers)), int(slices.Max(numbers))
	within := func(reach int) func([]*fabric.Port) bool {
		return func(seat []*fabric.Port) bool {
			return int(seat[0].Number) >= first-reach && int(seat[0].Number) <= last+reach
		}
	}
	for _, fits := range []func(seat []*fabric.Port, cables int) bool{
		func(seat []*fabric.Port, _ int) bool { return a.allUsed(seat) },
		func(seat []*fabric.Port, _ int) bool { return within(0)(seat) },
		func(seat []*fabric.Port, cables int) bool { return within(cables)(seat) },
	} {
		var holes [][]*fabric.Port
		for _, r := range lists.Filter(rows, rail.mayBeIn) {
			uppers := a.uppersOf(r.norm)
			cables := r.norm[uppers[0]]
			seats := lists.Filter(a.vacantSeats(uppers),
				func(seat []*fabric.Port) bool { return a.mayBeDownlink(seat[0]) && fits(seat, cables) })
			if len(seats) == cables {
				holes = append(holes, slices.Concat(seats...))
			}
		}
		if len(holes) == 1 {
			return holes[0]
		}
	}
	return nil
}

// missingRailLeaf names the hosts and the idle ports above, since the leaf itself is not there to be named.
func (a *Analysis) missingRailLeaf(rail missingRail, hole []*fabric.Port) {
	hosts := hostlist.Compress(lists.Map(rail.hosts, func(m *machine) string { return m.name }))
	has := len(rail.hosts[0].ports)
	f := a.add(report.Finding{
		Kind: MissingSwitch, Severity: report.Warning, Subject: hosts, Ports: a.Ports(hole...), Weight: float64(len(rail.hosts)),
		Summary:  fmt.Sprintf("%d hosts have no %s on the fabric, so the leaf of that rail seems to be off", len(rail.hosts), rail.adapter),
		Evidence: []string{fmt.Sprintf("each has %d of %d adapters", has, has+1)},
		Advice:   "follow the cable of " + rail.adapter + " from one of these hosts; " + absentSwitchAdvice,
	})
	if len(hole) > 0 {
		f.Evidence = append(f.Evidence, "its uplinks should arrive at "+a.Labels(hole))
	}
	for _, m := range rail.hosts {
		f.Nodes = append(f.Nodes, report.Node{Name: m.name})
		f.Measures = append(f.Measures, report.Compared(&report.Place{Name: m.name}, report.QuantityPorts, has, has+1))
	}
	a.fill(f, hole)
}
