// Package top shows what each link carries now: on a terminal that it redraws, or as lines.
package top

import (
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/survey/stall"
	"ibkit/umad/mad"
)

// Frame is the links over one interval. Nothing in it changes once it has been made.
type Frame struct {
	Time       time.Time
	Elapsed    *time.Duration // since the reading before; nil in the first frame, which has no rates
	Took       time.Duration  `json:"-"`
	PortsKnown int
	PortsRead  int
	Links      []*Link
	Gaps       []fabric.Gap
	Error      error // why nothing could be read

	Trouble error `json:"-"` // Error, or else a summary of what was not read
}

// Link is a cable, or a port of this host.
type Link struct {
	A        End
	B        *End     // nil if it is not known
	State    string   // the lower of the ends' states, or Gone; empty if not read
	Rate     string   // such as "4x NDR"
	LineGbps *float64 // what it can carry each way

	order int // by name, within its frame
}

// Gone is the State of a link that an earlier discovery found and the last one did not.
const Gone = "Gone"

// End is a port, with what it did in the interval. A value that is not known is nil.
type End struct {
	Name     string
	NodeGUID *mad.GUID
	Port     int
	Switch   bool

	Read          bool     // its counters were read
	TransmitGbps  *float64 // as counted by the other end, if this one could not tell
	Load          *float64 // TransmitGbps as a share of LineGbps
	LowerBound    bool     // a counter was cleared or has stopped, so those two may be greater
	ReceiveGbps   *float64 // only where the other end is not known
	Stalled       *float64 // the share of time in which it could not send
	WaitTicksRate *float64 `json:"wait_ticks_per_second"`
	Errors        []ErrorCount
	ErrorsCleared bool   // an error counter has been cleared since the first frame, which may have hidden errors
	Remark        string `json:",omitempty"`

	shown    string // for people: Name, with the GUID if other nodes have that name too
	received flow
	compared bool // its error counters were compared with earlier ones
}

// ErrorCount is an error counter that has risen since the first frame, or has stopped.
type ErrorCount struct {
	Counter    string
	Delta      uint64 // in this interval
	SinceStart uint64
	Saturated  bool
}

// flow is the traffic in one direction.
type flow struct {
	gbps       *float64
	lowerBound bool
}

// flowOf knows nothing of a counter that has stood at its limit all along.
func flowOf(r mad.Rise) flow {
	if r.Unknown || r.Saturated && r.Value == 0 {
		return flow{}
	}
	return flow{new(r.Rate * 8 / 1e9), r.LowerBound()}
}

// or prefers an exact flow to a bound, and a bound to none.
func (f flow) or(other flow) flow {
	if f.gbps == nil || f.lowerBound && other.gbps != nil && !other.lowerBound {
		return other
	}
	return f
}

func (e *End) sent() flow { return flow{e.TransmitGbps, e.LowerBound} }

func (e *End) setSent(f flow) { e.TransmitGbps, e.LowerBound = f.gbps, f.lowerBound }

// take fills in e from its counters. e.Errors must hold the counts so far.
func (e *End) take(rises []mad.Rise, tickSeconds float64) {
	for _, r := range rises {
		switch name := r.Counter.Name; {
		case r.Unknown:
		case name == "PortXmitData":
			e.setSent(flowOf(r))
		case name == "PortRcvData":
			e.received = flowOf(r)
		case name == stall.Counter && !r.Saturated:
			e.WaitTicksRate = new(r.Rate)
			if r.Rate == 0 || tickSeconds > 0 {
				e.Stalled = new(min(r.Rate*tickSeconds, 1))
			}
		case r.Counter.Errors:
			e.countError(r)
		}
	}
}

func (e *End) countError(r mad.Rise) {
	e.compared, e.ErrorsCleared = true, e.ErrorsCleared || r.Reset
	i := slices.IndexFunc(e.Errors, func(c ErrorCount) bool { return c.Counter == r.Counter.Name })
	if i < 0 {
		if r.Value == 0 && !r.Saturated {
			return
		}
		i, e.Errors = len(e.Errors), append(e.Errors, ErrorCount{Counter: r.Counter.Name})
	}
	c := &e.Errors[i]
	c.Delta, c.SinceStart, c.Saturated = r.Value, plus(c.SinceStart, r.Value), r.Saturated
}

func plus(a, b uint64) uint64 { return mad.Counter{Value: a, Bits: 64}.Plus(b).Value }

// settle lets each end stand in for the other, and works out the loads.
func (l *Link) settle() {
	if l.B == nil {
		l.A.ReceiveGbps = l.A.received.gbps
	} else {
		l.A.setSent(l.A.sent().or(l.B.received))
		l.B.setSent(l.B.sent().or(l.A.received))
	}
	for _, e := range l.ends() {
		e.Load = l.share(e.TransmitGbps)
	}
}

func (l *Link) share(gbps *float64) *float64 {
	if gbps == nil || l.LineGbps == nil {
		return nil
	}
	return new(*gbps / *l.LineGbps)
}

func (l *Link) ends() []*End {
	if l.B == nil {
		return []*End{&l.A}
	}
	return []*End{&l.A, l.B}
}

// endsOfCable counts the ends that have something to tell: both, unless l is a port of this host.
func (l *Link) endsOfCable() int {
	if l.A.NodeGUID == nil {
		return 1
	}
	return 2
}

// inbound is what A receives.
func (l *Link) inbound() flow {
	if l.B == nil {
		return l.A.received
	}
	return l.B.sent()
}

// portID tells a port from one frame to the next.
type portID struct {
	guid mad.GUID
	name string // of a local device, which has no guid here
	port int
}

func (e *End) id() portID {
	if e.NodeGUID == nil {
		return portID{name: e.Name, port: e.Port}
	}
	return portID{guid: *e.NodeGUID, port: e.Port}
}
