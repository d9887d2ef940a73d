// Package isolate plans how a cable is taken out of service and brought back, and records both in a ledger.
package isolate

import (
	"context"
	"errors"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/guard"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
)

// Planner looks at a fabric with queries alone.
type Planner struct {
	Client  *umad.Client
	Options fabric.Options
	Fabric  *fabric.Fabric
	Names   namemap.Map
	Ledger  *ledger.Ledger
	// Who and Reason go into the ledger.
	Who, Reason string
}

// Change is the disabling or the enabling of one port.
type Change struct {
	// Subject names the cable, for people.
	Subject string
	// DryRun is true if nothing was changed, because of --dry-run.
	DryRun bool
	// Entry is the ledger's entry for the cable.
	Entry *ledger.Entry
	// Needless is true if the port is already in the wanted state, so that only the ledger changes.
	Needless bool
	// CutOff lists the adapters that are cut off from the rest of the fabric.
	CutOff []report.Node
	// Uplinks counts the uplinks of the switch, and is nil unless the cable is an uplink.
	Uplinks *Uplinks
	// Twins lists the other ports that go down when the cable's module is removed.
	Twins []Twin
	// OtherPlanes lists the ports that the same cable carries in other planes. They are not changed.
	OtherPlanes []report.Port
	// Complete is true if the whole fabric could be read.
	Complete bool
	// Error says why the port has not confirmed the change.
	Error error `json:",omitempty"`

	// Port is what the Set is for, and Route reaches its node whether or not the cable works.
	Port  *fabric.Port `json:"-"`
	Route umad.Address `json:"-"`

	enables  bool
	site     *site.Site
	replaces *ledger.Entry // in the ledger; nil for a new entry
}

// Uplinks counts a switch's cables to the tier above.
type Uplinks struct {
	// Switch is the switch whose uplinks are counted.
	Switch report.Node
	// Remaining is how many uplinks it has after the change.
	Remaining int
	// Total is how many uplinks it should have, including those that are already missing or isolated.
	Total int
}

// Twin is a port that goes down when the module of the cable is pulled.
type Twin struct {
	// Subject names the twin port's link, for people.
	Subject string
	// Ports has the ends of that link.
	Ports []report.Port
	// Linked is true if the twin port has a link now.
	Linked bool
}

func (pl Planner) newChange(p *fabric.Port) *Change {
	s := site.New(pl.Fabric, nil, pl.Names)
	return &Change{Subject: s.CableLabel(p), Port: p, Route: p.Node.Route, Complete: len(pl.Fabric.Gaps) == 0, site: s}
}

// Isolate plans to disable one end of p's cable. refusal is why that should not be done, or nil.
func (pl Planner) Isolate(ctx context.Context, p *fabric.Port) (c *Change, refusal, err error) {
	if p.JoinsAggregationNode() {
		return nil, nil, fault.New(fault.BadInput, "%s is inside its switch, and has no cable", p).Advise("name a port that takes a cable")
	}
	earlier := entryOf(pl.Ledger, p)
	if earlier != nil && isDisabled(earlier.Port.In(pl.Fabric)) {
		p = earlier.Port.In(pl.Fabric)
		if earlier.Isolated.Confirmed {
			return nil, nil, fault.New(fault.BadInput, "%s is already isolated, since %s", pl.newChange(p).Subject, when(earlier.Isolated.Time)).
				Advise("'ibkit isolate' lists the isolated cables and the reasons")
		}
	}
	cable, refusal := pl.chooseEnd(p)
	c = pl.newChange(cable.Port)
	if route, found := cable.Detour(); found {
		c.Route = route
	}
	c.Needless, c.replaces = site.Disabled(c.Port), earlier
	c.Entry = &ledger.Entry{Port: pl.endOf(c.Port)}
	if c.Port.Peer != nil {
		c.Entry.Peer = new(pl.endOf(c.Port.Peer))
	} else if earlier != nil && earlier.Port.Is(c.Port) {
		c.Entry.Peer = earlier.Peer
	} else {
		c.Entry.Peer = pl.Ledger.AwaitedAt(c.Port, pl.Fabric)
	}
	c.Entry.Earlier = isolationsOf(earlier)
	c.CutOff, c.Uplinks = c.site.Nodes(c.Port.CutOff()...), pl.uplinks(c.site, c.Port)
	if u := c.Uplinks; refusal == nil && u != nil && 2*u.Remaining < u.Total {
		refusal = fault.New(fault.Refused, "%s would be left with %d of its %d uplinks, which is less than half", c.site.Name(u.Switch.At),
			u.Remaining, u.Total).Advise("first restore or repair another uplink, or use --force")
	}
	c.Entry.Isolated, err = pl.act(ctx, c)
	if c.Needless {
		refusal = nil
	}
	return c, refusal, err
}

// isolationsOf returns what must be kept of an entry that a new one replaces. e may be nil.
func isolationsOf(e *ledger.Entry) []ledger.Act {
	if e == nil {
		return nil
	}
	if !e.Isolated.Confirmed {
		return e.Earlier
	}
	return append(slices.Clip(e.Earlier), *e.Isolated)
}

func isDisabled(p *fabric.Port) bool { return p != nil && site.Disabled(p) }

func (pl Planner) endOf(p *fabric.Port) ledger.End { return ledger.EndOf(p, pl.Names.Short(p.Node)) }

// entryOf returns the entry of p's cable if that is out, and otherwise nil. A peer that has since been cabled to another
// port has left its entry behind.
func entryOf(l *ledger.Ledger, p *fabric.Port) *ledger.Entry {
	for _, e := range l.Out() {
		if slices.ContainsFunc(site.Ends(p), e.Port.Is) || e.Peer.Is(p) && p.Peer == nil {
			return e
		}
	}
	return nil
}

