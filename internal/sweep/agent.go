package sweep

import (
	"cmp"
	"time"

	"ibkit/umad"
)

// failuresToGiveUp is two, because a live node may ignore one attribute.
const failuresToGiveUp = 2

// Agent is the queue of jobs for one node. They are sent in order, a few at a time.
type Agent struct {
	engine *Engine
	lane   *lane
	queue  []series
	listed bool // it is in lane.ready

	inFlight int
	room     int           // the most that may be in flight
	heard    bool          // it has answered
	slowest  time.Duration // of its answers
	tried    tally         // its own requests, since the loss may be on the way to it alone
	failures int           // jobs that timed out since its last answer
	silent   bool          // it has been given up
}

// series makes its jobs as they are sent, so that a long queue takes no memory.
type series struct {
	next, count int
	job         func(i int) Job
}

// Ask queues a job.
func (a *Agent) Ask(job Job) { a.AskEach(1, func(int) Job { return job }) }

// AskEach queues count jobs, and calls job for each when its turn comes.
func (a *Agent) AskEach(count int, job func(i int) Job) {
	if count <= 0 {
		return
	}
	a.engine.queued += count
	a.queue = append(a.queue, series{count: count, job: job})
	if a.silent {
		a.engine.giveUp(a)
	}
	a.enlist()
}

func (a *Agent) take() Job {
	s := a.queue[0]
	a.queue[0].next++
	if s.next+1 == s.count {
		a.queue = a.queue[1:]
	}
	if len(a.queue) == 0 {
		a.queue = nil // frees the jobs
	}
	return s.job(s.next)
}

func (a *Agent) enlist() {
	if !a.listed && len(a.queue) > 0 && a.inFlight < a.room {
		a.listed = true
		a.lane.ready = append(a.lane.ready, a)
	}
}

func (a *Agent) answered(f *flight) {
	took := a.engine.clock() - f.began
	a.heard, a.failures, a.slowest = true, 0, max(a.slowest, took)
	a.tried.add(f.lost)
	a.engine.attempts.add(f.lost)
	if f.lost > 0 {
		a.lane.recovered(f.epoch)
	} else {
		a.lane.delivered(took)
	}
}

// dropped makes room for a request that has been lost that often. The node may hold fewer than it was sent,
// and would then drop each repeat for as long as new requests keep it full.
func (a *Agent) dropped(times int) {
	if a.room > 2 || times > 1 {
		a.room = max(a.room-1, 1)
	}
}

// attempts is how often r may be sent.
func (a *Agent) attempts(r *umad.Request) int {
	loss := max(a.engine.expectedLoss, a.engine.Loss(), a.tried.share())
	switch {
	case r.Attempts > 0:
		return r.Attempts
	case a.heard || loss > 0:
		return max(a.engine.client.Attempts()+extraAttempts, Attempts(loss))
	}
	return a.engine.client.Attempts()
}

// patience is how long to wait for r after that many lost attempts. It doubles up to the full timeout, which
// the last regular attempt always gets, and starts higher for an agent that is known to be slow. The further
// attempts that heavy loss calls for are short, since slowness has been ruled out by then.
func (a *Agent) patience(r *umad.Request, lost int) time.Duration {
	client := a.engine.client
	attemptsLeft := cmp.Or(r.Attempts, client.Attempts()) - 1 - lost
	if attemptsLeft < -extraAttempts {
		return client.Timeout() / 4
	}
	halvings := min(max(attemptsLeft, 0), 2)
	return min(max(client.Timeout()>>halvings, 2*a.slowest), client.Timeout())
}
