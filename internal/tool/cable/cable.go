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

// Result is the cables that were asked for. One cable has the same form as many.
type Result struct {
	// Cables lists the cables, worst first.
	Cables []*Cable
	// Findings lists the findings of check for these cables, worst first.
	Findings []*report.Finding
	// Interval is the time between the two samples of the counters, in seconds, or nil without two samples.
	Interval *time.Duration
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap
}

// Cable is a link, or a port that has none.
type Cable struct {
	// Ends has the two ends. The second is missing if no node answers there.
	Ends []*End
	// Up is true if the link is up. It is nil if the port was not read.
	Up *bool
	// Rate is the width and speed of the link, such as "4x NDR", or nil if they are not known.
	Rate *string
	// Severity is the severity of the cable's worst finding: "error", "warning" or "info". It is nil if there is no finding.
	Severity *report.Severity
	// Kinds lists the kinds of the cable's findings.
	Kinds []report.Kind

	rank int // of its worst finding, in the report
}

// End is a port, with what is plugged into it.
type End struct {
	report.Port
	// State is the state of the port, such as "Down", "Init", "Armed" or "Active", or nil if it was not read.
	State *mad.PortState
	// PhysState is the physical state of the port, such as "Polling", "Disabled" or "LinkUp", or nil if it was not read.
	PhysState *mad.PhysState

	// Signal has the bit error ratios of what the port receives, or is nil if they were not read.
	Signal *physical.Signal
	// Module is the cable's plug or transceiver, or nil if there is none or it was not read.
	Module *physical.Module
	// EmptyCage is true if nothing is plugged into the port.
	EmptyCage bool
	// Details has the further data about the link. It is nil unless a single cable is shown.
	Details *physical.Details
	// NoRegisters says why the device has no data about its physical layer, which is not a fault. It is nil otherwise.
	NoRegisters *physical.Reason
	// Unread is true if the port should have reported its signal or its module, and did not.
	Unread bool

	// Counters has the port's standard counters, or is nil if they were not read.
	Counters *Counters
	// Twins lists the other ports of the same module. It is empty unless a single cable is shown.
	Twins []Twin

	name string // for people: "leaf02[34]"
}

// Counters is what the standard counters say of a port.
type Counters struct {
	// Errors lists the error counters that are above zero.
	Errors []Count
	// TransmitGbps is the rate at which the port sends, in Gb/s, or nil if it is not known.
	TransmitGbps *float64
}

// Count is an error counter.
type Count struct {
	// Counter is the name of the counter as perfquery prints it, such as "SymbolErrorCounter".
	Counter string
	// Value is the count.
	Value uint64
	// Rise is how much the counter rose between the two samples, or nil without two samples.
	Rise *uint64
	// Saturated is true if the counter has stopped at its largest value.
	Saturated bool
}

// Twin is another port of the same module.
type Twin struct {
	// Port is the number of the port.
	Port mad.PortNum
	// Cage is the port's label on the front of the switch, such as "17/2", or nil if it is not known.
	Cage physical.Label
	// Peer is the other end of the twin port's link, or nil if none is known.
	Peer *report.Port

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
	d.unread, d.skipped = lists.Set(layer.Unread), layer.SkipReasons()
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
