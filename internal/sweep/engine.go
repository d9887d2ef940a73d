// Package sweep asks many nodes many questions, quickly and without overrunning any of them.
//
// An Engine is an event loop: every callback runs on the goroutine that called Run, and may queue
// further jobs. Nothing here is safe for concurrent use.
package sweep

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad"
)

// ErrSkipped ends the jobs of an agent that has been given up as silent.
var ErrSkipped error = fault.New(fault.Timeout, "skipped, because the node has stopped answering")

// tick is how often the engine looks for late requests and reports progress.
const tick = 10 * time.Millisecond

// Job is a request and what to do with its outcome. A query that sets Attempts is sent at most that often.
type Job struct {
	Request umad.Request
	Done    func(umad.Reply, error)
	// Late, if set, is called before Done if the request has waited so long that it leaves the window.
	Late func()
}

// Engine sends the jobs of its agents through one client.
type Engine struct {
	client   *umad.Client
	created  time.Time
	smp, pma lane
	flights  []*flight
	landed   chan *flight
	spare    []*flight // those that have ended, to be used again
	done     int
	queued   int

	attempts     tally
	expectedLoss float64

	// Linger gives the next turn to an agent that has just answered, so that the window stays on the same nodes until
	// they are done. That suits a recording, where the cost is in fetching each node from memory.
	Linger bool
	// Turn, if set, is held by the caller of Run, and is released whenever the engine waits.
	Turn sync.Locker
	// Progress, if set, is told now and then how many jobs have ended and how many are known.
	Progress func(done, known int)
	// Idle, if set, is called whenever nothing can be sent and only late requests, if any, are awaited.
	Idle func()
}

// New returns an idle engine. A window above zero pins the number of SMPs in flight.
func New(client *umad.Client, window int) *Engine {
	e := &Engine{client: client, created: time.Now(), smp: lane{limits: smpLimits}, pma: lane{limits: pmaLimits}}
	if window > 0 {
		window = min(window, MaxWindow)
		e.smp.least, e.smp.first, e.smp.most = window, window, window
	}
	e.smp.window, e.pma.window = e.smp.first, e.pma.first
	// Every flight must fit: a recording reports from the loop's own goroutine, which would wait for itself.
	e.landed = make(chan *flight, e.smp.most+e.smp.mostLate+e.pma.most+e.pma.mostLate)
	return e
}

// SubnetAgent returns a new queue for the SMPs to one node.
func (e *Engine) SubnetAgent() *Agent { return &Agent{engine: e, lane: &e.smp, room: e.smp.perAgent} }

// GeneralAgent returns a new queue for the requests to one node that are not SMPs, such as counters.
func (e *Engine) GeneralAgent() *Agent { return &Agent{engine: e, lane: &e.pma, room: e.pma.perAgent} }

// Run works until no job is left, and may then be called again. It fails only if ctx ends or the client
// breaks down; the jobs that remain are then dropped, and the engine is of no further use.
func (e *Engine) Run(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	defer e.abort()
	for ctx.Err() == nil {
		if !e.fill() && e.Idle != nil {
			e.Idle()
			e.fill()
		}
		if len(e.flights) == 0 {
			return nil
		}
		switch f, ticked := e.wait(ctx, ticker); {
		case f != nil:
			if err := e.landAll(f); err != nil {
				return err
			}
		case ticked:
			e.excuseLate()
			if e.Progress != nil {
				e.Progress(e.done, e.queued)
			}
		}
	}
	return ctx.Err()
}

// wait returns when a flight has landed, at the next tick, or when ctx ends.
func (e *Engine) wait(ctx context.Context, ticker *time.Ticker) (landed *flight, ticked bool) {
	if e.Turn != nil {
		e.Turn.Unlock()
		defer e.Turn.Lock()
	}
	select {
	case landed = <-e.landed:
	case <-ticker.C:
		ticked = true
	case <-ctx.Done():
	}
	return landed, ticked
}

func (e *Engine) abort() {
	for _, f := range e.flights {
		f.cancel()
	}
}

// fill sends what the windows allow, and reports whether they hold anything.
func (e *Engine) fill() bool {
	e.fillLane(&e.smp)
	e.fillLane(&e.pma)
	return e.smp.inWindow+e.pma.inWindow > 0
}

// fillLane takes one job from each agent in turn, which spreads the window over many nodes.
func (e *Engine) fillLane(l *lane) {
	for l.inWindow < l.window && len(l.ready)+len(l.warm) > 0 {
		a := l.next()
		if len(a.queue) == 0 || a.inFlight >= a.room {
			continue // given up, or slowed down, while it waited
		}
		f := e.newFlight()
		f.Job, f.agent, f.began, f.epoch, f.lost, f.late = a.take(), a, e.clock(), l.epoch, 0, false
		a.inFlight++
		l.inWindow++
		e.flights = append(e.flights, f)
		a.enlist()
		e.send(f)
	}
}

