package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/survey/stall"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Observations is what was seen of a fabric. Only Fabric is needed: a check that lacks its part is skipped,
// and the report says so.
type Observations struct {
	Fabric *fabric.Fabric
	// Counters is of ports of Fabric. Earlier is a reading before it, which may be of another graph.
	Counters, Earlier *fabric.Reading
	// Before is the graph of a snapshot that Earlier is from. The links that it has and Fabric lacks are reported.
	Before *fabric.Fabric
	// Routed means that the unicast tables of the switches were read.
	Routed bool
	// Managers holds what the ports that run a subnet manager said of it. If it is nil,
	// the ports' own settings must show which is master.
	Managers map[*fabric.Port]mad.SMInfo
	// Occupants says what the subnet manager last saw behind ports where nothing answers.
	Occupants map[*fabric.Port]Occupant
	// Used says of ports without a link whether their counters show that they had one.
	Used map[*fabric.Port]bool
	// Ticks turns PortXmitWait into time.
	Ticks stall.Ticks
	// Firmware has the nodes that told their version.
	Firmware map[*fabric.Node]Firmware
	// Gaps is what else could not be read, besides the gaps of Fabric and Counters.
	Gaps []fabric.Gap
}

// Scope says what to gather.
type Scope struct {
	fabric.Options
	// Interval is the least time between two samples of the counters. A recording has its own.
	Interval time.Duration
	// Earlier, if set, takes the place of the first sample. With no Interval, only one more is taken.
	Earlier    *fabric.Reading
	Before     *fabric.Fabric // see Observations
	SkipRoutes bool
}

