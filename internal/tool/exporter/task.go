package exporter

import (
	"context"
	"time"

	"ibkit/internal/survey/watch"
)

// task is work on a schedule of its own, no faster than the sweeps. It runs after a round has read the counters
// and before its page is made. So it may ask the fabric through the round's client, unless the round has failed,
// and never adds to the load of a sweep. What it stores in the Exporter stays for the pages that follow.
type task struct {
	every     time.Duration // the least time between two runs; 0 is each sweep
	run       func(context.Context, *watch.Round) error
	recovered string // is logged when it works again
	// asksFabric has it wait for a round that has not failed.
	asksFabric bool

	succeeded time.Time // the start of the round in which it last did
	failure   watch.Failure
}

// runIfDue runs the task in the first round, and again in the round after one in which it failed.
func (t *task) runIfDue(ctx context.Context, round *watch.Round, log watch.Log) {
	if round.Started.Sub(t.succeeded) < t.every || t.asksFabric && round.Err != nil {
		return
	}
	err := t.run(ctx, round)
	if err == nil {
		t.succeeded = round.Started
	}
	if ctx.Err() == nil {
		t.failure.Report(log, err, t.recovered)
	}
}
