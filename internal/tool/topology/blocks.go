package topology

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/text/cnum"
	"ibkit/internal/text/natural"
)

// Block is the hosts of one switch.
type Block struct {
	// Name is the name of the block.
	Name string
	// Hosts lists the hosts in the block.
	Hosts []string
	// Tiers has the values of the hosts' labels, from the leaves up. Each names the part of the fabric that the hosts can reach
	// without going above that tier. A part has the name of the first of its top switches.
	Tiers []string
}

// blocks makes a strict hierarchy of the tree, in which each part lies within one part of the next tier.
func (t *tree) blocks() []Block {
	partsOf := map[*fabric.Node][]string{}
	withHosts := lists.Filter(slices.Concat(t.tiers...), func(n *fabric.Node) bool { return len(t.hosts[n]) > 0 })
	var reached []*fabric.Node // the top tier first
	for _, tier := range t.tiers {
		if len(tier) == 0 {
			continue
		}
		reached = slices.Concat(tier, reached)
		rank, partOf := map[*fabric.Node]int{}, map[*fabric.Node]string{}
		for i, n := range reached {
			rank[n] = i
		}
		for _, part := range lists.Connected(reached, t.withChildren) {
			first := slices.MinFunc(part, func(a, b *fabric.Node) int { return rank[a] - rank[b] })
			for _, n := range part {
				partOf[n] = t.nameOf[first]
			}
		}
		for _, n := range withHosts {
			part, isReached := partOf[n]
			if !isReached { // hosts that are connected to an upper switch are by themselves below it
				part = t.nameOf[n]
			}
			partsOf[n] = append(partsOf[n], part)
		}
	}
	blocks := lists.Map(withHosts, func(n *fabric.Node) Block { return Block{t.nameOf[n], t.hosts[n], partsOf[n]} })
	slices.SortStableFunc(blocks, compareFromTop)
	return blocks
}

func (t *tree) withChildren(n *fabric.Node) []*fabric.Node {
	return append([]*fabric.Node{n}, t.children[n]...)
}

func compareFromTop(a, b Block) int {
	for i, part := range slices.Backward(a.Tiers) {
		if order := natural.Compare(part, b.Tiers[i]); order != 0 {
			return order
		}
	}
	return 0
}

// WriteLabels prints a line for each host, with the operands that 'kubectl label node' takes.
func (r Result) WriteLabels(w io.Writer) {
	for _, b := range r.Blocks {
		var labels strings.Builder
		for tier, part := range b.Tiers {
			fmt.Fprintf(&labels, " fabric.topograph.run/tier-%d=%s", tier, part)
		}
		for _, host := range b.Hosts {
			fmt.Fprintf(w, "%s%s\n", strings.ToLower(host), &labels)
		}
	}
}

// ParseBlockSizes reads a list such as "16,64". Slurm wants each size to be the one before it times a power of two.
func ParseBlockSizes(list string) ([]int, error) {
	var sizes []int
	for item := range strings.SplitSeq(list, ",") {
		size, err := cnum.Parse[uint32]("block size", strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		if size == 0 || size > hostlist.MaxHosts || !follows(sizes, int(size)) {
			return nil, fault.New(fault.BadInput, "%d cannot be the next size of a block", size).
				Advise("give the hosts of a leaf, then that times powers of two, as in 18,36,144")
		}
		sizes = append(sizes, int(size))
	}
	return sizes, nil
}

func follows(sizes []int, size int) bool {
	if len(sizes) == 0 {
		return true
	}
	next := 2 * sizes[len(sizes)-1]
	for next < size {
		next *= 2
	}
	return next == size
}
