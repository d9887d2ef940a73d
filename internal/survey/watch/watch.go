// Package watch reads a fabric's counters round after round, for as long as a monitor runs. It outlives
// the local adapter and the subnet manager, holds two readings and their graphs at most, and sends no Set.
package watch

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
)

// The defaults of a Schedule.
const (
	DefaultRediscover = 5 * time.Minute
	DefaultSoonest    = 15 * time.Second
)

// Source is a fabric to watch.
type Source struct {
	// Open is called before each discovery, since a client knows its port only as it was when opened.
	Open     func() (*umad.Client, error)
	Discover func(context.Context, *umad.Client) (*fabric.Fabric, error)
	// Recorded means stored samples: each is a round, without any pause, and then the rounds end.
	Recorded bool
	Options  fabric.Options // of the counter sweeps
	// Choose, if set, returns the cabled ports to read after each discovery, in the order of the graph.
	Choose func(*fabric.Fabric) ([]*fabric.Port, error)
}

// Schedule says how often to read.
type Schedule struct {
	// Interval is from the start of one round to that of the next. A slow round is followed by a quarter
	// of it, so that the fabric gets a rest.
	Interval time.Duration
	// Rediscover is how old the graph of a quiet fabric may grow.
	Rediscover time.Duration
	// Soonest is how old it may grow once a link goes down or a port stops answering. The limit then
	// doubles with each discovery, up to Rediscover. A change of LIDs is followed at once.
	Soonest time.Duration
}

// Round is the result of one counter sweep. Nothing in it changes once it has been yielded.
type Round struct {
	// Err says why nothing could be read. Only Started and Took are then set.
	Err error

	Started time.Time     // by this machine's clock; each sample has its own time, which may be a stored one
	Took    time.Duration // with the discovery, if there was one

	// Client and Address serve further questions, until the next round is asked for.
	Client  *umad.Client
	Address func(*fabric.Port) umad.Address // of a port's counters

	Port         umad.LocalPort
	Fabric       *fabric.Fabric // the same from round to round, until Rediscovered
	Discovered   time.Time
	Rediscovered bool

	Ports   []*fabric.Port  // those that were asked: the cabled ones, or those of Source.Choose
	Reading *fabric.Reading // its Gaps are those of the counters, and Fabric has those of discovery
	Earlier *fabric.Reading // of the last round without an Err; nil if there was none
}

// Changes pairs the samples of the ports that answered in this round and the earlier one.
func (r *Round) Changes() []fabric.Change {
	if r.Earlier == nil {
		return nil
	}
	return r.Reading.Since(r.Earlier)
}

// PortsKnown counts the ports that have a link, with the far ends that discovery could not name.
func (r *Round) PortsKnown() int {
	known := len(r.Ports)
	for _, p := range r.Ports {
		if p.Peer == nil {
			known++
		}
	}
	return known
}

// Gaps lists what the round and its discovery could not read.
func (r *Round) Gaps() []fabric.Gap {
	if r.Err != nil {
		return nil
	}
	return slices.Concat(r.Fabric.Gaps, r.Reading.Gaps)
}

// Trouble is Err, or else sums up Gaps. It is nil if all was read.
func (r *Round) Trouble() error {
	gaps := r.Gaps()
	if len(gaps) == 0 {
		return r.Err
	}
	return fault.New(fault.Incomplete, "read %d of %d ports; first gap: %s", len(r.Reading.Samples), r.PortsKnown(), gaps[0]).
		Advise("'ibkit check' shows more")
}

// Rounds yields a round at once and then on schedule, until ctx or a recording ends. A round that fails
// does not end it: the next one starts over by opening the adapter.
func Rounds(ctx context.Context, source Source, schedule Schedule) iter.Seq[*Round] {
	schedule.Rediscover = cmp.Or(schedule.Rediscover, DefaultRediscover)
	schedule.Soonest = min(cmp.Or(schedule.Soonest, DefaultSoonest), schedule.Rediscover)
	return func(yield func(*Round) bool) {
		w := watcher{Source: source, Schedule: schedule, maxAge: schedule.Rediscover}
		w.reader.Options = source.Options
		defer w.close()
		for {
			round := w.round(ctx)
			if ctx.Err() != nil || !yield(round) || !w.wait(ctx, round.Started) {
				return
			}
		}
	}
}

type watcher struct {
	Source
	Schedule
	reader fabric.CounterReader

	client     *umad.Client // nil when the next round must discover
	fabric     *fabric.Fabric
	ports      []*fabric.Port
	discovered time.Time
	maxAge     time.Duration
	last       *fabric.Reading
	nextProbe  int // among the samples
}

func (w *watcher) round(ctx context.Context) *Round {
	started := time.Now()
	reading, err := w.read(ctx)
	if err != nil {
		w.close()
		return &Round{Err: err, Started: started, Took: time.Since(started)}
	}
	round := &Round{
		Started: started, Took: time.Since(started), Client: w.client, Address: w.reader.Address, Port: w.client.Port(),
		Fabric: w.fabric, Discovered: w.discovered, Rediscovered: !w.discovered.Before(started),
		Ports: w.ports, Reading: reading, Earlier: w.last,
	}
	if unsettled(round) {
		w.maxAge = w.Soonest
	}
	w.last = reading
	return round
}

// read keeps a reading by an older graph only if its LIDs still hold afterwards. Otherwise the counters
// of one port could pass for those of another.
func (w *watcher) read(ctx context.Context) (*fabric.Reading, error) {
	if w.Recorded && w.client != nil {
		return w.reader.Read(ctx, w.client, w.ports)
	}
	if w.client != nil && time.Since(w.discovered) < w.maxAge && w.sameLocalPort(ctx) {
		reading, err := w.reader.Read(ctx, w.client, w.ports)
		if err != nil || w.sameLIDs(ctx, reading) {
			return reading, err
		}
	}
	if err := w.discover(ctx); err != nil {
		return nil, err
	}
	return w.reader.Read(ctx, w.client, w.ports)
}

func (w *watcher) discover(ctx context.Context) error {
	w.close()
	client, err := w.Open()
	if err != nil {
		return err
	}
	w.client = client
	f, err := w.Discover(ctx, client)
	if err != nil {
		return err
	}
	if err := f.StartIsDown(client.Port()); err != nil {
		return err
	}
	ports := f.CabledPorts()
	if w.Choose != nil {
		ports, err = w.Choose(f)
		if err != nil {
			return err
		}
	}
	w.fabric, w.ports, w.discovered, w.maxAge = f, ports, time.Now(), min(2*w.maxAge, w.Rediscover)
	// Without an answer from the SA, the last one is the best guess.
	if levels, err := fabric.ServiceLevels(ctx, client, nil); err == nil || errors.Is(err, umad.ErrIncomplete) {
		w.reader.SL = levels
	}
	return nil
}

func (w *watcher) wait(ctx context.Context, started time.Time) bool {
	if w.Recorded {
		return w.client != nil && w.client.Wait(ctx, w.Interval) == nil
	}
	return Pause(ctx, started, w.Interval)
}

// Pause waits for the round after one that began at started; see [Schedule]. It is false if ctx ends first.
func Pause(ctx context.Context, started time.Time, interval time.Duration) bool {
	select {
	case <-time.After(max(interval-time.Since(started), interval/4)):
		return true
	case <-ctx.Done():
		return false
	}
}

func (w *watcher) close() {
	if w.client != nil {
		_ = w.client.Close() // it only ever read
		w.client = nil
	}
}
