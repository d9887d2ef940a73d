package perfquery

import (
	"context"
	"iter"
	"slices"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Interval is the line that --interval prints for each interval: what the counters did between two readings.
type Interval struct {
	Agent
	// Ports lists the ports in the order in which they were asked for. After a sum come the ports that failed.
	Ports []Change
}

// Change is what the counters of one port did, or of several added up.
type Change struct {
	// Number is the number of the port; 255 means a sum over several ports.
	Number mad.PortNum `json:"port"`
	// SumOf lists the ports in a sum. It is empty if the node itself made the sum.
	SumOf []mad.PortNum
	// Time is when the later reading was made.
	Time time.Time
	// Elapsed is the time since the port's last good reading, in seconds.
	Elapsed time.Duration
	// Rises has the increase of each counter, by name. A counter whose increase is not known is nil.
	Rises Rises `json:"counters"`
	// Err says why the port was not read, and is nil otherwise.
	Err error `json:"error"`
}

// Rises lists what each counter did.
type Rises []mad.Rise

// Watch reads the counters again after each pause, clears nothing, and yields how they rose. For Basic and
// Extended alike it takes each counter from the widest place that the port keeps it.
//
// A port that fails says so in its Change, and is asked again the next time. The sequence ends with an error
// when no port answers the first reading, or ctx, the local adapter or a recording comes to its end.
func Watch(ctx context.Context, client *umad.Client, q Query, pause time.Duration) iter.Seq2[Interval, error] {
	return func(yield func(Interval, error) bool) {
		w, err := startWatch(ctx, client, q)
		for err == nil {
			var interval Interval
			if interval, err = w.next(ctx, pause); err == nil && !yield(interval, nil) {
				return
			}
		}
		yield(Interval{}, err)
	}
}

type watcher struct {
	*session
	last []Port // the last good reading of each port, if it had one
}

func startWatch(ctx context.Context, client *umad.Client, q Query) (*watcher, error) {
	if q.Attribute == SamplesControl {
		return nil, fault.New(fault.BadInput, "%s has no counters to watch", q.Attribute)
	}
	s, err := open(ctx, client, q)
	if err != nil {
		return nil, err
	}
	w := &watcher{session: s}
	w.last = w.sample(ctx)
	if !slices.ContainsFunc(w.last, func(p Port) bool { return p.Err == nil }) {
		return nil, w.last[0].Err
	}
	return w, nil
}

func (w *watcher) next(ctx context.Context, pause time.Duration) (Interval, error) {
	if err := w.client.Wait(ctx, pause); err != nil {
		return Interval{}, err
	}
	now := w.sample(ctx)
	if err := ctx.Err(); err != nil {
		return Interval{}, err
	}
	if err := w.client.Err(); err != nil {
		return Interval{}, err
	}
	changes := make([]Change, len(now))
	for i, later := range now {
		changes[i] = changeOf(w.last[i], later)
		if later.Err == nil {
			w.last[i] = later
		}
	}
	if w.sum {
		changes = sumChanges(changes)
	}
	return Interval{w.agent, changes}, nil
}

func (w *watcher) sample(ctx context.Context) []Port {
	read := w.read
	if w.agent.Attribute == Basic || w.agent.Attribute == Extended {
		read = w.readWidest
	}
	return eachPort(w.ports, func(n mad.PortNum) Port { return read(ctx, n) })
}

// readWidest reads the two main attributes, or the one that is enough. The time is that of the traffic counters.
func (w *watcher) readWidest(ctx context.Context, port mad.PortNum) (p Port) {
	var basic *mad.PortCounters
	var extended *mad.PortCountersExtended
	caps := w.agent.Caps()
	hasExtended := caps.Any(mad.PerfExtended | mad.PerfExtendedNoCasts)
	if !hasExtended || !caps.Any(mad.PerfExtendedErrors) {
		basic = new(mad.PortCounters)
		p = w.readInto(ctx, port, basic)
	}
	if hasExtended && p.Err == nil {
		extended = new(mad.PortCountersExtended)
		p = w.readInto(ctx, port, extended)
	}
	if p.Err == nil {
		p.Counters = mad.WidestCounters(caps, basic, extended)
	}
	return p
}

func changeOf(earlier, later Port) Change {
	c := Change{Number: later.Number, Time: later.Time, Err: later.Err}
	if c.Err == nil {
		c.Err = earlier.Err
	}
	if c.Err == nil {
		c.Elapsed = later.Time.Sub(earlier.Time)
		c.Rises = later.Counters.Since(earlier.Counters, c.Elapsed)
	}
	return c
}

// sumChanges adds up rises, not readings: so a port that fails or is cleared does not distort the others.
func sumChanges(changes []Change) []Change {
	total := Change{Number: mad.AllPorts}
	var failed []Change
	for _, c := range changes {
		if c.Err != nil {
			failed = append(failed, c)
			continue
		}
		total.SumOf, total.Time, total.Elapsed = append(total.SumOf, c.Number), c.Time, max(total.Elapsed, c.Elapsed)
		for _, rise := range c.Rises {
			total.Rises.add(rise)
		}
	}
	if len(total.SumOf) == 0 {
		return failed
	}
	return append([]Change{total}, failed...)
}

func (list *Rises) add(r mad.Rise) {
	i := slices.IndexFunc(*list, func(total mad.Rise) bool { return total.Counter.Name == r.Counter.Name })
	if i < 0 {
		*list = append(*list, r)
		return
	}
	total := &(*list)[i]
	total.Counter = total.Counter.Plus(r.Counter.Value)
	total.Rate += r.Rate
	total.Delta = mad.Delta{
		Value: mad.Counter{Value: total.Value, Bits: 64}.Plus(r.Value).Value,
		Reset: total.Reset || r.Reset, Saturated: total.Saturated || r.Saturated, Unknown: total.Unknown || r.Unknown,
	}
}
