// Package stall turns PortXmitWait, which counts ticks of a length that each port chooses, into time.
package stall

import (
	"context"
	"maps"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Counter is the name of the counter of ticks in which a port had data and could not send it.
const Counter = "PortXmitWait"

// TickSeconds returns how long a tick lasts at p, given the Tick of its PortSamplesControl, or 0 if its
// link is not known. The specification counts bytes on one lane. NVIDIA documents that its chips since
// Quantum, which report 7, count bytes of the whole port.
func TickSeconds(p *fabric.Port, tick uint8) float64 {
	const wholePort, bitsPerByte = 7, 8
	link := p.Link()
	if link.DataGbps() == 0 {
		return 0
	}
	bytes := int(tick) + 1
	if p.Node.Info.VendorID != mlnx.VendorID || tick != wholePort {
		bytes *= link.Width.Lanes()
	}
	return float64(bytes*bitsPerByte) / (link.DataGbps() * 1e9)
}

// Ticks remembers the tick of each port that has waited. The zero value is ready.
type Ticks struct {
	known map[key]answer
}

// key includes the link, since a port that retrains may choose another tick.
type key struct {
	guid   mad.GUID
	number mad.PortNum
	width  mad.Width
	speed  mad.Speed
}

type answer struct {
	tick  uint8
	given bool
}

func keyOf(p *fabric.Port) key {
	link := p.Link()
	return key{p.GUID, p.Number, link.Width, link.Speed}
}

// Learn asks for the tick of the ports in reading that have waited and have not been asked before, and
// forgets the ports that have gone.
func (t *Ticks) Learn(
	ctx context.Context, client *umad.Client, address func(*fabric.Port) umad.Address, reading *fabric.Reading, options fabric.Options,
) {
	known := make(map[key]answer, len(t.known))
	sweep := fabric.NewSweep(client, "reading ticks", options)
	for i := range reading.Samples {
		s := &reading.Samples[i]
		k := keyOf(s.Port)
		if a, asked := t.known[k]; asked {
			known[k] = a
		} else if waited(s) {
			known[k] = answer{}
			ask := mad.PortSamplesControl{PortSelect: s.Port.Number}
			q := fabric.NewQuestion(s.Port, address(s.Port), ask, 0, func(c *mad.PortSamplesControl) { known[k] = answer{c.Tick, true} })
			q.Refused = func() {}
			sweep.Ask(s.Port.Node, q)
		}
	}
	if _, err := sweep.Run(ctx); err == nil { // otherwise the next reading fails too, and says why
		t.known = known
	}
}

// Retry has the next Learn ask again the ports that gave no tick.
func (t *Ticks) Retry() {
	maps.DeleteFunc(t.known, func(_ key, a answer) bool { return !a.given })
}

func waited(s *fabric.Sample) bool {
	inBasic := s.Basic != nil && s.Basic.PortXmitWait > 0
	inExtended := s.Extended != nil && s.Extended.PortXmitWait > 0
	return s.Caps.Any(mad.PerfXmitWait) && (inBasic || inExtended)
}

// Seconds returns how long a tick lasts at p, or 0 if that is not known.
func (t *Ticks) Seconds(p *fabric.Port) float64 {
	if a := t.known[keyOf(p)]; a.given {
		return TickSeconds(p, a.tick)
	}
	return 0
}
