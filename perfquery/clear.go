package perfquery

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Mask chooses counters to clear, a bit for each: the attribute's CounterSelect, with its CounterSelect2
// from bit 16 up.
type Mask uint64

// AllCounters stands for every counter of the attribute that the agent keeps.
const AllCounters Mask = math.MaxUint64

// Reset says how to clear.
type Reset struct {
	Mask Mask // must choose at least one counter
	// ReadFirst reads each port just before it is cleared, and leaves a port alone if it cannot be read.
	ReadFirst bool
	DryRun    bool // sends no Set, and so needs no writable client
}

// Cleared says which counters of a port were cleared.
type Cleared struct {
	// Mask is the mask that was sent.
	Mask Mask `json:",hex"`
	// Counters lists the counters that the mask chooses. It is empty for the extended speeds counters (-T), whose bits depend on the
	// link's error correction.
	Counters []string
	// DryRun is true if nothing was sent.
	DryRun bool
}

// Check fails if the reset would clear no counter of the attribute. [Clear] checks this too.
func (r Reset) Check(a Attribute) error {
	switch {
	case a >= SamplesControl:
		return fault.New(fault.BadInput, "%s has no counters to clear", a)
	case r.Mask == 0, a != ExtendedSpeeds && len(r.Mask.names(a)) == 0:
		return fault.New(fault.BadInput, "the mask %#x chooses no counter of %s", uint64(r.Mask), a).
			Advise("leave the mask out to clear them all")
	}
	return nil
}

// Clear sets counters to zero, for every program that reads them. It needs a writable client, and reports
// failures as [Read] does. It reads each port back, and warns in the result of a counter that did not clear.
func Clear(ctx context.Context, client *umad.Client, q Query, reset Reset) (Result, error) {
	if err := reset.Check(q.Attribute); err != nil {
		return Result{}, err
	}
	if client.Port().OmniPath {
		return Result{}, notOnOmniPath(client, "clearing counters")
	}
	s, err := open(ctx, client, q)
	if err != nil {
		return Result{}, err
	}
	mask := reset.Mask.sent(q.Attribute, s.agent.Caps())
	cleared := &Cleared{Mask: mask, Counters: mask.names(q.Attribute), DryRun: reset.DryRun}
	ports := eachPort(s.ports, func(n mad.PortNum) Port { return s.clearPort(ctx, n, reset, cleared) })
	result, err := s.result(ports)
	for _, p := range ports {
		result.Warnings = append(result.Warnings, p.warnings...)
	}
	return result, err
}

func (s *session) clearPort(ctx context.Context, number mad.PortNum, reset Reset, cleared *Cleared) Port {
	p := Port{Number: number}
	var before Port
	if reset.ReadFirst || !reset.DryRun {
		before = s.read(ctx, number)
	}
	if reset.ReadFirst {
		p = before
	}
	start := time.Now()
	if p.Err == nil && !reset.DryRun {
		p.Err = s.clear(ctx, number, cleared.Mask)
	}
	if p.Err != nil {
		return p
	}
	p.Cleared = cleared
	if !reset.DryRun {
		allUnnamed := reset.Mask == AllCounters && cleared.Counters == nil // as the bits of ExtendedSpeeds are
		chosen := func(name string) bool { return allUnnamed || slices.Contains(cleared.Counters, name) }
		p.warnings = s.readBack(ctx, before, start, chosen)
	}
	return p
}

// readBack warns of the chosen counters that a port has kept, though it accepted the Set that was sent at start.
func (s *session) readBack(ctx context.Context, before Port, start time.Time, chosen func(name string) bool) (warnings []error) {
	after := s.read(ctx, before.Number)
	if after.Err != nil {
		return []error{fault.New(fault.Incomplete, "the counters could not be read back, so they may not have cleared: %w", after.Err)}
	}
	elapsed := time.Since(start)
	for _, c := range after.Counters {
		var old uint64
		if earlier := before.Counters.Named(c.Name); earlier != nil {
			old = earlier.Value
		}
		if chosen(c.Name) && c.SurvivedClear(old, elapsed) {
			stuck := fault.New(fault.Incomplete, "port %d: %s did not clear, and reads %d", after.Number, c.Name, c.Value)
			warnings = append(warnings, stuck)
		}
	}
	return warnings
}

func (s *session) clear(ctx context.Context, port mad.PortNum, mask Mask) error {
	layout := s.agent.Attribute.blank()
	selectPort(layout, port)
	for _, f := range selectors(layout) {
		f.Value(layout).SetUint(uint64(mask))
		mask >>= f.Bits
	}
	_, err := s.client.Do(ctx, umad.NewSet(s.to, layout, 0))
	switch {
	case err == nil:
		return nil
	case errors.Is(err, umad.ErrTimeout):
		return fault.New(fault.Timeout, "port %d: %w", port, err).
			Advise("the counters may still have been cleared; read them to check")
	}
	return explain(port, err)
}

// selectors returns CounterSelect, and CounterSelect2 if the layout has one.
func selectors(layout mad.Attribute) []mad.Field {
	return slices.DeleteFunc(mad.Fields(layout), func(f mad.Field) bool { return !strings.HasPrefix(f.Name, "CounterSelect") })
}

// sent returns the bits of m that go on the wire.
func (m Mask) sent(a Attribute, caps mad.PerfCaps) Mask {
	if m == AllCounters && (a == Basic || a == Extended) {
		for bit, name := range byBit(a) {
			if name == "PortXmitWait" && !caps.Any(mad.PerfXmitWait) || name == "QP1Dropped" && !caps.Any(mad.PerfQP1Dropped) {
				m &^= 1 << bit
			}
		}
		return m & (1<<len(byBit(a)) - 1)
	}
	width := 0
	for _, f := range selectors(a.blank()) {
		width += f.Bits
	}
	return m & (1<<width - 1)
}

// names lists the counters that m chooses.
func (m Mask) names(a Attribute) []string {
	var names []string
	for bit, name := range byBit(a) {
		if m>>bit&1 != 0 && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// byBit names the counter that each bit of a Mask chooses; a reserved bit has no name.
func byBit(a Attribute) []string {
	var names []string
	for _, c := range mad.CountersOf(a.blank()) {
		names = append(names, c.Name)
	}
	switch a {
	case Basic: // QP1Dropped took over a reserved field among the errors, but the last bit
		i := slices.Index(names, "QP1Dropped")
		return append(slices.Delete(names, i, i+1), "QP1Dropped")
	case Extended: // the errors start CounterSelect2
		const select2 = 16
		i := slices.Index(names, "SymbolErrorCounter")
		return slices.Insert(names, i, make([]string, select2-i)...)
	case ExtendedSpeeds:
		return nil
	}
	return names
}
