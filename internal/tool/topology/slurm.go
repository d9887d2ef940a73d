package topology

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/text/natural"
)

// SlurmSwitch is a line of topology.conf. It has hosts or switches below it, never both.
type SlurmSwitch struct {
	// Name is the name of the switch.
	Name string
	// Hosts lists the hosts below the switch.
	Hosts []string
	// Switches lists the switches below the switch.
	Switches []string
	// Merged lists the other switches that this line stands for, because they have the same children.
	Merged []string
}

// slurm lists the switches from the leaves up. With merge, one line stands for all that have the same children.
func (t *tree) slurm(merge bool) []SlurmSwitch {
	var lines []SlurmSwitch
	lineOf := map[*fabric.Node]string{}
	withChildren := map[string]int{} // the index of a line
	for _, n := range slices.Concat(t.tiers...) {
		line := SlurmSwitch{Name: t.nameOf[n], Switches: lists.Map(t.children[n], func(child *fabric.Node) string { return lineOf[child] })}
		lineOf[n] = line.Name
		if len(line.Switches) == 0 {
			lines = append(lines, SlurmSwitch{Name: line.Name, Hosts: t.hosts[n]})
			continue
		}
		var own []SlurmSwitch // a switch with both hosts and switches below it gets a leaf for the hosts
		if hosts := t.hosts[n]; len(hosts) > 0 {
			own = []SlurmSwitch{{Name: t.invent(line.Name + "-hosts"), Hosts: hosts}}
			line.Switches = append(line.Switches, own[0].Name)
		}
		slices.SortFunc(line.Switches, natural.Compare)
		line.Switches = slices.Compact(line.Switches)
		children := strings.Join(line.Switches, ",")
		if i, exists := withChildren[children]; exists && merge {
			lineOf[n], lines[i].Merged = lines[i].Name, append(lines[i].Merged, line.Name)
			continue
		}
		withChildren[children] = len(lines)
		lines = append(append(lines, line), own...)
	}
	if len(lines) > 0 && !t.isJoined() { // Slurm runs no job across hosts that lack a common switch
		lines = append(lines, SlurmSwitch{Name: t.invent("fabric-root"), Switches: roots(lines)})
	}
	return lines
}

// isJoined reports whether some switch is above all hosts.
func (t *tree) isJoined() bool {
	below := map[*fabric.Node]map[*fabric.Node]bool{} // the switches with hosts at or below each
	for _, n := range slices.Concat(t.tiers...) {
		below[n] = map[*fabric.Node]bool{}
		if len(t.hosts[n]) > 0 {
			below[n][n] = true
		}
		for _, child := range t.children[n] {
			maps.Copy(below[n], below[child])
		}
		if len(below[n]) == len(t.hosts) {
			return true
		}
	}
	return false
}

func roots(lines []SlurmSwitch) []string {
	hasParent := lists.Set(lists.FlatMap(lines, func(s SlurmSwitch) []string { return s.Switches }))
	names := lists.Map(lines, func(s SlurmSwitch) string { return s.Name })
	return slices.SortedFunc(slices.Values(lists.Filter(names, func(name string) bool { return !hasParent[name] })), natural.Compare)
}

// Hosts lists the hosts that schedulers are told of.
func (r Result) Hosts() []string {
	return lists.FlatMap(r.Slurm, func(s SlurmSwitch) []string { return s.Hosts })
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

func (r Result) blockSizes(separator string) string {
	return strings.Join(lists.Map(r.sizes, func(size int) string { return fmt.Sprint(size) }), separator)
}

// WriteSlurmBlocks prints topology.conf for Slurm's topology/block plugin.
func (r Result) WriteSlurmBlocks(w io.Writer) {
	for _, b := range r.Blocks {
		fmt.Fprintf(w, "BlockName=%s Nodes=%s\n", b.Name, hostlist.Compress(b.Hosts))
	}
	if r.sizes != nil {
		fmt.Fprintf(w, "BlockSizes=%s\n", r.blockSizes(","))
	}
}

// WriteSlurmYAML prints topology.yaml. The tree is the cluster's default, and a partition may choose the blocks.
// Names are quoted, lest YAML take one for a number.
func (r Result) WriteSlurmYAML(w io.Writer) {
	io.WriteString(w, "---\n- topology: ib-tree\n  cluster_default: true\n  tree:\n    switches:\n")
	for _, s := range r.Slurm {
		if len(s.Hosts) > 0 {
			fmt.Fprintf(w, "      - switch: %q\n        nodes: %q\n", s.Name, hostlist.Compress(s.Hosts))
		} else {
			fmt.Fprintf(w, "      - switch: %q\n        children: %q\n", s.Name, hostlist.Compress(s.Switches))
		}
	}
	io.WriteString(w, "- topology: ib-block\n  cluster_default: false\n  block:\n")
	if r.sizes != nil {
		fmt.Fprintf(w, "    block_sizes: [%s]\n", r.blockSizes(", "))
	}
	io.WriteString(w, "    blocks:\n")
	for _, b := range r.Blocks {
		fmt.Fprintf(w, "      - block: %q\n        nodes: %q\n", b.Name, hostlist.Compress(b.Hosts))
	}
}
