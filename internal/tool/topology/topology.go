// Package topology describes a fabric's cabling to other programs: Slurm, Kubernetes, Graphviz and spreadsheets.
package topology

import (
	"cmp"
	"io"

	"ibkit/fabric"
	"ibkit/internal/names/namemap"
	"ibkit/internal/offline/cables"
	"ibkit/umad/mad"
)

// Result is the cabling, without the aggregation nodes inside switches.
type Result struct {
	Nodes  []Node
	Cables []Cable
	Slurm  []SlurmSwitch
	// Blocks has a block for each switch with hosts. Those below the same switches are next to each other.
	Blocks []Block
	// Missing lists the hosts of Options.Hosts that are not in the fabric.
	Missing []string
	// Unnamed lists the adapters that Slurm leaves out, because their descriptions name no host.
	Unnamed []mad.GUID
	// Namesakes lists each set of hosts that differ only in their domain, and so keep it in Slurm.
	Namesakes [][]string
	Gaps      []fabric.Gap

	sizes  []int
	list   []cables.Cable
	shared map[mad.GUID]bool // the nodes whose names others have too
}

// Node is a switch, an adapter or a router.
type Node struct {
	NodeGUID mad.GUID
	NodeType mad.NodeType
	Name     string
	Tier     int // 0 for an adapter or a router, 1 for a leaf, and so on up
}

// Cable joins two ports.
type Cable struct {
	A, B End
	Rate string
}

// End is one end of a Cable.
type End struct {
	NodeGUID mad.GUID
	Name     string
	Port     mad.PortNum
}

// Options says what schedulers are told.
type Options struct {
	// Hosts, if it is not nil, is the scheduler's nodes. Other hosts are left out.
	Hosts []string
	// NoMerge lists each upper switch, though another has the same children.
	NoMerge bool
	// BlockSizes is Slurm's BlockSizes, or nil for Slurm to choose.
	BlockSizes []int
}

// Of describes f.
func Of(f *fabric.Fabric, names namemap.Map, options Options) Result {
	name := func(n *fabric.Node) string { return cmp.Or(names[n.GUID()], n.Name()) }
	tiers := f.Tiers()
	r := Result{Gaps: f.Gaps, sizes: options.BlockSizes, list: cables.Of(f, name), shared: map[mad.GUID]bool{}}
	namer := names.Namer(f)
	for _, n := range f.Nodes {
		r.shared[n.GUID()] = namer.Shared(n)
		if !n.IsAggregationNode() {
			r.Nodes = append(r.Nodes, Node{n.GUID(), n.Type(), name(n), int(tiers.Of(n))})
		}
	}
	for _, c := range r.list {
		r.Cables = append(r.Cables, Cable{End{c.A.GUID, c.A.Name, c.A.Port}, End{c.B.GUID, c.B.Name, c.B.Port}, c.Rate})
	}
	known := names.Hosts(f)
	hosts, unnamed := placeHosts(f, tiers, known)
	r.Unnamed, r.Namesakes = unnamed, known.Namesakes()
	if options.Hosts != nil {
		hosts, r.Missing = limitHosts(hosts, options.Hosts)
	}
	t := newTree(f, tiers, names, hosts)
	r.Slurm, r.Blocks = t.slurm(!options.NoMerge), t.blocks()
	return r
}

// WriteCSV prints the list of cables that check --plan reads.
func (r Result) WriteCSV(w io.Writer) { _ = cables.Write(w, r.list) } // w keeps its first error
