package cabling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/natural"
	"ibkit/internal/text/words"
)

// machine is a host with several adapters.
type machine struct {
	name  string
	ports map[string]*fabric.Port // the leaf's port, by the name of the adapter
}

func (m *machine) adapters() []string { return slices.SortedFunc(maps.Keys(m.ports), natural.Compare) }

func (m *machine) firstLeaf() *fabric.Node { return m.ports[m.adapters()[0]].Node }

func (m *machine) node(adapter string) *fabric.Node { return m.ports[adapter].Peer.Node }

// railPlan is what the descriptions of adapters tell. On a fabric with rails, the adapters of one name share a leaf.
type railPlan struct {
	machines []*machine
	rail     map[*fabric.Node]string // of each leaf that has one
	// beside counts, for the machines on each leaf, the leaves on which they have an adapter of that leaf's own rail.
	beside lists.Censuses[*fabric.Node, *fabric.Node]
}

func (a *Analysis) readRails() railPlan {
	adapters := lists.Filter(slices.Collect(a.Fabric.EndPorts()), func(p *fabric.Port) bool {
		_, adapter := p.Node.Host()
		return adapter != "" && p.Peer != nil && p.Peer.Node.IsSwitch() && p.FirstPlane() == p
	})
	hosts, portsOf := lists.GroupBy(adapters, func(p *fabric.Port) string { return a.BoxOf(p.Node).Host })
	plan := railPlan{rail: map[*fabric.Node]string{}, beside: lists.Censuses[*fabric.Node, *fabric.Node]{}}
	names := lists.Censuses[*fabric.Node, string]{}
	for _, host := range hosts {
		m := &machine{host, map[string]*fabric.Port{}}
		for _, p := range portsOf[host] {
			_, adapter := p.Node.Host()
			m.ports[adapter] = p.Peer
		}
		if len(m.ports) < max(2, len(portsOf[host])) {
			continue // it has one adapter, or their names do not tell them apart
		}
		plan.machines = append(plan.machines, m)
		for adapter, p := range m.ports {
			names.Add(p.Node, adapter)
		}
	}
	for leaf, seen := range names {
		if name := seen.Commonest(natural.Compare); seen[name] >= 2 && 3*seen[name] >= 2*seen.Total() {
			plan.rail[leaf] = name
		}
	}
	for _, m := range plan.machines {
		for adapter, p := range m.ports {
			if plan.rail[p.Node] != adapter {
				continue
			}
			for _, own := range m.ports {
				plan.beside.Add(own.Node, p.Node)
			}
		}
	}
	return plan
}

// homes returns the leaf on which the neighbours of m have each rail.
func (plan railPlan) homes(m *machine) map[string]*fabric.Node {
	leaves := lists.Censuses[string, *fabric.Node]{}
	for _, own := range m.ports {
		for leaf, count := range plan.beside[own.Node] {
			leaves.AddMany(plan.rail[leaf], leaf, count)
		}
	}
	homes, most := map[string]*fabric.Node{}, 0
	for _, seen := range leaves {
		most = max(most, seen.Total())
	}
	for adapter, seen := range leaves {
		if 2*seen.Total() > most {
			homes[adapter] = seen.Commonest(byGUID)
		}
	}
	return homes
}

// leafBeside returns the leaf on which several hosts of a leaf have an adapter, or nil. One host alone may be miscabled.
func (plan railPlan) leafBeside(leaf *fabric.Node, adapter string) *fabric.Node {
	for _, other := range slices.SortedFunc(maps.Keys(plan.beside[leaf]), byGUID) {
		if plan.rail[other] == adapter && plan.beside[leaf][other] >= 2 {
			return other
		}
	}
	return nil
}

func byGUID(x, y *fabric.Node) int { return cmp.Compare(x.GUID(), y.GUID()) }

// rails judges the hosts that have several adapters, and returns the groups that lack a whole leaf. It notes in judged
// the hosts whose missing adapters it has placed.
func (a *Analysis) rails(judged map[string]bool) []missingRail {
	plan := a.readRails()
	a.railCount = len(lists.Distinct(slices.Collect(maps.Values(plan.rail))))
	if a.railCount == 0 {
		return nil
	}
	var sound []*machine
	for _, m := range plan.machines {
		homes, adapters := plan.homes(m), m.adapters()
		// A host with other names for its adapters is of another kind.
		otherKind := slices.ContainsFunc(adapters, func(adapter string) bool { return homes[adapter] == nil })
		if otherKind {
			continue
		}
		astray := lists.Filter(adapters, func(adapter string) bool {
			rail := plan.rail[m.ports[adapter].Node]
			return rail != "" && rail != adapter && !a.planDecides(m.ports[adapter])
		})
		if len(astray) > 0 {
			a.wrongRail(plan, m, astray, homes)
		}
		switch {
		case a.plannedHosts(m.firstLeaf()):
		case len(adapters) < len(homes):
			judged[m.name] = 2*len(adapters) > len(homes) // with fewer, only its name tells whether it is of this kind
			a.missingAdapters(m, homes)
		default:
			sound = append(sound, m)
		}
	}
	return a.missingRails(plan, sound, judged)
}

