package mad

import (
	"math"
	"math/bits"
	"reflect"
	"strconv"
)

// Counter is one count read from a port. Counters do not wrap: they stop at their largest value.
type Counter struct {
	Name  string // the label of its field, followed by the index in an array
	Value uint64
	Bits  uint8
	Words bool // it counts 4-byte words
	// Unsupported means that the port does not keep this counter, so Value says nothing.
	Unsupported bool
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
func CountersOf(v any) Counters {
	fields := layoutOf(reflect.TypeOf(v)).fields
	list := make(Counters, 0, len(fields))
	for _, f := range fields {
		if !f.Has(HintCounter) {
			continue
		}
		value := f.Value(v)
		add := func(name string, n reflect.Value, width int) {
			list = append(list, Counter{Name: name, Value: n.Uint(), Bits: uint8(width), Words: f.Has(HintWords)})
		}
		if value.Kind() != reflect.Array {
			add(f.Label, value, f.Bits)
			continue
		}
		for i := range value.Len() {
			add(f.Label+strconv.Itoa(i), value.Index(i), f.Bits/value.Len())
		}
	}
	return list
}
