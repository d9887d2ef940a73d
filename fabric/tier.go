package fabric

import (
	"slices"
	"strconv"
)

// Tier is the level of a switch in a tree, counted from the hosts. Other nodes are of tier 0.
type Tier int

// The tiers that have names.
const (
	Leaf Tier = 1 + iota
	Spine
	Core
)

func (t Tier) String() string {
	if t < 0 || t > Core {
		return "tier " + strconv.Itoa(int(t))
	}
	return [...]string{"host", "leaf", "spine", "core"}[t]
}

// Tiers is the tier of each switch, as inferred from the cabling. Names play no part in it.
type Tiers struct {
	of     map[*Node]Tier
	levels [][]*Node // by tier - 1
}

// Tiers infers the levels of the fabric. A leaf is a switch that serves hosts, but a spine or core with a few
// management hosts keeps its tier, and a switch without hosts that is cabled like a leaf is a leaf. In a
// fabric that is no tree, such as a ring or a torus, every switch with hosts is a leaf.
func (f *Fabric) Tiers() *Tiers {
	switches := f.Switches()
	neighbours := make(map[*Node][]*Node, len(switches))
	for _, n := range switches {
		neighbours[n] = neighbouringSwitches(n)
	}
	t := &Tiers{of: climbFrom(findLeaves(switches, neighbours), neighbours).tier}
	for _, n := range switches {
		t.of[n] = max(t.of[n], Leaf) // no host leads to it
		for t.Top() < t.of[n] {
			t.levels = append(t.levels, nil)
		}
		t.levels[t.of[n]-1] = append(t.levels[t.of[n]-1], n)
	}
	return t
}

// Of returns the tier of n.
func (t *Tiers) Of(n *Node) Tier { return t.of[n] }

// Top returns the highest tier, or 0 if there is no switch.
func (t *Tiers) Top() Tier { return Tier(len(t.levels)) }

// Switches returns the switches of a tier, in the order of [Fabric.Nodes].
func (t *Tiers) Switches(tier Tier) []*Node {
	if tier < Leaf || tier > t.Top() {
		return nil
	}
	return slices.Clone(t.levels[tier-1])
}

// IsUplink reports whether p's cable leads to a higher tier.
func (t *Tiers) IsUplink(p *Port) bool {
	return p.Peer != nil && t.of[p.Peer.Node] > t.of[p.Node] && !p.JoinsPlanes()
}

// Uplinks returns the ports of n whose cables lead to a higher tier.
func (t *Tiers) Uplinks(n *Node) []*Port {
	return slices.DeleteFunc(slices.Collect(n.Ports()), func(p *Port) bool { return !t.IsUplink(p) })
}

// trunkPeer returns the other switch that p's cable leads to, or nil. The links between planes do not count.
func trunkPeer(p *Port) *Node {
	if p.Peer == nil || p.Peer.Node == p.Node || !p.Peer.Node.IsSwitch() || p.JoinsPlanes() {
		return nil
	}
	return p.Peer.Node
}

func neighbouringSwitches(n *Node) (list []*Node) {
	for p := range n.Ports() {
		if far := trunkPeer(p); far != nil && !slices.Contains(list, far) {
			list = append(list, far)
		}
	}
	return list
}

// climb is a breadth-first search from the leaves. A switch's tier is its depth, unless the search has
// passed the top and is on its way down into a part without hosts.
type climb struct {
	neighbours map[*Node][]*Node
	depth      map[*Node]int
	tier       map[*Node]Tier
}

func climbFrom(leaves []*Node, neighbours map[*Node][]*Node) *climb {
	c := &climb{neighbours: neighbours, depth: map[*Node]int{}, tier: map[*Node]Tier{}}
	for _, n := range leaves {
		c.depth[n], c.tier[n] = 1, Leaf
	}
	c.from(slices.Clone(leaves))
	return c
}

func (c *climb) from(queue []*Node) {
	for ; len(queue) > 0; queue = queue[1:] {
		for _, n := range c.neighbours[queue[0]] {
			if c.depth[n] == 0 {
				c.depth[n] = c.depth[queue[0]] + 1
				c.tier[n] = c.place(n)
				queue = append(queue, n)
			}
		}
	}
}

// place returns the tier of a switch once all of lesser depth have theirs. A higher tier is there to
// join switches that are not yet joined, so one whose neighbours mostly share a lower switch is a
// sibling of that switch.
func (c *climb) place(n *Node) Tier {
	climbing, best, highest := 0, 0, Leaf
	shared := map[*Node]int{}
	for _, near := range c.behind(n) {
		highest = max(highest, c.tier[near])
		if c.tier[near] != Tier(c.depth[near]) {
			continue
		}
		climbing++
		for _, far := range c.behind(near) {
			shared[far]++
			best = max(best, shared[far])
		}
	}
	if climbing == 0 || 2*best > climbing && !onBackplane(n) {
		return max(highest-1, Leaf)
	}
	return Tier(c.depth[n])
}

// onBackplane reports whether n is a spine board of a director. It has links only to other boards, so it is no leaf.
func onBackplane(n *Node) bool {
	for p := range n.Ports() {
		if p.Peer != nil && !p.Internal() {
			return false
		}
	}
	return true
}

// behind returns the neighbours of n that the search reached one step earlier.
func (c *climb) behind(n *Node) []*Node {
	return slices.DeleteFunc(slices.Clone(c.neighbours[n]), func(m *Node) bool { return c.depth[m] == 0 || c.depth[m] != c.depth[n]-1 })
}
