package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/paths"
)

// Focus says what a narrowed report is about.
type Focus struct {
	Hosts    int      // those found
	NotFound []string // the others
	Ports    int      // the cabled ports of the hosts
	Pairs    int      // each has a sender and a receiver
	// Elsewhere counts the findings that are left out because no pair crosses them.
	Elsewhere int
}

// narrow keeps the findings that concern the job, and ranks them by the pairs that cross them.
func (j *judge) narrow() {
	if j.Job == nil {
		return
	}
	ends, findings := j.Job.among(paths.Ends(j.Fabric)), j.report.Findings
	places := mapped(findings, j.reachOf)
	crossings := paths.Cross(j.Fabric, ends, places)
	ports := len(j.Job.ports)
	focus := &Focus{Hosts: len(j.Job.hosts), NotFound: j.Job.absent, Ports: ports, Pairs: crossings.Pairs + pairsWith(ports-len(ends), ports)}
	j.report.Focus, j.report.Findings = focus, nil
	suspects := j.lackingHosts(findings)

	working := map[*fabric.Port]bool{}
	for _, p := range ends {
		working[p] = true
	}
	for i, f := range findings {
		own := j.Job.among(distinct(slices.Concat(places[i], mapped(places[i], func(p *fabric.Port) *fabric.Port { return p.Peer }))))
		idle := filtered(own, func(p *fabric.Port) bool { return !working[p] })
		pairs := min(crossings.At[i]+pairsWith(len(idle), ports), focus.Pairs)
		switch {
		case f.Pairs != nil: // broken routes, which were followed among these hosts alone
		case f.Kind == LocalPortDown || f.Kind == NoMaster || f.Kind == ManyMasters:
		case slices.ContainsFunc(unseenHosts(f), func(key string) bool { return j.Job.keys[key] }):
		case (!j.Routed || crossings.Unknown > 0 && pairs == 0) && len(own) == 0 && slices.ContainsFunc(places[i], j.betweenSwitches):
			f.Evidence = slices.Insert(f.Evidence, 0, "these hosts may use it; not all their routes could be followed")
		case pairs > 0:
			f.Pairs = &pairs
			f.Evidence = slices.Insert(f.Evidence, 0, "on the paths of "+pairShare(pairs, focus.Pairs))
		case len(own) > 0, slices.Contains(suspects, f):
		default:
			focus.Elsewhere++
			continue
		}
		j.report.Findings = append(j.report.Findings, f)
	}
	slices.SortStableFunc(j.report.Findings, mostCrossedFirst)
}

// pairsWith counts the pairs, among all ports, that have one of some at either end.
func pairsWith(some, all int) int { return all*(all-1) - (all-some)*(all-some-1) }

// betweenSwitches reports whether p's cable may join two switches.
func (j *judge) betweenSwitches(p *fabric.Port) bool {
	if p.Peer != nil {
		return p.Node.IsSwitch() && p.Peer.Node.IsSwitch()
	}
	o, _ := j.occupant(p)
	return p.Node.IsSwitch() && (o.Switch || o.Host == "")
}

// placeOf returns where a finding is, as ports that stand for their cables, or port 0 for a switch.
func placeOf(f *Finding) (place []*fabric.Port) {
	nodes := filtered(mapped(f.Nodes, func(n Node) *fabric.Node { return n.At }), func(n *fabric.Node) bool { return n != nil })
	for _, p := range f.Ports {
		if p.At != nil {
			place = append(place, p.At)
		}
	}
	for _, n := range nodes {
		if n.IsSwitch() {
			place = append(place, n.Port(0))
		} else {
			place = append(place, cabledPortsOf([]*fabric.Node{n})...)
		}
	}
	return place
}

// reachOf is placeOf for counting pairs. A cable that is missing between switches has no traffic, but burdens
// those that are left.
func (j *judge) reachOf(f *Finding) []*fabric.Port {
	place := placeOf(f)
	if f.Kind == MissingUplinks || f.Kind == UnevenUplinks {
		lower := f.Nodes[min(1, len(f.Nodes)-1):] // the first of several is the switch above them
		return slices.Concat(mapped(lower, func(n Node) []*fabric.Port { return j.tiers.Uplinks(n.At) })...)
	}
	if f.Severity == Info {
		return place
	}
	dark := filtered(place, func(p *fabric.Port) bool { return p.Number > 0 && p.Peer == nil && p.Node.IsSwitch() })
	starved := slices.Clone(f.starved)
	for _, p := range dark {
		if j.amongUplinks(p) || p.Up() && j.towardsSwitch(p) == up {
			starved = append(starved, p.Node)
		}
	}
	if len(starved) == 0 && f.Kind == PortDisabled && len(dark) > 0 && j.facing(dark[0]) == down {
		return append(place, j.cabled(dark[0].Node, down)...) // it may be any of the switches below
	}
	return slices.Concat(place, slices.Concat(mapped(distinct(starved), j.tiers.Uplinks)...))
}

