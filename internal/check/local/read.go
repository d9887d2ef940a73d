package local

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"ibkit/internal/check/local/history"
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
	// Dev is the host's /dev. If it is nil, sysfs alone tells of the verbs devices.
	Dev fs.FS
	// Wait lets time pass between two samples of the counters. If it is nil, there is only one.
	Wait func(context.Context) error
	// History has the counters of earlier runs, and takes those of this one. It may be nil.
	History *history.File
}

// Observations is what sysfs says of a host's adapters.
type Observations struct {
	ports   []*Port
	unread  []error // of whole devices
	history *history.File
}

// sample is a port's counters at one time.
type sample struct {
	counters mad.Counters      // nil if it has none
	driver   map[string]uint64 // of timeouts and sequence errors, on RoCE
	time     time.Time
}

// Read needs no privilege. A host without adapters is no error.
func Read(ctx context.Context, host umad.Host, scope Scope) (*Observations, error) {
	tree, err := host.Sysfs()
	if err != nil {
		return nil, err
	}
	o := &Observations{history: scope.History}
	if err := o.findPorts(host, scope); err != nil {
		return nil, err
	}
	findVerbs(tree, scope.Dev, o.ports)
	counted := lists.Filter(o.ports, (*Port).isCounted)
	inParallel(counted, (*Port).readHealth)
	counting := lists.Filter(counted, (*Port).hasCounters)
	if scope.Wait != nil && len(counting) > 0 {
		if err := scope.Wait(ctx); err != nil {
			return nil, err
		}
		// The state is read again too, since a link that went down meanwhile is what a job would meet.
		inParallel(counting, func(p *Port) {
			p.earlier = new(p.sample)
			p.readStatus()
			p.readHealth()
		})
	}
	for _, p := range o.ports {
		p.Err = p.gaps.Err(p.label())
	}
	if scope.History != nil {
		remember(scope.History, counted)
	}
	return o, ctx.Err()
}

// findPorts reads the other devices of a named one's card too, since they tell what its ports are.
func (o *Observations) findPorts(host umad.Host, scope Scope) error {
	devices, err := devicesOfCard(host, scope.Device)
	if err != nil {
		return err
	}
	var all []*Port
	for _, d := range devices {
		ports, err := d.Ports()
		if err != nil && (scope.Device == "" || d.Name == scope.Device) {
			o.unread = append(o.unread, err)
		}
		a := readAdapter(d, len(ports))
		all = append(all, lists.Map(ports, func(source sysfs.Port) *Port { return newPort(source, a) })...)
	}
	inParallel(all, (*Port).readStatus)
	assignRoles(all)
	for _, p := range all {
		named := p.Device == scope.Device
		if (named || scope.Device == "") && (scope.Port == nil || *scope.Port == p.Port) {
			p.counted = p.counted || named && p.Role != Representor
			o.ports = append(o.ports, p)
		}
	}
	if scope.Port != nil && len(devices) > 0 && len(o.ports)+len(o.unread) == 0 {
		return fault.New(fault.NoAdapter, "no adapter has a port %d", *scope.Port).Advise("'ibkit ibstat' lists the ports")
	}
	return nil
}

func devicesOfCard(host umad.Host, name string) ([]sysfs.Device, error) {
	named, err := umad.Devices(host, name)
	if err != nil || name == "" {
		return named, err
	}
	card, _ := named[0].SystemImageGUID()
	all, err := umad.Devices(host, "")
	return lists.Filter(all, func(d sysfs.Device) bool {
		guid, _ := d.SystemImageGUID()
		return d.Name == name || card != 0 && guid == card
	}), err
}

// inParallel hides the wait for each adapter's firmware, which most files of a port cost.
func inParallel(ports []*Port, read func(*Port)) {
	var group sync.WaitGroup
	_, byAdapter := lists.GroupBy(ports, func(p *Port) string { return p.adapter.pciDevice() })
	for _, ports := range byAdapter {
		group.Go(func() {
			for _, p := range ports {
				read(p)
			}
		})
	}
	group.Wait()
}

func newPort(source sysfs.Port, a *adapter) *Port {
	p := &Port{Device: a.name, Port: source.Number, source: source, adapter: a}
	var optional sysfs.Gaps
	p.PCIe, p.MaxPCIe = sysfs.Try(&optional, source.Device.PCIeLink), sysfs.Try(&optional, source.Device.MaxPCIeLink)
	return p
}

func (p *Port) readStatus() {
	p.gaps = sysfs.Gaps{}
	status := sysfs.Status{
		State: sysfs.Try(&p.gaps, p.source.State), PhysState: sysfs.Try(new(sysfs.Gaps), p.source.PhysState),
		LinkLayer: sysfs.Try(&p.gaps, p.source.LinkLayer),
	}
	if status.State == nil || *status.State != mad.PortDown {
		status.Rate = sysfs.Try(&p.gaps, p.source.Rate)
	}
	p.LinkLayer, p.State, p.PhysState = status.LinkLayer, status.State, status.PhysState
	p.Link, p.Gbps, p.rate = status.Link(), status.Gbps(), status.Rate
}

// readHealth reads what only a port that is counted needs.
func (p *Port) readHealth() {
	counters, err := p.source.Counters()
	if !errors.Is(err, fs.ErrNotExist) {
		p.gaps.Note(err)
	}
	p.sample = sample{time: time.Now()}
	if slices.ContainsFunc(counters, func(c mad.Counter) bool { return c.Errors && !c.Unsupported }) {
		p.counters = counters
	}
	if p.isRoCE() {
		p.RoCE, p.driver = readRoCE(p.source, &p.gaps), readRetransmits(p.source)
	}
}

func (p *Port) hasCounters() bool { return p.counters != nil || len(p.driver) > 0 }
