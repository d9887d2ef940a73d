package check

import (
	"errors"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
)

func (j *judge) cover() {
	c := &j.report.Coverage
	c.Gaps = slices.Concat(j.Fabric.Gaps, j.Gaps)
	if j.Counters != nil {
		c.Gaps = append(c.Gaps, filtered(j.Counters.Gaps, func(g fabric.Gap) bool { return !notCaptured(g) })...)
	}
	c.Switches = len(j.Fabric.Switches())
	c.Adapters = len(filtered(j.Fabric.Nodes, (*fabric.Node).IsHost))
	for _, p := range j.Fabric.CabledPorts() {
		c.PortsKnown++
		if p.Info != nil && (j.history == nil || j.history[p] != nil) {
			c.PortsRead++
		}
		if p.Peer == nil {
			c.PortsKnown++
		}
		if j.nearEnd(p) == p {
			c.Links++
		}
	}
	c.unread = j.unread(c.Gaps)
	c.Complete = c.PortsRead == c.PortsKnown && len(c.Gaps) == 0 && !slices.ContainsFunc(c.Skipped, Skip.needed)
}

// unread words the gaps that no finding tells of, a line for each thing and reason.
func (j *judge) unread(gaps []fabric.Gap) (lines []string) {
	type lack struct{ what, why string }
	shown := map[*fabric.Port]bool{} // a finding that is silenced, or off a job's paths, tells of nothing
	for _, f := range j.report.Findings {
		for _, p := range f.Ports {
			shown[p.At] = true
		}
	}
	gaps = filtered(gaps, func(g fabric.Gap) bool {
		return g.Node == nil && (j.explained[g.Via] == nil || !shown[g.Via]) ||
			g.Node != nil && j.shunned[g.Node] == nil && !errors.Is(g.Err, fault.NoSM) && !errors.Is(g.Err, fault.Ambiguous)
	})
	lacks, gapsOf := groupBy(gaps, func(g fabric.Gap) lack {
		l := lack{what: "counters"}
		if g.Kind.Class.SMP() {
			l.what = g.Attribute
		}
		switch fault.KindOf(g.Err) {
		case fault.Timeout:
			if l.why = "no answer"; j.darkSwitch && !g.Kind.Class.SMP() {
				l.why += ", perhaps because the way there is through a silent switch"
			}
		case fault.Status:
			l.why = "refused"
		default:
			l.why = g.Err.Error()
		}
		return l
	})
	for _, l := range lacks {
		names := distinct(mapped(gapsOf[l], func(g fabric.Gap) string {
			switch {
			case g.Node != nil:
				return j.name(g.Node)
			case g.Via != nil:
				return "the node behind " + j.label(g.Via)
			}
			return g.To.String()
		}))
		lines = append(lines, fmt.Sprintf("%s of %s: %s", l.what, series(names), l.why))
	}
	return lines
}