// chooseEnd returns an end that can be enabled again: one that is disabled already, or else a switch's before an
// adapter's, and p before its peer.
func (pl Planner) chooseEnd(p *fabric.Port) (chosen guard.Cable, refusal error) {
	disabled, others := lists.Split(site.Ends(p), site.Disabled)
	switches, adapters := lists.Split(others, func(end *fabric.Port) bool { return end.Node.IsSwitch() })
	ends := slices.Concat(disabled, switches, adapters)
	for _, end := range ends {
		cable, err := guard.CableAt(pl.Fabric, pl.Client.Port(), end.Node.GUID(), end.Number)
		if err == nil {
			err = cable.Disable()
		}
		if err == nil {
			return cable, cable.KeepsManager()
		}
		if refusal == nil {
			refusal = err
		}
	}
	return guard.Cable{Port: ends[0]}, refusal
}

// uplinks counts as lost those that are in the ledger, and those that check misses.
func (pl Planner) uplinks(s *site.Site, p *fabric.Port) *Uplinks {
	ends := site.Ends(p)
	i := slices.IndexFunc(ends, func(end *fabric.Port) bool { return end.Node.IsSwitch() && s.Tiers.IsUplink(end) })
	if i < 0 {
		return nil
	}
	lower := ends[i]
	cabled := s.Tiers.Uplinks(lower.Node)
	remains := func(q *fabric.Port) bool {
		isWorking := s.Listing() || site.Active(q)
		return q != lower && isWorking && !slices.ContainsFunc(site.Ends(q), site.Disabled)
	}
	u := &Uplinks{Switch: s.Nodes(lower.Node)[0], Remaining: lists.Count(cabled, remains), Total: len(cabled)}
	for _, e := range pl.Ledger.Out() {
		own, far := e.Port.In(pl.Fabric), e.Peer.In(pl.Fabric)
		if own == nil || far == nil {
			continue
		}
		if far.Node == lower.Node {
			own, far = far, own
		}
		leadsUp := far.Node.IsSwitch() && s.Tiers.Of(far.Node) > s.Tiers.Of(lower.Node)
		if own.Node == lower.Node && own.Peer == nil && leadsUp {
			u.Total++
		}
	}
	for _, f := range check.Judge(&check.Observations{Fabric: pl.Fabric}, check.Options{}).Findings {
		for _, m := range f.Measures {
			if m.Quantity == cabling.QuantityUplinks && *m.At.NodeGUID == lower.Node.GUID() {
				u.Total = max(u.Total, int(*m.Expected))
			}
		}
	}
	return u
}

// act reads what the ledger keeps of the cable, and notes its twins. What cannot be read is left out.
func (pl Planner) act(ctx context.Context, c *Change) (*ledger.Act, error) {
	ends := []*fabric.Port{c.Port}
	far := c.Entry.Peer.In(pl.Fabric)
	if far != nil {
		ends = append(ends, far)
	}
	counters, err := (&fabric.CounterReader{Options: pl.Options}).Read(ctx, pl.Client, ends)
	if err != nil {
		return nil, err
	}
	a := &ledger.Act{Time: time.Now().UTC(), Who: pl.Who, Reason: pl.Reason}
	for _, sample := range counters.Samples {
		if sample.Port == c.Port {
			a.Counters = ledger.CountsOf(sample.Counters())
		} else {
			a.PeerCounters = ledger.CountsOf(sample.Counters())
		}
	}
	hardware, err := physical.Read(ctx, pl.Client, pl.Fabric, physical.Options{Options: pl.Options, Ports: ends, Details: true})
	if err != nil {
		return nil, err
	}
	for _, end := range ends {
		if m := hardware.Module(end); m != nil && m.Serial != "" && a.Serial == nil {
			a.Serial = &m.Serial
		}
		for _, twin := range hardware.Twins(end) {
			c.addTwin(twin)
		}
	}
	if c.Port.IsPlane() {
		c.OtherPlanes = c.site.Ports(lists.Filter(c.Port.Planes(), func(p *fabric.Port) bool { return p != c.Port })...)
	}
	return a, nil
}

func (c *Change) addTwin(p *fabric.Port) {
	subject := c.site.CableLabel(c.site.NearEnd(p))
	if !slices.ContainsFunc(c.Twins, func(t Twin) bool { return t.Subject == subject }) {
		c.Twins = append(c.Twins, Twin{Subject: subject, Ports: c.site.Cable(p), Linked: p.Up()})
	}
}

// Apply records the change, has set send it, and records how that went. It sends nothing if the first cannot be
// saved. A change that the port did not answer stays in the ledger as unconfirmed, since it may have been made.
func (c *Change) Apply(w *ledger.Writer, set func() error) error {
	before := w.Entries
	w.Entries = append(lists.Filter(before, func(e *ledger.Entry) bool { return e != c.replaces }), c.Entry)
	if err := w.Save(); err != nil {
		return err
	}
	if !c.Needless {
		c.Error = set()
	}
	switch {
	case c.Error == nil:
		c.act().Confirmed = true
	case errors.Is(c.Error, fault.Status):
		w.Entries = before
	default:
		return nil
	}
	if err := w.Save(); err != nil {
		c.Error = errors.Join(c.Error, fault.New(fault.KindOf(err), "the port has answered, but the ledger does not say so: %w", err).
			Advise("run the command again"))
	}
	return nil
}

func (c *Change) act() *ledger.Act {
	if c.enables {
		return c.Entry.Restored
	}
	return c.Entry.Isolated
}
