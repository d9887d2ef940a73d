package check

import (
	"cmp"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/words"
)

// Job is the hosts that a report is narrowed to. See [FindJob].
type Job struct {
	keys    map[string]bool // of all that were asked for; see namemap.HostKey
	hosts   []jobHost
	absent  []string
	example string                    // the fabric's host whose name is most like the first asked for
	ports   map[*fabric.Port]bool     // the cabled ports of the hosts
	portsOf map[string][]*fabric.Port // the same, by the names in hosts
}

type jobHost struct {
	name  string
	ports int
}

// FindJob looks up hosts by the first word of their adapters' descriptions or mapped names, whatever the
// case. The domain matters only where the fabric or the list has one name in two domains. hosts must not be empty.
// It fails if it finds none, and no node is silent that might be one.
func FindJob(f *fabric.Fabric, names namemap.Map, hosts []string) (*Job, error) {
	adapters, example := map[string][]*fabric.Node{}, ""
	for _, n := range f.Nodes {
		if !n.IsHost() {
			continue
		}
		own, _ := n.Host()
		mapped, _, _ := strings.Cut(names[n.GUID()], " ")
		if name := cmp.Or(mapped, own); example == "" || likeness(name, hosts[0]) > likeness(example, hosts[0]) {
			example = name
		}
		for _, key := range names.HostKeys(n) {
			adapters[key] = append(adapters[key], n)
		}
	}
	job := &Job{example: example, keys: map[string]bool{}, ports: map[*fabric.Port]bool{}, portsOf: map[string][]*fabric.Port{}}
	known := names.Hosts(f)
	known.Note(hosts)
	keys, spellings := lists.GroupBy(hosts, known.Key)
	for _, key := range keys {
		name := spellings[key][0]
		job.keys[namemap.HostKey(name)] = true
		job.add(name, adapters[namemap.HostKey(name)], known)
	}
	if len(job.hosts) > 0 || len(cabling.Unanswered(f)) > 0 {
		return job, nil
	}
	err := fault.New(fault.NotFound, "no adapter in the fabric belongs to %s", words.Series(hosts))
	if example == "" {
		return nil, err.Advise("no adapter's description names its host; give the names with --node-name-map")
	}
	return nil, err.Advise("a host is the first word of an adapter's description, such as %s; 'ibkit ibhosts' lists them", example)
}

// add takes in the hosts that a name means. adapters are those that have the name in any domain.
func (job *Job) add(name string, adapters []*fabric.Node, known *namemap.Hosts) {
	adapters = lists.Filter(adapters, func(n *fabric.Node) bool { return known.Means(name, n) })
	if len(adapters) == 0 {
		job.absent = append(job.absent, name)
		return
	}
	hosts, adaptersOf := lists.GroupBy(adapters, func(n *fabric.Node) string {
		if host := known.Name(n); known.MayBe(host, name) && known.Key(host) != known.Key(name) {
			return host // one of several namesakes
		}
		return name
	})
	for _, host := range hosts {
		ports := lists.FlatMap(adaptersOf[host], site.CabledPortsOf)
		if len(ports) > 0 && job.ports[ports[0]] {
			continue // the list has it under another name too
		}
		job.hosts = append(job.hosts, jobHost{host, connectors(ports)})
		job.portsOf[host] = ports
		for _, p := range ports {
			job.ports[p] = true
		}
	}
}

// connectors counts ports, with one for all the planes of an adapter.
func connectors(ports []*fabric.Port) int {
	return lists.Count(ports, func(p *fabric.Port) bool { return p.FirstPlane() == p })
}

// likeness counts the letters with which two names both begin.
func likeness(a, b string) (n int) {
	for a, b = namemap.HostKey(a), namemap.HostKey(b); n < min(len(a), len(b)) && a[n] == b[n]; {
		n++
	}
	return n
}

// among returns those of ends that are the job's.
func (job *Job) among(ends []*fabric.Port) []*fabric.Port {
	return lists.Filter(ends, func(p *fabric.Port) bool { return job.ports[p] })
}

// Owns reports whether p is a cabled port of one of the job's hosts.
func (job *Job) Owns(p *fabric.Port) bool { return job.ports[p] }

// NotFound returns the hosts that have no adapter in the fabric.
func (job *Job) NotFound() []string { return job.absent }
