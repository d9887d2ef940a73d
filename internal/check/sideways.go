package check

import (
	"fmt"
	"slices"

	"ibkit/fabric"
)

// sameTierLinks finds cables that run sideways in a tree. Where most switches of a tier have them, as in a torus
// or a dragonfly, they are the design.
func (j *judge) sameTierLinks() {
	for tier := fabric.Leaf; tier <= j.tiers.Top(); tier++ {
		switches := j.tiers.Switches(tier)
		var links []*fabric.Port
		joined := map[*fabric.Node]bool{}
		for _, n := range switches {
			own := filtered(j.cabled(n, sideways), func(p *fabric.Port) bool { return j.nearEnd(p) == p && !j.plannedTrunks([]*fabric.Node{n}) })
			j.loopbacks(n, filtered(own, func(p *fabric.Port) bool { return p.Peer.Node == n }))
			for _, p := range own {
				if far := p.Peer.Node; far != n && j.inTree(n) && j.inTree(far) {
					links, joined[n], joined[far] = append(links, p), true, true
				}
			}
		}
		pairs, cables := groupBy(links, func(p *fabric.Port) [2]*fabric.Node { return [2]*fabric.Node{p.Node, p.Peer.Node} })
		if 4*len(joined) > 3*len(switches) && (len(pairs) > 1 || tier > fabric.Leaf) {
			continue
		}
		for _, pair := range pairs {
			j.sameTier(tier, cables[pair])
		}
	}
}

// inTree is false for a switch that reaches the fabric only sideways.
func (j *judge) inTree(n *fabric.Node) bool {
	return j.tiers.Of(n) > fabric.Leaf || len(j.tiers.Uplinks(n)) > 0
}

func (j *judge) sameTier(tier fabric.Tier, cables []*fabric.Port) {
	f := j.add(Finding{
		Kind: SameTierLink, Severity: Warning, Ports: slices.Concat(mapped(cables, j.cable)...),
		Summary:  fmt.Sprintf("%s two %s switches", count(len(cables), "cable joins", "cables join"), tier),
		Evidence: []string{"this stops fat-tree routing, and can close a credit loop"},
		Advice:   "plug it in where it belongs, or take it out",
	})
	for _, p := range cables {
		j.explained[p], j.explained[p.Peer] = f, f
	}
}

func (j *judge) loopbacks(n *fabric.Node, cables []*fabric.Port) {
	if len(cables) > 0 {
		j.add(Finding{
			Kind: SameTierLink, Subject: j.name(n), Ports: slices.Concat(mapped(cables, j.cable)...),
			Summary: "has cables between its own ports, which carry nothing: " + series(mapped(cables, func(p *fabric.Port) string {
				return fmt.Sprintf("%d to %d", p.Number, p.Peer.Number)
			})),
			Advice: "take them out, unless they are there for a test",
		})
	}
}
