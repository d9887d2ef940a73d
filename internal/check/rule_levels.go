package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/paths/lanes"
	"ibkit/internal/text/words"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// SLDropped is the kind of ports that do not send a service level that paths have.
var SLDropped = report.Kind{Name: "sl_dropped", Rank: report.RankRoutes + 30, Parts: report.ByPlace}

// needLanes must be named after needRoutes.
var needLanes = &need{
	Read: func(r *reader) (err error) {
		if !r.Routed {
			return nil
		}
		options := lanes.Options{Options: r.scope.Options, Partitions: r.Partitions, NoSA: r.lacksSA()}
		r.Lanes, err = lanes.Read(r.ctx, r.client, r.Fabric, options)
		if err == nil {
			r.keep(lists.Filter(r.Lanes.Gaps, timedOut))
		}
		return err
	},
	Lacks: func(o *Observations) string { return o.whyNoRoutes(o.Lanes != nil) },
}

func timedOut(g fabric.Gap) bool { return errors.Is(g.Err, umad.ErrTimeout) }

// lacksSA reports whether asking the SA would only cost timeouts, because no subnet manager is master.
func (o *Observations) lacksSA() bool { return o.Managers != nil && len(mastersOf(o)) == 0 }

// levelsRule makes one finding of the ports that drop for one reason, since one subnet manager has filled their tables.
var levelsRule = &rule{
	Topic: report.Topic{Name: "service_levels"}, Optional: true,
	Needs: []*need{needRoutes, needLanes, needPortInfo},
	Uses:  []*need{needMulticast},
	After: []*rule{mismatchRule},
	Kinds: []report.Kind{SLDropped},
	Run: func(p *pass) {
		if unread := lists.Filter(p.Seen.Lanes.Gaps, func(g fabric.Gap) bool { return !timedOut(g) }); len(unread) > 0 {
			nodes := words.Count(len(unread), "node", "nodes")
			if unread[0].NotCaptured() {
				p.SkipPart(p.rule.Topic, "the snapshot lacks the SL to VL tables of "+nodes+"; a new one has them")
			} else {
				p.SkipPart(p.rule.Topic, nodes+" did not report the SL to VL tables")
			}
		}
		type reason struct {
			toManagement bool
			cause        *report.Finding
		}
		mismatches := faultsAt(p.Found)
		reasons, drops := lists.GroupBy(p.drops(), func(d lanes.Drop) reason {
			if d.Lane == lanes.Management {
				return reason{toManagement: true}
			}
			return reason{cause: mismatches[d.Out]}
		})
		for _, r := range reasons {
			f := p.droppedLevels(drops[r])
			f.Cause = report.Cause{Finding: r.cause, Separate: true, Evidence: []string{f.Summary}}
			p.Report(f)
		}
	},
}

// drops returns the ports that drop the levels of the SA's paths or of the broadcast groups.
func (p *pass) drops() []lanes.Drop {
	m := p.Seen.Lanes
	levels := cmp.Or(m.InUse, lanes.Levels(0).With(0))
	if p.Seen.Multicast != nil {
		for _, group := range p.Seen.Multicast.Broadcasts {
			levels = levels.With(group.SL)
		}
	}
	drops := m.Drops(levels)
	if len(drops) == 0 && deniesAllPaths(m) { // then the level that paths should have is among those that are dropped
		drops = m.Drops(lanes.AllLevels)
	}
	if len(drops) == 0 && m.InUse == 0 && len(m.Tables) > 1 {
		p.SkipPart(p.rule.Topic, "the SA gave no path, so ibkit assumes that SL 0 is in use")
	}
	return drops
}

func deniesAllPaths(m *lanes.Map) bool { return m.Denied && m.InUse == 0 }

func (p *pass) droppedLevels(drops []lanes.Drop) report.Finding {
	const shown = 3
	ports := lists.Map(drops, func(d lanes.Drop) *fabric.Port { return d.Out })
	f := report.Finding{
		Kind: SLDropped, Severity: report.Error, Subject: p.Labels(ports), Ports: p.Ports(ports...), Weight: float64(len(ports)),
		Advice: "correct the subnet manager's SL to VL settings (for OpenSM: qos, qos_sl2vl and max_op_vls), " +
			"and make it sweep; 'smpquery sl2vl' shows a table",
	}
	var all lanes.Levels
	for i, d := range drops {
		all |= d.Levels
		f.Measures = append(f.Measures, report.Figure(p.AtPort(d.Out), "virtual_lane", int(d.Lane)))
		if i < shown {
			f.Evidence = append(f.Evidence, p.describeDrop(d))
		}
	}
	lane := "a lane that is not operational"
	if drops[0].Lane == lanes.Management {
		lane = "VL15, which drops data"
	}
	count := words.Count(len(ports), "port maps", "ports map")
	f.Summary = fmt.Sprintf("paths use %s, but %s it to %s", levelList(all), count, lane)
	if deniesAllPaths(p.Seen.Lanes) {
		f.Summary = fmt.Sprintf("the SA gives no path, and %s %s to %s", count, levelList(all), lane)
	}
	return f
}

func (p *pass) describeDrop(d lanes.Drop) string {
	lowest := slices.Collect(d.Levels.All())[0]
	text := fmt.Sprintf("%s maps SL %d to VL%d", p.Label(d.Out), lowest, d.Lane)
	if d.In != nil {
		text += fmt.Sprintf(" for packets from port %d", d.In.Number)
	}
	if d.Lane != lanes.Management {
		text += ", and runs " + words.Count(d.Out.Info.OperationalVLs.Count(), "lane", "lanes")
	}
	return text
}

func levelList(levels lanes.Levels) string {
	return "SL " + words.Series(lists.Map(slices.Collect(levels.All()), func(level mad.SL) string { return strconv.Itoa(int(level)) }))
}
