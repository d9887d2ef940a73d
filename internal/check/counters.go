package check

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// needCounters is at least one sample of the counters. It is read last, so that the check's own traffic is not between
// the samples.
var needCounters = &need{
	Topic: report.TopicCounters,
	Last:  true,
	Read:  readCounters,
	Lacks: func(o *Observations) string { return o.whyNot(sampled(o.Counters), "none could be read") },
}

// needTwoSamples comes after needCounters, which reads them.
var needTwoSamples = &need{
	Topic: report.TopicRisingErrors,
	Lacks: func(o *Observations) string {
		if o.Earlier == nil {
			return "there is only one sample of the counters; give --since, or take the snapshot with --interval"
		}
		if !slices.ContainsFunc(o.Counters.Since(o.Earlier), func(c fabric.Change) bool { return c.Elapsed() > 0 }) {
			return "no port has an earlier sample; check that the first sample is older and is of this fabric"
		}
		return ""
	},
}

func sampled(r *fabric.Reading) bool { return r != nil && len(r.Samples) > 0 }

func readCounters(r *reader) error {
	counters := &fabric.CounterReader{Options: r.scope.Options}
	if err := sampleTwice(r, counters, r.watchedPorts()); err != nil || r.Earlier == nil {
		return err
	}
	waiting := new(fabric.Reading) // only those need their tick
	for _, c := range r.Counters.Since(r.Earlier) {
		if waitOf(c.Later) != waitOf(c.Earlier) {
			waiting.Samples = append(waiting.Samples, *c.Later)
		}
	}
	r.Ticks.Learn(r.ctx, r.client, counters.Address, waiting, r.scope.Options)
	return r.ctx.Err()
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

// Sample sets Earlier and Counters for a command that looks at only some ports. It fails as [Gather] does.
func (o *Observations) Sample(ctx context.Context, client *umad.Client, ports []*fabric.Port, scope Scope) error {
	return sampleTwice(&reader{o, ctx, client, scope}, &fabric.CounterReader{Options: scope.Options}, ports)
}

// sampleTwice takes no second sample if no port with a link has answered, if a recording has only one, or if the scope
// has the first and wants no wait.
func sampleTwice(r *reader, counters *fabric.CounterReader, ports []*fabric.Port) error {
	first, err := firstSample(r, counters, ports)
	if err != nil {
		return err
	}
	r.Earlier, r.Counters = r.scope.Earlier, first
	hasLink := func(s fabric.Sample) bool { return s.Port.HasLink() }
	if !slices.ContainsFunc(first.Samples, hasLink) || r.Earlier != nil && r.scope.Interval == 0 {
		return nil
	}
	err = r.client.Wait(r.ctx, r.scope.Interval)
	if errors.Is(err, umad.ErrNotCaptured) {
		return nil
	} else if err != nil {
		return err
	}
	// What did not answer would only cost its timeouts again.
	second, err := counters.Read(r.ctx, r.client, lists.Map(first.Samples, func(s fabric.Sample) *fabric.Port { return s.Port }))
	if err != nil {
		return err
	}
	second.Gaps = slices.Concat(first.Gaps, second.Gaps)
	r.Earlier, r.Counters = cmp.Or(r.Earlier, first), second
	return nil
}

// firstSample reads ports. A link that has often gone down is judged by the other links of its switches, so those are
// read too.
func firstSample(r *reader, counters *fabric.CounterReader, ports []*fabric.Port) (*fabric.Reading, error) {
	reading, err := counters.Read(r.ctx, r.client, ports)
	wanted := lists.Set(ports)
	leftOut := func(p *fabric.Port) bool { return site.BetweenSwitches(p) && !wanted[p] }
	if err != nil || !slices.ContainsFunc(r.Fabric.CabledPorts(), leftOut) {
		return reading, err
	}
	var others []*fabric.Port
	for _, s := range reading.Samples {
		if downs := s.Counters().Named(counts.LinkDowned); site.BetweenSwitches(s.Port) && downs != nil && downs.Value >= fewestDowns {
			others = append(others, lists.Filter(lists.FlatMap(site.Ends(s.Port), otherSwitchLinks), leftOut)...)
		}
	}
	if len(others) == 0 {
		return reading, nil
	}
	maps.Copy(wanted, lists.Set(lists.FlatMap(others, site.Ends)))
	return counters.Read(r.ctx, r.client, lists.Filter(slices.Collect(r.Fabric.Ports()), func(p *fabric.Port) bool { return wanted[p] }))
}

// historiesOf compares the samples of each port.
func historiesOf(o *Observations) map[*fabric.Port]*counts.History {
	if o.Counters == nil {
		return nil
	}
	var changes []fabric.Change // in the order of the later samples
	if o.Earlier != nil {
		changes = slices.DeleteFunc(o.Counters.Since(o.Earlier), func(c fabric.Change) bool { return c.Elapsed() <= 0 })
	}
	all := make(map[*fabric.Port]*counts.History, len(o.Counters.Samples))
	var then, now mad.Counters
	for i := range o.Counters.Samples {
		later := &o.Counters.Samples[i]
		now = later.CountersIn(now)
		if len(changes) > 0 && changes[0].Later == later {
			then = changes[0].Earlier.CountersIn(then)
			all[later.Port], changes = counts.Compare(then, now, changes[0].Elapsed()), changes[1:]
		} else {
			all[later.Port] = counts.Compare(nil, now, 0)
		}
	}
	return all
}

// cablesWithErrors yields the near end of each cable that has an error counter above zero, and its counters.
func (p *pass) cablesWithErrors() iter.Seq2[*fabric.Port, counts.Cable] {
	return func(yield func(*fabric.Port, counts.Cable) bool) {
		for _, near := range p.Fabric.CabledPorts() {
			hasErrors := p.Histories()[near].HasErrors() || p.Histories()[near.Peer].HasErrors()
			if hasErrors && p.NearEnd(near) == near && !yield(near, p.countersOf(near)) {
				return
			}
		}
	}
}

func (p *pass) countersOf(near *fabric.Port) counts.Cable {
	cable := counts.Cable{Settings: p.Settings}
	for _, port := range site.Ends(near) {
		if h := p.Histories()[port]; h != nil {
			cable.Ends = append(cable.Ends, &counts.End{
				History: h, At: *p.AtPort(port), Label: p.Label(port), Operands: site.Operands(port), Gbps: site.RateOf(port).Gbps(),
			})
		}
	}
	return cable
}
