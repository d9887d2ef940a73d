package local

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ibkit/internal/check/counts"
	"ibkit/internal/check/local/history"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Port is a port of this host.
type Port struct {
	// Device is the name of the RDMA device, such as mlx5_0.
	Device string
	// Port is the port's number on that device.
	Port    int
	Fitness Fitness
	Role    Role
	// LinkLayer is InfiniBand, Ethernet or Unknown. It is nil if it could not be read.
	LinkLayer *sysfs.LinkLayer
	// State is the logical state, such as Active. It is nil if it could not be read.
	State *mad.PortState
	// PhysState is the physical state, such as LinkUp. It is nil if it could not be read.
	PhysState *mad.PhysState
	// Link is the width and the speed, such as "4x NDR". It is nil on Ethernet, and if the port is down.
	Link *string
	// Gbps is the rate in Gb/s. It is nil if the port is down, or the rate could not be read.
	Gbps *float64
	// PCIe is the adapter's own PCIe link as it was trained. It is nil if sysfs shows none.
	PCIe *sysfs.PCIeLink `json:"pcie"`
	// MaxPCIe is the best PCIe link that the adapter can train. It is nil if sysfs shows none.
	MaxPCIe *sysfs.PCIeLink `json:"max_pcie"`
	// RoCE is how the port is set up for RoCE. It is nil on any other port, and on one that is not counted.
	RoCE *RoCE `json:"roce"`
	// LinkLosses is how often the link was lost in the last 12 hours, or as many as the settings say.
	// It is nil without an earlier run in the file of --state, on a port that is ignored, and if the counter of
	// losses is full or cannot be read.
	LinkLosses *uint64
	// Err says what could not be read. It is nil if all was.
	Err error `json:"error"`

	source  sysfs.Port
	adapter *adapter
	gaps    sysfs.Gaps
	rate    *sysfs.Rate

	counted bool
	planes  []*Port
	twin    *Port // the same port through the card's other PCIe link
	team    *team // nil if no expectation is about it

	sample
	earlier *sample       // of this run
	past    *history.Past // of earlier runs
}

func (p *Port) label() string { return fmt.Sprintf("%s[%d]", p.Device, p.Port) }

// place has no port if the number is beyond those of InfiniBand.
func (p *Port) place() *report.Place {
	at := &report.Place{Name: p.Device, NodeGUID: p.adapter.guid}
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
	for _, c := range slices.Concat(cmp.Or(p.earlier, new(sample)).counters, p.counters) {
		if c.Unsupported && counts.ShowsFaults(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// used reports whether the port has a link, or has lost one.
func (p *Port) used() bool {
	losses := p.counters.Named(counts.LinkDowned)
	hasLostOne := losses != nil && losses.Value > 0 || p.RoCE != nil && p.past != nil && len(p.past.Losses) > 0
	return p.State == nil || *p.State != mad.PortDown || hasLostOne
}

// spareAmong reports whether p is the empty port of an adapter whose other port is in use.
func (p *Port) spareAmong(ports []*Port) bool {
	return !p.used() && slices.ContainsFunc(ports, func(other *Port) bool {
		return other.counted && other.active() && (other.Device == p.Device || p.adapter.card != 0 && p.adapter.card == other.adapter.card)
	})
}

// withheldAmong reports whether this is a container that was given other adapters, and not p's.
func (p *Port) withheldAmong(ports []*Port) bool {
	return p.adapter.verbs.status == verbsNoNode &&
		slices.ContainsFunc(ports, func(other *Port) bool { return other.adapter.verbs.status == verbsPresent })
}

// usable reports whether a job can use p, or may for all that could be read.
func (p *Port) usable() bool {
	return (p.State == nil || p.active()) && !p.adapter.verbs.missing() && !p.RoCE.lacksAddress()
}

// speed words the rate: "2x NDR (200 Gb/s)".
func (p *Port) speed() string {
	if p.Link == nil {
		return fmt.Sprintf("%g Gb/s", *p.Gbps)
	}
	return fmt.Sprintf("%s (%g Gb/s)", *p.Link, *p.Gbps)
}
