package cabling

import (
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
)

// noteThinLeaves makes one note of the leaves that are taken to have fewer uplinks by design, though they have as many hosts
// as the others, and too few uplinks to carry them. A bundle of cables that was never plugged in looks the same.
func (a *Analysis) noteThinLeaves(rows []*row) {
	var leaves []*fabric.Node
	f := report.Finding{
		Kind: MissingUplinks,
		Summary: "fewer uplinks than other leaves with the same number of hosts; " +
			"this seems to be the design, because it is the same to every switch above",
		Advice: "no action is needed if this is the design; if not, plug in the missing cables. A plan (--plan) can state the design",
	}
	for _, r := range rows {
		for _, n := range lists.Filter(r.members, func(n *fabric.Node) bool { return a.isThin(r, n) }) {
			leaves = append(leaves, n)
			f.Evidence = append(f.Evidence, fmt.Sprintf("%s has %d uplinks, but others have %d", a.Name(n), r.has(n), r.norm.Total()))
			f.Measures = append(f.Measures, report.Compared(a.AtNode(n), QuantityUplinks, r.has(n), r.norm.Total()))
		}
	}
	if len(leaves) > 0 {
		f.Subject, f.Nodes = a.NameList(leaves), a.Nodes(leaves...)
		a.add(f)
	}
}

func (a *Analysis) isThin(r *row, n *fabric.Node) bool {
	if r.tier != fabric.Leaf || r.has(n) >= r.norm.Total() || a.uplinksWanted(r, n) > r.has(n) {
		return false
	}
	hosts := a.Cabled(n, site.ToHost)
	return a.builtSmaller(r, n) && len(hosts) >= r.below && bandwidth(hosts) > bandwidth(a.Tiers.Uplinks(n))
}
