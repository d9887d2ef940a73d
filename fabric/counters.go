package fabric

import (
	"context"
	"slices"
	"sync"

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
	sweeps := newShares(client, "reading counters", r.Options)
	samples := make([]Sample, len(ports))
	for i, p := range ports {
		samples[i].Port = p
	}
	groups := groupByAgent(samples)
	totals, agents := make([]Sample, len(groups)), make([]counterAgent, len(groups))
	for i, group := range groups {
		base := group[0].Port.Base()
		totals[i].Port = base
		agents[i] = counterAgent{reader: r, sweep: sweeps.of(base.Node), samples: group, total: &totals[i]}
		agents[i].ask()
	}
	gaps, err := sweeps.run(ctx)
	if err != nil {
		return nil, err
	}
	r.caps = make(map[mad.GUID]mad.PerfCaps, len(agents)) // forgets the nodes that have gone
	for _, a := range agents {
		if a.answered {
			r.caps[a.total.Port.GUID] = a.caps
		}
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

// counterAgent is the samples that one address answers for.
type counterAgent struct {
	reader  *CounterReader
	sweep   *Sweep
	samples []Sample
	total   *Sample

	caps     mad.PerfCaps
	answered bool // caps is known
}

// ask finds out what the agent can do, and then fills in its samples.
func (a *counterAgent) ask() {
	base := a.total.Port
	request := umad.ClassPortInfoRequest(a.reader.Address(base), mad.ClassPerformance)
	if err := unaddressable(base); err != nil {
		gap := gapOf(request, err)
		gap.Node, gap.Port = base.Node, base
		a.sweep.gaps = append(a.sweep.gaps, gap)
		return
	}
	if caps, ok := a.reader.caps[base.GUID]; ok {
		a.askCounters(caps)
		return
	}
	a.sweep.Ask(base.Node, Question{Port: base, Request: request, Refused: func() { a.askCounters(0) }, Answer: func(reply umad.Reply) error {
		info, err := mad.Decode[mad.ClassPortInfo](reply.Data)
		if err == nil {
			a.askCounters(info.PerfCaps())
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

func (a *counterAgent) askCounters(caps mad.PerfCaps) {
	a.caps, a.answered = caps, true
	extended := caps.Any(mad.PerfExtended | mad.PerfExtendedNoCasts)
	complete := extended && caps.Any(mad.PerfExtendedErrors)
	if !complete || a.reader.Detail == BothAttributes {
		a.askEach(basicRequests(), (*Sample).keepBasic)
	}
	if complete || extended && a.reader.Detail != ErrorCounters {
		a.askEach(extendedRequests(), (*Sample).keepExtended)
	}
}

func (a *counterAgent) askEach(requests *portRequests, keep func(*Sample, umad.Reply) error) {
	count, to := len(a.samples), a.reader.Address(a.total.Port)
	if a.reader.Totals && a.caps.Any(mad.PerfAllPortSelect) {
		count++
	}
	a.sweep.AskEach(a.total.Port.Node, mad.ClassPerformance, count, func(i int) (q Question) {
		s, selected := a.total, mad.AllPorts
		if i < len(a.samples) {
			s = &a.samples[i]
			selected = s.Port.Number
		} else {
			q.Refused = func() {} // the ports themselves say all
		}
		s.Caps = a.caps
		q.Port, q.Request, q.Answer = s.Port, requests[selected], func(reply umad.Reply) error { return keep(s, reply) }
		q.Request.To = to
		return q
	})
}

// portRequests has a request for each PortSelect. Every agent is sent the same ones.
type portRequests [256]umad.Request

var (
	basicRequests    = forEachPort(func(p mad.PortNum) mad.Attribute { return mad.PortCounters{PortSelect: p} })
	extendedRequests = forEachPort(func(p mad.PortNum) mad.Attribute { return mad.PortCountersExtended{PortSelect: p} })
)

func forEachPort(question func(mad.PortNum) mad.Attribute) func() *portRequests {
	return sync.OnceValue(func() *portRequests {
		requests := new(portRequests)
		for p := range requests {
			requests[p] = umad.NewRequest(umad.Address{}, question(mad.PortNum(p)), 0)
		}
		return requests
	})
}

func (s *Sample) keepBasic(reply umad.Reply) error {
	counters, err := mad.Decode[mad.PortCounters](reply.Data)
	if err != nil {
		return err
	}
	s.Basic = &counters
	if s.Extended == nil {
		s.Time = reply.Time
	}
	return nil
}

func (s *Sample) keepExtended(reply umad.Reply) error {
	counters, err := mad.Decode[mad.PortCountersExtended](reply.Data)
	if err == nil {
		s.Extended, s.Time = &counters, reply.Time
	}
	return err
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
