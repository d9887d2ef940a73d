package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/text/natural"
)

// machine is a host with several adapters.
type machine struct {
	name  string
	ports map[string]*fabric.Port // the leaf's port, by the name of the adapter
}

func (m *machine) adapters() []string { return slices.SortedFunc(maps.Keys(m.ports), natural.Compare) }

// railPlan is what the descriptions of adapters tell. On a fabric with rails, the adapters of one name share a leaf.
type railPlan struct {
	machines []*machine
	on       map[*fabric.Node][]*machine
	rail     map[*fabric.Node]string // of each leaf that has one
}

func (j *judge) readRails() railPlan {
	adapters := filtered(slices.Collect(j.Fabric.EndPorts()), func(p *fabric.Port) bool {
		_, adapter := p.Node.Host()
		return adapter != "" && p.Peer != nil && p.Peer.Node.IsSwitch()
	})
	hosts, portsOf := groupBy(adapters, func(p *fabric.Port) string { return boxOf(p.Node).host })
	plan := railPlan{on: map[*fabric.Node][]*machine{}, rail: map[*fabric.Node]string{}}
	names := censuses[*fabric.Node, string]{}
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
			names.add(p.Node, adapter)
			plan.on[p.Node] = append(plan.on[p.Node], m)
		}
	}
	for leaf, seen := range names {
		if name := seen.commonest(natural.Compare); seen[name] >= 2 && 3*seen[name] >= 2*seen.total() {
			plan.rail[leaf] = name
		}
	}
	return plan
}

// homes returns the leaf on which the neighbours of m have each rail.
func (plan railPlan) homes(m *machine) map[string]*fabric.Node {
	leaves := censuses[string, *fabric.Node]{}
	for _, own := range m.ports {
		for _, other := range plan.on[own.Node] {
			for adapter, p := range other.ports {
				if plan.rail[p.Node] == adapter {
					leaves.add(adapter, p.Node)
				}
			}
		}
	}
	homes, most := map[string]*fabric.Node{}, 0
	for _, seen := range leaves {
		most = max(most, seen.total())
	}
	for adapter, seen := range leaves {
		if 2*seen.total() > most {
			homes[adapter] = seen.commonest(func(a, b *fabric.Node) int { return cmp.Compare(a.GUID(), b.GUID()) })
		}
	}
	return homes
}

func (j *judge) rails() {
	plan := j.readRails()
	if j.railed = len(plan.rail) > 0; !j.railed {
		return
	}
	var sound []*machine
	for _, m := range plan.machines {
		homes, adapters := plan.homes(m), m.adapters()
		// A host with other names for its adapters is of another kind.
		if j.plannedHosts(m.ports[adapters[0]].Node) || slices.ContainsFunc(adapters, func(a string) bool { return homes[a] == nil }) {
			continue
		}
		astray := filtered(adapters, func(a string) bool { rail := plan.rail[m.ports[a].Node]; return rail != "" && rail != a })
		if len(astray) > 0 {
			j.wrongRail(plan, m, astray, homes)
		}
		if len(adapters) < len(homes) {
			j.missingAdapters(m, homes)
		} else {
			sound = append(sound, m)
		}
	}
	j.missingRails(sound)
}

func (j *judge) wrongRail(plan railPlan, m *machine, astray []string, homes map[string]*fabric.Node) {
	f := Finding{Kind: WrongRail, Severity: Warning, Subject: m.name, Summary: series(astray) + " are on the wrong rails"}
	var moves []string
	for _, adapter := range astray {
		p := m.ports[adapter]
		f.Ports = append(f.Ports, j.cable(p)...)
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s is on %s, where other hosts have %s", adapter, j.label(p), plan.rail[p.Node]))
		f.Measures = append(f.Measures, comparedText(j.atPort(p), quantityRail, adapter, plan.rail[p.Node]))
		moves = append(moves, adapter+" to "+j.name(homes[adapter]))
	}
	f.Advice = "move " + series(moves)
	if len(astray) == 1 {
		f.Summary = astray[0] + " is on the wrong rail"
	} else if a, b := m.ports[astray[0]], m.ports[astray[1]]; len(astray) == 2 && a.Node == homes[astray[1]] && b.Node == homes[astray[0]] {
		f.Advice = fmt.Sprintf("swap the cables of %s and %s at the host", astray[0], astray[1])
	}
	j.add(f)
}

