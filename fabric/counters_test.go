package fabric_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestCountersComeFromTheWidestAttribute(t *testing.T) {
	const wide = mad.PerfExtended | mad.PerfExtendedErrors
	for _, c := range []struct {
		caps         mad.PerfCaps
		detail       fabric.CounterDetail
		requests     int    // for each port
		errors, data uint64 // the model answers with the width
	}{
		{0, fabric.AllCounters, 1, 16, 32},
		{mad.PerfExtendedNoCasts, fabric.AllCounters, 2, 16, 64},
		{mad.PerfExtended, fabric.ErrorCounters, 1, 16, 32},
		{wide, fabric.AllCounters, 1, 64, 64},
		{wide, fabric.ErrorCounters, 1, 64, 64},
		{wide, fabric.BothAttributes, 2, 64, 64},
	} {
		m := fatTree(2, 1, 2)
		m.caps = c.caps
		f, reader := m.discover(t, fabric.DiscoverOptions{}), fabric.CounterReader{Detail: c.detail}
		ports := f.CabledPorts()
		for _, probes := range []int{len(f.Nodes), 0} { // the second sweep remembers what each agent can do
			m.sent = 0
			reading, err := reader.Read(t.Context(), m.client(t), ports)
			if want := probes + c.requests*len(ports); err != nil || len(reading.Samples) != len(ports) || m.sent != want {
				t.Fatalf("%+v: %d requests, want %d: %v", c, m.sent, want, err)
			}
			counters := reading.Samples[0].Counters()
			if counters.Named("SymbolErrorCounter").Value != c.errors || counters.Named("PortXmitData").Value != c.data ||
				!counters.Named("PortXmitWait").Unsupported || reading.Samples[0].Time.IsZero() {
				t.Errorf("%+v: got %v", c, counters)
			}
		}
	}
}

func TestUnreadCountersAreGaps(t *testing.T) {
	m := fatTree(3, 1, 2)
	for name, lid := range map[string]mad.LID{"n2": 0, "n3": mad.PermissiveLID, "n4": 5} {
		named(&m.Fabric, name).Port(1).Info.LID = lid
	}
	f := m.discover(t, fabric.DiscoverOptions{})
	m.before = func(n *fabric.Node, _ mad.Header) bool { return n.Name() == "n7" }
	reading, err := new(fabric.CounterReader).Read(t.Context(), m.client(t), f.CounterPorts())
	if err != nil || len(reading.Gaps) != 5 || len(reading.Samples) != 2+3*4 {
		t.Fatalf("%d samples, gaps %v: %v", len(reading.Samples), reading.Gaps, err)
	}
	for i, want := range []error{umad.ErrNoSM, umad.ErrNoSM, fault.Ambiguous, fault.Ambiguous, umad.ErrTimeout} {
		if !errors.Is(reading.Gaps[i].Err, want) {
			t.Errorf("gap %d is %v, want %v", i, reading.Gaps[i], want)
		}
	}
}

func TestRises(t *testing.T) {
	m := fatTree(1, 1, 4)
	sample := func(node int, second int64, c mad.PortCounters) fabric.Sample {
		return fabric.Sample{Port: m.Nodes[node].Port(1), Time: time.Unix(second, 0), Basic: &c}
	}
	earlier := fabric.Reading{Samples: []fabric.Sample{
		sample(0, 0, mad.PortCounters{}),
		sample(1, 0, mad.PortCounters{PortXmitData: 100, PortRcvErrors: 9, SymbolErrorCounter: math.MaxUint16 - 2}),
	}}
	later := fabric.Reading{Samples: []fabric.Sample{
		sample(1, 2, mad.PortCounters{PortXmitData: 150, PortRcvErrors: 4, SymbolErrorCounter: math.MaxUint16}),
		sample(2, 2, mad.PortCounters{}),
	}}
	changes := later.Since(&earlier)
	if len(changes) != 1 {
		t.Fatalf("%d changes, want that of the one port in both readings", len(changes))
	}
	rises := changes[0].Rises()
	for name, want := range map[string]mad.Rise{
		"PortXmitData":       {Delta: mad.Delta{Value: 50}, Rate: 100},
		"PortRcvErrors":      {Delta: mad.Delta{Value: 4, Reset: true}, Rate: 2},
		"SymbolErrorCounter": {Delta: mad.Delta{Value: 2, Saturated: true}, Rate: 1},
		"PortXmitWait":       {Delta: mad.Delta{Unknown: true}},
	} {
		got := rises[slices.IndexFunc(rises, func(r mad.Rise) bool { return r.Counter.Name == name })]
		if got.Delta != want.Delta || got.Rate != want.Rate {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
