// Package blame finds the fewest links, switches or hosts that explain why some pairs of hosts failed.
package blame

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
)

// Scene is what is known besides the input. Only Fabric is required.
type Scene struct {
	// Fabric has the forwarding tables that could be read. Before is an earlier state of it.
	Fabric, Before *fabric.Fabric
	Findings       []*report.Finding
	Counters       *fabric.Reading
	Names          namemap.Map
	Addresses      Addresses
	// Adaptive has every shortest path tried at once.
	Adaptive bool
	// MinBandwidth, if it is above 0, is what a pair must reach. Otherwise each table sets its own.
	MinBandwidth float64
}

// Verdict sums up a result.
type Verdict string

// The verdicts.
const (
	Suspected   Verdict = "suspects"
	Innocent    Verdict = "fabric_innocent"
	AllPassed   Verdict = "all_passed"
	Unexplained Verdict = "unexplained" // there are failures, but none could be placed or explained
	NoErrors    Verdict = "no_known_error"
)

// Result is the suspects, and the evidence for them.
type Result struct {
	// Verdict is one of "suspects" (there is at least one), "fabric_innocent" (every error names one host, whose links have no fault),
	// "all_passed" (no pair failed), "unexplained" (no failure could be explained) and "no_known_error" (the input has no error that
	// blame knows).
	Verdict Verdict
	// Suspects lists the suspects, the most likely first.
	Suspects []Suspect
	// Failed is the number of pairs that failed. A pair is counted once, whatever its direction.
	Failed int
	// Passed is the number of pairs that passed. A pair is counted once, whatever its direction.
	Passed int
	// Unexplained is the number of failed pairs that do not cross any suspect.
	Unexplained int
	// UnexplainedPairs lists the first 20 of the failed pairs that do not cross any suspect.
	UnexplainedPairs []Pair
	// ShortestPaths is true if blame assumed that a pair can take any shortest path, and not only the route in the tables.
	ShortestPaths bool
	// GuessedRails is the number of pairs for which blame had to guess the adapter of a host that has several.
	GuessedRails int
	// SlowBelow is the bandwidth below which a pair counts as failed, in the table's unit. It is nil unless one limit applied to all
	// tables.
	SlowBelow *float64
	// FollowOn is the number of errors that were ignored because they are only a result of other errors.
	FollowOn int
	// Other is the number of errors that were ignored because a fabric cannot cause them.
	Other int
	// Unplaced counts the lines of input that could not be matched to the fabric, for each reason.
	Unplaced []*Unplaced
}

// Suspect is a part that explains failures.
type Suspect struct {
	// Rank is the number of the cause, starting at 1. Suspects that fit the results equally well have the same rank.
	Rank int
	// Kind is one of "link", "switch", "host" and "route" (the forwarding table of a switch).
	Kind Kind
	// Subject names the suspect, for people.
	Subject string
	// Explains is the number of failed pairs that the suspect explains.
	Explains int
	// Ports lists the ports concerned.
	Ports []report.Port
	// Nodes lists the nodes that are concerned as a whole.
	Nodes []report.Node
	// Evidence has the further lines about the suspect, for people.
	Evidence []string
	// Findings lists the findings of check for the suspect.
	Findings []*report.Finding
	// Advice is the next step, for people.
	Advice string
	// TestNext is the pair to test next. It is nil except on the first suspect of a rank that has several.
	TestNext *Test
}

// Pair is two ports of hosts.
type Pair struct {
	// Subject names the pair, for people.
	Subject string
	// Ports has the two ports.
	Ports []report.Port
}

// Test is a pair to try. If it fails, the cause is among the suspects that it crosses, and otherwise among the rest.
type Test struct {
	Pair
	// Crosses lists the suspects that the pair crosses. If the test fails, the cause is one of these; if not, it is one of the others.
	Crosses []string
}

// Unplaced counts the lines that were left out for one reason.
type Unplaced struct {
	// Reason is one of "incomplete" (the line does not name both ends), "ethernet" (it is about RoCE, or neither GID is in this fabric),
	// "unknown_address", "unknown_host", "unknown_port", "same_port" (both ends are the same) and "no_result" (a row
	// without a pair and its result).
	Reason Reason
	// Lines is the number of lines.
	Lines int
	// Examples has a few examples, for people.
	Examples []string
}

// analysis is one run.
type analysis struct {
	*evidence
	site     *site.Site
	puzzle   *puzzle
	adaptive bool
}

// WithoutFabric is the result for an input that is [Input.Empty].
func (in *Input) WithoutFabric() *Result {
	return &Result{Verdict: NoErrors, FollowOn: in.Log.FollowOn, Other: in.Log.Other}
}

