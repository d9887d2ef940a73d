package cabling

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// QuantityUplinks compares the uplinks that a switch has with those that it should have.
const QuantityUplinks report.Quantity = "uplinks"

// shortfall is the uplinks that a switch lacks.
type shortfall struct {
	row  *row
	node *fabric.Node
	want int
	// lacks says to which switches the cables are missing. It may hold more than are, if the switch's cables are
	// spread in a way of their own.
	lacks spread
	open  int // those that no finding accounts for yet
}

func (s *shortfall) has() int { return s.row.has(s.node) }

// exact reports whether it is known to which switches the cables are missing.
func (s *shortfall) exact() bool { return s.lacks.Total() > 0 && s.lacks.Total() <= s.want-s.has() }

// uplinks compares each switch with the others of its row.
func (a *Analysis) uplinks(rails []missingRail) {
	a.directors = a.findDirectors()
	var rows []*row
	for tier := fabric.Leaf; tier < a.Tiers.Top(); tier++ {
		rows = append(rows, lists.Filter(a.rows(tier), func(r *row) bool { return !a.plannedTrunks(r.members...) })...)
	}
	short := map[*row][]*shortfall{}
	owed := spread{} // the cables that each upper switch lacks to switches that are there
	for _, r := range rows {
		short[r] = a.shortfalls(r)
		for _, s := range short[r] {
			for upper, cables := range s.lacks {
				owed[upper] += min(cables, s.open)
			}
		}
	}
	a.missingSwitches(rows, owed, rails)
	for _, r := range rows {
		a.uneven(r)
		a.shortRow(r, short[r])
	}
	for _, f := range a.Findings {
		for _, p := range f.Ports {
			if f.Kind.Lost && a.vacant(p.At) {
				a.explain(f, p.At)
			}
		}
	}
	a.noteThinLeaves(rows)
}

func (a *Analysis) shortfalls(r *row) (list []*shortfall) {
	for _, n := range r.members {
		if want := a.uplinksWanted(r, n); want > r.has(n) {
			list = append(list, &shortfall{row: r, node: n, want: want, lacks: r.lacks(n), open: want - r.has(n)})
		}
	}
	return list
}

// uplinksWanted returns how many uplinks n should have: the norm of its row, unless it was built smaller.
func (a *Analysis) uplinksWanted(r *row, n *fabric.Node) int {
	has, full := r.has(n), r.norm.Total()
	if has >= full {
		return has
	}
	had := min(has+a.uplinksThatWentDown(n), full)
	if a.builtSmaller(r, n) {
		return had
	}
	return min(max(a.uplinksForHosts(r, n, had), had), full)
}

func (a *Analysis) uplinksThatWentDown(n *fabric.Node) int {
	return len(site.PortsOf(n, func(p *fabric.Port) bool { return site.Idle(p) && a.in.Used[p] && a.Facing(p) == site.Up }))
}

// builtSmaller reports whether a switch has fewer uplinks by design: it has at most half the usual links both ways,
// or it lacks the same number to every switch above.
func (a *Analysis) builtSmaller(r *row, n *fabric.Node) bool {
	has, full, below := r.has(n), r.norm.Total(), len(a.downlinks(n))
	halved := 2*has <= full && 2*below <= r.below
	fewest, most := extremes(r.spreads[n], r.norm)
	inProportion := below*full <= has*r.below
	return halved || fewest == most && (len(r.norm) >= 3 || inProportion)
}

// uplinksForHosts returns the uplinks that carry the bandwidth of n's hosts, if it seems to have been given no more than
// that, and otherwise the norm. A leaf that lacks only one or two of many is more likely to have lost them.
func (a *Analysis) uplinksForHosts(r *row, n *fabric.Node, had int) int {
	full, uplink := r.norm.Total(), slices.Max(lists.Map(a.Tiers.Uplinks(n), gbpsOf))
	hosts := a.Cabled(n, site.ToHost)
	if r.tier != fabric.Leaf || uplink == 0 || len(hosts) == 0 {
		return full
	}
	needed := int(math.Ceil(bandwidth(hosts) / uplink))
	slowHosts := lists.Median(lists.Map(hosts, gbpsOf)) < r.hostGbps
	wellShort := full-had >= 2 && 5*had <= 4*full
	if slowHosts && had <= needed || wellShort && had >= needed {
		return needed
	}
	return full
}

func bandwidth(ports []*fabric.Port) (gbps float64) {
	for _, p := range ports {
		gbps += gbpsOf(p)
	}
	return gbps
}

// shortRow reports the missing cables that no other finding accounts for, at the upper switch if it lacks many.
func (a *Analysis) shortRow(r *row, short []*shortfall) {
	for _, s := range short {
		a.account(s)
	}
	for _, upper := range a.uppersOf(r.norm) {
		open := lists.Filter(short, func(s *shortfall) bool { return s.open > 0 })
		affected := lists.Filter(open, func(s *shortfall) bool {
			return s.lacks[upper] > 0 && s.exact() && !a.isDirectorTo(upper, s.node)
		})
		if pointsToUpper(r, len(affected), len(open)) {
			a.shortUpper(upper, affected)
		}
	}
	for _, s := range short {
		if s.open > 0 {
			a.shortSwitch(s)
		}
	}
}

// pointsToUpper reports whether so many of a row lack cables to one switch, of those that lack any, that it is hardly
// chance.
func pointsToUpper(r *row, affected, short int) bool {
	const many = 8
	halfTheRow := affected >= 3 && 2*affected >= len(r.members)
	standsOut := affected >= many || affected >= 4 && 2*affected > short
	return halfTheRow || standsOut && len(r.norm) > 2
}

