package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/natural"
)

// tree is the switches that have hosts at or below them, as schedulers see them.
type tree struct {
	tiers    [][]*fabric.Node // from the leaves up, each in order of name
	hosts    map[*fabric.Node][]string
	children map[*fabric.Node][]*fabric.Node
	nameOf   map[*fabric.Node]string
	taken    map[string]bool // the names of switches, real or not
}

func newTree(f *fabric.Fabric, tiers *fabric.Tiers, names namemap.Map, hosts map[*fabric.Node][]string) *tree {
	t := &tree{hosts: hosts, children: map[*fabric.Node][]*fabric.Node{}, nameOf: switchNames(f, names), taken: map[string]bool{}}
	for _, name := range t.nameOf {
		t.taken[name] = true
	}
	for tier := fabric.Leaf; tier <= tiers.Top(); tier++ {
		var used []*fabric.Node
		for _, n := range tiers.Switches(tier) {
			if len(hosts[n])+len(t.children[n]) == 0 {
				continue
			}
			used = append(used, n)
			for _, p := range tiers.Uplinks(n) {
				if parent := p.Peer.Node; !slices.Contains(t.children[parent], n) {
					t.children[parent] = append(t.children[parent], n)
				}
			}
		}
		slices.SortFunc(used, func(a, b *fabric.Node) int { return natural.Compare(t.nameOf[a], t.nameOf[b]) })
		t.tiers = append(t.tiers, used)
	}
	return t
}

// invent returns a name for a line that stands for no real switch.
func (t *tree) invent(name string) string {
	for t.taken[name] {
		name += "-x"
	}
	t.taken[name] = true
	return name
}

// switchNames gives each switch a name that Slurm reads and that Kubernetes takes for the value of a label. Those that
// would share one are named by GUID. No name has a dot, which separates the parts of SLURM_TOPOLOGY_ADDR.
func switchNames(f *fabric.Fabric, names namemap.Map) map[*fabric.Node]string {
	const longestLabel = 63
	nameOf, uses := map[*fabric.Node]string{}, map[string]int{"": 1}
	for _, n := range f.Switches() {
		words := strings.FieldsFunc(cmp.Or(names[n.GUID()], n.ShortName()), func(r rune) bool { return !plain(r) })
		nameOf[n] = strings.Trim(strings.Join(words, "-"), "-_")
		uses[nameOf[n]]++
	}
	for n, name := range nameOf {
		if uses[name] > 1 || len(name) > longestLabel {
			nameOf[n] = fmt.Sprintf("S-%016x-sw", uint64(n.GUID())) // Slurm would take digits at the end for a number
		}
	}
	return nameOf
}