// missingAdapters reports a host that lacks a few of the adapters that its neighbours have, unless the leaf has
// a port that may be the one: a silent, disabled or unnamed one.
func (j *judge) missingAdapters(m *machine, homes map[string]*fabric.Node) {
	missing := filtered(slices.SortedFunc(maps.Keys(homes), natural.Compare), func(adapter string) bool {
		return m.ports[adapter] == nil && !j.departed[adapterName{m.name, adapter}] && !slices.ContainsFunc(slices.Collect(homes[adapter].Ports()), func(p *fabric.Port) bool {
			if p.Peer == nil {
				o, _ := j.occupant(p)
				return j.explained[p] != nil && j.explained[p].Severity > Info && j.facing(p) != up && !o.Switch && cmp.Or(o.Host, m.name) == m.name
			}
			return p.Peer.Node.IsHost() && boxOf(p.Peer.Node).host == ""
		})
	})
	if len(missing) == 0 || 2*len(m.ports) <= len(homes) {
		return
	}
	j.add(Finding{
		Kind: MissingAdapter, Severity: Warning, Subject: m.name, Nodes: j.nodes(mapped(m.adapters(), func(a string) *fabric.Node { return m.ports[a].Peer.Node })...),
		Summary:  fmt.Sprintf("%d of %d adapters are on the fabric", len(m.ports), len(homes)),
		Evidence: []string{"its neighbours also have " + series(mapped(missing, func(a string) string { return a + " on " + j.name(homes[a]) }))},
		Advice:   "run 'ibkit check --local' on that host, and check the cable",
		Measures: []Measure{compared(&Place{Name: m.name}, quantityPorts, len(m.ports), len(homes))},
	})
}

// missingRails finds a leaf that is off: all the hosts of its group lack the same adapter.
func (j *judge) missingRails(machines []*machine) {
	const separator = "\x00"
	if j.darkSwitch {
		return // it may be the silent one
	}
	kinds := census[string]{}
	for _, m := range machines {
		kinds[strings.Join(m.adapters(), separator)]++
	}
	usual := strings.Split(kinds.commonest(func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }), separator)
	lacking := func(m *machine) []string { return filtered(usual, func(a string) bool { return m.ports[a] == nil }) }
	short := filtered(machines, func(m *machine) bool {
		return len(m.ports) == len(usual)-1 && len(lacking(m)) == 1 && !j.departed[adapterName{m.name, lacking(m)[0]}]
	})
	leaves, group := groupBy(short, func(m *machine) *fabric.Node { return m.ports[m.adapters()[0]].Node })
	for _, leaf := range leaves {
		hosts := group[leaf]
		if len(hosts) < 3 {
			continue
		}
		f := Finding{
			Kind: MissingSwitch, Severity: Warning, Subject: fmt.Sprintf("the hosts of %s", j.name(leaf)), Weight: float64(len(hosts)),
			Summary:  fmt.Sprintf("%d hosts have no %s on the fabric, so the leaf of that rail seems to be off", len(hosts), lacking(hosts[0])[0]),
			Evidence: []string{fmt.Sprintf("%d of %d adapters: %s", len(usual)-1, len(usual), hostlist.Compress(mapped(hosts, func(m *machine) string { return m.name })))},
			Advice:   absentSwitchAdvice, Nodes: j.nodes(leaf),
		}
		for _, m := range hosts {
			f.Nodes = append(f.Nodes, j.nodes(m.ports[m.adapters()[0]].Peer.Node)...)
			f.Measures = append(f.Measures, compared(&Place{Name: m.name}, quantityPorts, len(m.ports), len(usual)))
		}
		j.absent = append(j.absent, fabric.Leaf)
		j.add(f)
	}
}
