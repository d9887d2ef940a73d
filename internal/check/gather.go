package check

import (
	"context"
	"errors"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Observations is what was seen of a fabric. Only Fabric is needed: a check that lacks its part is skipped,
// and the report says so.
type Observations struct {
	Fabric *fabric.Fabric
	// Counters is of ports of Fabric. Earlier is a reading before it, which may be of another graph.
	Counters, Earlier *fabric.Reading
	// Routed means that the unicast tables of the switches were read.
	Routed bool
	// Managers holds what the ports that run a subnet manager said of it; see [ReadManagers]. If it is nil,
	// the ports' own settings must show which is master.
	Managers map[*fabric.Port]mad.SMInfo
	// Gaps is what else could not be read, besides the gaps of Fabric and Counters.
	Gaps []fabric.Gap
}

// Scope says what to gather.
type Scope struct {
	fabric.Options
	// Interval is the least time between two samples of the counters. A recording has its own.
	Interval time.Duration
	// Earlier, if set, takes the place of the first sample.
	Earlier    *fabric.Reading
	SkipRoutes bool
}

// Gather reads all that the checks need of a discovered fabric. It sends only queries, and fails only if ctx
// ends or the local adapter does.
func Gather(ctx context.Context, client *umad.Client, f *fabric.Fabric, scope Scope) (*Observations, error) {
	o := &Observations{Fabric: f}
	if f.Unknown.Has(fabric.UnknownSettings) {
		return o, nil // a listing holds no more
	}
	for _, step := range []func(context.Context, *umad.Client, Scope) error{o.readManagers, o.readRoutes, o.readCounters} {
		if err := step(ctx, client, scope); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// ReadManagers asks each port that claims a subnet manager for its state.
func ReadManagers(ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options) (map[*fabric.Port]mad.SMInfo, []fabric.Gap, error) {
	managers := map[*fabric.Port]mad.SMInfo{}
	sweep := fabric.NewSweep(client, "asking subnet managers", options)
	for p := range f.EndPorts() {
		if runsSM(p) {
			sweep.Ask(p.Node, fabric.Read(p, p.Route(), mad.SMInfo{}, 0, func(info *mad.SMInfo) {
				info.SMKey = 0
				managers[p] = *info
			}))
		}
	}
	gaps, err := sweep.Run(ctx)
	return managers, gaps, err
}

func runsSM(p *fabric.Port) bool {
	return p != nil && p.Info != nil && p.Info.CapabilityMask.Has(mad.CapIsSM)
}

func (o *Observations) readManagers(ctx context.Context, client *umad.Client, scope Scope) error {
	managers, gaps, err := ReadManagers(ctx, client, o.Fabric, scope.Options)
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

// readCounters comes last, so that the check's own traffic is not between the samples.
func (o *Observations) readCounters(ctx context.Context, client *umad.Client, scope Scope) (err error) {
	reader := fabric.CounterReader{Options: scope.Options}
	ports := o.Fabric.CabledPorts()
	o.Earlier = scope.Earlier
	if o.Counters, err = reader.Read(ctx, client, ports); err != nil || o.Earlier != nil || len(o.Counters.Samples) == 0 {
		return err
	}
	switch err := client.Wait(ctx, scope.Interval); {
	case errors.Is(err, umad.ErrNotCaptured):
		return nil
	case err != nil:
		return err
	}
	o.Earlier = o.Counters
	o.Counters, err = reader.Read(ctx, client, ports)
	return err
}
