package fold

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
)

const forEachLink = "; for each link: "

// suspect is a switch or a host that has several links with one kind of fault.
type suspect struct {
	site.Box
	kind report.Kind
}

// boxes blames a switch for a fault that most of its links share, and a host for one that all of its links do.
func boxes(s *site.Site, findings []*report.Finding, inUse func(*fabric.Port) bool) []*report.Finding {
	suspects, faultsOf := suspectsAmong(s, findings)
	if len(suspects) == 0 {
		return findings
	}
	links, folded := countLinks(s, inUse), map[*report.Finding]bool{}
	unfolded := func(f *report.Finding) bool { return !folded[f] }
	for _, box := range suspects {
		parts := lists.Filter(faultsOf[box], unfolded)
		all := max(links[box.Box], len(parts))
		if !toBlame(box.Box, len(parts), all) {
			continue
		}
		for _, part := range parts {
			folded[part] = true
		}
		f := merge(parts)
		f.Subject = s.BoxName(box.Box)
		f.Summary = fmt.Sprintf("%d of its %d links %s", len(parts), all, box.kind.OnMostLinks)
		f.Advice = "the likely cause is " + f.Subject + " itself, or its rack" + forEachLink + f.Advice
		if box.IsSwitch() {
			f.LinksOfSwitch, f.Example = len(parts), f.Evidence[0]
		}
		if box.Node != nil {
			f.Nodes = append(s.Nodes(box.Node), f.Nodes...)
		}
		findings = append(findings, f)
	}
	return lists.Filter(findings, unfolded)
}

// suspectsAmong returns the suspects, those with most faults first.
func suspectsAmong(s *site.Site, findings []*report.Finding) (suspects []suspect, faultsOf map[suspect][]*report.Finding) {
	faultsOf = map[suspect][]*report.Finding{}
	for _, f := range findings {
		if len(f.Cables) != 1 || !f.IsFault() || f.Kind.OnMostLinks == "" {
			continue
		}
		nodes := lists.Map(site.Ends(f.Cables[0]), site.NodeOf)
		for _, box := range lists.Distinct(lists.Map(nodes, s.BoxOf)) {
			blamed := suspect{box, f.Kind}
			faultsOf[blamed] = append(faultsOf[blamed], f)
			if len(faultsOf[blamed]) == 2 {
				suspects = append(suspects, blamed)
			}
		}
	}
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(len(faultsOf[b]), len(faultsOf[a])) })
	return suspects, faultsOf
}

func toBlame(box site.Box, faulty, all int) bool {
	if box.IsSwitch() {
		return faulty >= 3 && 2*faulty > all
	}
	return faulty >= 2 && faulty == all
}

func countLinks(s *site.Site, inUse func(*fabric.Port) bool) lists.Census[site.Box] {
	hasLink := func(p *fabric.Port) bool {
		if p.Peer != nil {
			return !p.Peer.Node.IsAggregationNode() && !p.JoinsPlanes() && p.FirstPlane() == p
		}
		return p.Up() || site.Disabled(p) && inUse(p)
	}
	links := lists.Census[site.Box]{}
	for p := range s.Fabric.Ports() {
		if p.Number != 0 && hasLink(p) {
			links[s.BoxOf(p.Node)]++
		}
	}
	return links
}
