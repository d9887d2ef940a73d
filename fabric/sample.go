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
	// Ports that share their GUIDs are left out, since nothing says which was which.
	type match struct{ earlier, earlierCount, laterCount int32 }
	places := make(map[portKey]int32, len(r.Samples))
	matches, matchOf := make([]match, len(r.Samples)), make([]int32, len(r.Samples))
	for i := range r.Samples {
		key := keyOf(r.Samples[i].Port)
		place, known := places[key]
		if !known {
			place, places[key] = int32(i), int32(i)
		}
		matchOf[i] = place
		matches[place].laterCount++
	}
	for i := range earlier.Samples {
		if place, known := places[keyOf(earlier.Samples[i].Port)]; known {
			matches[place].earlier = int32(i)
			matches[place].earlierCount++
		}
	}
	changes := make([]Change, 0, len(r.Samples))
	for i, place := range matchOf {
		if m := matches[place]; m.earlierCount == 1 && m.laterCount == 1 {
			changes = append(changes, Change{&earlier.Samples[m.earlier], &r.Samples[i]})
		}
	}
	return changes
}

// portKey identifies a port from one graph to the next: the GUIDs of the node and the port, and its number.
type portKey [3]uint64

func keyOf(p *Port) portKey { return portKey{uint64(p.Node.GUID()), uint64(p.GUID), uint64(p.Number)} }

// Elapsed is the time between the samples.
func (c Change) Elapsed() time.Duration { return c.Later.Time.Sub(c.Earlier.Time) }

// Rises compares the counters of the two samples, in the order of [Sample.Counters].
func (c Change) Rises() []mad.Rise {
	var earlier, later [32]mad.Counter
	return c.Later.CountersIn(later[:]).Since(c.Earlier.CountersIn(earlier[:]), c.Elapsed())
}
