package blame

import (
	"cmp"
	"slices"

	"ibkit/internal/lists"
)

// MaxCauses is the most separate causes that are named.
const MaxCauses = 32

// failure is a failed trial, with the parts that may be why.
type failure struct {
	*trial
	footprint
}

// puzzle is the search for the fewest parts that explain some failures.
type puzzle struct {
	failures []failure
	// By part:
	cleared  []bool // a pair that passed has surely crossed it
	passed   []int  // how many of those may have crossed it
	explains []int
	// prefer orders the parts that explain equally many failures, the likelier first.
	prefer func(a, b partID) int

	seen   []int // by part: the last visit that met it
	visits int
}

func newPuzzle(c *catalog, trials []*trial, adaptive bool) *puzzle {
	p := new(puzzle)
	for _, t := range trials {
		f := c.footprintOf(t, adaptive)
		p.grow(len(c.parts))
		if t.failed {
			p.failures = append(p.failures, failure{t, f})
			continue
		}
		p.visit(f, func(id partID) { p.passed[id]++ })
		for _, id := range f[0] {
			p.cleared[id] = p.cleared[id] || c.parts[id].kind != Route
		}
	}
	p.explains = p.count(p.failures)
	return p
}

func (p *puzzle) grow(parts int) {
	for len(p.seen) < parts {
		p.seen, p.passed, p.cleared = append(p.seen, 0), append(p.passed, 0), append(p.cleared, false)
	}
}

// visit calls do once for each part of a footprint that is not cleared.
func (p *puzzle) visit(f footprint, do func(partID)) {
	p.visits++
	for _, ids := range f {
		for _, id := range ids {
			if p.seen[id] != p.visits && !p.cleared[id] {
				p.seen[id] = p.visits
				do(id)
			}
		}
	}
}

// count returns how many of some failures each part explains.
func (p *puzzle) count(failures []failure) []int {
	counts := make([]int, len(p.seen))
	for _, f := range failures {
		p.visit(f.footprint, func(id partID) { counts[id]++ })
	}
	return counts
}

// solve returns the causes, those that explain most first. Taking the part that explains most, time and again, can
// miss the smallest answer. So it also starts from each part of one failure, since every answer has one of those.
func (p *puzzle) solve() []partID {
	const mostWork, mostStarts = 20_000, 64
	best := p.greedy(nil)
	if len(best) > 2 && len(best) < MaxCauses && len(p.failures) <= mostWork {
		starts := p.narrowest()
		for _, start := range starts[:min(len(starts), mostStarts)] {
			if other := p.greedy([]partID{start}); len(other) < len(best) {
				best = other
			}
		}
	}
	slices.SortStableFunc(best, func(a, b partID) int { return cmp.Compare(p.explains[b], p.explains[a]) })
	return best
}

// narrowest returns the parts of the failure that has fewest, but some.
func (p *puzzle) narrowest() (fewest []partID) {
	for _, f := range p.failures {
		var ids []partID
		p.visit(f.footprint, func(id partID) { ids = append(ids, id) })
		if len(ids) > 0 && (fewest == nil || len(ids) < len(fewest)) {
			fewest = ids
		}
	}
	return fewest
}

func (p *puzzle) greedy(causes []partID) []partID {
	left := p.unexplained(causes)
	gains := p.count(left)
	for len(left) > 0 && len(causes) < MaxCauses {
		var best partID
		for id := range partID(len(gains)) {
			if gains[id] > gains[best] || gains[id] == gains[best] && gains[id] > 0 && p.prefer(id, best) < 0 {
				best = id
			}
		}
		if gains[best] == 0 {
			break
		}
		var done []failure
		done, left = lists.Split(left, func(f failure) bool { return f.has(best) })
		for id, count := range p.count(done) {
			gains[id] -= count
		}
		causes = append(causes, best)
	}
	for i := len(causes) - 1; i >= 0; i-- { // a later cause can make an earlier one needless
		if len(p.onlyBy(causes[i], causes)) == 0 {
			causes = slices.Delete(causes, i, i+1)
		}
	}
	return causes
}

func (p *puzzle) unexplained(causes []partID) []failure {
	return lists.Filter(p.failures, func(f failure) bool { return !slices.ContainsFunc(causes, f.has) })
}

// onlyBy returns the failures that one of the causes explains, and no other.
func (p *puzzle) onlyBy(cause partID, causes []partID) []failure {
	return lists.Filter(p.failures, func(f failure) bool {
		return f.has(cause) && !slices.ContainsFunc(causes, func(other partID) bool { return other != cause && f.has(other) })
	})
}

// alike returns the parts that explain all of some failures, the likeliest first.
func (p *puzzle) alike(failures []failure) (ids []partID) {
	for id, count := range p.count(failures) {
		if count == len(failures) {
			ids = append(ids, partID(id))
		}
	}
	slices.SortFunc(ids, p.prefer)
	return ids
}
