package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/text/natural"
)

// spread is how many cables a switch has to each switch above it.
type spread = census[*fabric.Node]

// row is the switches of a tier that hang from the same switches, such as the leaves of a pod.
type row struct {
	tier    fabric.Tier
	members []*fabric.Node
	spreads map[*fabric.Node]spread
	norm    spread // that of a fully cabled member
	below   int    // the usual number of links downwards
}

// rows sorts the switches that have uplinks. One joins the row that has most of its upper switches, so that a
// stray cable does not run two pods together.
func (j *judge) rows(tier fabric.Tier) (rows []*row) {
	spreads := map[*fabric.Node]spread{}
	for _, n := range j.tiers.Switches(tier) {
		spreads[n] = spread{}
		for _, p := range j.tiers.Uplinks(n) {
			spreads[n][p.Peer.Node]++
		}
	}
	switches := filtered(j.tiers.Switches(tier), func(n *fabric.Node) bool { return len(spreads[n]) > 0 })
	slices.SortStableFunc(switches, func(a, b *fabric.Node) int { return cmp.Compare(len(spreads[b]), len(spreads[a])) })
	rowOf := map[*fabric.Node]int{} // by upper switch
	for _, n := range switches {
		votes := census[int]{}
		for upper := range spreads[n] {
			if i, ok := rowOf[upper]; ok {
				votes[i]++
			}
		}
		i := votes.commonest(cmp.Compare)
		if len(votes) == 0 || 2*votes[i] < len(spreads[n]) {
			i, rows = len(rows), append(rows, &row{tier: tier, spreads: spreads})
		}
		rows[i].members = append(rows[i].members, n)
		for upper := range spreads[n] {
			if k, ok := rowOf[upper]; !ok || len(rows[k].members) < len(rows[i].members) {
				rowOf[upper] = i
			}
		}
	}
	for _, r := range rows {
		r.settle()
		r.below = median(mapped(r.members, j.downlinks))
	}
	return rows
}

func (j *judge) downlinks(n *fabric.Node) int {
	return len(j.cabled(n, toHost)) + len(j.cabled(n, down))
}

// settle takes for the norm the highest number of uplinks that is no exception, spread in the commonest way.
func (r *row) settle() {
	totals := census[int]{}
	for _, n := range r.members {
		totals[r.spreads[n].total()]++
	}
	full := totals.commonest(cmp.Compare)
	for total, n := range totals {
		if n >= 2 && 4*n >= len(r.members) {
			full = max(full, total)
		}
	}
	var best, most = spread(nil), 0
	complete := filtered(r.members, func(n *fabric.Node) bool { return r.spreads[n].total() == full })
	for len(complete) > most {
		candidate, before := r.spreads[complete[0]], len(complete)
		complete = slices.DeleteFunc(complete, func(n *fabric.Node) bool { return maps.Equal(r.spreads[n], candidate) })
		if n := before - len(complete); n > most {
			best, most = candidate, n
		}
	}
	r.norm = best
}

// extremes returns the fewest and the most cables that s has to any of the switches in over.
func extremes(s, over spread) (fewest, most int) {
	fewest = s.total()
	for n := range over {
		fewest, most = min(fewest, s[n]), max(most, s[n])
	}
	return fewest, most
}

// builtSmaller reports whether a switch has fewer uplinks by design, since it has less below it or lacks
// the same number to every switch above.
func (j *judge) builtSmaller(r *row, n *fabric.Node) bool {
	has, full, below := r.spreads[n].total(), r.norm.total(), j.downlinks(n)
	fewest, most := extremes(r.spreads[n], r.norm)
	return 2*has <= full && 2*below <= r.below || fewest == most && (len(r.norm) >= 3 || below*full <= has*r.below)
}

func (j *judge) uplinks() {
	var rows []*row
	for tier := fabric.Leaf; tier < j.tiers.Top(); tier++ {
		rows = append(rows, filtered(j.rows(tier), func(r *row) bool { return !j.plannedTrunks(r.members) })...)
	}
	owed := spread{} // the cables that each upper switch lacks
	for _, r := range rows {
		short := map[*fabric.Node]spread{}
		for _, n := range r.members {
			switch has := r.spreads[n].total(); {
			case has >= r.norm.total():
				j.uneven(r, n)
			case !j.builtSmaller(r, n):
				short[n] = r.lacks(n)
				for upper, cables := range short[n] {
					owed[upper] += cables
				}
			}
		}
		j.shortRow(r, short)
	}
	j.missingSwitches(rows, owed)
}

