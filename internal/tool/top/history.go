package top

import (
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// history keeps the ports' errors from frame to frame, also while a port is silent or has no link. Otherwise
// a link that went down and came back would show none.
type history struct {
	tallies map[portID]tally
	away    fabric.Reading // the last sample of each port whose errors have not been read since
}

// tally is the errors of a port so far.
type tally struct {
	errors  []ErrorCount
	cleared bool
}

func (e *End) tally() tally { return tally{e.Errors, e.ErrorsCleared} }

// resume starts e from the errors so far, none of which is new.
func (e *End) resume(t tally) {
	e.Errors, e.ErrorsCleared = slices.Clone(t.errors), t.cleared
	for i := range e.Errors {
		e.Errors[i].Delta = 0
	}
}

// update gives the ports that are back the errors of their absence, and remembers the rest. The ends must have
// taken the changes.
func (h *history) update(now, earlier *fabric.Reading, changes []fabric.Change, ends map[*fabric.Port]*End) {
	h.welcome(now, ends)
	if earlier != nil {
		h.miss(earlier, changes, ends)
	}
	if h.tallies == nil {
		h.tallies = map[portID]tally{}
	}
	for _, e := range ends {
		if len(e.Errors) > 0 || e.ErrorsCleared {
			h.tallies[e.id()] = e.tally()
		}
	}
}

func (h *history) welcome(now *fabric.Reading, ends map[*fabric.Port]*End) {
	if len(h.away.Samples) == 0 {
		return
	}
	back := map[*fabric.Port]bool{}
	for _, c := range now.Since(&h.away) {
		e := ends[c.Later.Port]
		if !e.compared { // a rate over the whole absence would pass for that of the interval
			e.take(slices.DeleteFunc(c.Rises(), func(r mad.Rise) bool { return !r.Counter.Errors }), 0)
		}
		back[c.Earlier.Port] = e.compared
	}
	h.away.Samples = slices.DeleteFunc(h.away.Samples, func(s fabric.Sample) bool { return back[s.Port] })
}

func (h *history) miss(earlier *fabric.Reading, changes []fabric.Change, ends map[*fabric.Port]*End) {
	followed := make(map[*fabric.Port]bool, len(changes))
	for _, c := range changes {
		followed[c.Earlier.Port] = ends[c.Later.Port].compared
	}
	known := make(map[portID]bool, len(h.away.Samples))
	for _, s := range h.away.Samples {
		known[idOf(s.Port)] = true
	}
	for _, s := range earlier.Samples {
		if p := s.Port; !followed[p] && !known[idOf(p)] {
			s.Port = &fabric.Port{Node: &fabric.Node{Info: p.Node.Info}, GUID: p.GUID, Number: p.Number} // lets its graph go
			h.away.Samples, known[idOf(p)] = append(h.away.Samples, s), true
		}
	}
}

func idOf(p *fabric.Port) portID { return portID{guid: p.Node.GUID(), port: int(p.Number)} }
