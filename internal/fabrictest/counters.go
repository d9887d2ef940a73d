package fabrictest

import (
	"time"

	"ibkit/fabric"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// Interval is the time from one sample of the counters to the next.
const Interval = 10 * time.Second

// WordsPerSample is what each end of a cable sends and receives in an Interval: 32 Gb/s.
const WordsPerSample = 10_000_000_000

// Caps is what every performance agent can do.
const Caps = mad.PerfExtended | mad.PerfXmitWait | mad.PerfQP1Dropped | mad.PerfExtendedErrors

func (t *Tree) sample(samples int) {
	const wordsPerPacket = 1000
	if samples == 0 {
		return
	}
	info := mad.Encode(mad.ClassPortInfo{
		BaseVersion: 1, ClassVersion: 1, CapabilityMask: uint16(Caps & 0xffff), CapabilityMask2: uint32(Caps >> 16),
	})
	for p := range t.Fabric.EndPorts() {
		t.Put(p.Node, replay.KeyOf(p, mad.Kind{Class: mad.ClassPerformance, ID: mad.ClassPortInfoID}, 0, nil, 0), replay.Answer{Data: info})
	}
	for _, p := range t.Fabric.CounterPorts() {
		for sample := range samples {
			var c mad.PortCountersExtended
			if p.Peer != nil {
				words := uint64(sample+1) * WordsPerSample
				c.PortXmitData, c.PortXmitPkts, c.PortUnicastXmitPkts = words, words/wordsPerPacket, words/wordsPerPacket
				c.PortRcvData, c.PortRcvPkts, c.PortUnicastRcvPkts = words, words/wordsPerPacket, words/wordsPerPacket
			}
			SetCounters(t.Capture, p, sample, time.Duration(sample)*Interval, c)
		}
	}
}

// Count changes the counters of a port in one sample, counted from 0. A later sample keeps its own values.
func (t *Tree) Count(p *fabric.Port, sample int, change func(*mad.PortCountersExtended)) {
	c := mad.PortCountersExtended{PortSelect: p.Number}
	data := mad.Encode(&c)
	held, _ := t.Get(p.Node, replay.KeyOf(p, c.Kind(), 0, data, sample))
	copy(data, held.Data)
	_ = mad.Unmarshal(data, &c) // it is as long as its encoding
	change(&c)
	SetCounters(t.Capture, p, sample, time.Duration(sample)*Interval, c)
}

// SetCounters stores a sample of a port in both attributes. The narrow counters stop at their limits.
func SetCounters(capture *replay.Capture, p *fabric.Port, sample int, after time.Duration, wide mad.PortCountersExtended) {
	wide.PortSelect = p.Number
	narrow, counts := mad.PortCounters{PortSelect: p.Number}, mad.CountersOf(&wide)
	for _, field := range mad.Fields(&narrow) {
		if c := counts.Named(field.Label); c != nil {
			field.Value(&narrow).SetUint(min(c.Value, 1<<field.Bits-1))
		}
	}
	for _, attribute := range []mad.Attribute{&narrow, &wide} {
		data := mad.Encode(attribute)
		capture.Put(p.Node, replay.KeyOf(p, attribute.Kind(), 0, data, sample), replay.Answer{Data: data, After: after})
	}
}