// lacks returns the cables by which n falls short of the norm.
func (r *row) lacks(n *fabric.Node) spread {
	lacks := spread{}
	for upper, cables := range r.norm {
		if cables > r.spreads[n][upper] {
			lacks[upper] = cables - r.spreads[n][upper]
		}
	}
	return lacks
}

// shortRow reports the missing cables that no other finding accounts for, at the upper switch if it lacks them
// to many members.
func (j *judge) shortRow(r *row, short map[*fabric.Node]spread) {
	members := filtered(r.members, func(n *fabric.Node) bool { return short[n] != nil })
	open := map[*fabric.Node]int{}
	for _, n := range members {
		open[n] = r.norm.total() - r.spreads[n].total()
		j.account(r, n, short[n], open)
	}
	for _, upper := range j.byName(r.norm) {
		affected := filtered(members, func(n *fabric.Node) bool { return open[n] > 0 && short[n][upper] > 0 })
		if len(affected) < 3 || 2*len(affected) < len(r.members) {
			continue
		}
		for _, n := range affected {
			open[n] -= short[n][upper]
			delete(short[n], upper)
		}
		j.add(Finding{
			Kind: MissingUplinks, Severity: Warning, Nodes: j.nodes(append([]*fabric.Node{upper}, affected...)...), Weight: 1,
			Summary:  fmt.Sprintf("lacks cables to %d of the %d switches below it", len(affected), len(r.members)),
			Measures: mapped(affected, func(n *fabric.Node) Measure { return j.uplinksOf(r, n) }),
			Evidence: []string{"short of uplinks to it: " + series(mapped(affected, j.name))},
			Advice:   "so many at once point to this switch, or to a bundle of cables; 'iblinkinfo -S " + upper.GUID().String() + "' shows its ports",
		})
	}
	for _, n := range members {
		if open[n] > 0 {
			j.shortSwitch(r, n, short[n])
		}
	}
}

// account strikes off the missing uplinks of n that are known to be disabled, silent or plugged in sideways.
func (j *judge) account(r *row, n *fabric.Node, lacks spread, open map[*fabric.Node]int) {
	claim := func(p *fabric.Port) bool {
		f := j.explained[p]
		if f == nil || f.Severity == Info || j.claimed[p] || open[n] == 0 || p.Node == n && j.beyondNorm(r, p) {
			return false
		}
		j.claimed[p], f.starved = true, append(f.starved, n)
		open[n]--
		if line := fmt.Sprintf("%s is left with %d of %d uplinks", j.name(n), r.spreads[n].total(), r.norm.total()); f.Kind != SilentNode && !slices.Contains(f.Evidence, line) {
			f.Evidence, f.Measures = append(f.Evidence, line), append(f.Measures, j.uplinksOf(r, n))
		}
		return true
	}
	for p := range n.Ports() {
		if way := j.facing(p); way == sideways || p.Peer == nil && (way == up || p.Up() && j.towardsSwitch(p) == up) {
			if o, _ := j.occupant(p); claim(p) && p.Peer == nil && lacks[j.Fabric.Node(o.GUID)] > 0 {
				lacks[j.Fabric.Node(o.GUID)]--
			}
		}
	}
	for _, upper := range j.byName(lacks) {
		for p := range upper.Ports() {
			if way := j.facing(p); lacks[upper] > 0 && (way == sideways || p.Peer == nil && way != up && way != toHost) && j.mayJoin(p, n) && claim(p) {
				lacks[upper]--
			}
		}
	}
}

// beyondNorm reports whether the members that have all their uplinks lack p's too, as when a switch above them
// is silent. The norm then does not count it, so it accounts for nothing.
func (j *judge) beyondNorm(r *row, p *fabric.Port) bool {
	complete := filtered(r.members, func(n *fabric.Node) bool { return r.spreads[n].total() >= r.norm.total() })
	alike := filtered(complete, func(n *fabric.Node) bool {
		for q := range n.Ports() {
			if f := j.explained[q]; f != nil && q.Peer == nil && (f == j.explained[p] || q.Number == p.Number) {
				return true
			}
		}
		return false
	})
	return 2*len(alike) > len(complete)
}

// mayJoin reports whether nothing says that the idle port p is meant for another node than n.
func (j *judge) mayJoin(p *fabric.Port, n *fabric.Node) bool {
	if o, ok := j.occupant(p); ok && o.GUID != 0 {
		return o.GUID == n.GUID()
	}
	return !p.Up() || p.Peer != nil || j.explained[p] != nil && len(j.explained[p].cables) == 1
}