// flight is a job between its first attempt and its end.
type flight struct {
	Job
	agent  *Agent
	began  time.Duration // on the engine's clock
	epoch  int
	lost   int  // attempts that drew no answer
	late   bool // it no longer counts against the window
	cancel func()

	reply  umad.Reply
	err    error
	report func(umad.Reply, error) // sets those two, and hands the flight to the loop
}

func (e *Engine) newFlight() *flight {
	if last := len(e.spare) - 1; last >= 0 {
		f := e.spare[last]
		e.spare = e.spare[:last]
		return f
	}
	f := new(flight)
	f.report = func(reply umad.Reply, err error) {
		f.reply, f.err = reply, err
		e.landed <- f
	}
	return f
}

func (e *Engine) clock() time.Duration { return time.Since(e.created) }

func (e *Engine) send(f *flight) {
	r := f.Request
	r.Attempts = 1
	if f.repeatable() && r.Timeout == 0 {
		r.Timeout = f.agent.patience(&f.Request, f.lost)
	}
	f.cancel = e.client.Start(r, f.report)
}

// repeatable is false for a Set, whose lost reply does not mean that it failed.
func (f *flight) repeatable() bool { return f.Request.Method == 0 || f.Request.Method.Reads() }

// landAll deals with f and with all that have landed behind it. It refills the window before it hands over the
// answers, so that the nodes work meanwhile.
func (e *Engine) landAll(f *flight) error {
	answers := make([]*flight, 0, MaxWindow)
	for ; ; f = <-e.landed {
		switch a := f.agent; {
		case f.err == nil && !a.silent:
			e.retire(f)
			a.answered(f)
			a.enlist()
			if e.Linger && len(a.queue) > 0 {
				a.lane.warm = append(a.lane.warm, a)
			}
			answers = append(answers, f)
		case f.err != nil && e.client.Err() != nil:
			return e.client.Err()
		default:
			e.land(f)
		}
		if len(e.landed) == 0 {
			break
		}
	}
	e.fill()
	for _, f := range answers {
		e.finish(f.Done, f.reply, nil)
	}
	e.spare = append(e.spare, answers...)
	return nil
}

// land deals with the end of an attempt.
func (e *Engine) land(f *flight) {
	a := f.agent
	lost := errors.Is(f.err, umad.ErrTimeout)
	if lost && !a.silent && f.repeatable() && f.lost+1 < a.attempts(&f.Request) {
		f.lost++
		a.dropped(f.lost)
		e.send(f)
		return
	}
	e.retire(f)
	switch {
	case a.silent && f.err != nil:
		f.err = ErrSkipped
	case lost:
		a.failures++
		if a.failures == failuresToGiveUp {
			a.silent, f.err = true, ErrSkipped
		}
	case f.reply.MAD != nil:
		a.answered(f)
	}
	e.finish(f.Done, f.reply, f.err)
	e.spare = append(e.spare, f)
	if a.silent {
		e.giveUp(a)
	}
	a.enlist()
}

func (e *Engine) retire(f *flight) {
	i, last := slices.Index(e.flights, f), len(e.flights)-1
	e.flights[i], e.flights = e.flights[last], e.flights[:last]
	f.agent.inFlight--
	if f.late {
		f.agent.lane.late--
	} else {
		f.agent.lane.inWindow--
	}
}

func (e *Engine) finish(done func(umad.Reply, error), reply umad.Reply, err error) {
	e.done++
	done(reply, err)
}

func (e *Engine) giveUp(a *Agent) {
	for _, f := range e.flights {
		if f.agent == a {
			f.cancel()
		}
	}
	for len(a.queue) > 0 {
		e.finish(a.take().Done, umad.Reply{}, ErrSkipped)
	}
}

// excuseLate moves overdue requests out of the window, so that silent nodes do not hold up the rest.
func (e *Engine) excuseLate() {
	if len(e.landed) > 0 {
		return // it may be this process that is slow
	}
	now := e.clock()
	for _, f := range e.flights {
		l := f.agent.lane
		if f.late || l.late >= l.mostLate || now-f.began < l.lateAfter() {
			continue
		}
		f.late = true
		l.inWindow--
		l.late++
		if f.Late != nil {
			f.Late()
		}
	}
}

// Done returns how many jobs have ended.
func (e *Engine) Done() int { return e.done }
