package blame

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/tool/blame/joblog"
	"ibkit/umad/mad"
)

// connection is two ports that talk. Each LID is the one that the other port sends to.
type connection struct {
	a, b       *fabric.Port
	lidA, lidB mad.LID
}

// trial is a pair that passed or failed, however often and in whichever direction.
type trial struct {
	a, b   []*fabric.Port // the ports that each end may be
	lidB   mad.LID        // 0 for the base LID
	failed bool
	// accusesA and accusesB mean that an error in a log names that end as the peer that did not answer.
	accusesA, accusesB bool
	lines              int // of logs
}

// trials gathers the pairs of an input.
type trials struct {
	*locator
	list     []*trial
	byEnds   map[[2]endKey]*trial
	unplaced []*Unplaced
	diagonal int // of the lines in unplaced
}

type endKey struct {
	first *fabric.Port
	ports int
}

func (ts *trials) addLog(log *joblog.Log) {
	for _, f := range log.Failures {
		if ts.isOverEthernet(f) {
			ts.leaveOut(problem{overEthernet, f.Reporter.Host}, log.Lines[f])
			continue
		}
		if t, swapped := ts.add(f.Reporter, f.Peer, log.Lines[f]); t != nil {
			t.failed, t.accusesA, t.accusesB = true, t.accusesA || swapped, t.accusesB || !swapped
			t.lines += log.Lines[f]
		}
	}
}

// isOverEthernet also goes by GIDs of which this fabric has neither, as those of RoCE over IPv6.
func (l *locator) isOverEthernet(f joblog.Failure) bool {
	isForeign := func(end joblog.End) bool { return end.GUID != 0 && l.byGUID(end.GUID) == nil }
	return f.Ethernet || isForeign(f.Reporter) && isForeign(f.Peer)
}

// addTable keeps a pair failed if it passes another time, since a link can fail now and then.
func (ts *trials) addTable(from table, slowBelow float64) {
	for _, row := range from.Rows {
		slow := row.Bandwidth != nil && (*row.Bandwidth < slowBelow || *row.Bandwidth == 0)
		if t, _ := ts.add(endOf(row.A), endOf(row.B), 1); t != nil && (row.Failed || slow) {
			t.failed = true
		}
	}
	for _, end := range from.Diagonal {
		ts.leaveOut(problem{samePort, end}, 1)
		ts.diagonal++
	}
	for _, line := range from.Skipped {
		ts.leaveOut(problem{noResult, fmt.Sprintf("%s line %d", from.name, line)}, 1)
	}
}

// add returns the trial of two ends, and whether it has them the other way round. It is nil if they cannot be placed.
func (ts *trials) add(from, to joblog.End, lines int) (t *trial, swapped bool) {
	a, b := ts.locate(from), ts.locate(to)
	if p := cmp.Or(b.problem, a.problem); p.reason != "" {
		ts.leaveOut(p, lines)
		return nil, false
	}
	keyA, keyB := endKey{a.ports[0], len(a.ports)}, endKey{b.ports[0], len(b.ports)}
	if keyA == keyB {
		ts.leaveOut(problem{samePort, ts.names.Short(keyA.first.Node)}, lines)
		return nil, false
	}
	if t := ts.byEnds[[2]endKey{keyB, keyA}]; t != nil {
		return t, true
	}
	key := [2]endKey{keyA, keyB}
	if ts.byEnds[key] == nil {
		ts.byEnds[key] = &trial{a: a.ports, b: b.ports, lidB: to.LID}
		ts.list = append(ts.list, ts.byEnds[key])
	}
	return ts.byEnds[key], false
}

// mayLackFailures reports whether a line that was left out may have told of a failure.
func (ts *trials) mayLackFailures() bool {
	lines := 0
	for _, u := range ts.unplaced {
		lines += u.Lines
	}
	return lines > ts.diagonal
}

func (ts *trials) leaveOut(p problem, lines int) {
	const mostExamples = 10
	i := slices.IndexFunc(ts.unplaced, func(u *Unplaced) bool { return u.Reason == p.reason })
	if i < 0 {
		i, ts.unplaced = len(ts.unplaced), append(ts.unplaced, &Unplaced{Reason: p.reason})
	}
	u := ts.unplaced[i]
	u.Lines += lines
	if p.name != "" && len(u.Examples) < mostExamples && !slices.Contains(u.Examples, p.name) {
		u.Examples = append(u.Examples, p.name)
	}
}

// connections returns those that a trial may have used. Where an adapter is not known, traffic is taken to stay on
// its rail. If the ends share no rail, it may have used any, and sure is false.
func (l *locator) connections(t *trial) (list []connection, sure bool) {
	for _, a := range t.a {
		for _, b := range t.b {
			if a != b {
				list = append(list, connection{a, b, a.LID(), cmp.Or(t.lidB, b.LID())})
			}
		}
	}
	if len(list) == 1 {
		return list, true
	}
	onRails := lists.Filter(list, func(c connection) bool { return l.railOf(c.a) == l.railOf(c.b) })
	if len(onRails) == 0 {
		return list, false
	}
	return onRails, true
}