// mostCrossedFirst puts faults before notes. An error or a missing node that has no count may concern every pair.
func mostCrossedFirst(a, b *Finding) int {
	pairs := func(f *Finding) int {
		if f.Pairs == nil && (f.Severity == Error || f.Kind == MissingNode) {
			return math.MaxInt
		}
		return *cmp.Or(f.Pairs, new(0))
	}
	return cmp.Or(cmp.Compare(min(b.Severity, Warning), min(a.Severity, Warning)), cmp.Compare(pairs(b), pairs(a)))
}

// unseenHosts returns the keys of the nodes that a finding names, though they are not in the graph.
func unseenHosts(f *Finding) []string {
	return mapped(filtered(f.Nodes, func(n Node) bool { return n.At == nil }), func(n Node) string {
		host, _, _ := strings.Cut(n.Name, " ")
		return hostKey(host)
	})
}

// lackingHosts reports the job's hosts that are absent, or have fewer ports than is usual among them, unless
// one of the findings names them. It returns the silent nodes that may be the reason.
func (j *judge) lackingHosts(findings []*Finding) []*Finding {
	named, wanted := map[string]bool{}, map[string]bool{}
	for _, name := range j.Job.absent {
		wanted[hostKey(name)] = true
	}
	for _, f := range findings {
		for _, key := range unseenHosts(f) {
			named[key] = true
			if f.Kind == MissingNode && wanted[key] {
				f.absorb(&Finding{Kind: MissingHost, Severity: Error})
			}
		}
	}
	suspects := filtered(findings, func(f *Finding) bool { return f.Kind == SilentNode && len(f.Nodes) == 0 })
	var evidence []string
	if len(suspects) > 0 {
		evidence = []string{"it may be the silent node behind " + series(mapped(suspects, func(f *Finding) string { return f.Subject }))}
	}
	if absent := filtered(j.Job.absent, func(name string) bool { return !named[hostKey(name)] }); len(absent) > 0 {
		if len(j.Job.hosts) == 0 && j.Job.example != "" {
			evidence = append(evidence, "none was found, so check the spelling: hosts here have names such as "+j.Job.example)
		}
		j.add(Finding{
			Kind: MissingHost, Severity: Error, Subject: hostlist.Compress(absent), Nodes: mapped(absent, func(name string) Node { return Node{Name: name} }),
			Summary: count(len(absent), "host has", "hosts have") + " no adapter that answers in this fabric", Evidence: evidence,
			Advice: "run 'ibkit check --local' there; if its ports are active, see that its adapters' descriptions begin with its name",
		})
	}
	counts := census[int]{}
	for _, h := range j.Job.hosts {
		counts[h.ports]++
	}
	usual := counts.commonest(cmp.Compare)
	for _, h := range j.Job.hosts {
		if h.ports < usual && counts.rare(h.ports, usual) && !named[hostKey(h.name)] {
			j.add(Finding{
				Kind: MissingAdapter, Severity: Warning, Subject: h.name, Nodes: []Node{{Name: h.name}},
				Summary: fmt.Sprintf("has %s in the fabric, where most of these hosts have %d", count(h.ports, "port", "ports"), usual), Evidence: evidence,
				Advice:   fmt.Sprintf("run 'ibkit check --local --expect %d' there", usual),
				Measures: []Measure{compared(&Place{Name: h.name}, quantityPorts, h.ports, usual)},
			})
		}
	}
	if j.silence(); len(j.report.Findings) == 0 {
		return nil
	}
	return suspects
}

func (f *Focus) String() string {
	text := fmt.Sprintf("%s with %s and %s", count(f.Hosts, "host", "hosts"), count(f.Ports, "port", "ports"), count(f.Pairs, "pair", "pairs"))
	if f.Elsewhere > 0 {
		text += "; " + count(f.Elsewhere, "finding lies", "findings lie") + " off their paths"
	}
	return text
}
