// Package top shows what each link carries now: on a terminal that it redraws, or as lines.
package top

import (
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/survey/stall"
	"ibkit/umad/mad"
)

// Frame is the line that is printed for each interval.
//
// Nothing in it changes once it has been made.
type Frame struct {
	// Time is when the counters were read.
	Time time.Time
	// Elapsed is the time since the previous reading, in seconds. It is nil for the first reading, which has no rates.
	Elapsed *time.Duration
	Took    time.Duration `json:"-"`
	// PortsKnown is the number of ports that are watched.
	PortsKnown int
	// PortsRead is the number of ports whose counters were read.
	PortsRead int
	// Links lists the links.
	Links []*Link
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap
	// Error says why nothing could be read, and is nil otherwise.
	Error error

	Trouble error `json:"-"` // Error, or else a summary of what was not read
}

// Link is a cable, or a port of this host.
type Link struct {
	// A is the first end of the link.
	A End
	// B is the second end of the link, or nil if it is not known, as under --local.
	B *End
	// State is the lower of the two ends' states, such as "Active", or "Gone" if the link has disappeared. It is empty if not read.
	State string
	// Rate is the width and speed of the link, such as "4x NDR".
	Rate string
	// LineGbps is what the link can carry in each direction, in Gb/s, or nil if it is not known.
	LineGbps *float64

	order int // by name, within its frame
}

// Gone is the State of a link that an earlier discovery found and the last one did not.
const Gone = "Gone"

// End is a port, with what it did in the interval. A value that is not known is nil.
type End struct {
	// Name is the short name of the node, such as "leaf01". Under --local, it is the name of the device.
	Name string
	// NodeGUID is the GUID of the node, or nil under --local.
	NodeGUID *mad.GUID
	// Port is the number of the port.
	Port int
	// Switch is true if the node is a switch.
	Switch bool

	// Read is true if the port's counters were read.
	Read bool
	// TransmitGbps is the rate at which the port sends, in Gb/s, or nil if it is not known. If this port could not report it, it comes
	// from the counters of the other end.
	TransmitGbps *float64
	// Load is the rate at which the port sends, as a share of the link's `line_gbps`, or nil if it is not known.
	Load *float64
	// LowerBound is true if a counter was cleared or has stopped, so that TransmitGbps and Load may really be higher.
	LowerBound bool
	// ReceiveGbps is the rate at which the port receives, in Gb/s. It is nil if the other end is known; see what that end sends.
	ReceiveGbps *float64
	// Stalled is the share of time in which the port could not send, from 0 to 1. It is nil if the length of a tick is not known.
	Stalled *float64
	// WaitTicksRate is the increase of PortXmitWait per second, or nil if it is not known.
	WaitTicksRate *float64 `json:"wait_ticks_per_second"`
	// Errors lists the error counters that have risen since top started, or have stopped at their largest value.
	Errors []ErrorCount
	// ErrorsCleared is true if an error counter was cleared since top started, so that Errors is a lower bound.
	ErrorsCleared bool
	// Remark is a note for people. It is present if the traffic is that of a whole network interface.
	Remark string `json:",omitempty"`

	shown    string // for people: Name, with the GUID if other nodes have that name too
	received flow
	compared bool // its error counters were compared with earlier ones
}

// ErrorCount is an error counter that has risen since the first frame, or has stopped.
type ErrorCount struct {
	// Counter is the name of the counter as perfquery prints it, such as "SymbolErrorCounter".
	Counter string
	// Delta is how much the counter rose in this interval.
	Delta uint64
	// SinceStart is how much the counter has risen since top started.
	SinceStart uint64
	// Saturated is true if the counter has stopped at its largest value.
	Saturated bool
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
