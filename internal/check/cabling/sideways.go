package cabling

import (
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// sameTierLinks finds cables that run sideways in a tree. Where most switches of a tier have them, as in a torus
// or a dragonfly, they are the design.
func (a *Analysis) sameTierLinks() {
	for tier := fabric.Leaf; tier <= a.Tiers.Top(); tier++ {
		switches := a.Tiers.Switches(tier)
		var links []*fabric.Port
		joined := map[*fabric.Node]bool{}
		for _, n := range switches {
			own := lists.Filter(a.Cabled(n, site.Sideways), func(p *fabric.Port) bool {
				return a.NearEnd(p) == p && !p.JoinsPlanes() && !a.plannedTrunks(n)
			})
			a.loopbacks(n, lists.Filter(own, func(p *fabric.Port) bool { return p.Peer.Node == n }))
			for _, p := range own {
				if far := p.Peer.Node; far != n && a.inTree(n) && a.inTree(far) {
					links = append(links, p)
					joined[n], joined[far] = true, true
				}
			}
		}
		pairs, cables := lists.GroupBy(links, func(p *fabric.Port) [2]*fabric.Node { return [2]*fabric.Node{p.Node, p.Peer.Node} })
		if 4*len(joined) > 3*len(switches) && (len(pairs) > 1 || tier > fabric.Leaf) {
			continue
		}
		for _, pair := range pairs {
			a.sameTier(tier, cables[pair])
		}
	}
}

// inTree is false for a switch that reaches the fabric only sideways.
func (a *Analysis) inTree(n *fabric.Node) bool {
	return a.Tiers.Of(n) > fabric.Leaf || len(a.Tiers.Uplinks(n)) > 0
}

func (a *Analysis) sameTier(tier fabric.Tier, cables []*fabric.Port) {
	f := a.add(report.Finding{
		Kind: SameTierLink, Severity: report.Warning, Ports: lists.FlatMap(cables, a.Cable),
		Summary:  fmt.Sprintf("%s two %s switches", words.Count(len(cables), "cable joins", "cables join"), tier),
		Evidence: []string{"this stops fat-tree routing, and can close a credit loop"},
		Advice:   "move the cable to the correct port, or remove it",
	})
	for _, p := range cables {
		a.explain(f, p, p.Peer)
	}
}

func (a *Analysis) loopbacks(n *fabric.Node, cables []*fabric.Port) {
	if len(cables) > 0 {
		a.add(report.Finding{
			Kind: SameTierLink, Subject: a.Name(n), Ports: lists.FlatMap(cables, a.Cable),
			Summary: "has cables between its own ports, which carry nothing: " +
				words.Series(lists.Map(cables, func(p *fabric.Port) string {
					return fmt.Sprintf("%d to %d", p.Number, p.Peer.Number)
				})),
			Advice: "remove these cables, unless they are used for a test",
		})
	}
}
