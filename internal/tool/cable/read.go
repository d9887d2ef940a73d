package cable

import (
	"context"
	"slices"
	"strings"
	"time"

	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/survey"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
)

// Reader asks about the cables of a discovered fabric, and about no others than those wanted. It sends only queries.
type Reader struct {
	Client *umad.Client
	Fabric *fabric.Fabric
	Sweep  fabric.Options
	Check  check.Options
	// Interval is the time between the two samples of the counters. A recording has its own.
	Interval time.Duration
	// Flags also reads the latched flags of the modules, which clears them.
	Flags bool
}

// Sockets returns the ports of a fabric that can take a cable.
func Sockets(f *fabric.Fabric) []*fabric.Port {
	return lists.Filter(slices.Collect(f.Ports()), func(p *fabric.Port) bool { return physical.HasSocket(p) && !p.Internal() })
}

// One reads all that there is to know of the cable in a port, which may be down or empty.
func (r *Reader) One(ctx context.Context, p *fabric.Port) (*Result, error) {
	result, d, err := r.read(ctx, []*fabric.Port{p}, true)
	if err != nil {
		return nil, err
	}
	for _, e := range result.Cables[0].Ends {
		e.Twins = d.twins(e.At)
	}
	return result, nil
}

// List reads the cables in some ports. It leaves out a port that has no link, no module and no fault.
func (r *Reader) List(ctx context.Context, ports []*fabric.Port) (*Result, error) {
	s, wanted := site.New(r.Fabric, nil, r.Check.Names), lists.Set(ports)
	once := lists.Filter(ports, func(p *fabric.Port) bool { return !wanted[p.Peer] || s.NearEnd(p) == p })
	result, _, err := r.read(ctx, once, false)
	if err != nil {
		return nil, err
	}
	result.Cables = lists.Filter(result.Cables, func(c *Cable) bool {
		isFault := c.Severity != nil && *c.Severity > report.Info
		return c.Up == nil || *c.Up || c.Ends[0].Module != nil || isFault
	})
	slices.SortStableFunc(result.Cables, worstFirst)
	return result, nil
}

// WithSerial returns one port of each cable that has a module with that serial number, in any case. If there is none,
// a part of the number is enough.
func (r *Reader) WithSerial(ctx context.Context, ports []*fabric.Port, serial string) ([]*fabric.Port, error) {
	ends := endsOf(r.Fabric, ports)
	layer, err := r.readPhysical(ctx, physical.Options{Ports: ends})
	if err != nil {
		return nil, err
	}
	s, plugged := site.New(r.Fabric, nil, nil), lists.Filter(ends, func(p *fabric.Port) bool { return layer.Module(p) != nil })
	for _, fits := range []func(whole, part string) bool{strings.EqualFold, strings.Contains} {
		found := lists.Filter(plugged, func(p *fabric.Port) bool {
			return fits(strings.ToUpper(layer.Module(p).Serial), strings.ToUpper(serial))
		})
		if len(found) > 0 {
			return lists.Distinct(lists.Map(found, s.NearEnd)), nil
		}
	}
	if len(plugged) == 0 {
		return nil, fault.New(fault.Unsupported, "no module has reported its serial number").
			Advise("serial numbers come from the registers of NVIDIA's devices; 'ibkit cable' says why they were not read")
	}
	return nil, fault.New(fault.NotFound, "none of the %d plugs that were read has the serial number %q", len(plugged), serial).
		Advise("a part of the number is enough; 'ibkit cable' lists them all")
}

// endsOf returns the ports and their peers, in the order of the fabric.
func endsOf(f *fabric.Fabric, ports []*fabric.Port) []*fabric.Port {
	wanted := lists.Set(lists.FlatMap(ports, site.Ends))
	return lists.Filter(slices.Collect(f.Ports()), func(p *fabric.Port) bool { return wanted[p] })
}

