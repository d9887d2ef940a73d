package check

import (
	"fmt"
	"slices"

	"ibkit/fabric"
)

const absentSwitchAdvice = "check that switch's power and cables; if it was taken out for good, silence it with --settings"

// missingSwitches finds a switch that is off by the hole that it leaves in every switch of a row. It looks from
// above only for the tiers at which nothing is found from below.
func (j *judge) missingSwitches(rows []*row, owed spread) {
	for _, r := range rows {
		if ports := j.holeAbove(r, rows); ports != nil {
			j.missingSwitch(r.tier+1, r.members, ports)
		}
	}
	found := slices.Clone(j.absent)
	for _, r := range rows {
		if uppers := j.byName(r.norm); !slices.Contains(found, r.tier) {
			if ports := j.holeBelow(uppers, owed); ports != nil {
				j.missingSwitch(r.tier, uppers, ports)
			}
		}
	}
}

func (j *judge) missingSwitch(tier fabric.Tier, neighbours []*fabric.Node, ports []*fabric.Port) {
	evidence := "down, where the other switches of their tier have uplinks: "
	if j.Used[ports[0]] {
		evidence = "down, though their counters show that they were in use: "
	}
	j.absent = append(j.absent, tier)
	j.add(Finding{
		Kind: MissingSwitch, Severity: Warning, Subject: series(mapped(neighbours, j.name)), Ports: j.ports(ports...), Weight: float64(len(ports)),
		Summary:  fmt.Sprintf("each of these %d has lost links at once, so a %s switch seems to be off", len(neighbours), tier),
		Evidence: []string{evidence + j.labels(ports)},
		Advice:   absentSwitchAdvice,
	})
}

func (j *judge) vacant(p *fabric.Port) bool { return p != nil && idle(p) && j.explained[p] == nil }

// holeAbove returns the ports in the seats for uplinks that are idle on every member of a row.
func (j *judge) holeAbove(r *row, rows []*row) (hole []*fabric.Port) {
	if len(r.members) < 2 {
		return nil
	}
	shorter := slices.ContainsFunc(rows, func(other *row) bool {
		return other.tier == r.tier && len(other.norm) > len(r.norm) && 2*r.norm.total() >= other.norm.total() && other.below <= r.below
	})
	tier := len(j.tiers.Switches(r.tier))
	for p := range r.members[0].Ports() {
		seat := mapped(r.members, func(n *fabric.Node) *fabric.Port { return n.Port(p.Number) })
		if len(filtered(seat, j.vacant)) < len(seat) {
			continue
		}
		used := len(filtered(seat, func(q *fabric.Port) bool { return j.Used[q] })) == len(seat)
		if shorter && 2*j.seats()[j.seatOf(p)][up] >= tier || used && j.amongUplinks(p) {
			hole = append(hole, seat...)
		}
	}
	return hole
}

// amongUplinks tells the place of an uplink from that of a host which has a cable to every leaf, and is off.
func (j *judge) amongUplinks(p *fabric.Port) bool {
	if way := j.facing(p); way != nowhere {
		return way == up
	}
	before, after := j.beside(p)
	return (before == up || after == up) && (!j.railed || before != toHost && after != toHost)
}

// holeBelow returns the ports that have gone down on switches, if each has more of them than it owes to the
// switches that are there.
func (j *judge) holeBelow(uppers []*fabric.Node, owed spread) (hole []*fabric.Port) {
	if len(uppers) < 2 {
		return nil
	}
	for _, n := range uppers {
		lost := filtered(slices.Collect(n.Ports()), func(p *fabric.Port) bool {
			return j.vacant(p) && j.Used[p] && j.facing(p) != up && j.facing(p) != toHost
		})
		if len(lost) <= owed[n] {
			return nil
		}
		hole = append(hole, lost...)
	}
	return hole
}
