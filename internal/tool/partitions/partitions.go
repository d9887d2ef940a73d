// Package partitions lists the members of each partition as host lists.
package partitions

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/names/namemap"
	"ibkit/internal/paths/partition"
	"ibkit/internal/text/natural"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// Result is every port that has an address, by partition.
type Result struct {
	// Partitions has one entry for each partition.
	Partitions []Partition
	// Outside is the ports that are not in any partition.
	Outside Members
	// Unread is the ports whose P_Key tables could not be read.
	Unread Members
}

// Partition is the members of one.
type Partition struct {
	// PKey is the P_Key of the partition, without the bit for full membership.
	PKey mad.PKey `json:"pkey"`
	// Full is the full members.
	Full Members
	// Limited is the limited members.
	Limited Members
}

// Members is some ports, and the shortest way to name them.
type Members struct {
	// Hosts is a host list, such as "gpu[001-064]", of the hosts whose ports are all in this set.
	Hosts string
	// Others names the ports of other hosts, and of adapters that do not name a host.
	Others []string
	// Switches is the number of switches in this set.
	Switches int
	// Ports lists the ports in this set.
	Ports []report.Port
}

// Ports lists those whose tables are needed.
func Ports(f *fabric.Fabric) []*fabric.Port {
	return lists.Filter(slices.Collect(f.EndPorts()), func(p *fabric.Port) bool { return p == p.FirstPlane() || p.Node.IsSwitch() })
}

// List groups the ports of f by their tables.
func List(f *fabric.Fabric, tables partition.Tables, names namemap.Map) *Result {
	ports := Ports(f)
	g := grouper{Site: site.New(f, nil, names)}
	g.portsOfHost = lists.CensusOf(lists.Map(ports, g.hostOf))
	read, unread := lists.Split(ports, func(p *fabric.Port) bool {
		_, known := tables[p]
		return known
	})
	r := &Result{
		Outside: g.members(lists.Filter(read, func(p *fabric.Port) bool { return len(tables[p]) == 0 })),
		Unread:  g.members(unread),
	}
	for _, p := range tables.Partitions(f) {
		r.Partitions = append(r.Partitions, Partition{p.Number, g.members(p.Full), g.members(p.Limited)})
	}
	return r
}

type grouper struct {
	*site.Site
	portsOfHost lists.Census[string]
}

func (g grouper) hostOf(p *fabric.Port) string {
	host, _ := g.Names.Host(p.Node)
	return host
}

func (g grouper) members(ports []*fabric.Port) Members {
	m := Members{Ports: g.Ports(ports...)}
	here := lists.CensusOf(lists.Map(ports, g.hostOf))
	var hosts []string
	for _, p := range ports {
		switch host := g.hostOf(p); {
		case p.Node.IsSwitch():
			m.Switches++
		case host != "" && here[host] == g.portsOfHost[host]:
			hosts = append(hosts, host)
		default:
			m.Others = append(m.Others, g.Label(p))
		}
	}
	m.Hosts = hostlist.Compress(hosts)
	slices.SortFunc(m.Others, natural.Compare)
	return m
}

// WriteText prints a line for each kind of member of each partition.
func (r *Result) WriteText(w io.Writer, verbose bool) {
	line := func(key, kind string, m Members) {
		if len(m.Ports) > 0 {
			fmt.Fprintf(w, "%-7s %-8s %s\n", key, kind, format.Printable(m.text(verbose)))
		}
	}
	for _, p := range r.Partitions {
		line(p.PKey.String(), "full", p.Full)
		line(p.PKey.String(), "limited", p.Limited)
	}
	line("none", "", r.Outside)
	line("unread", "", r.Unread)
}

func (m Members) text(verbose bool) string {
	parts := []string{m.Hosts, words.Series(m.Others)}
	if verbose {
		parts[1] = strings.Join(m.Others, ", ")
	}
	if m.Switches > 0 {
		parts = append(parts, words.Count(m.Switches, "switch", "switches"))
	}
	return words.Join("; ", parts...)
}
