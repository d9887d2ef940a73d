package fabric

import (
	"cmp"
	"slices"
)

// family is a switch and those that are cabled like it, such as the leaves of a pod or its spines. Whether a switch
// is a leaf depends on the hosts of its whole family, since its own may be off, and a spine may have a few.
type family struct {
	ownHosts int // on the switch itself
	hosts    int // on all members
	members  int
	serving  int // members with a host
}

// findLeaves returns the switches from which the tiers are counted: those with hosts, less the spines and cores among them.
func findLeaves(switches []*Node, neighbours map[*Node][]*Node) []*Node {
	families := familiesOf(switches, neighbours)
	fullestFirst := func(a, b *Node) int { return cmp.Compare(families[b].hosts, families[a].hosts) }
	var leaves []*Node
	low := map[*Node]bool{}
	for _, n := range slices.SortedStableFunc(slices.Values(switches), fullestFirst) {
		low[n] = !joinsFuller(n, families, low)
		if low[n] && families[n].ownHosts > 0 {
			leaves = append(leaves, n)
		}
	}
	return withoutCores(leaves, families, neighbours)
}

func familiesOf(switches []*Node, neighbours map[*Node][]*Node) map[*Node]family {
	// Every pair of switches with a common neighbour is counted, which is too many for maps.
	index := make(map[*Node]int, len(switches))
	hosts, near := make([]int, len(switches)), make([][]int, len(switches))
	for i, n := range switches {
		index[n], hosts[i] = i, hostsOn(n)
	}
	for i, n := range switches {
		for _, m := range neighbours[n] {
			near[i] = append(near[i], index[m])
		}
	}
	families := make(map[*Node]family, len(switches))
	common := make([]int, len(switches))
	var met []int
	for i, n := range switches {
		met = append(met[:0], i)
		for _, between := range near[i] {
			for _, k := range near[between] {
				if common[k] == 0 && k != i {
					met = append(met, k)
				}
				common[k]++
			}
		}
		f := family{ownHosts: hosts[i]}
		for _, k := range met {
			if k == i || 2*common[k] > max(len(near[i]), len(near[k])) {
				f.hosts, f.members, f.serving = f.hosts+hosts[k], f.members+1, f.serving+min(hosts[k], 1)
			}
			common[k] = 0
		}
		families[n] = f
	}
	return families
}

func hostsOn(n *Node) (hosts int) {
	for p := range n.Ports() {
		if p.Peer != nil && p.Peer.Node.IsHost() {
			hosts++
		}
	}
	return hosts
}

// joinsFuller reports whether n is mostly there to join switches of the lowest tier that have more hosts than it has.
func joinsFuller(n *Node, families map[*Node]family, low map[*Node]bool) bool {
	fuller, cables := map[*Node]bool{}, 0
	for p := range n.Ports() {
		if far := trunkPeer(p); low[far] && families[far].hosts > families[n].hosts {
			fuller[far] = true
			cables++
		}
	}
	return len(fuller) >= 2 && cables >= families[n].ownHosts
}

// withoutCores leaves out the cores that have a host, which no leaf is cabled to. Such a switch is an exception
// in its family, and joins pods when the tiers are counted without it.
func withoutCores(leaves []*Node, families map[*Node]family, neighbours map[*Node][]*Node) []*Node {
	exception := func(n *Node) bool {
		f := families[n]
		return 2*f.serving <= f.members && 2*f.hosts < families[leaves[0]].hosts
	}
	certain := slices.DeleteFunc(slices.Clone(leaves), exception)
	if len(certain) == len(leaves) {
		return leaves
	}
	tiers := climbFrom(certain, neighbours).tier
	return slices.DeleteFunc(leaves, func(n *Node) bool { return tiers[n] >= Core })
}
