package cabling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// uneven reports the switches that have all their uplinks, but too many of them to one switch. It asks only for
// changes that can be made: a cable moves to a free port, or changes places with another.
func (a *Analysis) uneven(r *row) {
	complete := lists.Filter(r.members, func(n *fabric.Node) bool { return r.has(n) >= r.norm.Total() })
	odd := lists.Filter(complete, r.isUneven)
	if 3*len(odd) > 2*len(complete) {
		return // the row has no pattern to depart from
	}
	done, taken := map[*fabric.Node]bool{}, spread{}
	for _, n := range odd {
		if done[n] {
			continue
		}
		partner := slices.IndexFunc(odd, func(other *fabric.Node) bool {
			return !done[other] && maps.Equal(r.lacks(n), r.surplus(other)) && maps.Equal(r.surplus(n), r.lacks(other))
		})
		done[n] = true
		if partner >= 0 {
			done[odd[partner]] = true
			a.swappedUplinks(r, n, odd[partner])
		} else {
			a.misplacedUplinks(r, n, odd, taken)
		}
	}
}

// isUneven is false for a switch that divides its uplinks equally among fewer switches than the others do.
func (r *row) isUneven(n *fabric.Node) bool {
	has := r.spreads[n]
	fewest, most := extremes(has, r.norm)
	usualFewest, usualMost := extremes(r.norm, r.norm)
	ownFewest, ownMost := extremes(has, has)
	builtSo := ownFewest == ownMost && len(has) > 1
	return most-fewest > max(usualMost-usualFewest, 1) && len(r.lacks(n)) > 0 && !builtSo
}

// surplus returns the cables that n has beyond the norm.
func (r *row) surplus(n *fabric.Node) spread {
	surplus := spread{}
	for upper, cables := range r.spreads[n] {
		if cables > r.norm[upper] {
			surplus[upper] = cables - r.norm[upper]
		}
	}
	return surplus
}

// unevenFinding returns a finding on n without advice.
func (a *Analysis) unevenFinding(r *row, n *fabric.Node) report.Finding {
	has := r.spreads[n]
	fewest, most := extremes(has, r.norm)
	f := report.Finding{
		Kind: UnevenUplinks, Severity: report.Warning, Subject: a.Name(n), Nodes: a.Nodes(n), Weight: float64(most - fewest),
	}
	var odd []string
	for _, upper := range a.uppersOf(r.norm) {
		if has[upper] != r.norm[upper] {
			odd = append(odd, fmt.Sprintf("%d to %s (others have %d)", has[upper], a.upperName(upper, n), r.norm[upper]))
			f.Measures = append(f.Measures, report.Compared(a.AtNode(upper), "cables", has[upper], r.norm[upper]))
		}
	}
	f.ShortOfUplinks = []*fabric.Node{n}
	f.Summary = "its uplinks are spread unevenly: " + words.Series(odd)
	f.Ports = lists.FlatMap(a.surplusPorts(r, n), a.Cable)
	return f
}

// surplusPorts returns the uplinks of n that lead to switches to which it has too many.
func (a *Analysis) surplusPorts(r *row, n *fabric.Node) []*fabric.Port {
	surplus := r.surplus(n)
	return lists.Filter(a.Tiers.Uplinks(n), func(p *fabric.Port) bool { return surplus[a.upperOf(p)] > 0 })
}

func (a *Analysis) upperNames(s spread, n *fabric.Node) string {
	return words.Series(lists.Map(a.uppersOf(s), func(upper *fabric.Node) string { return a.upperName(upper, n) }))
}

func (a *Analysis) swappedUplinks(r *row, n, partner *fabric.Node) {
	f, other := a.unevenFinding(r, n), a.unevenFinding(r, partner)
	f.Ports, f.Nodes = append(f.Ports, other.Ports...), append(f.Nodes, other.Nodes...)
	f.ShortOfUplinks = append(f.ShortOfUplinks, partner)
	f.Evidence = []string{other.Subject + " has the opposite, so their cables seem to have changed places"}
	f.Advice = fmt.Sprintf("swap %s of %s at %s with the same number of %s at %s", words.Count(r.lacks(n).Total(), "cable", "cables"),
		f.Subject, a.upperNames(r.surplus(n), n), other.Subject, a.upperNames(r.lacks(n), n))
	a.add(f)
}

// misplacedUplinks counts in taken the free ports that its advice uses up.
func (a *Analysis) misplacedUplinks(r *row, n *fabric.Node, odd []*fabric.Node, taken spread) {
	lacks := r.lacks(n)
	hasRoom := lists.All(a.uppersOf(lacks), func(upper *fabric.Node) bool {
		free := a.portsAbove(upper, n, func(p *fabric.Port) bool { return a.vacant(p) && a.Facing(p) != site.Up })
		return len(free)-taken[upper] >= lacks[upper]
	})
	inTheWay := lists.Filter(odd, func(other *fabric.Node) bool {
		return slices.ContainsFunc(a.uppersOf(r.surplus(other)), func(upper *fabric.Node) bool { return lacks[upper] > 0 })
	})
	f := a.unevenFinding(r, n)
	f.Advice = fmt.Sprintf("move %s from %s to %s",
		words.Count(lacks.Total(), "cable", "cables"), a.upperNames(r.surplus(n), n), a.upperNames(lacks, n))
	switch {
	case hasRoom:
		for upper, cables := range lacks {
			taken[upper] += cables
		}
	case len(inTheWay) > 0:
		f.Advice += ", in place of the extra cables of " + a.NameList(inTheWay)
	default:
		return // the switches above are full, so there was no other way to cable it
	}
	added := a.add(f)
	for upper := range lacks {
		a.lostTrunk[upper] = cmp.Or(a.lostTrunk[upper], added)
	}
}
