package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// HostReport says whether a host is fit for a job.
type HostReport struct {
	Verdict  Verdict
	Findings []*Finding // worst first
	Silenced []*Finding
	Ports    []*HostPort
	Good     int // of the ports
	Wanted   int // those expected, or else those judged
	Expected *Expectation
	Coverage HostCoverage
}

// HostCoverage says how much of a host was seen. Its fields are those of [Coverage].
type HostCoverage struct {
	Complete   bool
	PortsKnown int
	PortsRead  int
	Interval   *time.Duration
	Skipped    []Skip
}

// Fitness is the verdict on a port.
type Fitness string

// The fitnesses.
const (
	Good    Fitness = "good"
	Bad     Fitness = "bad"
	Unknown Fitness = "unknown" // no fault was found, but it could not be read in full
	Ignored Fitness = "ignored" // it is not one that a job needs
)

func (p *HostPort) label() string { return fmt.Sprintf("%s[%d]", p.Device, p.Port) }

// place has no port if the number is beyond those of InfiniBand.
func (p *HostPort) place() *Place {
	at := &Place{Name: p.Device, NodeGUID: p.guid}
	if p.Port <= math.MaxUint8 {
		at.Port = new(mad.PortNum(p.Port))
	}
	return at
}

// dataGbps is what the link can carry, or else the rate that it is listed under; 0 if neither is known.
func (p *HostPort) dataGbps() float64 {
	if p.Link != nil {
		return cmp.Or(rate{p.rate.Width, p.rate.Speed}.gbps(), *p.Gbps)
	}
	return *cmp.Or(p.Gbps, new(0.0))
}

// infiniBand is true too of a port whose link layer was not read.
func (p *HostPort) infiniBand() bool { return p.LinkLayer == nil || *p.LinkLayer == sysfs.InfiniBand }

func (p *HostPort) active() bool { return p.State != nil && *p.State >= mad.PortActive }

// unreadCounters names the counters of faults that a port with counters did not give.
func (p *HostPort) unreadCounters() (names []string) {
	for _, c := range slices.Concat(p.earlier, p.counters) {
		if m := errorCounterNamed(c.Name).meaning; c.Unsupported && m != noError && m != noise {
			names = append(names, c.Name)
		}
	}
	return names
}

// used reports whether the port has a link, or has lost one.
func (p *HostPort) used() bool {
	losses := p.counters.Named(linkDowned)
	return p.State == nil || *p.State != mad.PortDown || losses != nil && losses.Value > 0
}

// spareAmong reports whether p is the empty cage of an adapter whose other port is in use.
func (p *HostPort) spareAmong(ports []*HostPort) bool {
	return !p.used() && slices.ContainsFunc(ports, func(other *HostPort) bool {
		sameCard := other.Device == p.Device || p.card != nil && other.card != nil && *p.card != 0 && *p.card == *other.card
		return sameCard && other.active()
	})
}

// speed words the rate: "2x NDR (200 Gb/s)".
func (p *HostPort) speed() string {
	if p.Link == nil {
		return fmt.Sprintf("%g Gb/s", *p.Gbps)
	}
	return fmt.Sprintf("%s (%g Gb/s)", *p.Link, *p.Gbps)
}
