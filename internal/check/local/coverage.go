package local

import (
	"slices"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

var (
	topicPorts = report.Topic{Name: "ports"}
	topicPCIe  = report.Topic{Name: "pcie", Words: "PCIe"}
	topicVerbs = report.Topic{Name: "verbs"}
	topicRoCE  = report.Topic{Name: "roce", Words: "RoCE"}
	topicState = report.Topic{Name: "state"}
)

// readInFull asks for no second sample if there is a history, since its loss must not change the verdict.
func (o *Observations) readInFull(p *Port) bool {
	compared := p.earlier != nil || o.history != nil
	countersRead := p.counters != nil && compared && len(p.unreadCounters()) == 0
	return p.Err == nil && (countersRead || !p.infiniBand())
}

func (j *judge) cover(o *Observations) {
	c := &j.Coverage
	c.PortsKnown, c.PortsRead = len(j.chosen), len(j.chosen)
	j.coverChecks(o)
	for _, err := range o.unread {
		c.Skipped = append(c.Skipped, report.Skip{Check: topicPorts, Reason: err.Error()})
	}
	for _, p := range j.chosen {
		if p.Err != nil {
			c.PortsRead--
			c.Skipped = append(c.Skipped, report.Skip{Check: topicPorts, Reason: p.Err.Error()})
		}
		if watched := p.watched(); watched > 0 && (c.Interval == nil || watched < *c.Interval) {
			c.Interval = &watched
		}
	}
	c.Complete = c.PortsRead == c.PortsKnown && report.NoneNeeded(c.Skipped)
}

// coverChecks lists the checks that some ports did not allow. A sound host can lack all but the counters of an
// InfiniBand port: a virtual device has no PCIe link, and most other link layers have none of those counters.
func (j *judge) coverChecks(o *Observations) {
	c := &j.Coverage
	skip := func(check report.Topic, needed bool, reason string, lacks func(*Port) bool) {
		if ports := lists.Filter(j.chosen, lacks); len(ports) > 0 {
			optional := !needed || !slices.ContainsFunc(ports, (*Port).infiniBand)
			c.Skipped = append(c.Skipped, report.Skip{Check: check, Reason: reason + labels(ports), Optional: optional})
		}
	}
	const needed, optional = true, false
	skip(topicPCIe, optional, "sysfs has no link for ", func(p *Port) bool { return len(p.adapter.path) == 0 })
	skip(topicVerbs, optional, "sysfs has no information about ", func(p *Port) bool { return p.adapter.verbs.status == verbsUnknown })
	skip(topicRoCE, optional, "sysfs has no MTU for ", func(p *Port) bool { return p.RoCE != nil && p.RoCE.MTU == nil })
	skip(topicRoCE, optional, "no counter of timeouts or sequence errors is known for ",
		func(p *Port) bool { return p.RoCE != nil && len(p.driver) == 0 })
	skip(report.TopicCounters, needed, "sysfs has none for ", func(p *Port) bool { return !p.hasCounters() })
	unread := lists.Distinct(lists.FlatMap(j.chosen, (*Port).unreadCounters))
	skip(report.TopicCounters, needed, "cannot read "+words.Series(unread)+" of ", func(p *Port) bool { return len(p.unreadCounters()) > 0 })
	oneSample := func(p *Port) bool { return p.hasCounters() && p.watched() == 0 }
	if o.history == nil {
		skip(report.TopicRisingErrors, needed, "there is only one sample of ", oneSample)
		return
	}
	skip(report.TopicRisingErrors, optional, "the state file has no sample from this boot of ", oneSample)
	skip(topicState, optional, "no counter can show new losses of link at ", func(p *Port) bool { return p.hasCounters() && !p.countsLosses() })
	if o.history.Problem != nil {
		c.Skipped = append(c.Skipped, report.Skip{Check: topicState, Reason: o.history.Problem.Error(), Optional: true})
	}
}