func (j *judge) uplinksOf(r *row, n *fabric.Node) Measure {
	return compared(j.atNode(n), quantityUplinks, r.spreads[n].total(), r.norm.total())
}

func (j *judge) shortSwitch(r *row, n *fabric.Node, lacks spread) {
	has, full := r.spreads[n].total(), r.norm.total()
	uppers := filtered(j.byName(lacks), func(upper *fabric.Node) bool { return lacks[upper] > 0 })
	f := Finding{
		Kind: MissingUplinks, Severity: Warning, Subject: j.name(n), Nodes: j.nodes(n), Weight: 1 - float64(has)/float64(full),
		Summary: fmt.Sprintf("has %d of %d uplinks", has, full),
		Advice:  "plug in, reseat or replace what is missing", Measures: []Measure{j.uplinksOf(r, n)},
	}
	if lacks.total() > full-has || len(uppers) == 0 {
		j.add(f) // its cables are spread in a way of their own, so it is not known which is missing
		return
	}
	f.Summary += ", and lacks " + series(mapped(uppers, func(upper *fabric.Node) string { return fmt.Sprintf("%d to %s", lacks[upper], j.name(upper)) }))
	here := filtered(slices.Collect(n.Ports()), func(p *fabric.Port) bool { return idle(p) && j.facing(p) == up && j.explained[p] == nil })
	var there []*fabric.Port
	for _, upper := range uppers {
		if ports := j.seatsOf(r, n, upper); len(ports) == lacks[upper] {
			there = append(there, ports...)
		}
	}
	switch {
	case len(here) != lacks.total():
	case len(here) == 1 && len(there) == 1:
		f.Ports = j.ports(here[0], there[0])
		f.Evidence = []string{fmt.Sprintf("going by the other switches, %s should be cabled to %s", j.label(here[0]), j.label(there[0]))}
	default:
		f.Ports = j.ports(slices.Concat(here, there)...)
		f.Evidence = []string{"going by the other switches, these ports should be up: " + j.labels(slices.Concat(here, there))}
	}
	j.add(f)
}

// seatsOf returns the idle ports of upper that have the numbers by which the other upper switches reach n.
func (j *judge) seatsOf(r *row, n, upper *fabric.Node) []*fabric.Port {
	numbers := census[*fabric.Port]{}
	for _, p := range j.tiers.Uplinks(n) {
		if q := upper.Port(p.Peer.Number); j.vacant(q) {
			numbers[q]++
		}
	}
	return filtered(slices.Collect(upper.Ports()), func(q *fabric.Port) bool { return numbers[q] > 0 && 2*numbers[q] >= len(r.norm)-1 })
}

// uneven reports a switch that has all its uplinks, but too many of them to one switch. One that divides them
// equally among fewer switches than the others do is built so.
func (j *judge) uneven(r *row, n *fabric.Node) {
	has := r.spreads[n]
	fewest, most := extremes(has, r.norm)
	usualFewest, usualMost := extremes(r.norm, r.norm)
	ownFewest, ownMost := extremes(has, has)
	if most-fewest <= max(usualMost-usualFewest, 1) || len(r.lacks(n)) == 0 || ownFewest == ownMost && len(has) > 1 {
		return
	}
	f := Finding{Kind: UnevenUplinks, Severity: Warning, Subject: j.name(n), Nodes: j.nodes(n), Weight: float64(most - fewest)}
	var odd, over, under []string
	for _, upper := range j.byName(r.norm) {
		if has[upper] != r.norm[upper] {
			odd = append(odd, fmt.Sprintf("%d to %s (others have %d)", has[upper], j.name(upper), r.norm[upper]))
			f.Measures = append(f.Measures, compared(j.atNode(upper), quantityCables, has[upper], r.norm[upper]))
		}
		if has[upper] < r.norm[upper] {
			under = append(under, j.name(upper))
		}
	}
	for _, p := range j.tiers.Uplinks(n) {
		if has[p.Peer.Node] > r.norm[p.Peer.Node] {
			f.Ports, over = append(f.Ports, j.cable(p)...), append(over, j.name(p.Peer.Node))
		}
	}
	f.Summary = "its uplinks are spread unevenly: " + series(odd)
	f.Advice = fmt.Sprintf("move %s from %s to %s", count(r.lacks(n).total(), "cable", "cables"), series(distinct(over)), series(under))
	j.add(f)
}

func (j *judge) byName(s spread) []*fabric.Node {
	return slices.SortedFunc(maps.Keys(s), func(a, b *fabric.Node) int {
		return cmp.Or(natural.Compare(j.name(a), j.name(b)), cmp.Compare(a.GUID(), b.GUID()))
	})
}
