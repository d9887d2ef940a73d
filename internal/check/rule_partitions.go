package check

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/paths"
	"ibkit/internal/paths/partition"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// The kinds of partitionsRule.
var (
	PartitionMismatch = report.Kind{Name: "partition_mismatch", Rank: report.RankRoutes + 40, Parts: report.ByCable}
	NoSharedPartition = report.Kind{Name: "no_shared_partition", Rank: report.RankRoutes + 45, Parts: report.ByPlace}
)

const quantityPartitions report.Quantity = "partitions"

const partitionSettings = "the subnet manager's settings (for OpenSM: partitions.conf, then pkill -HUP opensm)"

var topicPartitions = report.Topic{Name: "partitions"}

// needPartitions comes first, so that no later query is sent to a node that cannot answer it.
var needPartitions = &need{
	First: true,
	Read: func(r *reader) error {
		tables, gaps, err := partition.Read(r.ctx, r.client, partition.Ports(r.Fabric), r.scope.Options)
		r.keep(gaps)
		r.Partitions = tables
		if !r.client.Recorded() { // a recording may hold their answers, and asking it costs nothing
			r.scope.Deaf = tables.DeafTo(r.Fabric.Start)
		}
		return err
	},
	Lacks: func(o *Observations) string { return o.whyNot(o.Partitions != nil, "the P_Key tables were not read") },
}

// partitionsRule reports the adapters that their partitions keep from talking.
var partitionsRule = &rule{
	Topic: topicPartitions, Optional: true,
	Needs: []*need{needPartitions},
	Kinds: []report.Kind{PartitionMismatch, NoSharedPartition},
	Run: func(p *pass) {
		r := &partitions{pass: p, tables: p.Seen.Partitions, causes: map[*fabric.Port]*report.Finding{}, reported: map[*fabric.Port]bool{}}
		lacksTable := func(port *fabric.Port) bool {
			_, read := r.tables[port]
			return !read && partition.Capacity(port) > 0
		}
		if n := lists.Count(partition.Ports(p.Fabric), lacksTable); n > 0 {
			p.SkipPart(topicPartitions, words.Count(n, "port did not report its P_Key table", "ports did not report their P_Key tables"))
		}
		ends := paths.Ends(p.Fabric)
		r.mismatches(ends)
		if p.Job != nil {
			r.job(lists.Set(ends))
		}
		r.isolated(ends)
	},
}

type partitions struct {
	*pass
	tables   partition.Tables
	causes   map[*fabric.Port]*report.Finding // why an adapter's table is not what it should be
	reported map[*fabric.Port]bool            // as sharing no partition
}

// mismatches makes one finding of the adapters that differ from their switch ports in the same way.
func (p *partitions) mismatches(ends []*fabric.Port) {
	summaries, groups := lists.GroupBy(p.tables.Mismatches(ends), describeMismatch)
	for _, summary := range summaries {
		adapters := lists.Map(groups[summary], func(m partition.Mismatch) *fabric.Port { return m.Adapter })
		first := adapters[0]
		f := report.Finding{
			Kind: PartitionMismatch, Severity: report.Warning, Summary: summary, Weight: float64(len(adapters)),
			Ports: lists.FlatMap(adapters, p.Cable),
			Evidence: []string{
				fmt.Sprintf("%s has %s", p.Label(first), p.tables[first]),
				fmt.Sprintf("%s enforces %s", p.Label(first.Peer), p.tables[first.Peer]),
			},
			Measures: lists.Map(adapters, func(port *fabric.Port) report.Measure {
				return report.ComparedText(p.AtPort(port), quantityPartitions, p.tables[port].String(), p.tables[port.Peer].String())
			}),
			Advice: "make the subnet manager write both tables again (for OpenSM: pkill -HUP opensm); if this continues, read its log",
		}
		if len(groups[summary][0].Dropped) > 0 {
			f.Severity = report.Error
		}
		if len(adapters) > 1 {
			f.Subject = p.Labels(adapters)
		}
		added := p.Report(f)
		for _, port := range adapters {
			p.causes[port] = added
		}
	}
}

func describeMismatch(m partition.Mismatch) string {
	if len(m.Dropped) > 0 {
		return "the switch port drops the adapter's packets in partition " + m.Dropped.String()
	}
	return "the adapter lacks partition " + m.Lacking.String() + ", which its switch port has"
}

// party is a host, or one of its adapters.
type party struct {
	name  string
	ports []*fabric.Port
}