// Explain does no I/O.
func Explain(in *Input, s Scene) *Result {
	r := in.WithoutFabric()
	ts := &trials{locator: newLocator(s), byEnds: map[[2]endKey]*trial{}}
	ts.addLog(&in.Log)
	var limits []float64
	for _, t := range in.tables {
		limit := cmp.Or(s.MinBandwidth, t.SlowBelow())
		ts.addTable(t, limit)
		limits = append(limits, limit)
	}
	limits = lists.Distinct(limits)
	if len(limits) == 1 && limits[0] > 0 {
		r.SlowBelow = &limits[0]
	}
	a := &analysis{evidence: newEvidence(newCatalog(ts.locator, s), ts.list), site: site.New(s.Fabric, s.Before, s.Names)}
	causes := a.solve(ts.list)
	chain := a.chainOf(ts, causes)
	if chain != nil && len(causes) > 1 { // one host that stopped is fewer
		r.FollowOn += chain.followOnLines()
		ts.list, a.evidence = chain.direct, newEvidence(a.catalog, chain.direct)
		causes, chain = a.solve(ts.list), nil
	}
	r.Failed, r.Passed, r.Unplaced = len(a.puzzle.failures), len(ts.list)-len(a.puzzle.failures), ts.unplaced
	r.GuessedRails = lists.Count(ts.list, func(t *trial) bool { return len(t.a)*len(t.b) > 1 })
	r.ShortestPaths = a.adaptive || a.untabled
	left := a.puzzle.unexplained(causes)
	const mostShown = 20
	r.Unexplained = len(left)
	r.UnexplainedPairs = lists.Map(left[:min(len(left), mostShown)], func(f failure) Pair { return a.pairOf(f.a[0], f.b[0]) })
	for i := range causes {
		r.Suspects = append(r.Suspects, a.suspectsFor(causes, i)...)
	}
	if chain != nil {
		r.Suspects = a.withStartOf(chain, r.Suspects)
	}
	r.Verdict = a.verdict(r, causes, ts.mayLackFailures())
	return r
}

// solve turns to every shortest path if the tables' paths leave a third of the failures without any suspect.
func (a *analysis) solve(trials []*trial) []partID {
	a.adaptive, a.puzzle = a.Adaptive, newPuzzle(a.catalog, trials, a.Adaptive)
	if stuck := a.puzzle.withoutSuspect(); !a.adaptive && stuck > 0 && 3*stuck >= len(a.puzzle.failures) {
		if other := newPuzzle(a.catalog, trials, true); other.withoutSuspect() < stuck {
			a.adaptive, a.puzzle = true, other
		}
	}
	a.puzzle.prefer = a.preference(a.puzzle)
	return a.puzzle.solve()
}

func (p *puzzle) withoutSuspect() int {
	return lists.Count(p.failures, func(f failure) bool {
		parts := 0
		p.visit(f.footprint, func(partID) { parts++ })
		return parts == 0
	})
}

// verdict calls the fabric innocent only if every error was placed, since the others might name another peer.
func (a *analysis) verdict(r *Result, causes []partID, mayLackFailures bool) Verdict {
	switch {
	case !mayLackFailures && a.blamesOnePeer(r, causes):
		return Innocent
	case len(causes) > 0:
		return Suspected
	case r.Failed > 0 || mayLackFailures:
		return Unexplained
	case r.Passed > 0:
		return AllPassed
	}
	return NoErrors
}

func (a *analysis) blamesOnePeer(r *Result, causes []partID) bool {
	if len(causes) != 1 || r.Unexplained > 0 {
		return false
	}
	return a.strengthOf(causes[0], a.puzzle) == accused && len(a.accusers) == 1 && a.isSound(causes[0])
}

// suspectsFor returns one of the causes, and the parts that could take its place.
func (a *analysis) suspectsFor(causes []partID, i int) []Suspect {
	const mostTests = 5
	own := a.puzzle.onlyBy(causes[i], causes)
	alike := a.withoutWiderSwitches(a.puzzle.alike(own))
	suspects := lists.Map(alike, func(id partID) Suspect { return a.suspect(id, i+1) })
	if len(alike) > 1 && i < mostTests {
		suspects[0].TestNext = a.nextPair(alike, slices.Delete(slices.Clone(causes), i, i+1), own)
	}
	return suspects
}

// withoutWiderSwitches leaves out a switch that explains no more than one of its links, unless it is known to be broken.
func (a *analysis) withoutWiderSwitches(ids []partID) []partID {
	byLink := map[part]int{}
	for _, id := range lists.Filter(ids, func(id partID) bool { return a.parts[id].kind == Link }) {
		for _, end := range site.Ends(a.at[id]) {
			node := a.nodePart(end.Node)
			byLink[node] = max(byLink[node], a.puzzle.explains[id])
		}
	}
	return lists.Filter(ids, func(id partID) bool {
		return a.parts[id].kind != Switch || byLink[a.parts[id]] < a.puzzle.explains[id] || a.strengthOf(id, a.puzzle) == broken
	})
}
