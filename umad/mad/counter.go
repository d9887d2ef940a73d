package mad

import (
	"math"
	"math/bits"
	"reflect"
	"strconv"
	"time"
)

// Counter is one count read from a port. Counters do not wrap: they stop at their largest value.
type Counter struct {
	Name   string // the label of its field, followed by the index in an array
	Value  uint64
	Bits   uint8
	Words  bool // it counts 4-byte words
	Flits  bool // it counts Omni-Path's 8-byte flits
	Errors bool // it counts faults or dropped packets, and so stays still on a healthy port
	// Unsupported means that the port does not keep this counter, so Value says nothing.
	Unsupported bool
}

// UnitBytes returns how many bytes each count stands for, or 0 if c does not count data.
func (c Counter) UnitBytes() uint64 {
	switch {
	case c.Words:
		return 4
	case c.Flits:
		return 8
	}
	return 0
}

// Max returns the value at which c stops.
func (c Counter) Max() uint64 { return math.MaxUint64 >> (64 - c.Bits) }

// Saturated reports whether c has stopped, so that Value is only a lower bound.
func (c Counter) Saturated() bool { return !c.Unsupported && c.Value == c.Max() }

// Plus returns c with n added, stopping where the hardware would.
func (c Counter) Plus(n uint64) Counter {
	sum, carry := bits.Add64(c.Value, n, 0)
	c.Value = min(sum, c.Max())
	if carry != 0 {
		c.Value = c.Max()
	}
	return c
}

// Counters is a list of counters with distinct names.
type Counters []Counter

// Named returns the counter called name, or nil.
func (list Counters) Named(name string) *Counter {
	for i := range list {
		if list[i].Name == name {
			return &list[i]
		}
	}
	return nil
}

// CountersOf lists the counter fields of the layout v, in the order declared.
func CountersOf(v any) Counters { return appendCounters(Counters{}, v) }

func appendCounters(list Counters, v any) Counters {
	l, value := locate(v)
	first := len(list)
	list = append(list, l.counters...)
	for i := range l.counted {
		list[first+i].Value = l.counted[i].load(value)
	}
	return list
}

// addCounters adds those of a field of type t, which lies at place.
func (l *layout) addCounters(f Field, t reflect.Type, place cell) {
	c := Counter{Name: f.Label, Bits: uint8(f.Bits), Words: f.Has(HintWords), Flits: f.Has(HintFlits), Errors: f.Has(HintErrors)}
	if t.Kind() != reflect.Array {
		l.counters, l.counted = append(l.counters, c), appendCells(l.counted, t, place)
		return
	}
	l.counted = appendElements(l.counted, t, place)
	for i := range t.Len() {
		c.Name, c.Bits = f.Label+strconv.Itoa(i), uint8(f.Bits/t.Len())
		l.counters = append(l.counters, c)
	}
}

// Delta is how far a counter rose between two readings.
type Delta struct {
	Value uint64
	// Reset means that the counter fell, so someone cleared it. Value is what it has counted since.
	Reset bool
	// Saturated means that the counter has stopped, and hides whatever came after.
	Saturated bool
	// Unknown means that the readings cannot be compared, so Value says nothing.
	Unknown bool
}

// LowerBound reports whether the true rise may be greater than Value.
func (d Delta) LowerBound() bool { return d.Reset || d.Saturated }

// Since returns the rise from an earlier reading of the same counter. A reset goes unseen if the counter
// has passed its earlier value again.
func (c Counter) Since(earlier Counter) Delta {
	switch {
	case c.Unsupported || earlier.Unsupported || c.Bits != earlier.Bits:
		return Delta{Unknown: true}
	case c.Value < earlier.Value:
		return Delta{Value: c.Value, Reset: true, Saturated: c.Saturated()}
	}
	return Delta{Value: c.Value - earlier.Value, Saturated: c.Saturated()}
}

// PerSecond returns the rate of a rise that took elapsed, or 0 if no time passed.
func (d Delta) PerSecond(elapsed time.Duration) float64 {
	if elapsed <= 0 {
		return 0
	}
	return float64(d.Value) / elapsed.Seconds()
}

// Rise is what one counter did between two readings.
type Rise struct {
	Counter Counter // as it was in the later one
	Delta
	// Rate is the rise per second, in bytes for a counter of data. Like Delta, it may be a lower bound or unknown.
	Rate float64
}

// Since compares each counter with the one at its place in an earlier list. One that has no match there is unknown.
func (list Counters) Since(earlier Counters, elapsed time.Duration) []Rise {
	rises := make([]Rise, len(list))
	for i := range list {
		rises[i] = list.RiseAt(i, earlier, elapsed)
	}
	return rises
}

// RiseAt is [Counters.Since] for the counter at one place.
func (list Counters) RiseAt(i int, earlier Counters, elapsed time.Duration) Rise {
	rise := Rise{Counter: list[i], Delta: Delta{Unknown: true}}
	if i < len(earlier) && earlier[i].Name == list[i].Name {
		rise.Delta = list[i].Since(earlier[i])
	}
	if rise.Value > 0 {
		rise.Rate = rise.PerSecond(elapsed) * float64(max(list[i].UnitBytes(), 1))
	}
	return rise
}