func (a *Analysis) wrongRail(plan railPlan, m *machine, astray []string, homes map[string]*fabric.Node) {
	f := report.Finding{
		Kind: WrongRail, Severity: report.Warning, Subject: m.name, Summary: words.Series(astray) + " are on the wrong rails",
	}
	var moves []string
	for _, adapter := range astray {
		p := m.ports[adapter]
		f.Ports = append(f.Ports, a.Cable(p)...)
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s is on %s, but other hosts have %s", adapter, a.Label(p), plan.rail[p.Node]))
		f.Measures = append(f.Measures, report.ComparedText(a.AtPort(p), "rail", adapter, plan.rail[p.Node]))
		moves = append(moves, adapter+" to "+a.Name(homes[adapter]))
	}
	f.Advice = "move " + words.Series(moves)
	if len(astray) == 1 {
		f.Summary = astray[0] + " is on the wrong rail"
	}
	if len(astray) == 2 && m.ports[astray[0]].Node == homes[astray[1]] && m.ports[astray[1]].Node == homes[astray[0]] {
		f.Advice = fmt.Sprintf("swap the cables of %s and %s at the host", astray[0], astray[1])
	}
	a.add(f)
}

// missingAdapters reports a host that lacks a few of the adapters that its neighbours have.
func (a *Analysis) missingAdapters(m *machine, homes map[string]*fabric.Node) {
	// A host that names none of its adapters has one on each leaf. One more than that may be this host's.
	usuallyUnnamed := lists.Median(lists.Map(m.adapters(), func(adapter string) int { return a.unnamedOn(m.ports[adapter].Node) }))
	missing := lists.Filter(slices.SortedFunc(maps.Keys(homes), natural.Compare), func(adapter string) bool {
		if m.ports[adapter] != nil || a.departed(m.name, adapter) {
			return false
		}
		return !a.mayHide(homes[adapter], m.name) && a.unnamedOn(homes[adapter]) <= usuallyUnnamed
	})
	if len(missing) == 0 || 2*len(m.ports) <= len(homes) {
		return
	}
	places := lists.Map(missing, func(adapter string) string { return adapter + " on " + a.Name(homes[adapter]) })
	a.add(report.Finding{
		Kind: report.MissingAdapter, Severity: report.Warning, Subject: m.name, Nodes: a.Nodes(lists.Map(m.adapters(), m.node)...),
		Summary:  fmt.Sprintf("%d of %d adapters are on the fabric", len(m.ports), len(homes)),
		Evidence: []string{"its neighbours also have " + words.Series(places)},
		Advice:   "run 'ibkit check --local' on that host, and check the cable",
		Measures: []report.Measure{report.Compared(&report.Place{Name: m.name}, report.QuantityPorts, len(m.ports), len(homes))},
	})
}

// missingRail is a group of hosts that all lack one adapter, so the leaf of that rail seems to be off.
type missingRail struct {
	hosts   []*machine
	adapter string
	leaves  []*fabric.Node // those that they have
	rail    map[*fabric.Node]string
}

// mayBeIn reports whether the missing leaf may be of a row: one with the hosts' other leaves, or with others of its rail.
func (m missingRail) mayBeIn(r *row) bool {
	return slices.ContainsFunc(r.members, func(n *fabric.Node) bool { return m.rail[n] == m.adapter || slices.Contains(m.leaves, n) })
}

func (a *Analysis) missingRails(plan railPlan, machines []*machine, judged map[string]bool) (missing []missingRail) {
	const separator, fewestHosts = "\x00", 3
	if a.HasSilentSwitch {
		return nil // it may be the silent one
	}
	sets := lists.CensusOf(lists.Map(machines, func(m *machine) string { return strings.Join(m.adapters(), separator) }))
	longest := func(x, y string) int { return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y)) }
	usual := strings.Split(sets.Commonest(longest), separator)
	lacking := func(m *machine) []string {
		return lists.Filter(usual, func(adapter string) bool { return m.ports[adapter] == nil })
	}
	short := lists.Filter(machines, func(m *machine) bool {
		return len(m.ports) == len(usual)-1 && len(lacking(m)) == 1 && !a.departed(m.name, lacking(m)[0])
	})
	leaves, hostsOf := lists.GroupBy(short, (*machine).firstLeaf)
	for _, leaf := range leaves {
		hosts := hostsOf[leaf]
		if len(hosts) < fewestHosts {
			continue
		}
		adapter := lacking(hosts[0])[0]
		if home := plan.leafBeside(leaf, adapter); home != nil { // it is there, but has lost most of its hosts
			for _, m := range hosts {
				homes := plan.homes(m)
				homes[adapter], judged[m.name] = home, true
				a.missingAdapters(m, homes)
			}
			continue
		}
		others := lists.Map(hosts[0].adapters(), func(adapter string) *fabric.Node { return hosts[0].ports[adapter].Node })
		missing = append(missing, missingRail{hosts, adapter, others, plan.rail})
	}
	return missing
}
