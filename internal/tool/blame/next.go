package blame

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
)

// nextPair finds a pair that crosses half of some suspects and none of the other causes, so that its result rules
// out the most. It is nil if it finds none that tells any apart.
func (a *analysis) nextPair(suspects, otherCauses []partID, failures []failure) *Test {
	const mostFailures, mostPartners = 4, 1000
	var anchors []*fabric.Port
	for _, f := range lists.Spread(failures, mostFailures) {
		connections, _ := a.connections(f.trial)
		anchors = append(anchors, connections[0].a, connections[0].b)
	}
	ends := paths.Ends(a.Fabric)
	working := lists.Set(ends)
	anchors = lists.Filter(lists.Distinct(anchors), func(p *fabric.Port) bool { return working[p] })
	var best *Test
	bestSplit := 0
	for _, partner := range slices.Concat(anchors, lists.Spread(ends, mostPartners)) {
		for _, anchor := range anchors {
			if partner.Node == anchor.Node || !a.isFitPartner(partner) {
				continue
			}
			crossed := a.footprintOf(&trial{a: []*fabric.Port{anchor}, b: []*fabric.Port{partner}}, a.adaptive)
			on := lists.Filter(suspects, crossed.has)
			split := min(len(on), len(suspects)-len(on))
			if split > bestSplit && !slices.ContainsFunc(otherCauses, crossed.has) {
				bestSplit, best = split, &Test{Pair: a.pairOf(anchor, partner), Crosses: lists.Map(on, a.subjectOf)}
			}
		}
		if bestSplit == len(suspects)/2 {
			break
		}
	}
	return best
}

// isFitPartner leaves out the ports whose own faults would spoil a test.
func (a *analysis) isFitPartner(p *fabric.Port) bool {
	return p.Node.IsHost() && p == p.FirstPlane() && len(a.findings[endPart(p)]) == 0
}
