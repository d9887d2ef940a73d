// Package cable shows cables: one in full, or many in a table. It also proves a repair, and makes a port's LED blink.
package cable

import (
	"cmp"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// Result is the cables that were asked for.
type Result struct {
	Cables   []*Cable          // worst first
	Findings []*report.Finding // on those cables, worst first
	// Interval is the time between the two samples of the counters; nil if there were not two.
	Interval *time.Duration
	Gaps     []fabric.Gap
}

// Cable is a link, or a port that has none.
type Cable struct {
	Ends []*End  // the second is missing if no node answers there
	Up   *bool   // nil if the port was not read
	Rate *string // such as "4x NDR"
	// Severity is that of its worst finding, and Kinds the kinds of them all.
	Severity *report.Severity
	Kinds    []report.Kind

	rank int // of its worst finding, in the report
}

// End is a port, with what is plugged into it.
type End struct {
	report.Port
	State     *mad.PortState
	PhysState *mad.PhysState

	Signal    *physical.Signal
	Module    *physical.Module
	EmptyCage bool
	Details   *physical.Details // read only where one cable is shown
	// NoRegisters says why the device has nothing to tell of its physical layer, which is not a fault.
	NoRegisters *physical.Reason
	// Unread means that it should have told its signal or its module, and did not.
	Unread bool

	Counters *Counters
	Twins    []Twin // only where one cable is shown

	name string // for people: "leaf02[34]"
}

// Counters is what the standard counters say of a port.
type Counters struct {
	Errors       []Count // those above zero
	TransmitGbps *float64
}

// Count is an error counter.
type Count struct {
	Counter   string
	Value     uint64
	Rise      *uint64 // between the samples
	Saturated bool
}

// Twin is another port of the same module.
type Twin struct {
	Port mad.PortNum
	Cage physical.Label
	Peer *report.Port // nil if it has no link

	leadsTo string
}

// describer turns what was read into cables.
type describer struct {
	*site.Site
	physical *physical.Reading
	counters map[*fabric.Port]*Counters
	unread   map[*fabric.Port]bool
	skipped  map[*fabric.Node]physical.Reason
}

func newDescriber(s *site.Site, layer *physical.Reading, earlier, later *fabric.Reading) *describer {
	s.Physical = layer
	d := &describer{Site: s, physical: layer, counters: countersOf(earlier, later), skipped: map[*fabric.Node]physical.Reason{}}
	if layer == nil {
		return d
	}
	d.unread = lists.Set(layer.Unread)
	for _, skip := range layer.Skipped {
		for _, n := range skip.Nodes {
			d.skipped[n] = skip.Reason
		}
	}
	return d
}

func countersOf(earlier, later *fabric.Reading) map[*fabric.Port]*Counters {
	all := map[*fabric.Port]*Counters{}
	if later == nil {
		return all
	}
	for _, s := range later.Samples {
		all[s.Port] = countersFrom(s.Counters().Since(nil, 0))
	}
	if earlier != nil {
		for _, change := range later.Since(earlier) {
			all[change.Later.Port] = countersFrom(change.Rises())
		}
	}
	return all
}

func countersFrom(rises []mad.Rise) *Counters {
	c := new(Counters)
	for _, r := range rises {
		switch counter := r.Counter; {
		case counter.Unsupported:
		case counter.Errors && counter.Value > 0:
			count := Count{Counter: counter.Name, Value: counter.Value, Saturated: counter.Saturated()}
			if !r.Unknown {
				count.Rise = new(r.Value)
			}
			c.Errors = append(c.Errors, count)
		case counter.Name == "PortXmitData" && !r.Unknown && !r.LowerBound():
			c.TransmitGbps = new(r.Rate * 8 / 1e9)
		}
	}
	return c
}

// cable describes the cable of p, with p as its first end.
func (d *describer) cable(p *fabric.Port) *Cable {
	c := &Cable{Ends: lists.Map(site.Ends(p), d.end)}
	if p.Info != nil || p.Peer != nil || d.Listing() {
		c.Up = new(p.HasLink())
	}
	if rate := site.RateOf(p); p.HasLink() && rate.Gbps() > 0 {
		c.Rate = new(rate.String())
	}
	return c
}

func (d *describer) end(p *fabric.Port) *End {
	e := &End{Port: d.Ports(p)[0], Unread: d.unread[p], Counters: d.counters[p], name: d.Label(p)}
	if p.Info != nil && !d.Listing() {
		e.State, e.PhysState = &p.Info.PortState, &p.Info.PhysState
	}
	if read := d.physical.Port(p); read != nil {
		e.Signal, e.Module, e.EmptyCage, e.Details = read.Signal, read.Module, read.Empty, read.Details
	}
	if reason := d.skipped[p.Node]; reason != "" {
		e.NoRegisters = &reason
	} else if d.physical == nil {
		e.NoRegisters = new(physical.NotCaptured)
	}
	return e
}

func (d *describer) twins(p *fabric.Port) []Twin {
	return lists.Map(d.physical.Twins(p), func(twin *fabric.Port) Twin {
		t := Twin{Port: twin.Number, Cage: d.physical.Label(twin), leadsTo: "has no link"}
		switch {
		case twin.Peer != nil:
			t.Peer, t.leadsTo = &d.Ports(twin.Peer)[0], "leads to "+d.Label(twin.Peer)
		case twin.Up():
			t.leadsTo = "leads to a node that does not answer"
		case twin.Info == nil && !d.Listing():
			t.leadsTo = "was not read"
		}
		return t
	})
}

// attach notes each finding on the cables that it names, and returns the findings that name any.
func attach(cables []*Cable, findings []*report.Finding) (kept []*report.Finding) {
	cableAt := map[*fabric.Port]*Cable{}
	for _, c := range cables {
		for _, e := range c.Ends {
			cableAt[e.At] = c
		}
	}
	for rank, f := range findings {
		named := lists.Distinct(lists.Map(f.Ports, func(p report.Port) *Cable { return cableAt[p.At] }))
		named = lists.Filter(named, func(c *Cable) bool { return c != nil })
		for _, c := range named {
			if c.Severity == nil {
				c.Severity, c.rank = &f.Severity, rank
			}
			c.Kinds = lists.Distinct(slices.Concat(c.Kinds, []report.Kind{f.Kind}, f.Also))
		}
		if len(named) > 0 {
			kept = append(kept, f)
		}
	}
	return kept
}

// The BERs of a signal.
func rawBER(s *physical.Signal) *register.BER       { return s.RawBER }
func effectiveBER(s *physical.Signal) *register.BER { return s.EffectiveBER }
func symbolBER(s *physical.Signal) *register.BER    { return s.SymbolBER }

// worstBER returns the higher BER of the two ends, or nil if neither told it.
func (c *Cable) worstBER(stage func(*physical.Signal) *register.BER) (worst *register.BER) {
	for _, e := range c.Ends {
		if e.Signal == nil {
			continue
		}
		if ber := stage(e.Signal); ber != nil && (worst == nil || *ber > *worst) {
			worst = ber
		}
	}
	return worst
}

// worstFirst puts faults first, in the order of their findings, and sorts the other cables by their BERs.
func worstFirst(a, b *Cable) int {
	faultRank := func(c *Cable) int {
		if c.Severity == nil || *c.Severity == report.Info {
			return 1<<31 - 1
		}
		return c.rank
	}
	byBER := func(stage func(*physical.Signal) *register.BER) int {
		x, y := a.worstBER(stage), b.worstBER(stage)
		if x == nil || y == nil {
			return cmp.Compare(known(y), known(x))
		}
		return cmp.Compare(*y, *x)
	}
	if order := cmp.Or(cmp.Compare(faultRank(a), faultRank(b)), byBER(symbolBER), byBER(effectiveBER), byBER(rawBER)); order != 0 {
		return order
	}
	return natural.Compare(a.Ends[0].name, b.Ends[0].name)
}

func known(ber *register.BER) int {
	if ber == nil {
		return 0
	}
	return 1
}
