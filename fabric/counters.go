package fabric

import (
	"context"
	"slices"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// CounterPorts returns the ports that can have counters: all but port 0 of a switch, unless that is an
// enhanced one.
func (f *Fabric) CounterPorts() []*Port {
	return slices.DeleteFunc(slices.Collect(f.Ports()), func(p *Port) bool {
		return p.Number == 0 && (p.Node.Switch == nil || !p.Node.Switch.EnhancedPort0)
	})
}

// CabledPorts returns the ports that have a link, whether or not its other end is known.
func (f *Fabric) CabledPorts() []*Port {
	return slices.DeleteFunc(slices.Collect(f.Ports()), func(p *Port) bool { return p.Number == 0 || !p.HasLink() })
}

// CounterDetail says which attributes a counter sweep reads.
type CounterDetail uint8

// The levels of detail.
const (
	// AllCounters reads every counter at its widest, in as few requests as the port allows.
	AllCounters CounterDetail = iota
	// ErrorCounters takes one request a port. The traffic counters that come with it may be 32 bits wide.
	ErrorCounters
	// BothAttributes reads PortCounters even where PortCountersExtended holds all of it.
	BothAttributes
)

// CounterReader samples port counters. The zero value is ready. It remembers what each agent can do, so
// one reader should serve repeated sweeps; it is not safe for concurrent use.
type CounterReader struct {
	Options
	Detail CounterDetail
	// Totals also reads the sum over all ports from the agents that offer it. Such a sample has the port
	// that was addressed. A sum can hide a saturated port.
	Totals bool
	// SL gives the service level on which to reach a LID, if not 0; see [ServiceLevels].
	SL map[mad.LID]mad.SL

	caps map[mad.GUID]mad.PerfCaps // by port GUID
}

// Address returns where the counters of p are asked for.
func (r *CounterReader) Address(p *Port) umad.Address {
	return umad.Address{LID: p.LID(), SL: r.SL[p.LID()]}
}

// Read samples the ports, among which those of one switch must be adjacent. It clears nothing. It fails
// only if ctx ends or the local adapter does.
func (r *CounterReader) Read(ctx context.Context, client *umad.Client, ports []*Port) (*Reading, error) {
	c := counterSweep{CounterReader: r, Sweep: NewSweep(client, "reading counters", r.Options), known: r.caps}
	r.caps = make(map[mad.GUID]mad.PerfCaps, len(r.caps)) // forgets the nodes that have gone
	samples := make([]Sample, len(ports))
	for i, p := range ports {
		samples[i].Port = p
	}
	groups := groupByAgent(samples)
	totals := make([]Sample, len(groups))
	for i, group := range groups {
		totals[i].Port = group[0].Port.Base()
		c.ask(group, &totals[i])
	}
	gaps, err := c.Run(ctx)
	if err != nil {
		return nil, err
	}
	for _, gap := range gaps {
		delete(r.caps, gap.Port.GUID) // it may come back with other firmware
	}
	unread := func(s Sample) bool { return s.Basic == nil && s.Extended == nil }
	return &Reading{slices.DeleteFunc(samples, unread), slices.Clone(slices.DeleteFunc(totals, unread)), gaps}, nil
}

// groupByAgent cuts samples into the runs that one address answers for: the ports of a switch, or the planes of an adapter.
func groupByAgent(samples []Sample) (groups [][]Sample) {
	oneAgent := func(a, b *Port) bool { return a.Base().SharesAddress(b.Base()) && a.LID() == b.LID() }
	start := 0
	for i := range samples {
		if i+1 == len(samples) || !oneAgent(samples[i].Port, samples[i+1].Port) {
			groups, start = append(groups, samples[start:i+1]), i+1
		}
	}
	return groups
}

type counterSweep struct {
	*CounterReader
	*Sweep
	known map[mad.GUID]mad.PerfCaps
}

// ask finds out what one agent can do, and then fills in its samples.
func (c *counterSweep) ask(samples []Sample, total *Sample) {
	base := total.Port
	request := umad.ClassPortInfoRequest(c.Address(base), mad.ClassPerformance)
	if err := unaddressable(base); err != nil {
		gap := gapOf(request, err)
		gap.Node, gap.Port = base.Node, base
		c.gaps = append(c.gaps, gap)
		return
	}
	proceed := func(caps mad.PerfCaps) {
		c.caps[base.GUID] = caps
		c.askCounters(samples, total, caps)
	}
	if caps, ok := c.known[base.GUID]; ok {
		proceed(caps)
		return
	}
	c.Ask(base.Node, Question{Port: base, Request: request, Refused: func() { proceed(0) }, Answer: func(reply umad.Reply) error {
		info, err := mad.Decode[mad.ClassPortInfo](reply.Data)
		if err == nil {
			proceed(info.PerfCaps())
		}
		return err
	}})
}

func unaddressable(p *Port) error {
	switch {
	case p.Info == nil:
		return fault.New(fault.Incomplete, "its counters cannot be read, because its LID is not known")
	case !p.LID().Unicast():
		return fault.New(fault.NoSM, "its counters cannot be read, because it has no LID").
			Advise("check with 'sminfo' that a subnet manager runs")
	case p.lidIsShared:
		return fault.New(fault.Ambiguous, "its counters cannot be read, because another port also has LID %d", p.LID())
	}
	return nil
}

func (c *counterSweep) askCounters(samples []Sample, total *Sample, caps mad.PerfCaps) {
	count := len(samples)
	if c.Totals && caps.Any(mad.PerfAllPortSelect) {
		count++
	}
	each := func(question func(*Sample, mad.PortNum) Question) {
		c.AskEach(total.Port.Node, mad.ClassPerformance, count, func(i int) Question {
			if i < len(samples) {
				samples[i].Caps = caps
				return question(&samples[i], samples[i].Port.Number)
			}
			total.Caps = caps
			q := question(total, mad.AllPorts)
			q.Refused = func() {} // the ports themselves say all
			return q
		})
	}
	extended := caps.Any(mad.PerfExtended | mad.PerfExtendedNoCasts)
	complete := extended && caps.Any(mad.PerfExtendedErrors)
	if !complete || c.Detail == BothAttributes {
		each(c.basicQuestion)
	}
	if complete || extended && c.Detail != ErrorCounters {
		each(c.extendedQuestion)
	}
}

func (c *counterSweep) basicQuestion(s *Sample, selected mad.PortNum) Question {
	return readTimed(s.Port, c.Address(s.Port), mad.PortCounters{PortSelect: selected}, 0, func(v *mad.PortCounters, at time.Time) {
		s.Basic = v
		if s.Extended == nil {
			s.Time = at
		}
	})
}

func (c *counterSweep) extendedQuestion(s *Sample, selected mad.PortNum) Question {
	request := mad.PortCountersExtended{PortSelect: selected}
	return readTimed(s.Port, c.Address(s.Port), request, 0, func(v *mad.PortCountersExtended, at time.Time) {
		s.Extended, s.Time = v, at
	})
}

// ServiceLevels asks the SA on which service level the local port reaches each LID, or only the LID of
// to if that is not nil. Few fabrics need one other than 0, so it asks only once, lest a subnet manager that
// has died cost much time. With [umad.ErrIncomplete] it also returns those that arrived.
func ServiceLevels(ctx context.Context, client *umad.Client, to *Port) (map[mad.LID]mad.SL, error) {
	sa, err := client.SA()
	if err != nil {
		return nil, err
	}
	template := mad.PathRecord{SGID: client.Port().GID, Reversible: true, NumPaths: 1}
	mask := mad.Components(template, "SGID", "Reversible", "NumPaths")
	if to != nil {
		template.DGID = mad.MakeGID(template.SGID.Prefix(), to.GUID)
		mask |= mad.Components(template, "DGID")
	}
	r := umad.NewRequest(sa, template, 0)
	r.Mask, r.Attempts, r.Timeout = mask, 1, 2*client.Timeout()
	paths, err := umad.Table[mad.PathRecord](ctx, client, r)
	levels := make(map[mad.LID]mad.SL, len(paths))
	for _, path := range paths {
		levels[path.DLID] = path.SL
	}
	return levels, err
}
