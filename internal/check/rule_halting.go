package check

import (
	"errors"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/report"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// haltingRule reports the nodes that said who they are, and then would not describe their ports.
var haltingRule = &rule{
	Kinds: []report.Kind{cabling.SilentNode},
	Run: func(p *pass) {
		if p.Listing() {
			p.NotAsked(cabling.SilentNode)
		}
		gaps := lists.Filter(p.Fabric.Gaps, func(g fabric.Gap) bool {
			return g.Node != nil && errors.Is(g.Err, fault.Timeout) && (g.Skipped > 0 || g.Kind == mad.PortInfo{}.Kind())
		})
		nodes, gapsOf := lists.GroupBy(gaps, func(g fabric.Gap) *fabric.Node { return g.Node })
		for _, n := range nodes {
			g := gapsOf[n][0]
			f := report.Finding{
				Kind: cabling.SilentNode, Severity: report.Warning, Nodes: p.Nodes(n), Subject: p.Name(n), Unconfigured: []*fabric.Node{n},
				Summary: "the node answered at first, but did not answer the request for " + g.Attribute,
				Advice:  "check again; if this continues, its management agent is overloaded or has hung, or it needs an M_Key (-y, --keys)",
			}
			if g.Via != nil {
				f.Ports, f.Evidence = p.Cable(g.Via), []string{"it is connected to " + p.Label(g.Via)}
			}
			p.Report(f)
		}
	},
}
