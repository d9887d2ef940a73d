package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ibkit/internal/check/cabling"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/words"
)

// MissingHost is the kind of a job's host that is not on the fabric.
var MissingHost = report.Kind{Name: "missing_host", Rank: report.RankHosts, Parts: report.ByNode}

// jobHostsRule reports the hosts that were asked for and are absent, or that have fewer ports than they should.
var jobHostsRule = &rule{
	After: []*rule{cablingRule},
	Kinds: []report.Kind{MissingHost, report.MissingAdapter},
	Run: func(p *pass) {
		namedBy := map[string]*report.Finding{}
		for _, f := range p.Found {
			for _, name := range absentNames(f) {
				namedBy[p.Hosts.Key(name)] = f
			}
			if f.Kind == report.MissingAdapter {
				namedBy[p.Hosts.Key(f.Subject)] = f
			}
		}
		var evidence []string
		if silent := lists.Filter(p.Found, isUnknownSilentNode); len(silent) > 0 {
			subjects := lists.Map(silent, func(f *report.Finding) string { return f.Subject })
			evidence = []string{"it may be the node that does not answer behind " + words.Series(subjects)}
		}
		if p.Job == nil {
			p.NotAsked(MissingHost)
			shortHosts(p, expectedHosts(p), namedBy, evidence)
			return
		}
		ofAbsent := slices.Clone(evidence)
		if slices.ContainsFunc(p.Found, p.Cabling.MayHideHosts) {
			ofAbsent = append(ofAbsent, "a switch is missing or cut off, which may be the cause: start with that finding")
		}
		causes, hostsOf := lists.GroupBy(p.Job.absent, func(name string) *report.Finding { return namedBy[p.Hosts.Key(name)] })
		for _, cause := range causes {
			missingHosts(p, hostsOf[cause], cause, ofAbsent)
		}
		shortHosts(p, p.Job.hosts, namedBy, evidence)
	},
}

// absentHosts returns the keys of absentNames.
func absentHosts(f *report.Finding) []string { return lists.Map(absentNames(f), namemap.HostKey) }

// absentNames returns the hosts of the nodes that a finding names, though they are not in the graph.
func absentNames(f *report.Finding) (names []string) {
	for _, n := range f.Nodes {
		if n.At == nil {
			host, _, _ := strings.Cut(n.Name, " ")
			names = append(names, host)
		}
	}
	return names
}

func isUnknownSilentNode(f *report.Finding) bool {
	return f.Kind == cabling.SilentNode && len(f.Nodes) == 0
}

// expectedHosts returns all named hosts if a number of ports is expected of each, and otherwise none.
func expectedHosts(p *pass) []jobHost {
	if p.Expected == nil || p.Expected.Ports == 0 {
		return nil
	}
	names, adaptersOf := lists.GroupBy(p.Fabric.Nodes, p.Hosts.Name)
	return lists.Map(slices.DeleteFunc(names, func(name string) bool { return name == "" }), func(name string) jobHost {
		return jobHost{name, connectors(lists.FlatMap(adaptersOf[name], site.CabledPortsOf))}
	})
}

func missingHosts(p *pass, hosts []string, cause *report.Finding, evidence []string) {
	if len(p.Job.hosts) == 0 && p.Job.example != "" {
		evidence = append(slices.Clone(evidence), "none was found, so check the spelling: hosts here have names such as "+p.Job.example)
	}
	p.Report(report.Finding{
		Kind: MissingHost, Severity: report.Error, Subject: hostlist.Compress(hosts), Cause: report.Cause{Finding: cause, Separate: true},
		Nodes:   lists.Map(hosts, func(name string) report.Node { return report.Node{Name: name} }),
		Summary: words.Count(len(hosts), "host has", "hosts have") + " no adapter that answers in this fabric", Evidence: evidence,
		Advice: "run 'ibkit check --local' there; if its ports are active, check that its adapters' descriptions begin with its name",
	})
}

func shortHosts(p *pass, hosts []jobHost, namedBy map[string]*report.Finding, evidence []string) {
	seen := lists.CensusOf(lists.Map(hosts, func(h jobHost) int { return h.ports }))
	want, who := seen.Commonest(cmp.Compare), "most of these hosts have"
	stated := p.Expected != nil && p.Expected.Ports > 0
	if stated {
		want, who = p.Expected.Ports, "--expect asks for"
	}
	for _, h := range hosts {
		if h.ports >= want || !stated && !seen.Rare(h.ports, want) || namedBy[p.Hosts.Key(h.name)] != nil {
			continue
		}
		p.Report(report.Finding{
			Kind: report.MissingAdapter, Severity: report.Warning, Subject: h.name,
			Nodes: []report.Node{{Name: h.name}}, Evidence: evidence,
			Summary:  fmt.Sprintf("has %s in the fabric, but %s %d", words.Count(h.ports, "port", "ports"), who, want),
			Advice:   fmt.Sprintf("run 'ibkit check --local --expect %d' there", want),
			Measures: []report.Measure{report.Compared(&report.Place{Name: h.name}, report.QuantityPorts, h.ports, want)},
		})
	}
}