func (a *Analysis) shortUpper(upper *fabric.Node, affected []*shortfall) {
	nodes := lists.Map(affected, func(s *shortfall) *fabric.Node { return s.node })
	f := a.add(report.Finding{
		Kind: MissingUplinks, Severity: report.Warning, Nodes: a.Nodes(append([]*fabric.Node{upper}, nodes...)...), Weight: 1,
		Summary:  fmt.Sprintf("is missing cables to %d of the %d switches below it", len(affected), len(affected[0].row.members)),
		Measures: lists.Map(affected, a.measureOf),
		Evidence: []string{"these switches have too few uplinks to it: " + a.NameList(nodes)},
		Advice: "the likely cause is this switch or a bundle of cables; 'iblinkinfo -S " + upper.GUID().String() +
			"' shows its ports",
	})
	for _, s := range affected {
		here, there := a.idleEnds(s, upper)
		if ports := slices.Concat(here, there); len(ports) > 0 {
			f.Ports = append(f.Ports, a.Ports(ports...)...)
			f.Evidence = append(f.Evidence, "these ports should be up: "+a.Labels(ports))
			a.explain(f, ports...)
		}
		a.noteLostTrunk(f, s.node, upper)
		s.open -= s.lacks[upper]
		delete(s.lacks, upper)
	}
}

// noteLostTrunk notes that f says why a cable between n and a switch above it is not there.
func (a *Analysis) noteLostTrunk(f *report.Finding, n, upper *fabric.Node) {
	if !slices.Contains(f.ShortOfUplinks, n) {
		f.ShortOfUplinks = append(f.ShortOfUplinks, n)
	}
	a.lostTrunk[n] = cmp.Or(a.lostTrunk[n], f)
	for _, chip := range a.chipsOf(upper) {
		a.lostTrunk[chip] = cmp.Or(a.lostTrunk[chip], f)
	}
}

func (a *Analysis) measureOf(s *shortfall) report.Measure {
	return report.Compared(a.AtNode(s.node), QuantityUplinks, s.has(), s.want)
}

func (a *Analysis) shortSwitch(s *shortfall) {
	n := s.node
	f := a.add(report.Finding{
		Kind: MissingUplinks, Severity: report.Warning, Nodes: a.Nodes(n), ShortOfUplinks: []*fabric.Node{n},
		Weight:  1 - float64(s.has())/float64(s.want),
		Summary: fmt.Sprintf("has %d of %d uplinks", s.has(), s.want),
		Advice:  "plug in, reseat or replace the missing cables", Measures: []report.Measure{a.measureOf(s)},
	})
	uppers := lists.Filter(a.uppersOf(s.lacks), func(upper *fabric.Node) bool { return s.lacks[upper] > 0 })
	var there []*fabric.Port
	var lacks []string
	for _, upper := range uppers {
		a.noteLostTrunk(f, n, upper)
		_, ports := a.idleEnds(s, upper)
		there = append(there, ports...)
		lacks = append(lacks, fmt.Sprintf("%d to %s", s.lacks[upper], a.upperName(upper, n)))
	}
	if s.exact() {
		f.Summary += ", and is missing " + words.Series(lacks)
	} else {
		there = nil
	}
	here := a.idleUplinks(n, s.open)
	f.Ports = a.Ports(slices.Concat(here, there)...)
	switch {
	case len(here) == 1 && len(there) == 1:
		f.Evidence = []string{fmt.Sprintf("judging by the other switches, %s should be cabled to %s", a.Label(here[0]), a.Label(there[0]))}
	case len(f.Ports) > 0:
		f.Evidence = []string{"judging by the other switches, these ports should be up: " + a.Labels(slices.Concat(here, there))}
	}
}

// idleUplinks returns the ports of n that are meant for its missing uplinks, if it can tell which they are.
func (a *Analysis) idleUplinks(n *fabric.Node, missing int) []*fabric.Port {
	ports := site.PortsOf(n, func(p *fabric.Port) bool { return a.vacant(p) && a.Facing(p) == site.Up })
	if len(ports) > missing {
		ports = lists.Filter(ports, func(p *fabric.Port) bool { return a.in.Used[p] })
	}
	if len(ports) != missing {
		return nil
	}
	return ports
}

// idleEnds returns the ports of the cables that a switch lacks to upper, going by the numbers that the other cables
// use. Either list is empty if that is not known.
func (a *Analysis) idleEnds(s *shortfall, upper *fabric.Node) (here, there []*fabric.Port) {
	ownNumbers, upperNumbers := lists.Census[mad.PortNum]{}, lists.Census[mad.PortNum]{}
	for _, p := range a.portsAbove(upper, s.node, func(p *fabric.Port) bool { return a.Facing(p) == site.Down && p.Peer != nil }) {
		ownNumbers[p.Peer.Number]++
	}
	for _, p := range a.Tiers.Uplinks(s.node) {
		upperNumbers[p.Peer.Number]++
	}
	usual := func(numbers lists.Census[mad.PortNum], among int) func(*fabric.Port) bool {
		return func(p *fabric.Port) bool {
			return a.vacant(p) && numbers[p.Number] > 0 && 2*numbers[p.Number] >= among-1
		}
	}
	here = site.PortsOf(s.node, usual(ownNumbers, len(s.row.members)))
	if !a.isDirectorTo(upper, s.node) {
		there = site.PortsOf(upper, usual(upperNumbers, len(s.row.norm)))
	}
	if len(here) != s.lacks[upper] {
		here = nil
	}
	if len(there) != s.lacks[upper] {
		there = nil
	}
	return here, there
}
