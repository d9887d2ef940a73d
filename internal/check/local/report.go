package local

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Report says whether a host is fit for a job.
type Report struct {
	Verdict  report.Verdict
	Findings []*report.Finding // worst first
	Silenced []*report.Finding
	Ports    []*Port
	Good     int // of the ports
	Wanted   int // those expected, or else those judged
	Expected *Expectation
	Coverage Coverage
	// UnmatchedSilences is the lines of the settings that name no adapter, but nearly do.
	UnmatchedSilences []report.UnmatchedSilence
}

// Coverage says how much of a host was seen. Its fields are those of [report.Coverage].
type Coverage struct {
	Complete   bool
	PortsKnown int
	PortsRead  int
	Interval   *time.Duration
	Skipped    []report.Skip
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

func (p *Port) label() string { return fmt.Sprintf("%s[%d]", p.Device, p.Port) }

// place has no port if the number is beyond those of InfiniBand.
func (p *Port) place() *report.Place {
	at := &report.Place{Name: p.Device, NodeGUID: p.guid}
	if p.Port <= math.MaxUint8 {
		at.Port = new(mad.PortNum(p.Port))
	}
	return at
}

// dataGbps is what the link can carry, or else the rate that it is listed under; 0 if neither is known.
func (p *Port) dataGbps() float64 {
	if p.Link != nil {
		return cmp.Or(site.Rate{Width: p.rate.Width, Speed: p.rate.Speed}.Gbps(), *p.Gbps)
	}
	return *cmp.Or(p.Gbps, new(0.0))
}

// infiniBand is true too of a port whose link layer was not read.
func (p *Port) infiniBand() bool { return p.LinkLayer == nil || *p.LinkLayer == sysfs.InfiniBand }

func (p *Port) active() bool { return p.State != nil && *p.State >= mad.PortActive }

// unreadCounters names the counters of faults that a port with counters did not give.
func (p *Port) unreadCounters() (names []string) {
	for _, c := range slices.Concat(p.earlier, p.counters) {
		if c.Unsupported && counts.ShowsFaults(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// used reports whether the port has a link, or has lost one.
func (p *Port) used() bool {
	losses := p.counters.Named(counts.LinkDowned)
	return p.State == nil || *p.State != mad.PortDown || losses != nil && losses.Value > 0
}

// spareAmong reports whether p is the empty port of an adapter whose other port is in use.
func (p *Port) spareAmong(ports []*Port) bool {
	return !p.used() && slices.ContainsFunc(ports, func(other *Port) bool {
		return other.active() && (other.Device == p.Device || p.cardGUID() != 0 && p.cardGUID() == other.cardGUID())
	})
}

func (p *Port) cardGUID() mad.GUID { return *cmp.Or(p.card, new(mad.GUID)) }

// speed words the rate: "2x NDR (200 Gb/s)".
func (p *Port) speed() string {
	if p.Link == nil {
		return fmt.Sprintf("%g Gb/s", *p.Gbps)
	}
	return fmt.Sprintf("%s (%g Gb/s)", *p.Link, *p.Gbps)
}
