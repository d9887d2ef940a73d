package check

import (
	"cmp"
	"math"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
)

// narrow keeps the findings that concern the job, and ranks them by the pairs that cross them.
func (d *driver) narrow() {
	if d.Job == nil {
		return
	}
	ends, findings := d.Job.among(paths.Ends(d.Fabric)), d.report.Findings
	places := lists.Map(findings, d.burdened)
	crossings := paths.Cross(d.Fabric, ends, places)
	adaptive := d.adaptivePairs(ends, findings, places)
	ports, working := len(d.Job.ports), lists.Set(ends)
	focus := &report.Focus{Hosts: len(d.Job.hosts), NotFound: d.Job.absent, Ports: ports}
	focus.Pairs = crossings.Pairs + pairsWith(ports-len(ends), ports)
	d.report.Focus, d.report.Findings = focus, nil
	hostsAreLacking := slices.ContainsFunc(findings, func(f *report.Finding) bool { return slices.Contains(d.outcomeOf(jobHostsRule), f) })
	for i, f := range findings {
		own := d.Job.among(lists.Distinct(lists.FlatMap(places[i], site.Ends)))
		idle := lists.Count(own, func(p *fabric.Port) bool { return !working[p] })
		pairs := min(crossings.At[i]+pairsWith(idle, ports), focus.Pairs)
		routesUnknown := !d.Seen.Routed || crossings.Unknown > 0 && pairs == 0
		switch {
		case f.Pairs != nil && *f.Pairs == 0:
			focus.Elsewhere++
			continue
		case f.Pairs != nil: // its rule has counted the pairs among these hosts
		case f.Kind.WholeSubnet:
		case len(d.Job.absent) > 0 && d.cabling.MayHideHosts(f):
		case slices.ContainsFunc(absentHosts(f), func(key string) bool { return d.Job.keys[key] }):
		case routesUnknown && len(own) == 0 && slices.ContainsFunc(places[i], d.mayJoinSwitches):
			f.Evidence = slices.Insert(f.Evidence, 0, "these hosts may use it; not all their routes could be followed")
		case pairs > 0:
			f.Pairs = &pairs
			f.Evidence = slices.Insert(f.Evidence, 0, "on the paths of "+pairShare(pairs, focus.Pairs))
		case len(own) > 0, hostsAreLacking && isUnknownSilentNode(f):
		case adaptive[i] > 0:
			f.AdaptivePairs = &adaptive[i]
			mark := "only under adaptive routing: on a shortest path of " + pairShare(adaptive[i], focus.Pairs)
			f.Evidence = slices.Insert(f.Evidence, 0, mark)
		default:
			focus.Elsewhere++
			continue
		}
		d.report.Findings = append(d.report.Findings, f)
	}
	slices.SortStableFunc(d.report.Findings, mostCrossedFirst)
}

// adaptivePairs counts, for each finding, the pairs that may cross it under adaptive routing. Whether that is on cannot
// be read, and large fabrics use it, so it is assumed unless the options say otherwise.
func (d *driver) adaptivePairs(ends []*fabric.Port, findings []*report.Finding, places [][]*fabric.Port) []int {
	if d.StaticRoutes {
		return make([]int, len(findings))
	}
	pairs := paths.CrossShortest(d.Fabric, ends, places)
	for i, f := range findings {
		if f.Kind == UnbalancedRoutes { // adaptive routing is the cure for it
			pairs[i] = 0
		}
	}
	return pairs
}

// outcomeOf returns the findings of a rule, or nil if it has not run.
func (d *driver) outcomeOf(r *rule) []*report.Finding {
	if wait := d.outcomes[r]; wait != nil {
		return wait().findings
	}
	return nil
}

// pairsWith counts the pairs, among all ports, that have one of some at either end.
func pairsWith(some, all int) int { return all*(all-1) - (all-some)*(all-some-1) }

func (d *driver) mayJoinSwitches(p *fabric.Port) bool {
	if p.Peer != nil || !p.Node.IsSwitch() {
		return site.BetweenSwitches(p)
	}
	o, _ := d.cabling.Occupant(p)
	return o.Switch || o.Host == ""
}

// burdened returns the ports whose traffic suffers from a finding. A cable that is missing between switches has no
// traffic, but burdens those that are left.
func (d *driver) burdened(f *report.Finding) []*fabric.Port {
	place := f.Where()
	if !f.IsFault() {
		return place
	}
	short := slices.Clone(f.ShortOfUplinks)
	if f.Kind == cabling.MissingUplinks || f.Kind == cabling.UnevenUplinks {
		return lists.FlatMap(lists.Distinct(short), d.Tiers.Uplinks)
	}
	unlinked := lists.Filter(place, func(p *fabric.Port) bool { return p.Number > 0 && p.Peer == nil && p.Node.IsSwitch() })
	for _, p := range unlinked {
		if d.cabling.MayBeUplink(p) {
			short = append(short, p.Node)
		}
	}
	for _, p := range lists.FlatMap(place, site.Ends) {
		if d.isIdleUplink(p) {
			short = append(short, p.Node)
		}
	}
	if len(short) == 0 && f.Kind == cabling.PortDisabled && len(unlinked) > 0 && d.Facing(unlinked[0]) == site.Down {
		return append(place, d.Cabled(unlinked[0].Node, site.Down)...) // it may be any of the switches below
	}
	return append(place, lists.FlatMap(lists.Distinct(short), d.Tiers.Uplinks)...)
}

// isIdleUplink reports whether p is an uplink that is stuck, and that the routes go round as if it were missing.
func (d *driver) isIdleUplink(p *fabric.Port) bool {
	return site.BetweenSwitches(p) && site.Stuck(p) && d.Facing(p) == site.Up && cabling.RoutedThrough(p) == 0
}

// mostCrossedFirst puts faults before notes, and within each, what only adaptive routing meets last. An error or a
// missing node that has no count may concern every pair.
func mostCrossedFirst(a, b *report.Finding) int {
	adaptive := func(f *report.Finding) int { return *cmp.Or(f.AdaptivePairs, new(math.MaxInt)) }
	pairs := func(f *report.Finding) int {
		if f.Pairs == nil && (f.Severity == report.Error || f.Kind == cabling.MissingNode) {
			return math.MaxInt
		}
		return *cmp.Or(f.Pairs, new(0))
	}
	return cmp.Or(report.FaultsFirst(a, b), cmp.Compare(adaptive(b), adaptive(a)), cmp.Compare(pairs(b), pairs(a)))
}
