package topology

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"ibkit/umad/mad"
)

// WriteDOT prints a graph for Graphviz, with a row for each tier.
func (r Result) WriteDOT(w io.Writer) {
	io.WriteString(w, "graph fabric {\n\tranksep=2\n\tnode [shape=box]\n\tedge [fontsize=8]\n")
	tiers := map[mad.GUID]int{}
	var rows [][]Node
	for _, n := range r.Nodes {
		tiers[n.NodeGUID] = n.Tier
		rows = append(rows, make([][]Node, max(n.Tier+1-len(rows), 0))...)
		rows[n.Tier] = append(rows[n.Tier], n)
	}
	for tier := len(rows) - 1; tier >= 0; tier-- {
		io.WriteString(w, "\t{\n\t\trank=same\n")
		if tier == 0 {
			io.WriteString(w, "\t\tnode [style=rounded]\n")
		}
		for _, n := range rows[tier] {
			fmt.Fprintf(w, "\t\t\"%s\" [label=%s]\n", n.NodeGUID, dotString(cmp.Or(n.Name, n.NodeGUID.String())))
		}
		io.WriteString(w, "\t}\n")
	}
	for _, c := range r.Cables {
		if tiers[c.A.NodeGUID] < tiers[c.B.NodeGUID] { // dot puts the first end higher
			c.A, c.B = c.B, c.A
		}
		fmt.Fprintf(w, "\t\"%s\" -- \"%s\" [taillabel=%d headlabel=%d tooltip=%s]\n", c.A.NodeGUID, c.B.NodeGUID, c.A.Port, c.B.Port, dotString(c.Rate))
	}
	io.WriteString(w, "}\n")
}

// dotString quotes text so that Graphviz reads neither its escapes nor its entities.
func dotString(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(text) + `"`
}
