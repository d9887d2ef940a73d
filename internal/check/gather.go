package check

import (
	"context"
	"errors"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/internal/paths/lanes"
	"ibkit/internal/paths/multicast"
	"ibkit/internal/paths/partition"
	"ibkit/internal/survey/physical"
	"ibkit/internal/survey/stall"
	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Observations is what was seen of a fabric. Only Fabric is required: a rule that lacks its part is skipped, and the
// report says so.
type Observations struct {
	Fabric *fabric.Fabric
	// Time is when it was seen, or zero. Device is the local adapter, or "".
	Time   time.Time
	Device string
	// OtherSubnets is the active ports of the local host that are not in Fabric.
	OtherSubnets []report.LocalPort
	// Gaps is what else could not be read, besides the gaps of Fabric and Counters.
	Gaps []fabric.Gap

	// Counters is of ports of Fabric. Earlier is a reading before it, which may be of another graph.
	Counters, Earlier *fabric.Reading
	// Ticks turns PortXmitWait into time.
	Ticks stall.Ticks
	// Before is the graph of a snapshot that Earlier is from. The links that it has and Fabric lacks are reported.
	Before *fabric.Fabric

	// Routed means that the unicast tables of the switches were read.
	Routed bool
	// JobPaths, unless it is nil, has the only ports whose counters and signals were wanted: those on the paths of a job.
	JobPaths map[*fabric.Port]bool
	// Lanes is the service levels and virtual lanes of those routes, and Multicast the groups.
	Lanes     *lanes.Map
	Multicast *multicast.Map
	// Partitions holds the P_Key tables. Violations is a second count of the ports that had P_Key violations.
	Partitions partition.Tables
	Violations map[*fabric.Port]uint16

	// Managers holds what the ports that run a subnet manager said of it. If it is nil,
	// the ports' own settings must show which is master.
	Managers map[*fabric.Port]mad.SMInfo
	// Occupants says what the subnet manager last saw behind ports where nothing answers.
	Occupants map[*fabric.Port]cabling.Occupant
	// Used says of ports without a link whether their counters show that they had one.
	Used map[*fabric.Port]bool

	// Firmware has the nodes that told their version.
	Firmware map[*fabric.Node]mlnx.Firmware
	// Physical is nil if the physical layer was not read.
	Physical *physical.Reading
}

// Scope says what to gather.
type Scope struct {
	fabric.Options
	// Interval is the least time between two samples of the counters. A recording has its own.
	Interval time.Duration
	// Earlier, if set, takes the place of the first sample. With no Interval, only one more is taken.
	Earlier *fabric.Reading
	Before  *fabric.Fabric // see Observations
	// NoPhysical leaves the physical layer out.
	NoPhysical bool
	// Job, if set, leaves out the counters and signals off its paths. It, StaticRoutes and Plan are as in [Options].
	Job          *Job
	StaticRoutes bool
	Plan         []cables.Cable

	wholeNodes bool // see Among
}

// reader is what a need is read with.
type reader struct {
	*Observations
	ctx    context.Context
	client *umad.Client
	scope  Scope
}

// Gather reads all that the rules need of a discovered fabric. It sends only queries, and fails only if ctx
// ends or the local adapter does.
func Gather(ctx context.Context, client *umad.Client, f *fabric.Fabric, scope Scope) (*Observations, error) {
	o := &Observations{Fabric: f, Before: scope.Before}
	wanted := needs()
	if f.Unknown.Has(fabric.UnknownSettings) {
		o.Routed = slices.ContainsFunc(f.Nodes, func(n *fabric.Node) bool { return n.Unicast != nil })
		wanted = []*need{needLanes} // a listing holds no more than its graph, which may have routes
	}
	if err := (&reader{o, ctx, client, scope}).read(wanted); err != nil {
		return nil, err
	}
	return o, nil
}

// Follow brings o up to date for a monitor, which sets the counters and ticks itself. It reads only what is cheap
// enough for that, and fails as [Gather] does.
func (o *Observations) Follow(ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options) error {
	due := everyRound
	if o.Fabric != f {
		*o, due = Observations{Fabric: f}, everyGraph
	}
	o.Gaps = nil
	return (&reader{o, ctx, client, Scope{Options: options}}).read(lists.Filter(needs(), func(n *need) bool { return n.Monitor >= due }))
}

// needs lists what the rules ask for, in the order in which each names it.
func needs() []*need {
	all := lists.Distinct(lists.FlatMap(rules, func(r *rule) []*need { return slices.Concat(r.Needs, r.Uses) }))
	last, others := lists.Split(all, func(n *need) bool { return n.Last })
	first, others := lists.Split(others, func(n *need) bool { return n.First })
	return slices.Concat(first, others, last)
}

func (r *reader) read(needs []*need) error {
	for _, n := range needs {
		if n.Read == nil {
			continue
		}
		if err := n.Read(r); err != nil {
			return err
		}
	}
	return nil
}

// keep adds the gaps that are faults, and reports whether the source held all that was asked for.
func (o *Observations) keep(gaps []fabric.Gap) (captured bool) {
	faults := fabric.Faults(gaps)
	o.Gaps = append(o.Gaps, faults...)
	return len(faults) == len(gaps)
}

// SeenFrom notes the time, the local port, and which of the host's other ports lead to other subnets.
func (o *Observations) SeenFrom(at time.Time, used umad.LocalPort, all []umad.LocalPort) {
	o.Time, o.Device = at, used.Device
	for _, p := range all {
		isUsed := p.Device == used.Device && p.Number == used.Number
		if !isUsed && p.State >= mad.PortActive && o.Fabric.PortByGUID(p.GID.GUID()) == nil {
			o.OtherSubnets = append(o.OtherSubnets, report.LocalPort{Device: p.Device, Port: p.Number})
		}
	}
}

// Why checks cannot run on the files of ibnetdiscover.
const (
	notInListing = "a listing holds only cables, rates and LIDs; 'ibkit snapshot' saves the rest"
	notInCache   = "a cache file holds only nodes, ports and cables; 'ibkit snapshot' saves the rest"
)

// notInFile returns the reason if the fabric comes from a listing or a cache file, and otherwise "".
func (o *Observations) notInFile() string {
	switch {
	case o.Fabric.Unknown.Has(fabric.UnknownSettings):
		return notInListing
	case o.Fabric.Unknown != 0:
		return notInCache
	}
	return ""
}

// whyNot is a Lacks for what neither a listing nor a cache file holds.
func (o *Observations) whyNot(held bool, reason string) string {
	if o.notInFile() == "" && !held {
		return reason
	}
	return o.notInFile()
}

// whyNoRoutes is whyNot for what follows from the unicast tables, which a folder of OpenSM's dumps has.
func (o *Observations) whyNoRoutes(held bool) string {
	if held && o.Fabric.Unknown.Has(fabric.UnknownSettings) {
		return ""
	}
	return o.whyNot(held, routesNotRead)
}

// needPortInfo is the states and settings of ports, which only a listing lacks.
var needPortInfo = &need{Lacks: func(o *Observations) string {
	if o.Fabric.Unknown.Has(fabric.UnknownSettings) {
		return notInListing
	}
	return ""
}}

// needPortStates is whether each link is Active, which some listings tell.
var needPortStates = &need{Lacks: func(o *Observations) string {
	for p := range o.Fabric.Links() {
		if p.Info != nil && p.Info.PortState != 0 {
			return ""
		}
	}
	return needPortInfo.Lacks(o)
}}

// askSA tries once, unless requests get lost, for the record that has those fields of template. It is nil if there is none.
func askSA[T mad.Attribute](r *reader, template T, fields ...string) (*T, error) {
	sa, err := r.client.SA()
	if err != nil {
		return nil, err
	}
	request := umad.NewRequest(sa, template, 0)
	request.Mask, request.Attempts = mad.Components(template, fields...), sweep.Attempts(r.Fabric.Loss)
	records, err := umad.Table[T](r.ctx, r.client, request)
	if _, refused := errors.AsType[*umad.StatusError](err); refused {
		return nil, nil
	}
	if err != nil || len(records) == 0 {
		return nil, err
	}
	return &records[0], nil
}
