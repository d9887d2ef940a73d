package cabling

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// spread is how many cables a switch has to each switch above it. A director counts as one switch: see upperOf.
type spread = lists.Census[*fabric.Node]

// row is the switches of a tier that are connected to the same switches above, such as the leaves of a pod.
type row struct {
	tier     fabric.Tier
	members  []*fabric.Node
	spreads  map[*fabric.Node]spread
	norm     spread  // that of a fully cabled member
	below    int     // the usual number of links downwards
	hostGbps float64 // the usual rate of a link to a host
}

// upperOf returns the switch that an uplink leads to. Seen from outside a director, that is the first of its chips:
// which board takes a cable is the installer's choice.
func (a *Analysis) upperOf(p *fabric.Port) *fabric.Node {
	if p.Internal() {
		return p.Peer.Node
	}
	return a.chipsOf(p.Peer.Node)[0]
}

// chipsOf returns the chips that share n's chassis and tier, n among them.
func (a *Analysis) chipsOf(n *fabric.Node) []*fabric.Node {
	if chips := a.directors[n]; chips != nil {
		return chips
	}
	return []*fabric.Node{n}
}

// findDirectors groups the chips of each chassis that has several tiers inside.
func (a *Analysis) findDirectors() map[*fabric.Node][]*fabric.Node {
	type board struct {
		chassis mad.GUID
		tier    fabric.Tier
	}
	chips := lists.Filter(a.Fabric.Switches(), func(n *fabric.Node) bool {
		return slices.ContainsFunc(a.Tiers.Uplinks(n), func(p *fabric.Port) bool { return p.Internal() && !p.JoinsPlanes() })
	})
	_, groups := lists.GroupBy(a.byName(chips), func(n *fabric.Node) board { return board{n.Info.SystemImageGUID, a.Tiers.Of(n)} })
	directors := map[*fabric.Node][]*fabric.Node{}
	for _, group := range groups {
		for _, n := range group {
			directors[n] = group
		}
	}
	return directors
}

// upperName names a switch of a spread, as n sees it.
func (a *Analysis) upperName(upper, n *fabric.Node) string {
	if !a.isDirectorTo(upper, n) {
		return a.Name(upper)
	}
	if chassis, _, ok := strings.Cut(a.Names.Short(upper), "/"); ok {
		return chassis
	}
	return "the chassis of " + a.Name(upper)
}

func (a *Analysis) isDirectorTo(upper, n *fabric.Node) bool {
	return len(a.chipsOf(upper)) > 1 && upper.Info.SystemImageGUID != n.Info.SystemImageGUID
}

// portsAbove returns the ports of a switch of n's spread that pass a test.
func (a *Analysis) portsAbove(upper, n *fabric.Node, test func(*fabric.Port) bool) []*fabric.Port {
	if !a.isDirectorTo(upper, n) {
		return site.PortsOf(upper, test)
	}
	return lists.FlatMap(a.chipsOf(upper), func(chip *fabric.Node) []*fabric.Port { return site.PortsOf(chip, test) })
}

// rows sorts the switches that have uplinks. One joins the row that has most of its upper switches, so that a
// stray cable does not run two pods together.
func (a *Analysis) rows(tier fabric.Tier) (rows []*row) {
	spreads := map[*fabric.Node]spread{}
	for _, n := range a.Tiers.Switches(tier) {
		spreads[n] = lists.CensusOf(lists.Map(a.Tiers.Uplinks(n), a.upperOf))
	}
	switches := lists.Filter(a.Tiers.Switches(tier), func(n *fabric.Node) bool { return len(spreads[n]) > 0 })
	slices.SortStableFunc(switches, func(x, y *fabric.Node) int { return cmp.Compare(len(spreads[y]), len(spreads[x])) })
	rowOf := map[*fabric.Node]int{} // by upper switch
	for _, n := range switches {
		votes := lists.Census[int]{}
		for upper := range spreads[n] {
			if i, ok := rowOf[upper]; ok {
				votes[i]++
			}
		}
		i := votes.Commonest(cmp.Compare)
		if len(votes) == 0 || 2*votes[i] < len(spreads[n]) {
			i = len(rows)
			rows = append(rows, &row{tier: tier, spreads: spreads})
		}
		rows[i].members = append(rows[i].members, n)
		for upper := range spreads[n] {
			if k, ok := rowOf[upper]; !ok || len(rows[k].members) < len(rows[i].members) {
				rowOf[upper] = i
			}
		}
	}
	for _, r := range rows {
		r.norm = r.usualSpread(a.uplinksThatWentDown)
		r.below = lists.Median(lists.Map(r.members, func(n *fabric.Node) int { return len(a.downlinks(n)) }))
		if hosts := lists.FlatMap(r.members, func(n *fabric.Node) []*fabric.Port { return a.Cabled(n, site.ToHost) }); len(hosts) > 0 {
			r.hostGbps = lists.Median(lists.Map(hosts, gbpsOf))
		}
	}
	return rows
}

func gbpsOf(p *fabric.Port) float64 { return site.RateOf(p).Gbps() }

func (a *Analysis) downlinks(n *fabric.Node) []*fabric.Port {
	return append(a.Cabled(n, site.ToHost), a.Cabled(n, site.Down)...)
}

// usualSpread returns the highest number of uplinks that is no exception, spread in the commonest way. A number
// that few switches still have is none if the others are known to have had it.
func (r *row) usualSpread(wentDown func(*fabric.Node) int) (best spread) {
	totals := lists.CensusOf(lists.Map(r.members, r.has))
	had := lists.CensusOf(lists.Map(r.members, func(n *fabric.Node) int { return r.has(n) + wentDown(n) }))
	full := totals.Commonest(cmp.Compare)
	for total, n := range totals {
		if n >= 2 && 4*n >= len(r.members) || 2*had[total] > len(r.members) {
			full = max(full, total)
		}
	}
	rest := lists.Filter(r.members, func(n *fabric.Node) bool { return r.has(n) == full })
	for most := 0; len(rest) > most; {
		candidate := r.spreads[rest[0]]
		var alike []*fabric.Node
		alike, rest = lists.Split(rest, func(n *fabric.Node) bool { return maps.Equal(r.spreads[n], candidate) })
		if len(alike) > most {
			best, most = candidate, len(alike)
		}
	}
	return best
}

// has counts the uplinks of a member.
func (r *row) has(n *fabric.Node) int { return r.spreads[n].Total() }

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

// extremes returns the fewest and the most cables that s has to any of the switches in over.
func extremes(s, over spread) (fewest, most int) {
	fewest = s.Total()
	for n := range over {
		fewest, most = min(fewest, s[n]), max(most, s[n])
	}
	return fewest, most
}

// uppersOf returns the switches of a spread, in order of name.
func (a *Analysis) uppersOf(s spread) []*fabric.Node { return a.byName(slices.Collect(maps.Keys(s))) }

func (a *Analysis) byName(nodes []*fabric.Node) []*fabric.Node {
	return slices.SortedFunc(slices.Values(nodes), func(x, y *fabric.Node) int {
		return cmp.Or(natural.Compare(a.Name(x), a.Name(y)), byGUID(x, y))
	})
}
