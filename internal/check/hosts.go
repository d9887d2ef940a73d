package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/hostlist"
	"ibkit/internal/namemap"
	"ibkit/internal/traffic"
)

// Job is the hosts that a report is narrowed to. See [FindJob].
type Job struct {
	hosts  []jobHost
	absent []string
	ports  map[*fabric.Port]bool // the cabled ports of the hosts
}

type jobHost struct {
	name     string
	adapters []*fabric.Node
}

// Focus says what a narrowed report is about.
type Focus struct {
	Hosts    int      // those found
	NotFound []string // the others
	Ports    int      // the cabled ports of the hosts
	Pairs    int      // each has a sender and a receiver
	// Elsewhere counts the findings that are left out because no pair crosses them.
	Elsewhere int
}

// FindJob looks up hosts by the first word of their adapters' descriptions or mapped names, whatever the
// case or the domain. It fails if it finds none.
func FindJob(f *fabric.Fabric, names namemap.Map, hosts []string) (*Job, error) {
	adapters, example := map[string][]*fabric.Node{}, ""
	for _, n := range f.Nodes {
		if !n.IsHost() {
			continue
		}
		own, _ := n.Host()
		mapped, _, _ := strings.Cut(names[n.GUID()], " ")
		example = cmp.Or(example, mapped, own)
		for _, key := range distinct([]string{hostKey(own), hostKey(mapped)}) {
			if key != "" {
				adapters[key] = append(adapters[key], n)
			}
		}
	}
	job := &Job{ports: map[*fabric.Port]bool{}}
	keys, spellings := groupBy(hosts, hostKey)
	for _, key := range keys {
		if adapters[key] == nil {
			job.absent = append(job.absent, spellings[key][0])
			continue
		}
		job.hosts = append(job.hosts, jobHost{spellings[key][0], adapters[key]})
		for _, p := range cabledPortsOf(adapters[key]) {
			job.ports[p] = true
		}
	}
	if len(job.hosts) > 0 {
		return job, nil
	}
	err := fault.New(fault.NotFound, "no adapter in the fabric belongs to %s", series(hosts))
	if example == "" {
		return nil, err.Advise("no adapter's description names its host; give the names with --node-name-map")
	}
	return nil, err.Advise("a host is the first word of an adapter's description, such as %s; 'ibkit ibhosts' lists them", example)
}

func hostKey(name string) string {
	if strings.Trim(name, "0123456789.") != "" {
		name, _, _ = strings.Cut(name, ".")
	}
	return strings.ToLower(name)
}

func cabledPortsOf(nodes []*fabric.Node) (ports []*fabric.Port) {
	for _, n := range nodes {
		ports = append(ports, filtered(slices.Collect(n.Ports()), func(p *fabric.Port) bool { return p.Peer != nil })...)
	}
	return ports
}

// among returns those of ends that are the job's.
func (job *Job) among(ends []*fabric.Port) []*fabric.Port {
	return filtered(ends, func(p *fabric.Port) bool { return job.ports[p] })
}

// narrow keeps the findings that concern the job, and ranks them by the pairs that cross them.
func (j *judge) narrow() {
	if j.Job == nil {
		return
	}
	ends, findings := j.Job.among(traffic.Ends(j.Fabric)), j.report.Findings
	places := mapped(findings, placeOf)
	crossings := traffic.Cross(j.Fabric, ends, places)
	ports := len(j.Job.ports)
	focus := &Focus{Hosts: len(j.Job.hosts), NotFound: j.Job.absent, Ports: ports, Pairs: crossings.Pairs + pairsWith(ports-len(ends), ports)}
	j.report.Focus, j.report.Findings = focus, nil
	lacking := j.absentHosts(findings)
	lacking = j.shortHosts(findings) || lacking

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
		case !j.Routed && len(own) == 0 && slices.ContainsFunc(places[i], betweenSwitches):
			f.Evidence = slices.Insert(f.Evidence, 0, "without forwarding tables, it is not known whether these hosts use it")
		case pairs > 0:
			f.Pairs = &pairs
			f.Evidence = slices.Insert(f.Evidence, 0, "on the paths of "+pairShare(pairs, focus.Pairs))
		case len(own) > 0, lacking && f.Kind == SilentNode:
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

func betweenSwitches(p *fabric.Port) bool {
	return p.Node.IsSwitch() && (p.Peer == nil || p.Peer.Node.IsSwitch())
}

// placeOf returns where a finding is, as [traffic.Cross] takes it. Uplinks that are missing have no traffic,
// but burden all the others.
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

// mostCrossedFirst puts faults before notes. A fault that has no count may concern every pair.
func mostCrossedFirst(a, b *Finding) int {
	pairs := func(f *Finding) int {
		if f.Pairs == nil && f.Severity == Error {
			return math.MaxInt
		}
		return *cmp.Or(f.Pairs, new(0))
	}
	return cmp.Or(cmp.Compare(min(b.Severity, Warning), min(a.Severity, Warning)), cmp.Compare(pairs(b), pairs(a)))
}

func (j *judge) absentHosts(others []*Finding) bool {
	absent := j.Job.absent
	if len(absent) == 0 {
		return false
	}
	j.add(Finding{
		Kind: MissingHost, Severity: Error, Subject: hostlist.Compress(absent), Nodes: mapped(absent, func(name string) Node { return Node{Name: name} }),
		Summary:  count(len(absent), "host has", "hosts have") + " no adapter that answers in this fabric",
		Evidence: silentSuspects(others),
		Advice:   "run 'ibkit check --local' there; if its ports are active, see that its adapters' descriptions begin with its name",
	})
	return true
}

// shortHosts reports the hosts that have fewer ports than is usual in the job.
func (j *judge) shortHosts(others []*Finding) bool {
	portsOf := func(h jobHost) int { return len(cabledPortsOf(h.adapters)) }
	counts := census[int]{}
	for _, h := range j.Job.hosts {
		counts[portsOf(h)]++
	}
	usual := counts.commonest(cmp.Compare)
	short := filtered(j.Job.hosts, func(h jobHost) bool { return portsOf(h) < usual && counts.rare(portsOf(h), usual) })
	for _, h := range short {
		j.add(Finding{
			Kind: MissingAdapter, Severity: Warning, Subject: h.name, Nodes: []Node{{Name: h.name}},
			Summary:  fmt.Sprintf("%s in the fabric, where most of these hosts have %d", count(portsOf(h), "port", "ports"), usual),
			Evidence: silentSuspects(others),
			Advice:   fmt.Sprintf("run 'ibkit check --local --expect %d' there", usual),
		})
	}
	return len(short) > 0
}

// silentSuspects tells of nodes that do not answer, and so have no name.
func silentSuspects(findings []*Finding) []string {
	silent := filtered(findings, func(f *Finding) bool { return f.Kind == SilentNode })
	if len(silent) == 0 {
		return nil
	}
	return []string{"a silent node has no name, so look at " + series(mapped(silent, func(f *Finding) string { return f.Subject }))}
}

func (f *Focus) String() string {
	text := fmt.Sprintf("%s with %s and %s", count(f.Hosts, "host", "hosts"), count(f.Ports, "port", "ports"), count(f.Pairs, "pair", "pairs"))
	if f.Elsewhere > 0 {
		text += "; " + count(f.Elsewhere, "finding lies", "findings lie") + " off their paths"
	}
	return text
}
