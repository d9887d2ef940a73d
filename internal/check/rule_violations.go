package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/paths/partition"
	"ibkit/internal/text/words"
)

// PKeyViolations is the kind of ports that drop packets of partitions that they are not in.
var PKeyViolations = report.Kind{Name: "pkey_violations", Rank: report.RankSymptoms + 15, Parts: report.ByPlace}

// fewViolations is the greatest rise that is only a note. One query from a limited member is sent three times.
const fewViolations = 3

// needViolations follows the second sample of the counters, so that the interval lies between the two counts.
var needViolations = &need{
	Last: true,
	Read: func(r *reader) (err error) {
		r.Violations, err = partition.RecountViolations(r.ctx, r.client, r.Fabric, r.scope.Options)
		return err
	},
	Lacks: func(o *Observations) string { return o.whyNot(o.Violations != nil, "the P_Key tables were not read") },
}

// violationsRule makes one finding of all the ports, since the cause is the sender, which they do not name.
var violationsRule = &rule{
	Topic: topicPartitions, Optional: true,
	Needs: []*need{needViolations},
	After: []*rule{partitionsRule},
	Kinds: []report.Kind{PKeyViolations},
	Run: func(p *pass) {
		ports := lists.Filter(slices.Collect(p.Fabric.Ports()), partition.Violated)
		rising, standing := lists.Split(lists.Map(ports, p.violationsAt), func(v violations) bool { return v.rise > fewViolations })
		faults := faultsAt(p.Found)
		causes, risingFor := lists.GroupBy(rising, func(v violations) *report.Finding { return faults[v.port] })
		for _, cause := range causes {
			f := p.violationFinding(risingFor[cause])
			f.Severity, f.Summary = report.Warning, "packets are being dropped because they have the wrong P_Key"
			f.Cause = report.Cause{Finding: cause, Separate: true, Evidence: f.Evidence}
			p.Report(f)
		}
		if len(standing) > 0 {
			f := p.violationFinding(standing)
			f.Summary = "packets were dropped because they had the wrong P_Key, but no new drops were seen"
			switch {
			case slices.ContainsFunc(standing, func(v violations) bool { return v.count == math.MaxUint16 }):
				f.Summary = "packets were dropped because they had the wrong P_Key, and a full counter cannot show whether they still are"
			case slices.ContainsFunc(standing, func(v violations) bool { return v.rise > 0 }):
				f.Summary = "packets were dropped because they had the wrong P_Key, but only a few are new"
			}
			p.Report(f)
		}
	},
}

// violations is the PKeyViolations of a port.
type violations struct {
	port        *fabric.Port
	count, rise int
}

// violationsAt takes the first count from the snapshot of --since, if that has the port.
func (p *pass) violationsAt(port *fabric.Port) violations {
	first := port.Info.PKeyViolations
	last := max(first, p.Seen.Violations[port])
	if p.Seen.Before != nil {
		if n := p.Seen.Before.Node(port.Node.GUID()); n != nil {
			if then := n.Port(port.Number); then != nil && then.Info != nil {
				first = min(first, then.Info.PKeyViolations)
			}
		}
	}
	return violations{port, int(last), int(last - first)}
}

func (p *pass) violationFinding(list []violations) report.Finding {
	const shown = 3
	slices.SortStableFunc(list, func(a, b violations) int { return cmp.Or(b.rise-a.rise, b.count-a.count) })
	ports := lists.Map(list, func(v violations) *fabric.Port { return v.port })
	f := report.Finding{
		Kind: PKeyViolations, Subject: p.Labels(ports), Ports: p.Ports(ports...),
		Advice: "the subnet manager's log names the sender (trap 257); add it to the partition, or stop what it sends",
	}
	for _, v := range list {
		f.Measures = append(f.Measures, report.Figure(p.AtPort(v.port), "pkey_violations", v.count))
		if v.rise > 0 {
			f.Measures = append(f.Measures, report.Figure(p.AtPort(v.port), "new_pkey_violations", v.rise))
		}
	}
	for _, v := range list[:min(len(list), shown)] {
		line := fmt.Sprintf("%s at %s", words.Count(v.count, "P_Key violation", "P_Key violations"), p.Label(v.port))
		if v.rise > 0 {
			line += ", " + words.Thousands(v.rise) + " of them new"
		}
		if v.count == math.MaxUint16 {
			line += "; the counter has stopped at its limit"
		}
		f.Evidence = append(f.Evidence, line)
	}
	return f
}
