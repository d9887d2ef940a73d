package keys

import (
	"time"

	"ibkit/internal/sweep"
	"ibkit/umad"
)

// How many attempts in a row may go unanswered before a port is given up. On a fabric that loses requests, it is more.
const (
	strangerMisses = umad.DefaultAttempts // a port that has never answered
	generalMisses  = 4 * strangerMisses   // the same, for the classes of which a sweep sends four requests at once
	friendMisses   = 20                   // a port that has answered
)

const (
	// manySilent ports that have never answered suggest one cause. A port without a key from the files then gets
	// one attempt. If no port at all has answered by LID, the others get none.
	manySilent = 8
	// pause is the time from one attempt to the next at a port that has been given up.
	pause = time.Minute
)

// way is a kind of request that a whole fabric may ignore while it answers others.
type way struct {
	key      kind
	directed bool
}

// target is the agent that a request is for.
type target struct {
	way
	to     umad.Address
	local  bool // it is on this host, and so says nothing of the fabric
	hasKey bool // the files have a key for it
}

// silences counts the attempts that each port has ignored.
type silences struct {
	secured    bool // an M_Key protects the local port
	ways       map[way]*wayRecord
	sent, lost int // attempts at ports that answered in the end
}

type wayRecord struct {
	ports  map[umad.Address]*portRecord
	heard  bool // some port has answered
	silent int  // ports that never have, in strangerMisses attempts
	tried  time.Time
	// While the way is closed: the ports that have had their turn, and since when the next turn is free.
	probed  map[*portRecord]bool
	offered time.Time
}

type portRecord struct {
	heard  bool
	misses int // since its last answer
	tried  time.Time
}

func (s *silences) forget() { s.ways = nil }

func (s *silences) records(t target) (*wayRecord, *portRecord) {
	if s.ways == nil {
		s.ways = map[way]*wayRecord{}
	}
	w := s.ways[t.way]
	if w == nil {
		w = &wayRecord{ports: map[umad.Address]*portRecord{}, probed: map[*portRecord]bool{}}
		s.ways[t.way] = w
	}
	p := w.ports[t.to]
	if p == nil {
		p = new(portRecord)
		w.ports[t.to] = p
	}
	return w, p
}

// closed reports whether nobody answers this kind of request. Directed routes never close, since a sweep tries them
// only beyond a switch that answers.
func (w *wayRecord) closed(t target) bool {
	return !w.heard && w.silent >= manySilent && !t.local && !t.directed
}

func (s *silences) givenUp(t target) bool {
	w, p := s.records(t)
	if w.closed(t) {
		return true
	}
	if p.misses == 0 {
		return false
	}
	allowed := strangerMisses
	switch {
	case p.heard:
		allowed = friendMisses
	case w.silent >= manySilent && !t.hasKey:
		allowed = 1
	case t.key != managementKey:
		allowed = generalMisses
	}
	return p.misses >= max(allowed, sweep.Attempts(float64(s.lost)/float64(max(s.sent, 1))))
}

// mayAsk lets one attempt through to a port that was given up, once the pause is over.
func (s *silences) mayAsk(t target, now time.Time) bool {
	if !s.givenUp(t) {
		return true
	}
	w, p := s.records(t)
	if w.closed(t) {
		return w.mayProbe(p, now)
	}
	if now.Sub(p.tried) < pause {
		return false
	}
	p.tried = now
	return true
}

// mayProbe lets the ports take turns, since the one that a sweep asks first may be dead. A port that has had its turn
// gets another only if no other port comes for a whole pause.
func (w *wayRecord) mayProbe(p *portRecord, now time.Time) bool {
	if now.Sub(w.tried) < pause {
		return false
	}
	if w.probed[p] {
		if !w.offered.After(w.tried) {
			w.offered = now
		}
		if now.Sub(w.offered) < pause {
			return false
		}
		clear(w.probed)
	}
	w.tried, w.probed[p] = now, true
	return true
}

func (s *silences) missed(t target, now time.Time) {
	w, p := s.records(t)
	p.misses++
	p.tried, w.tried = now, now
	if !p.heard && p.misses == strangerMisses {
		w.silent++
	}
}

func (s *silences) answered(t target) {
	w, p := s.records(t)
	if !s.givenUp(t) { // or it was an outage, and no loss
		s.sent, s.lost = s.sent+p.misses+1, s.lost+p.misses
	}
	if !p.heard && p.misses >= strangerMisses {
		w.silent--
	}
	p.heard, p.misses = true, 0
	w.heard = w.heard || !t.local
}
