package topology

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// SlurmSwitch is a line of topology.conf. It has hosts or switches below it, never both.
type SlurmSwitch struct {
	Name     string
	Hosts    []string
	Switches []string
}

// slurmTree lists the switches from the leaves up, leaving out those with no host below them.
func slurmTree(f *fabric.Fabric, tiers *fabric.Tiers, names namemap.Map, hosts map[*fabric.Node][]string) []SlurmSwitch {
	nameOf := switchNames(f, names)
	var tree []SlurmSwitch
	below := map[*fabric.Node]map[*fabric.Node]bool{} // the switches with hosts at or below each listed one
	children := map[*fabric.Node][]*fabric.Node{}
	var roots []string
	joined := false
	for tier := fabric.Leaf; tier <= tiers.Top(); tier++ {
		start := len(tree)
		for _, n := range tiers.Switches(tier) {
			if len(hosts[n])+len(children[n]) == 0 {
				continue
			}
			below[n] = reach(n, len(hosts[n]) > 0, children[n], below)
			joined = joined || len(below[n]) == len(hosts)
			tree = append(tree, slurmLines(n, hosts[n], children[n], nameOf)...)
			uplinks := tiers.Uplinks(n)
			for _, p := range uplinks {
				if parent := p.Peer.Node; !slices.Contains(children[parent], n) {
					children[parent] = append(children[parent], n)
				}
			}
			if len(uplinks) == 0 {
				roots = append(roots, nameOf[n])
			}
		}
		slices.SortFunc(tree[start:], func(a, b SlurmSwitch) int { return natural.Compare(a.Name, b.Name) })
	}
	if !joined && len(roots) > 0 { // Slurm runs no job across hosts that lack a common switch
		slices.SortFunc(roots, natural.Compare)
		tree = append(tree, SlurmSwitch{Name: "fabric.root", Switches: roots})
	}
	return tree
}

func reach(n *fabric.Node, hasHosts bool, children []*fabric.Node, below map[*fabric.Node]map[*fabric.Node]bool) map[*fabric.Node]bool {
	set := map[*fabric.Node]bool{}
	if hasHosts {
		set[n] = true
	}
	for _, child := range children {
		maps.Copy(set, below[child])
	}
	return set
}

// slurmLines gives a switch that has both hosts and switches below it a leaf of its own for the hosts.
func slurmLines(n *fabric.Node, hosts []string, children []*fabric.Node, nameOf map[*fabric.Node]string) []SlurmSwitch {
	if len(children) == 0 {
		return []SlurmSwitch{{Name: nameOf[n], Hosts: hosts}}
	}
	lines := []SlurmSwitch{{Name: nameOf[n]}}
	for _, child := range children {
		lines[0].Switches = append(lines[0].Switches, nameOf[child])
	}
	if len(hosts) > 0 {
		leaf := SlurmSwitch{Name: nameOf[n] + ".hosts", Hosts: hosts}
		lines = append(lines, leaf)
		lines[0].Switches = append(lines[0].Switches, leaf.Name)
	}
	slices.SortFunc(lines[0].Switches, natural.Compare)
	return lines
}

// placeHosts puts each host under one switch: that of its first adapter by name, so that hosts cabled rail
// by rail stay together.
func placeHosts(
	f *fabric.Fabric, tiers *fabric.Tiers, hostOf map[*fabric.Node]hostName,
) (hosts map[*fabric.Node][]string, unnamed []mad.GUID) {
	type attachment struct {
		adapter string
		to      *fabric.Node
	}
	best := map[string]attachment{}
	for p := range f.EndPorts() {
		if !p.Node.IsHost() || p.Peer == nil || !p.Peer.Node.IsSwitch() {
			continue
		}
		host, adapter := hostOf[p.Node].host, hostOf[p.Node].adapter
		if host == "" || strings.ContainsFunc(host, func(r rune) bool { return !plain(r) && r != '.' }) {
			unnamed = append(unnamed, p.Node.GUID())
			continue
		}
		other, seen := best[host]
		if !seen || cmp.Or(cmp.Compare(tiers.Of(p.Peer.Node), tiers.Of(other.to)), natural.Compare(adapter, other.adapter)) < 0 {
			best[host] = attachment{adapter, p.Peer.Node}
		}
	}
	hosts = map[*fabric.Node][]string{}
	for _, host := range slices.SortedFunc(maps.Keys(best), natural.Compare) {
		hosts[best[host].to] = append(hosts[best[host].to], host)
	}
	return hosts, slices.Compact(unnamed)
}

func plain(r rune) bool {
	isLetter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	isDigit := '0' <= r && r <= '9'
	return isLetter || isDigit || r == '-' || r == '_'
}

// switchNames gives each switch a name that Slurm reads. Those that would share one are named by GUID. No
// name has a dot, which leaves room for the lines that stand for no real switch.
func switchNames(f *fabric.Fabric, names namemap.Map) map[*fabric.Node]string {
	nameOf, uses := map[*fabric.Node]string{}, map[string]int{"": 1}
	for _, n := range f.Switches() {
		words := strings.FieldsFunc(cmp.Or(names[n.GUID()], n.ShortName()), func(r rune) bool { return !plain(r) })
		nameOf[n] = strings.Join(words, "-")
		uses[nameOf[n]]++
	}
	for n, name := range nameOf {
		if uses[name] > 1 {
			nameOf[n] = fmt.Sprintf("S-%016x-sw", uint64(n.GUID())) // Slurm would take digits at the end for a number
		}
	}
	return nameOf
}

// Hosts lists the hosts of topology.conf.
func (r Result) Hosts() (hosts []string) {
	for _, s := range r.Slurm {
		hosts = append(hosts, s.Hosts...)
	}
	return hosts
}

// WriteSlurm prints topology.conf for Slurm's topology/tree plugin.
func (r Result) WriteSlurm(w io.Writer) {
	for _, s := range r.Slurm {
		if len(s.Hosts) > 0 {
			fmt.Fprintf(w, "SwitchName=%s Nodes=%s\n", s.Name, hostlist.Compress(s.Hosts))
		} else {
			fmt.Fprintf(w, "SwitchName=%s Switches=%s\n", s.Name, hostlist.Compress(s.Switches))
		}
	}
}
