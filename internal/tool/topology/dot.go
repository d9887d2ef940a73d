package topology

import (
	"fmt"
	"io"
	"strings"

	"ibkit/umad/mad"
)

// WriteDOT prints a graph for Graphviz, with a column for each tier: in a row, the hosts' names would be too small to read.
func (r Result) WriteDOT(w io.Writer) {
	io.WriteString(w, "graph fabric {\n\trankdir=LR\n\tranksep=3\n\tnodesep=0.1\n\tnode [shape=box height=0.3]\n\tedge [fontsize=8]\n")
	tiers := map[mad.GUID]int{}
	var columns [][]Node
	for _, n := range r.Nodes {
		tiers[n.NodeGUID] = n.Tier
		columns = append(columns, make([][]Node, max(n.Tier+1-len(columns), 0))...)
		columns[n.Tier] = append(columns[n.Tier], n)
	}
	for tier := len(columns) - 1; tier >= 0; tier-- {
		io.WriteString(w, "\t{\n\t\trank=same\n")
		if tier == 0 {
			io.WriteString(w, "\t\tnode [style=rounded]\n")
		} else {
			io.WriteString(w, "\t\tnode [height=2]\n") // room for the port numbers
		}
		for _, n := range columns[tier] {
			fmt.Fprintf(w, "\t\t\"%s\" [label=%s]\n", n.NodeGUID, dotString(r.label(n)))
		}
		io.WriteString(w, "\t}\n")
	}
	for _, c := range r.Cables {
		if tiers[c.A.NodeGUID] < tiers[c.B.NodeGUID] { // dot puts the first end on the left
			c.A, c.B = c.B, c.A
		}
		fmt.Fprintf(w, "\t\"%s\" -- \"%s\" [taillabel=%d headlabel=%d tooltip=%s]\n",
			c.A.NodeGUID, c.B.NodeGUID, c.A.Port, c.B.Port, dotString(c.Rate))
	}
	io.WriteString(w, "}\n")
}

func (r Result) label(n Node) string {
	if n.Name == "" || r.shared[n.NodeGUID] {
		return strings.TrimSpace(n.Name + " " + n.NodeGUID.String())
	}
	return n.Name
}

// dotString quotes text so that Graphviz reads neither its escapes nor its entities.
func dotString(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(text) + `"`
}
