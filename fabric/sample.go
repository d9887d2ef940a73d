package fabric

import (
	"time"

	"ibkit/umad/mad"
)

// Reading is the result of one counter sweep.
type Reading struct {
	Samples []Sample // of the ports that answered, in the order asked
	Totals  []Sample // see CounterReader.Totals
	Gaps    []Gap
}

// Sample is the counters of one port at one time. At least one of its attributes was read.
type Sample struct {
	Port     *Port
	Time     time.Time // when the traffic counters arrived
	Caps     mad.PerfCaps
	Basic    *mad.PortCounters         // nil if not read
	Extended *mad.PortCountersExtended // nil if not read
}

// Counters merges the two attributes; see [mad.WidestCounters].
func (s *Sample) Counters() mad.Counters { return mad.WidestCounters(s.Caps, s.Basic, s.Extended) }

// CountersIn is Counters for a loop over many samples; see [mad.WidestCountersIn].
func (s *Sample) CountersIn(room mad.Counters) mad.Counters {
	return mad.WidestCountersIn(room, s.Caps, s.Basic, s.Extended)
}

// Change is two samples of one port.
type Change struct {
	Earlier, Later *Sample
}

// Since pairs each sample of r with that of the same port in an earlier reading, which may be of another
// graph. A port that is missing from either, or whose node was replaced, is left out.
func (r *Reading) Since(earlier *Reading) []Change {
	before := earlier.byPort()
	now := r.byPort()
	changes := make([]Change, 0, len(r.Samples))
	for i := range r.Samples {
		later := &r.Samples[i]
		if key := keyOf(later.Port); before[key] != nil && now[key] != nil {
			changes = append(changes, Change{before[key], later})
		}
	}
	return changes
}

// portKey identifies a port from one graph to the next.
type portKey struct {
	node, port mad.GUID
	number     mad.PortNum
}

func keyOf(p *Port) portKey { return portKey{p.Node.GUID(), p.GUID, p.Number} }

// byPort maps ports that share their GUIDs to nil, since nothing says which was which.
func (r *Reading) byPort() map[portKey]*Sample {
	samples := make(map[portKey]*Sample, len(r.Samples))
	for i := range r.Samples {
		key := keyOf(r.Samples[i].Port)
		if _, twice := samples[key]; twice {
			samples[key] = nil
		} else {
			samples[key] = &r.Samples[i]
		}
	}
	return samples
}

// Elapsed is the time between the samples.
func (c Change) Elapsed() time.Duration { return c.Later.Time.Sub(c.Earlier.Time) }

// Rises compares the counters of the two samples, in the order of [Sample.Counters].
func (c Change) Rises() []mad.Rise {
	var earlier, later [32]mad.Counter
	return c.Later.CountersIn(later[:]).Since(c.Earlier.CountersIn(earlier[:]), c.Elapsed())
}