// job first compares whole hosts, since a host may keep an adapter for storage in a partition of its own. It then
// compares the adapters of each rail.
func (p *partitions) job(isEnd map[*fabric.Port]bool) {
	var hosts []party
	for _, h := range p.Job.hosts {
		ports := lists.Filter(p.Job.portsOf[h.name], func(port *fabric.Port) bool {
			_, read := p.tables[port]
			return read && isEnd[port]
		})
		if len(ports) > 0 {
			hosts = append(hosts, party{h.name, ports})
		}
	}
	outside, inside := p.split(hosts)
	p.outsiders(outside, inside, "the other hosts", hostlist.Compress)

	var adapters []party
	for _, host := range inside {
		nodes, portsOf := lists.GroupBy(host.ports, site.NodeOf)
		adapters = append(adapters, lists.Map(nodes, func(n *fabric.Node) party { return party{p.Name(n), portsOf[n]} })...)
	}
	rails, onRail := lists.GroupBy(adapters, func(a party) string {
		_, rail := p.Site.Names.Host(a.ports[0].Node)
		return rail
	})
	for _, rail := range rails {
		// Where most adapters of a rail cannot talk to each other, that is the design. Where half of them cannot, as
		// in a job of two hosts, it is a fault if just that half is a full member of nothing.
		outside, inside := p.split(onRail[rail])
		wasLeftOut := len(inside) == len(outside) && lists.All(inside, p.isFullMember) && !slices.ContainsFunc(outside, p.isFullMember)
		if rail != "" && (len(inside) > len(outside) || wasLeftOut) {
			p.outsiders(outside, inside, rail+" of the other hosts", words.Sorted)
		}
	}
}

func (p *partitions) tableOf(one party) partition.Table { return p.tables.Union(one.ports) }

func (p *partitions) isFullMember(one party) bool {
	return slices.ContainsFunc(p.tableOf(one), mad.PKey.IsFull)
}

func (p *partitions) split(parties []party) (outside, inside []party) {
	outsiders := partition.Outsiders(lists.Map(parties, p.tableOf))
	for i, one := range parties {
		if _, isOutside := slices.BinarySearch(outsiders, i); isOutside {
			outside = append(outside, one)
		} else {
			inside = append(inside, one)
		}
	}
	return outside, inside
}

// outsiders reports the parties that cannot talk to the others. list words the names of several.
func (p *partitions) outsiders(outside, inside []party, others string, list func([]string) string) {
	names := func(parties []party) string {
		return list(lists.Map(parties, func(one party) string { return one.name }))
	}
	memberships := func(parties []party) []string {
		tables, having := lists.GroupBy(parties, func(one party) string { return p.tableOf(one).String() })
		const shown = 3
		return lists.Map(tables[:min(len(tables), shown)], func(table string) string { return names(having[table]) + ": " + table })
	}
	causes, partiesOf := lists.GroupBy(outside, func(one party) *report.Finding { return p.causes[one.ports[0]] })
	for _, cause := range causes {
		parties := partiesOf[cause]
		ports := lists.FlatMap(parties, func(one party) []*fabric.Port { return one.ports })
		f := p.unshared(ports, cause)
		f.Subject, f.Evidence = names(parties), slices.Concat(memberships(parties), memberships(inside))
		f.Summary = "shares no partition with " + others + " in which either is a full member, so they cannot talk"
		f.Advice = "make " + guidsOf(ports) + " a full member of the job's partition in " + partitionSettings
		p.Report(f)
	}
}

// isolated reports the adapters that can talk to nobody at all, unless that has been said of a job's.
func (p *partitions) isolated(ends []*fabric.Port) {
	alone := lists.Filter(p.tables.Isolated(p.Fabric, ends), func(port *fabric.Port) bool { return !p.reported[port] })
	causes, portsOf := lists.GroupBy(alone, func(port *fabric.Port) *report.Finding { return p.causes[port] })
	for _, cause := range causes {
		ports := portsOf[cause]
		f := p.unshared(ports, cause)
		f.Subject, f.Evidence = p.Labels(ports), []string{fmt.Sprintf("%s: %s", p.Label(ports[0]), p.tables[ports[0]])}
		f.Summary = "shares no partition with any other port in which either is a full member, so it cannot talk"
		f.Advice = "add " + guidsOf(ports) + " to the default partition in " + partitionSettings
		p.Report(f)
	}
}

// unshared begins a finding on ports that share no partition with others.
func (p *partitions) unshared(ports []*fabric.Port, cause *report.Finding) report.Finding {
	f := report.Finding{Kind: NoSharedPartition, Severity: report.Error, Ports: p.Ports(ports...), Weight: float64(len(ports))}
	f.Cause = report.Cause{Finding: cause, Separate: true, Evidence: []string{"as a result, it has no partition in which it can talk"}}
	for _, port := range ports {
		p.reported[port] = true
		table := p.tables[port].String()
		f.Measures = append(f.Measures, report.Measure{At: p.AtPort(port), Quantity: quantityPartitions, ActualText: &table})
	}
	return f
}

// guidsOf names ports as a subnet manager's settings do.
func guidsOf(ports []*fabric.Port) string {
	return words.Series(lists.Distinct(lists.Map(ports, func(port *fabric.Port) string { return port.GUID.String() })))
}
