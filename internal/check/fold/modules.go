package fold

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
)

// sharedCage is a cage in which links are either faulty or lost.
type sharedCage struct {
	site.Cage
	lost bool
}

// modules makes one finding of those on the links of one module, and says where lost links share a module.
func modules(s *site.Site, findings []*report.Finding) []*report.Finding {
	var cages []sharedCage
	faultsOf := map[sharedCage][]*report.Finding{}
	for _, f := range findings {
		if !f.Kind.OfModule || !f.IsFault() || !isOneLink(f) {
			continue
		}
		for _, cage := range cagesOf(s, f) {
			faultsOf[cage] = append(faultsOf[cage], f)
			if len(faultsOf[cage]) == 2 {
				cages = append(cages, cage)
			}
		}
	}
	folded := map[*report.Finding]bool{}
	unfolded := func(f *report.Finding) bool { return !folded[f] }
	for _, cage := range cages {
		parts := lists.Filter(faultsOf[cage], unfolded)
		if len(parts) < 2 {
			continue
		}
		for _, part := range parts {
			folded[part] = true
		}
		findings = append(findings, oneModule(s, cage, parts))
	}
	findings = lists.Filter(findings, unfolded)
	for _, f := range findings {
		if f.Kind.OfModule && f.Kind.Lost {
			pointToDeadModules(s, f)
		}
	}
	return findings
}

func isOneLink(f *report.Finding) bool {
	if f.Kind.Lost {
		return len(f.Ports) <= 2
	}
	return len(f.Cables) == 1
}

// cagesOf returns the known cages of a finding. That of its suspect comes first, so two links that share a module at
// each end are told at the end to work on.
func cagesOf(s *site.Site, f *report.Finding) (cages []sharedCage) {
	for _, p := range append([]*fabric.Port{f.Suspect}, portsOf(f)...) {
		if p != nil && s.CageOf(p).Number > 0 && (p == f.Suspect || !f.InModule) {
			cages = append(cages, sharedCage{s.CageOf(p), f.Kind.Lost})
		}
	}
	return lists.Distinct(cages)
}

// portsOf returns the ports of a finding that are in the graph.
func portsOf(f *report.Finding) []*fabric.Port {
	ports := lists.Map(f.Ports, func(p report.Port) *fabric.Port { return p.At })
	return lists.Distinct(lists.Filter(ports, func(p *fabric.Port) bool { return p != nil }))
}

func oneModule(s *site.Site, cage sharedCage, parts []*report.Finding) *report.Finding {
	report.Sort(parts)
	lead := parts[0]
	f := &report.Finding{Kind: lead.Kind, Summary: lead.Summary, Advice: lead.Advice}
	for _, part := range parts {
		absorb(f, part)
		f.Ports, f.Nodes = append(f.Ports, part.Ports...), append(f.Nodes, part.Nodes...)
		f.Weight = max(f.Weight, part.Weight)
		f.Pairs = cmp.Or(f.Pairs, part.Pairs)
	}
	ports := lists.Filter(portsOf(f), func(p *fabric.Port) bool { return s.CageOf(p) == cage.Cage })
	slices.SortFunc(ports, func(a, b *fabric.Port) int { return cmp.Compare(a.Number, b.Number) })
	f.Subject = s.Labels(ports)

	links := "both links"
	if len(parts) > 2 {
		links = fmt.Sprint(len(parts), " links")
	}
	suspected := lists.All(parts, func(part *report.Finding) bool { return part.Suspect != nil && s.CageOf(part.Suspect) == cage.Cage })
	sameWords := lists.All(parts, func(part *report.Finding) bool { return part.Summary == lead.Summary })
	if !suspected || !sameWords {
		f.Summary = fmt.Sprintf("%s of the module in cage %d %s", links, cage.Number, troubleOf(parts))
		f.Evidence = lists.Map(parts, func(part *report.Finding) string { return part.Subject + ": " + part.Summary })
	}
	evidence := lists.FlatMap(parts, func(part *report.Finding) []string { return part.Evidence })
	if !suspected && !cage.lost { // the module takes the place of the ends that the parts point to
		evidence = slices.DeleteFunc(evidence, func(line string) bool { return strings.HasPrefix(line, site.StartWith) })
		evidence = slices.Insert(evidence, 0, site.StartWith+s.Plug(ports[0]))
		f.Advice = "clean and reseat the module in " + s.CageName(ports[0]) + "; if that does not help, replace it"
	}
	f.Evidence = lists.Distinct(append(f.Evidence, evidence...))
	if !cage.lost {
		f.Advice += "; removing it takes " + links + " down"
	}
	return f
}

// troubleOf ends the sentence "both links ...".
func troubleOf(parts []*report.Finding) string {
	kind := parts[0].Kind
	switch {
	case kind.Lost:
		return "are down"
	case lists.All(parts, func(part *report.Finding) bool { return part.Kind == kind }):
		return kind.OnMostLinks
	}
	return "have faults"
}

// pointToDeadModules tells of the cages that have several ports, all of which the finding misses.
func pointToDeadModules(s *site.Site, f *report.Finding) {
	cages, idle := lists.GroupBy(lists.Filter(portsOf(f), site.Idle), s.CageOf)
	var dead []string
	for _, cage := range cages {
		ports := idle[cage]
		if len(ports) > 1 && len(ports) == 1+len(s.Physical.Twins(ports[0])) {
			dead = append(dead, fmt.Sprintf("%s (cage %d)", s.Labels(ports), cage.Number))
		}
	}
	if len(dead) > 0 {
		f.Evidence = append(f.Evidence, "all ports of one module are down: "+strings.Join(dead, ", "))
		f.Advice += "; where all ports of one module are down, start with that module"
	}
}