func (r *Reader) read(ctx context.Context, ports []*fabric.Port, details bool) (*Result, *describer, error) {
	ends := endsOf(r.Fabric, ports)
	layer, err := r.readPhysical(ctx, physical.Options{Ports: ends, Details: details, Flags: r.Flags})
	if err != nil {
		return nil, nil, err
	}
	seen := &check.Observations{Fabric: r.Fabric, Physical: layer}
	if err := r.readCounters(ctx, seen, ends); err != nil {
		return nil, nil, err
	}
	d := newDescriber(site.New(r.Fabric, nil, r.Check.Names), layer, seen.Earlier, seen.Counters)
	result := &Result{Cables: lists.Map(ports, d.cable), Gaps: gapsOf(seen, ends)}
	if seen.Earlier != nil {
		if changes := seen.Counters.Since(seen.Earlier); len(changes) > 0 {
			result.Interval = new(changes[0].Elapsed())
		}
	}
	findings, err := r.judge(ctx, check.Judge, seen, ends)
	result.Findings = attach(result.Cables, findings)
	return result, d, err
}

// readPhysical returns nil for a listing or a cache file.
func (r *Reader) readPhysical(ctx context.Context, options physical.Options) (*physical.Reading, error) {
	if r.Fabric.Unknown != 0 {
		return nil, nil
	}
	options.Options = r.Sweep
	return physical.Read(ctx, r.Client, r.Fabric, options)
}

// readCounters samples the ports twice. The counters of a port without a link tell whether it ever had one.
func (r *Reader) readCounters(ctx context.Context, seen *check.Observations, ports []*fabric.Port) error {
	if r.Fabric.Unknown != 0 {
		return nil
	}
	if err := seen.Sample(ctx, r.Client, ports, check.Scope{Options: r.Sweep, Interval: r.Interval}); err != nil {
		return err
	}
	seen.NoteUsed(seen.Counters)
	return nil
}

// judge returns the findings that name any of the ports. Congestion is left out, since its cause is on other links.
func (r *Reader) judge(
	ctx context.Context, rules func(*check.Observations, check.Options) *report.Report, seen *check.Observations, ends []*fabric.Port,
) ([]*report.Finding, error) {
	wanted := lists.Set(ends)
	findings := lists.Filter(rules(seen, r.Check).Findings, func(f *report.Finding) bool {
		return f.Kind != check.Congestion && slices.ContainsFunc(f.Ports, func(p report.Port) bool { return wanted[p.At] })
	})
	if seen.Firmware != nil || r.Fabric.Unknown != 0 || !slices.ContainsFunc(findings, mayDependOnBoard) {
		return findings, nil
	}
	var err error
	seen.Firmware, err = survey.Firmware(ctx, r.Client, r.Fabric, r.Sweep)
	if err != nil {
		return nil, err
	}
	return r.judge(ctx, rules, seen, ends)
}

// mayDependOnBoard is true of a slow link to an adapter that runs on two lanes. Some cards have no more, and only a
// comparison with other cards of the same type tells.
func mayDependOnBoard(f *report.Finding) bool {
	return f.Is(report.LinkDegraded) && slices.ContainsFunc(f.Where(), func(p *fabric.Port) bool {
		return p.Node.IsHost() && p.Link().Width.Lanes() == 2
	})
}

// gapsOf returns what could not be read of these ports. What a file does not hold is not a gap.
func gapsOf(seen *check.Observations, ends []*fabric.Port) []fabric.Gap {
	wanted, nodes := lists.Set(ends), lists.Set(lists.Map(ends, site.NodeOf))
	gaps := lists.Filter(seen.Fabric.Gaps, func(g fabric.Gap) bool {
		if g.Node == nil {
			return wanted[g.Via]
		}
		return wanted[g.Port] || g.Port == nil && nodes[g.Node]
	})
	if seen.Physical != nil {
		gaps = append(gaps, seen.Physical.Gaps...)
	}
	if seen.Counters != nil {
		gaps = append(gaps, lists.Filter(seen.Counters.Gaps, func(g fabric.Gap) bool { return nodes[g.Node] })...)
	}
	return fabric.Faults(gaps)
}
