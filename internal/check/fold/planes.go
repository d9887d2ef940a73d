package fold

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/natural"
	"ibkit/internal/text/words"
)

// planeKey is a kind of fault at a connector or at a switch, in whichever of its planes.
type planeKey struct {
	kind      report.Kind
	isFault   bool
	connector *fabric.Port
	box       *fabric.Node
}

// planes makes one finding of what the rules have found in each plane of one cable or switch. It then lets one plane
// stand for each cable, so that the later steps count cables and not planes.
func planes(s *site.Site, findings []*report.Finding) (kept []*report.Finding) {
	planar, kept := lists.Split(findings, func(f *report.Finding) bool { return len(planeKeys(s, f)) > 0 })
	for _, parts := range lists.Connected(planar, func(f *report.Finding) []planeKey { return planeKeys(s, f) }) {
		slices.SortStableFunc(parts, worstPlaneFirst)
		f := parts[0]
		addPlanes(f, parts[1:])
		f.Cables = lists.Distinct(lists.Map(f.Cables, s.Connector))
		kept = append(kept, f)
	}
	return kept
}

// worstPlaneFirst prefers the first of equal planes. That bears the name of the whole switch, so its subject is the shortest.
func worstPlaneFirst(a, b *report.Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Weight, a.Weight),
		cmp.Compare(len(a.Subject), len(b.Subject)), natural.Compare(a.Subject, b.Subject))
}

func planeKeys(s *site.Site, f *report.Finding) (keys []planeKey) {
	for _, p := range f.Ports {
		if p.At != nil && s.Chips(p.At.Node) != nil {
			keys = append(keys, planeKey{f.Kind, f.IsFault(), s.Connector(p.At), nil})
		}
	}
	if len(f.Nodes) > 0 && s.Chips(f.Nodes[0].At) != nil {
		keys = append(keys, planeKey{f.Kind, f.IsFault(), nil, s.FirstChip(f.Nodes[0].At)})
	}
	return keys
}

func addPlanes(f *report.Finding, others []*report.Finding) {
	switch {
	case len(others) == 0:
	case lists.All(others, func(other *report.Finding) bool { return other.Summary == f.Summary }):
		f.Summary += fmt.Sprintf(", in %d planes", len(others)+1)
	default:
		f.Summary += "; the same is true in " + words.Count(len(others), "more plane", "more planes")
	}
	for _, other := range others {
		absorb(f, other)
		f.Ports, f.Nodes = append(f.Ports, other.Ports...), append(f.Nodes, other.Nodes...)
		f.Cables, f.Weight = append(f.Cables, other.Cables...), max(f.Weight, other.Weight)
	}
}
