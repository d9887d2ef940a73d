package cabling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// host is a named host and the switches' ports that lead to it, with one for all the planes of an adapter.
type host struct {
	name  string
	own   string // its name without the name map, as the rails and the past know it
	ports []*fabric.Port
}

func (a *Analysis) hosts() []host {
	adapters := lists.Filter(slices.Collect(a.Fabric.EndPorts()), func(p *fabric.Port) bool {
		return a.Hosts.Name(p.Node) != "" && p.Peer != nil && p.FirstPlane() == p
	})
	names, portsOf := lists.GroupBy(adapters, func(p *fabric.Port) string { return a.Hosts.Name(p.Node) })
	return lists.Map(names, func(name string) host {
		own := cmp.Or(a.BoxOf(portsOf[name][0].Node).Host, name)
		return host{name, own, lists.Map(portsOf[name], func(p *fabric.Port) *fabric.Port { return p.Peer })}
	})
}

func (h host) leaves() []*fabric.Node { return site.NodesOf(h.ports) }

// family is the host's name without its numbers, which hosts of one kind share.
func (h host) family() string {
	return strings.Join(strings.FieldsFunc(h.name, func(r rune) bool { return r >= '0' && r <= '9' }), "#")
}

// shortHosts reports the hosts that have fewer adapters than nearly all of their kind, where the rails do not tell which
// is missing. One with under half as many may be of another kind, and gets a note.
func (a *Analysis) shortHosts(judged map[string]bool) {
	const smallestFamily = 3
	hosts := a.hosts()
	all, families, on := lists.Census[int]{}, lists.Censuses[string, int]{}, map[*fabric.Node][]host{}
	for _, h := range hosts {
		all[len(h.ports)]++
		families.Add(h.family(), len(h.ports))
		for _, leaf := range h.leaves() {
			on[leaf] = append(on[leaf], h)
		}
	}
	for _, h := range hosts {
		has, alike := len(h.ports), families[h.family()]
		usual := alike.Commonest(cmp.Compare)
		mayBeAlike := true
		if alike.Total() < smallestFamily {
			alike, usual = all, all.Commonest(cmp.Compare)
			mayBeAlike = 4*has >= 3*usual
		}
		if has >= usual || !mayBeAlike || !alike.Rare(has, usual) || judged[h.own] {
			continue
		}
		neighbours := lists.FlatMap(h.leaves(), func(leaf *fabric.Node) []host { return on[leaf] })
		if leaves := lists.Distinct(lists.FlatMap(neighbours, host.leaves)); !a.accountedFor(h, usual, leaves) {
			a.shortHost(h, usual, alike[usual])
		}
	}
}

// accountedFor reports whether what a host lacks may be on one of the leaves, or has a finding already.
func (a *Analysis) accountedFor(h host, usual int, leaves []*fabric.Node) bool {
	unnamed := 0
	for _, leaf := range leaves {
		if a.plannedHosts(leaf) || a.mayHide(leaf, h.name) || a.mayHide(leaf, h.own) {
			return true
		}
		unnamed += a.unnamedOn(leaf)
	}
	lostSwitch := a.HasSilentSwitch || slices.ContainsFunc(a.Findings, func(f *report.Finding) bool { return f.Kind == MissingSwitch })
	// A host that names none of its adapters leaves a full set of them.
	return unnamed%usual != 0 || lostSwitch || a.past != nil && a.past.lostAdapter[h.own]
}

func (a *Analysis) unnamedOn(leaf *fabric.Node) int {
	return lists.Count(site.CabledPortsOf(leaf), func(p *fabric.Port) bool {
		return p.Peer.Node.IsHost() && a.Hosts.Name(p.Peer.Node) == ""
	})
}

// mayHide reports whether a leaf has a silent or disabled port that may lead to an adapter of the host.
func (a *Analysis) mayHide(leaf *fabric.Node, host string) bool {
	return len(site.PortsOf(leaf, func(p *fabric.Port) bool {
		if f := a.explained[p]; p.Peer != nil || f == nil || !f.IsFault() {
			return false
		}
		o, _ := a.Occupant(p)
		return a.Facing(p) != site.Up && !a.MayBeUplink(p) && !o.Switch && cmp.Or(o.Host, host) == host
	})) > 0
}

func (a *Analysis) shortHost(h host, usual, others int) {
	f := a.add(report.Finding{
		Kind: report.MissingAdapter, Severity: report.Warning, Subject: h.name,
		Nodes:    a.Nodes(lists.Distinct(lists.Map(h.ports, site.PeerNode))...),
		Summary:  fmt.Sprintf("%d of %d adapters are on the fabric", len(h.ports), usual),
		Evidence: []string{fmt.Sprintf("%s of the same type have %d", words.Count(others, "host", "hosts"), usual)},
		Advice:   fmt.Sprintf("run 'ibkit check --local --expect %d' on that host, and check the cable", usual),
		Measures: []report.Measure{report.Compared(&report.Place{Name: h.name}, report.QuantityPorts, len(h.ports), usual)},
	})
	if 2*len(h.ports) < usual {
		f.Severity, f.Advice = report.Info, "no action is needed if it is a host of another type; otherwise "+f.Advice
	}
}
