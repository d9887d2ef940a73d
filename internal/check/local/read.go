package local

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Scope says what to read of a host.
type Scope struct {
	Device string // "" for all
	Port   *int   // nil for all
	// Wait lets time pass between two samples of the counters. If it is nil, there is only one.
	Wait func(context.Context) error
}

// Observations is what sysfs says of a host's adapters.
type Observations struct {
	ports  []*Port
	unread []error // of whole devices
}

// Port is a port of this host. What could not be read is nil.
type Port struct {
	Device    string
	Port      int
	Fitness   Fitness
	LinkLayer *sysfs.LinkLayer
	State     *mad.PortState
	PhysState *mad.PhysState
	Link      *string // width and speed
	Gbps      *float64
	PCIe      *sysfs.PCIeLink `json:"pcie"`
	MaxPCIe   *sysfs.PCIeLink `json:"max_pcie"`
	Err       error           `json:"error"`

	source     sysfs.Port
	rate       *sysfs.Rate
	guid, card *mad.GUID // of the device, and of all the devices on its board
	model      string
	counters   mad.Counters
	earlier    mad.Counters
	sampled    time.Time
	elapsed    time.Duration // since earlier
}

// Read reads sysfs and nothing else, so it needs no privilege. A host without adapters is no error.
func Read(ctx context.Context, host umad.Host, scope Scope) (*Observations, error) {
	devices, err := umad.Devices(host, scope.Device)
	if err != nil {
		return nil, err
	}
	o := new(Observations)
	for _, d := range devices {
		ports, err := d.Ports()
		if err != nil {
			o.unread = append(o.unread, err)
		}
		for _, p := range ports {
			if scope.Port == nil || *scope.Port == p.Number {
				o.ports = append(o.ports, readPort(p))
			}
		}
	}
	if scope.Port != nil && len(devices) > 0 && len(o.ports)+len(o.unread) == 0 {
		return nil, fault.New(fault.NoAdapter, "no adapter has a port %d", *scope.Port).Advise("'ibkit ibstat' lists the ports")
	}
	counting := lists.Filter(o.ports, func(p *Port) bool { return p.counters != nil })
	if scope.Wait == nil || len(counting) == 0 {
		return o, nil
	}
	if err := scope.Wait(ctx); err != nil {
		return nil, err
	}
	for _, p := range counting {
		// The state is read again too, since a link that went down meanwhile is what a job would meet.
		later := readPort(p.source)
		later.earlier, later.elapsed = p.counters, later.sampled.Sub(p.sampled)
		*p = *later
	}
	return o, nil
}

func readPort(source sysfs.Port) *Port {
	var gaps, optional sysfs.Gaps
	d := source.Device
	status := sysfs.Status{
		State: sysfs.Try(&gaps, source.State), PhysState: sysfs.Try(&optional, source.PhysState),
		LinkLayer: sysfs.Try(&gaps, source.LinkLayer),
	}
	if status.State == nil || *status.State != mad.PortDown {
		status.Rate = sysfs.Try(&gaps, source.Rate)
	}
	p := &Port{
		Device: d.Name, Port: source.Number, LinkLayer: status.LinkLayer, State: status.State, PhysState: status.PhysState,
		Link: status.Link(), Gbps: status.Gbps(), PCIe: sysfs.Try(&optional, d.PCIeLink), MaxPCIe: sysfs.Try(&optional, d.MaxPCIeLink),
		source: source, rate: status.Rate, guid: sysfs.Try(&optional, d.NodeGUID), card: sysfs.Try(&optional, d.SystemImageGUID),
	}
	for _, file := range []string{"hca_type", "board_id"} {
		text, _ := d.Text(file) // not every driver has them
		p.model += text + "\n"
	}
	counters, err := source.Counters()
	if !errors.Is(err, fs.ErrNotExist) {
		gaps.Note(err)
	}
	if slices.ContainsFunc(counters, func(c mad.Counter) bool { return c.Errors && !c.Unsupported }) {
		p.counters, p.sampled = counters, time.Now()
	}
	p.Err = gaps.Err(p.label())
	return p
}
