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

// Result is the cabling, without the aggregation nodes inside switches. It is the same for every --format.
type Result struct {
	// Nodes lists the switches, adapters and routers.
	Nodes []Node
	// Cables lists the cables.
	Cables []Cable
	// Slurm has one entry for each line of Slurm's tree. An entry has hosts or switches below it, never both.
	Slurm []SlurmSwitch
	// Blocks has one block for each switch with hosts. Blocks below the same switches are next to each other.
	Blocks []Block
	// Missing lists the hosts of --hosts that are not in the fabric.
	Missing []string
	// Unnamed lists the GUIDs of the adapters that are left out for Slurm, because their descriptions do not name a host.
	Unnamed []mad.GUID
	// Namesakes lists each set of hosts whose names differ only in the domain. They keep their domains in Slurm.
	Namesakes [][]string
	// Cloned lists the names, such as "gpu01 mlx5_0", that several adapters have. All but one may be on a host that Slurm is not told of.
	Cloned []string
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap

	sizes  []int
	list   []cables.Cable
	shared map[mad.GUID]bool // the nodes whose names others have too
}

// Node is a switch, an adapter or a router.
type Node struct {
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// NodeType is the type of the node: "CA" (an adapter), "Switch" or "Router".
	NodeType mad.NodeType
	// Name is the name of the node.
	Name string
	// Tier is the node's tier: 0 for an adapter or a router, 1 for a leaf, 2 for a switch above the leaves, and so on.
	Tier int
}

// Cable joins two ports.
type Cable struct {
	// A is one end of the cable.
	A End
	// B is the other end of the cable.
	B End
	// Rate is the width and speed of the link, such as "4x NDR".
	Rate string
}

// End is one end of a Cable.
type End struct {
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// Name is the name of the node.
	Name string
	// Port is the number of the port.
	Port mad.PortNum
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
	known.Note(options.Hosts)
	r.Cloned = clonedAdapters(f, known)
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
