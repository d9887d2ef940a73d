package counts

import (
	"strings"

	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// Cable is the ends of a cable whose counters were read. Its findings have no place yet.
type Cable struct {
	Ends     []*End
	Settings settings.Settings
	// BeforeJob means that the verdict decides whether a host takes a job. What long service leaves behind on a sound
	// port is then a note at most.
	BeforeJob bool
}

// End is one end of a cable.
type End struct {
	*History
	At       report.Place
	Label    string  // "leaf02[34]"
	Operands string  // by which perfquery reaches it
	Gbps     float64 // the link's data rate; 0 if that is not known
}

// tally is an error counter at one end of a cable.
type tally struct {
	errorCount
	end *End
}

func (c Cable) tallies(keep func(tally) bool) (list []tally) {
	for _, end := range c.Ends {
		for _, count := range end.errors {
			if t := (tally{count, end}); keep(t) {
				list = append(list, t)
			}
		}
	}
	return list
}

// rise words it: "57 symbol errors".
func (t tally) rise() string {
	if t.LowerBound() {
		return "at least " + t.words(t.Value)
	}
	return t.words(t.Value)
}

func (t tally) total() string { return t.words(t.counter.Value) }

// ber is the share of symbol errors in what the link has received; 0 for other counters, or if the rate is not known.
func (t tally) ber() float64 {
	if bits := bitsIn(t.end.Elapsed, t.end.Gbps); t.name == symbolErrors && t.rose() && bits > 0 {
		return float64(t.Value) / bits
	}
	return 0
}

func figures(tallies []tally) []report.Count {
	return lists.Map(tallies, func(t tally) report.Count {
		c := report.Count{At: t.end.At, Counter: t.name, Value: t.counter.Value, Saturated: t.counter.Saturated()}
		if !t.Unknown && t.end.Elapsed > 0 {
			c.Delta, c.Reset, c.Elapsed = new(t.Value), t.Reset, new(t.end.Elapsed)
		}
		if ber := t.ber(); ber > 0 {
			c.BER = &ber
		}
		return c
	})
}

// DownCounts returns the figures of the cable's losses of link.
func (c Cable) DownCounts() []report.Count {
	return figures(c.tallies(func(t tally) bool { return t.meaning == outage }))
}

// byEnd words tallies: "57 symbol errors and 4 bad packets at leaf02[34]; 1 bad packet at spine03[6]".
func byEnd(tallies []tally, word func(tally) string) string {
	ends, talliesOf := lists.GroupBy(tallies, func(t tally) *End { return t.end })
	return strings.Join(lists.Map(ends, func(end *End) string {
		return words.Series(lists.Map(talliesOf[end], word)) + " at " + end.Label
	}), "; ")
}

func rises(tallies []tally) string {
	return byEnd(tallies, tally.rise) + " in " + words.Duration(tallies[0].end.Elapsed)
}
