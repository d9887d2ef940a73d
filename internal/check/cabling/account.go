package cabling

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
)

// account strikes off the missing uplinks of a switch that are known to be disabled, silent, plugged in sideways, or
// lost with a director's board.
func (a *Analysis) account(s *shortfall) {
	for _, p := range site.PortsOf(s.node, a.mayBeUplink) {
		if a.beyondNorm(s.row, p) || !a.claim(s, p) {
			continue
		}
		if upper := a.upperBehind(s, p); upper != nil {
			a.strike(s, upper, a.explained[p])
		}
	}
	for _, upper := range a.uppersOf(s.lacks) {
		for _, p := range a.portsAbove(upper, s.node, a.mayBeDownlink) {
			if s.lacks[upper] > 0 && a.mayJoin(s, upper, p) && a.claim(s, p) {
				a.strike(s, upper, a.explained[p])
			}
		}
		for board := a.lostBoards[upper.Info.SystemImageGUID]; board != nil && min(s.open, s.lacks[upper]) > 0; {
			a.blame(s, board)
			a.strike(s, upper, board)
		}
	}
}

func (a *Analysis) mayBeUplink(p *fabric.Port) bool {
	if p.Peer != nil {
		return a.Facing(p) == site.Sideways
	}
	return a.Facing(p) == site.Up || p.Up() && a.towardsSwitch(p) == site.Up
}

func (a *Analysis) mayBeDownlink(p *fabric.Port) bool {
	way := a.Facing(p)
	return way == site.Sideways || p.Peer == nil && way != site.Up && way != site.ToHost
}

// claim lets the finding on p stand for one of the missing uplinks, if there is such a finding.
func (a *Analysis) claim(s *shortfall, p *fabric.Port) bool {
	f := a.explained[p]
	if f == nil || !f.IsFault() || a.claimed[p] || s.open == 0 {
		return false
	}
	a.claimed[p] = true
	a.blame(s, f)
	return true
}

func (a *Analysis) blame(s *shortfall, f *report.Finding) {
	s.open--
	if slices.Contains(f.ShortOfUplinks, s.node) {
		return
	}
	f.ShortOfUplinks = append(f.ShortOfUplinks, s.node)
	if f.Kind != SilentNode {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s is left with %d of %d uplinks", a.Name(s.node), s.has(), s.want))
		f.Measures = append(f.Measures, a.measureOf(s))
	}
}

// strike notes that f accounts for a cable to upper, and so for the idle ports at both its ends.
func (a *Analysis) strike(s *shortfall, upper *fabric.Node, f *report.Finding) {
	here, there := a.idleEnds(s, upper)
	if s.lacks[upper] == 1 {
		for _, p := range slices.Concat(here, there) {
			a.explain(f, p)
			a.claimed[p] = true
		}
	}
	s.lacks[upper]--
	a.noteLostTrunk(f, s.node, upper)
}

// upperBehind returns the switch that an uplink without its link should lead to, or nil if that is not known.
func (a *Analysis) upperBehind(s *shortfall, p *fabric.Port) *fabric.Node {
	lacking := lists.Filter(a.uppersOf(s.lacks), func(upper *fabric.Node) bool { return s.lacks[upper] > 0 })
	if o, known := a.Occupant(p); known && a.Fabric.Node(o.GUID) != nil {
		if upper := a.chipsOf(a.Fabric.Node(o.GUID))[0]; slices.Contains(lacking, upper) {
			return upper
		}
	}
	if len(lacking) == 1 {
		return lacking[0]
	}
	inSeat := spread{}
	for _, n := range s.row.members {
		if q := n.Port(p.Number); q != nil && a.Tiers.IsUplink(q) {
			inSeat[a.upperOf(q)]++
		}
	}
	if upper := inSeat.Commonest(byGUID); slices.Contains(lacking, upper) && 2*inSeat[upper] > inSeat.Total() {
		return upper
	}
	return nil
}

// beyondNorm reports whether the members that have all their uplinks lack p's too, as when a switch above them
// is silent. The norm then does not count it, so it accounts for nothing.
func (a *Analysis) beyondNorm(r *row, p *fabric.Port) bool {
	if a.explained[p] == nil {
		return false
	}
	lacksItToo := func(q *fabric.Port) bool {
		f := a.explained[q]
		return f != nil && q.Peer == nil && (f == a.explained[p] || q.Number == p.Number)
	}
	complete := lists.Filter(r.members, func(n *fabric.Node) bool { return r.has(n) >= r.norm.Total() })
	alike := lists.Count(complete, func(n *fabric.Node) bool { return len(site.PortsOf(n, lacksItToo)) > 0 })
	return 2*alike > len(complete)
}

// mayJoin reports whether nothing says that p, a port of upper without its link, is meant for another switch than s's.
func (a *Analysis) mayJoin(s *shortfall, upper *fabric.Node, p *fabric.Port) bool {
	if a.explained[p] == nil {
		return false
	}
	if o, known := a.Occupant(p); known && o.GUID != 0 {
		return o.GUID == s.node.GUID()
	}
	if _, there := a.idleEnds(s, upper); len(there) > 0 {
		return false // its own ports there are idle for another reason
	}
	silentAlone := len(a.explained[p].Cables) == 1
	return !p.Up() || p.Peer != nil || silentAlone
}
