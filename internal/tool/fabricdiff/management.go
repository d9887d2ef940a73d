package fabricdiff

import (
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/umad/mad"
)

// endPorts returns the old and new form of each port that has addresses on both sides. One plane of an
// adapter stands for all.
func (c *comparison) endPorts() (pairs [][2]*fabric.Port) {
	var last *fabric.Port
	for old := range c.old.Fabric.EndPorts() {
		now := c.match.LaterPort(old)
		if now == nil || old.Info == nil || now.Info == nil || old.SharesAddress(last) {
			continue
		}
		pairs, last = append(pairs, [2]*fabric.Port{old, now}), old
	}
	return pairs
}

func (c *comparison) addresses() {
	if c.unknown(fabric.UnknownLIDs) {
		c.NotCompared = append(c.NotCompared, "LIDs, which a file of planned cabling does not hold")
		return
	}
	lids := func(p *fabric.Port) string {
		if p.LMC() == 0 || c.unknown(fabric.UnknownIdentity|fabric.UnknownLMC) {
			return fmt.Sprint(p.LID())
		}
		return fmt.Sprintf("%d-%d", p.LID(), int(p.LID())+p.LMC().Count()-1)
	}
	for _, pair := range c.endPorts() {
		// A new device gets a new LID; that is part of its replacement.
		if old, now := pair[0], pair[1]; old.GUID == now.GUID && lids(old) != lids(now) {
			c.add(LIDChanged, c.ports(old), c.ports(now), "%s: LID %s -> %s", c.label(now), lids(old), lids(now))
		}
	}
}

func (c *comparison) managers() {
	if c.unknown(fabric.UnknownSettings) {
		c.NotCompared = append(c.NotCompared, "subnet managers and link states, which a listing does not hold")
		return
	}
	old, now := master(c.old.Fabric), master(c.now.Fabric)
	name := func(p *fabric.Port) string {
		if p == nil {
			return "none"
		}
		return c.label(p)
	}
	if (old == nil) != (now == nil) || old != nil && old.GUID != now.GUID {
		c.add(SMChanged, c.ports(old), c.ports(now), "master: %s -> %s", name(old), name(now))
	}
	for _, pair := range c.endPorts() {
		switch was, is := pair[0].RunsSM(), pair[1].RunsSM(); {
		case was && !is && !pair[0].SharesAddress(old):
			c.add(SMChanged, c.ports(pair[0]), nil, "the standby at %s has stopped", c.label(pair[0]))
		case is && !was && !pair[1].SharesAddress(now):
			c.add(SMChanged, nil, c.ports(pair[1]), "a standby has started at %s", c.label(pair[1]))
		}
	}
}

// master returns the port that the local one takes its orders from, if a subnet manager still runs there.
func master(f *fabric.Fabric) *fabric.Port {
	if f.Start == nil || f.Start.Base().Info == nil {
		return nil
	}
	if p := f.PortByLID(f.Start.Base().Info.MasterSMLID); p.RunsSM() {
		return p
	}
	return nil
}

// routes compares by destination rather than by LID, so that a new LID is not also a new route.
func (c *comparison) routes() {
	if !c.old.Routed || !c.now.Routed {
		c.NotCompared = append(c.NotCompared, "routes, which only a snapshot holds")
		return
	}
	var lids [][2]mad.LID
	for _, pair := range c.endPorts() {
		for i := range mad.LID(min(pair[0].LMC(), pair[1].LMC()).Count()) {
			if old, now := pair[0].LID(), pair[1].LID(); old.Unicast() && now.Unicast() {
				lids = append(lids, [2]mad.LID{old + i, now + i})
			}
		}
	}
	for _, old := range c.old.Fabric.Switches() {
		if now := c.match.Later(old); now != nil {
			c.switchRoutes(old, now, lids)
		}
	}
}

func (c *comparison) switchRoutes(old, now *fabric.Node, lids [][2]mad.LID) {
	var changed, lost int
	for _, lid := range lids {
		was, oldKnown := old.Forward(lid[0])
		is, newKnown := now.Forward(lid[1])
		if oldKnown && newKnown && was != is {
			changed++
			if is == mad.NoRoute {
				lost++
			}
		}
	}
	if changed == 0 {
		return
	}
	text := fmt.Sprintf("%s: %d of %d routes changed", c.name(now), changed, len(lids))
	if lost > 0 {
		text += fmt.Sprintf(", %d of them to no route", lost)
	}
	c.add(RoutesChanged, c.node(old), c.node(now), "%s", text).Routes = &changed
}

func (c *comparison) errors() {
	if c.old.Counters == nil || c.now.Counters == nil {
		c.NotCompared = append(c.NotCompared, "error counters, which one side does not hold")
		return
	}
	if !c.now.Time.IsZero() && c.old.Time.After(c.now.Time) {
		c.NotCompared = append(c.NotCompared, "error counters, since OLD was taken after NEW")
		return
	}
	var then, now mad.Counters
	for _, change := range c.now.Counters.Since(c.old.Counters) {
		now = change.Later.CountersIn(now)
		if !slices.ContainsFunc(now, func(c mad.Counter) bool { return c.Errors && c.Value > 0 }) {
			continue
		}
		then = change.Earlier.CountersIn(then)
		var words []string
		rose := map[string]uint64{}
		for _, r := range now.Since(then, change.Elapsed()) {
			if !r.Counter.Errors || r.Unknown || r.Value == 0 {
				continue
			}
			rose[format.Key(r.Counter.Name)] = r.Value
			words = append(words, fmt.Sprintf("%s +%d%s", r.Counter.Name, r.Value, caveat(r.Delta)))
		}
		if p := change.Later.Port; len(words) > 0 {
			subject := c.label(p)
			if p.Peer != nil {
				subject += " (to " + c.label(p.Peer) + ")"
			}
			added := c.add(ErrorsRose, c.ports(change.Earlier.Port), c.ports(p, p.Peer), "%s: %s", subject, strings.Join(words, ", "))
			added.Counters = rose
		}
	}
}

func caveat(d mad.Delta) string {
	switch {
	case d.Saturated:
		return " or more (saturated)"
	case d.Reset:
		return " since it was cleared"
	}
	return ""
}
