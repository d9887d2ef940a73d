package engine

import (
	"bytes"
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ibkit/internal/classic/pingpong"
	"ibkit/internal/fault"
)

// rally sends the messages back and forth. It allocates nothing until it ends.
type rally struct {
	options pingpong.Options
	queues  Queues
	layout  Layout
	buffer  []byte
	message []byte // what is sent, and so what must come back
	numbers []uint32
	pairs   []pair
	start   time.Time

	// A sleep in libibverbs cannot be cut short, so the loop runs apart and may be left behind. It holds the lock
	// except while it waits, and after that it changes nothing if it was abandoned.
	lock         sync.Mutex
	abandoned    bool
	lastProgress atomic.Int64 // a time.Duration since the start

	posted, sent, verified uint32
	elapsed                time.Duration // 0 unless it finished
	roundTrips             histogram
	intervals              intervals
	invalidPages           []int
	failed                 *Completion
}

// pair is the state of a queue pair. It sends when its last send has completed and the answer has come.
type pair struct {
	sending, awaiting bool
	timed             bool // false until it has sent
	sentAt            time.Duration
}

// newRally prepares the message and posts the receives.
func newRally(options pingpong.Options, queues Queues, layout Layout) (*rally, error) {
	r := &rally{options: options, queues: queues, layout: layout, buffer: queues.Buffer(), numbers: queues.Numbers()}
	r.message = r.buffer[:layout.Size]
	writePattern(r.message)
	if err := queues.Store(0, layout.Size); err != nil {
		return nil, err
	}
	for slot := range layout.Slots {
		if err := r.post(slot); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// play runs the test on the first so many queue pairs. It fails with fault.Timeout if nothing completes for too long.
func (r *rally) play(ctx context.Context, pairs int) error {
	r.pairs = make([]pair, pairs)
	r.start = time.Now()
	done := make(chan error, 1)
	go func() { done <- r.loop() }()
	defer func() {
		r.lock.Lock()
		defer r.lock.Unlock()
		r.abandoned = true
	}()
	for {
		silence := time.Since(r.start) - time.Duration(r.lastProgress.Load())
		if silence >= r.options.Patience() {
			return fault.Timeout
		}
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(r.options.Patience() - silence):
		}
	}
}

func (r *rally) loop() error {
	r.lock.Lock()
	defer r.lock.Unlock()
	begun := time.Since(r.start)
	for i := range r.pairs {
		r.pairs[i].awaiting = !r.options.IsClient()
		if err := r.sendIfDue(i, begun); err != nil {
			return err
		}
	}
	var now, yielded time.Duration
	for r.verified < r.options.Iterations || r.sent < r.options.Iterations {
		r.lock.Unlock()
		completions, err := r.next()
		r.lock.Lock()
		if err != nil || r.abandoned {
			return err
		}
		if len(completions) == 0 {
			continue
		}
		now = time.Since(r.start)
		r.lastProgress.Store(int64(now))
		for i := range completions {
			if err := r.complete(&completions[i], now); err != nil {
				return err
			}
		}
		if now-yielded > yieldInterval {
			yielded = now
			yield()
		}
	}
	r.elapsed = max(now-begun, 1)
	return nil
}

func (r *rally) next() ([]Completion, error) {
	if r.options.Events {
		if err := r.queues.Sleep(); err != nil {
			return nil, err
		}
	}
	return r.queues.Poll()
}

func (r *rally) complete(c *Completion, now time.Duration) error {
	switch {
	case c.Status != 0:
		r.failed = new(*c)
		return fault.Failed
	case c.IsSend:
		r.sent++
		r.pairs[c.Index].sending = false
		return r.sendIfDue(c.Index, now)
	}
	return r.received(c, now)
}

func (r *rally) sendIfDue(index int, now time.Duration) error {
	p := &r.pairs[index]
	if p.sending || p.awaiting || r.posted == r.options.Iterations {
		return nil
	}
	*p = pair{sending: true, awaiting: true, timed: true, sentAt: now}
	r.posted++
	return r.queues.Send(index)
}

func (r *rally) received(c *Completion, now time.Duration) error {
	index := slices.Index(r.numbers[:len(r.pairs)], c.QPN)
	if index < 0 {
		return fault.New(fault.BadReply, "a message came for queue pair %#x, which is not in use", c.QPN)
	}
	if length := int(c.Length) - r.layout.Header; length != r.layout.Size {
		return fault.New(fault.BadReply, "the other end sent %d bytes, and this end expects %d", length, r.layout.Size).Advise(sameSize)
	}
	p := &r.pairs[index]
	if p.timed && p.awaiting {
		r.roundTrips.add(now - p.sentAt)
	}
	p.awaiting = false
	if r.options.Timestamps {
		r.intervals.add(c.Timestamp)
	}
	// The answer leaves first, so that the check takes none of the round trip's time. That needs a spare
	// receive for each queue pair, and a server must first learn what its client sends.
	if r.verified > 0 && r.layout.Slots >= 2*len(r.pairs) {
		if err := r.sendIfDue(index, now); err != nil {
			return err
		}
	}
	if err := r.verify(c.Index); err != nil {
		return err
	}
	if err := r.post(c.Index); err != nil {
		return err
	}
	return r.sendIfDue(index, now)
}

// slot returns the place of the message in a slot, and its offset in the buffer.
func (r *rally) slot(slot int) ([]byte, int) {
	offset := r.layout.Slot(slot) + r.layout.Header
	return r.buffer[offset:][:r.layout.Size], offset
}

func (r *rally) post(slot int) error {
	message, offset := r.slot(slot)
	markStale(message)
	if err := r.queues.Store(offset, len(message)); err != nil {
		return err
	}
	return r.queues.Receive(slot)
}

func (r *rally) verify(slot int) error {
	got, offset := r.slot(slot)
	if err := r.queues.Load(offset, len(got)); err != nil {
		return err
	}
	if r.verified == 0 && !r.options.IsClient() {
		adoptFirst(r.message, got, r.options.Kind)
		if err := r.queues.Store(0, len(r.message)); err != nil {
			return err
		}
	}
	if !bytes.Equal(got, r.message) {
		d := compare(got, r.message, os.Getpagesize())
		r.invalidPages = d.pages
		return fault.New(fault.BadReply, "message %d arrived damaged: %d of its %d bytes are wrong, the first at offset %d",
			r.verified+1, d.bytes, len(got), d.first).
			Advise("packets carry checksums, so suspect the memory, PCIe path or adapter of either host: read dmesg on both, " +
				"and test each against a third host")
	}
	// rdma-core's SRQ client sends a few more messages than were asked for.
	if r.verified < r.options.Iterations {
		r.verified++
	}
	return nil
}

// report adds what was measured to the result, after play.
func (r *rally) report(result *pingpong.Result) {
	result.Verified, result.InvalidPages = r.verified, r.invalidPages
	result.RoundTrip, result.ClockCycles = r.roundTrips.summary(), r.intervals.summary()
	if r.failed != nil {
		result.FailedCompletion = describe(*r.failed)
	}
	if r.elapsed != 0 {
		total := 2 * uint64(r.options.Size) * uint64(r.options.Iterations)
		result.Totals = &pingpong.Totals{
			Bytes: total, Elapsed: r.elapsed, MbitPerSecond: float64(total) * 8 / 1e6 / r.elapsed.Seconds(),
			PerIteration: r.elapsed / time.Duration(r.options.Iterations),
		}
	}
}
