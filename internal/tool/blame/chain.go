package blame

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
)

// chain is errors that may all come from one host. A rank whose peer has stopped reports that and exits, and its own
// peers then report it in the same words.
type chain struct {
	start partID // the only host that is named as a peer and reports nothing
	// direct has the pairs that name the start, and followOn those that name a host which had reported an error.
	direct, followOn []*trial
}

// chainOf is nil unless every error leads back to one host, and some do so only through others. A cause that loses
// the traffic of those is a better explanation.
func (a *analysis) chainOf(ts *trials, causes []partID) *chain {
	isFromLog := func(t *trial) bool { return t.lines > 0 }
	if len(causes) == 0 || len(ts.unplaced) > 0 || !lists.All(ts.list, isFromLog) {
		return nil
	}
	start, found := startOf(a.reportersOf(ts.list))
	if !found || int(start) >= len(a.puzzle.explains) { // it is on no route
		return nil
	}
	c := &chain{start: start}
	namesStart := func(t *trial) bool { return a.hostOf(t.a) == start || a.hostOf(t.b) == start }
	c.direct, c.followOn = lists.Split(ts.list, namesStart)
	losing := lists.Filter(causes, func(id partID) bool { return a.strengthOf(id, a.puzzle) == broken })
	hasOwnCause := func(f failure) bool { return !namesStart(f.trial) && slices.ContainsFunc(losing, f.has) }
	if len(c.followOn) == 0 || slices.ContainsFunc(a.puzzle.failures, hasOwnCause) {
		return nil
	}
	return c
}

func (c *catalog) hostOf(end []*fabric.Port) partID { return c.id(c.nodePart(end[0].Node), end[0]) }

// reportersOf returns, for each host that is named as a peer, the hosts that name it.
func (c *catalog) reportersOf(trials []*trial) map[partID][]partID {
	reporters := map[partID][]partID{}
	for _, t := range trials {
		a, b := c.hostOf(t.a), c.hostOf(t.b)
		if t.accusesA {
			reporters[a] = append(reporters[a], b)
		}
		if t.accusesB {
			reporters[b] = append(reporters[b], a)
		}
	}
	return reporters
}

// startOf finds the host that reports nothing, if the errors of all others lead to it.
func startOf(reporters map[partID][]partID) (start partID, found bool) {
	waiting := map[partID]bool{}
	for _, hosts := range reporters {
		for _, host := range hosts {
			waiting[host] = true
		}
	}
	var reached []partID
	for peer := range reporters {
		if !waiting[peer] {
			reached = append(reached, peer)
		}
	}
	if len(reached) != 1 {
		return 0, false
	}
	for i := 0; i < len(reached); i++ {
		for _, host := range reporters[reached[i]] {
			if waiting[host] {
				delete(waiting, host)
				reached = append(reached, host)
			}
		}
	}
	return reached[0], len(waiting) == 0
}

func (c *chain) followOnLines() (lines int) {
	for _, t := range c.followOn {
		lines += t.lines
	}
	return lines
}

// withStartOf adds the start of a chain to the suspects for a single cause. It comes before a switch, since hosts stop
// far more often, and after anything narrower.
func (a *analysis) withStartOf(c *chain, suspects []Suspect) []Suspect {
	s := a.suspect(c.start, 1)
	s.Explains = len(c.direct) + len(c.followOn)
	s.Evidence = []string{"it is the only peer that reported no error itself, so the others may have stopped because it did"}
	if suspects[0].Kind != Switch {
		return slices.Insert(suspects, 1, s)
	}
	s.TestNext, suspects[0].TestNext = suspects[0].TestNext, nil
	return slices.Insert(suspects, 0, s)
}