// Gather reads all that the checks need of a discovered fabric. It sends only queries, and fails only if ctx
// ends or the local adapter does.
func Gather(ctx context.Context, client *umad.Client, f *fabric.Fabric, scope Scope) (*Observations, error) {
	o := &Observations{Fabric: f, Before: scope.Before}
	if f.Unknown.Has(fabric.UnknownSettings) {
		return o, nil // a listing holds no more
	}
	for _, step := range []func(context.Context, *umad.Client, Scope) error{
		o.readManagers, o.readOccupants, o.readFirmware, o.readRoutes, o.readIdlePorts, o.readCounters,
	} {
		if err := step(ctx, client, scope); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// Follow brings o up to date for a monitor, which sets the counters and ticks itself and reads neither routes nor
// firmware. The subnet managers are asked each time, and the rest once for each graph. It fails as [Gather] does.
func (o *Observations) Follow(ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options) error {
	scope := Scope{Options: options}
	if o.Fabric != f {
		*o = Observations{Fabric: f}
		if err := cmp.Or(o.readOccupants(ctx, client, scope), o.readIdlePorts(ctx, client, scope)); err != nil {
			return err
		}
	}
	o.Managers, o.Gaps = nil, nil
	return o.readManagers(ctx, client, scope)
}

// askManagers asks each port that claims a subnet manager for its state.
func askManagers(ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options) (map[*fabric.Port]mad.SMInfo, []fabric.Gap, error) {
	managers := map[*fabric.Port]mad.SMInfo{}
	sweep := fabric.NewSweep(client, "asking subnet managers", options)
	for p := range f.EndPorts() {
		if p.RunsSM() {
			sweep.Ask(p.Node, fabric.NewQuestion(p, p.Route(), mad.SMInfo{}, 0, func(info *mad.SMInfo) {
				info.SMKey = 0
				managers[p] = *info
			}))
		}
	}
	gaps, err := sweep.Run(ctx)
	// One that ignores the question is master all the same if it serves as the SA.
	gaps = slices.DeleteFunc(gaps, func(g fabric.Gap) bool {
		if sa, err := client.SA(); err != nil || sa.LID != g.Port.LID() || !errors.Is(g.Err, umad.ErrTimeout) {
			return false
		}
		record, _ := askSA(ctx, client, mad.NodeRecord{LID: g.Port.LID()}, "LID")
		if record != nil {
			managers[g.Port] = mad.SMInfo{GUID: g.Port.GUID, State: mad.SMMaster}
		}
		return record != nil
	})
	return managers, gaps, err
}

func (o *Observations) readManagers(ctx context.Context, client *umad.Client, scope Scope) error {
	managers, gaps, err := askManagers(ctx, client, o.Fabric, scope.Options)
	if o.keep(gaps) {
		o.Managers = managers
	}
	return err
}

func (o *Observations) readRoutes(ctx context.Context, client *umad.Client, scope Scope) error {
	if scope.SkipRoutes {
		return nil
	}
	switches := slices.DeleteFunc(o.Fabric.Switches(), func(n *fabric.Node) bool { return n.Switch == nil })
	gaps, err := fabric.ReadUnicast(ctx, client, switches, fabric.TableOptions{Options: scope.Options})
	o.Routed = o.keep(gaps)
	return err
}

// keep adds the gaps that are faults, and reports whether the source held all that was asked for.
func (o *Observations) keep(gaps []fabric.Gap) (captured bool) {
	faults := slices.DeleteFunc(slices.Clone(gaps), notCaptured)
	o.Gaps = append(o.Gaps, faults...)
	return len(faults) == len(gaps)
}

func notCaptured(g fabric.Gap) bool { return errors.Is(g.Err, umad.ErrNotCaptured) }

// readIdlePorts tells empty cages from links that were lost. What it cannot read is no gap.
func (o *Observations) readIdlePorts(ctx context.Context, client *umad.Client, scope Scope) error {
	reader := fabric.CounterReader{Options: scope.Options, Detail: fabric.ErrorCounters}
	reading, err := reader.Read(ctx, client, filtered(slices.Collect(o.Fabric.Ports()), idle))
	if err != nil {
		return err
	}
	o.Used = make(map[*fabric.Port]bool, len(reading.Samples))
	for _, s := range reading.Samples {
		o.Used[s.Port] = slices.ContainsFunc(s.Counters(), func(c mad.Counter) bool { return c.Name == packetsIn && c.Value > 0 })
	}
	return nil
}

// readCounters comes last, so that the check's own traffic is not between the samples.
func (o *Observations) readCounters(ctx context.Context, client *umad.Client, scope Scope) (err error) {
	reader := fabric.CounterReader{Options: scope.Options}
	if o.Earlier, o.Counters, err = sampleTwice(ctx, client, &reader, o.Fabric.CabledPorts(), scope); err != nil || o.Earlier == nil {
		return err
	}
	// Only the ports that wait now need their tick.
	waiting := new(fabric.Reading)
	for _, c := range o.Counters.Since(o.Earlier) {
		if waitOf(c.Later) != waitOf(c.Earlier) {
			waiting.Samples = append(waiting.Samples, *c.Later)
		}
	}
	o.Ticks.Learn(ctx, client, reader.Address, waiting, scope.Options)
	return ctx.Err()
}

func waitOf(s *fabric.Sample) (ticks [2]uint64) {
	if s.Basic != nil {
		ticks[0] = uint64(s.Basic.PortXmitWait)
	}
	if s.Extended != nil {
		ticks[1] = s.Extended.PortXmitWait
	}
	return ticks
}

// sampleTwice returns no earlier reading if a recording has only one.
func sampleTwice(ctx context.Context, client *umad.Client, reader *fabric.CounterReader, ports []*fabric.Port, scope Scope) (earlier, later *fabric.Reading, err error) {
	later, err = reader.Read(ctx, client, ports)
	if err != nil || len(later.Samples) == 0 || scope.Earlier != nil && scope.Interval == 0 {
		return scope.Earlier, later, err
	}
	switch err := client.Wait(ctx, scope.Interval); {
	case errors.Is(err, umad.ErrNotCaptured):
		return scope.Earlier, later, nil
	case err != nil:
		return nil, nil, err
	}
	// What did not answer would only cost its timeouts again.
	first := later
	if later, err = reader.Read(ctx, client, mapped(first.Samples, func(s fabric.Sample) *fabric.Port { return s.Port })); err != nil {
		return nil, nil, err
	}
	later.Gaps = slices.Concat(first.Gaps, later.Gaps)
	return cmp.Or(scope.Earlier, first), later, nil
}
