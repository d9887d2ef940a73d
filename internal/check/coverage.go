package check

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// cover says how much was seen. found is all findings, before any was folded or silenced.
func (d *driver) cover(found []*report.Finding) {
	c := &d.report.Coverage
	c.Gaps = slices.Concat(d.Fabric.Gaps, d.Seen.Gaps)
	if d.Seen.Counters != nil {
		c.Gaps = append(c.Gaps, fabric.Faults(d.Seen.Counters.Gaps)...)
	}
	c.Gaps = slices.DeleteFunc(c.Gaps, d.Seen.isOfDeafPort)
	c.Switches = len(d.Fabric.Switches())
	c.Adapters = lists.Count(d.Fabric.Nodes, (*fabric.Node).IsHost)
	var physicalUnread map[*fabric.Port]bool
	if d.Physical != nil {
		physicalUnread = lists.Set(d.Physical.Unread)
	}
	for _, p := range d.Fabric.CabledPorts() {
		if d.NearEnd(p) == p {
			c.Links++
		}
		if !d.Seen.isWatched(p) {
			c.PortsOffPaths++
			continue
		}
		c.PortsKnown++
		if p.Info != nil && !physicalUnread[p] && (len(d.histories()) == 0 || d.histories()[p] != nil) {
			c.PortsRead++
		}
		if p.Peer == nil {
			c.PortsKnown++
		}
	}
	c.Interval, c.BERBound = watched(d.histories())
	c.Unread = d.unread(d.untold(c.Gaps, found))
	c.Complete = c.PortsRead == c.PortsKnown && len(c.Gaps) == 0 && report.NoneNeeded(c.Skipped)
}

// watched returns how long the counters were watched, and what BER that proves of the links without errors.
func watched(histories map[*fabric.Port]*counts.History) (shortest *time.Duration, bound *float64) {
	for p, h := range histories {
		if h.Elapsed > 0 && (shortest == nil || h.Elapsed < *shortest) {
			shortest = &h.Elapsed
		}
		if own := h.BERBound(site.RateOf(p).Gbps()); own > 0 && (bound == nil || own > *bound) {
			bound = new(own)
		}
	}
	return shortest, bound
}

// untold returns the gaps that no finding tells of. One that is silenced, or off a job's paths, tells of nothing.
func (d *driver) untold(gaps []fabric.Gap, found []*report.Finding) []fabric.Gap {
	shown := lists.Set(lists.FlatMap(d.report.Findings, (*report.Finding).Where))
	unconfigured := setupFailuresIn(found).byNode
	return lists.Filter(gaps, func(g fabric.Gap) bool {
		if g.Node == nil {
			return !shown[g.Via] || d.cabling == nil || d.cabling.WhyNoLink(g.Via) == nil
		}
		return unconfigured[g.Node] == nil && !errors.Is(g.Err, fault.NoSM) && !errors.Is(g.Err, fault.Ambiguous)
	})
}

// unread words gaps, a line for each thing and reason.
func (d *driver) unread(gaps []fabric.Gap) []string {
	type lack struct{ what, why string }
	lacks, gapsOf := lists.GroupBy(gaps, func(g fabric.Gap) lack {
		if g.Kind.Class == mad.ClassPerformance {
			return lack{"counters", d.whyUnread(g)}
		}
		if g.Kind == (register.Block{}).Kind() {
			return lack{topicPhysical.String(), d.whyUnread(g)}
		}
		return lack{g.Attribute, d.whyUnread(g)}
	})
	return lists.Map(lacks, func(l lack) string {
		names := lists.Distinct(lists.Map(gapsOf[l], d.whoIsUnread))
		return fmt.Sprintf("%s of %s: %s", l.what, words.Series(names), l.why)
	})
}

func (d *driver) whyUnread(g fabric.Gap) string {
	switch fault.KindOf(g.Err) {
	case fault.Timeout:
		if d.cabling != nil && d.cabling.HasSilentSwitch && !g.Kind.Class.SMP() {
			return "no answer, perhaps because the path to it leads through a switch that does not answer"
		}
		if cabling.Secured(d.Fabric) && g.Kind.Class != mad.ClassSA {
			return "no answer, perhaps because the key for it is missing or wrong (--keys)"
		}
		return "no answer"
	case fault.Status:
		return "refused"
	}
	return g.Err.Error()
}

func (d *driver) whoIsUnread(g fabric.Gap) string {
	switch {
	case g.Node != nil:
		return d.Name(g.Node)
	case g.Via != nil:
		return "the node behind " + d.Label(g.Via)
	}
	return g.To.String()
}
