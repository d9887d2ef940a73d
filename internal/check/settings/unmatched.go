package settings

import (
	"strings"

	"github.com/xrash/smetrics"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
)

// mostSuggestions bounds the searches for a nearest name, each of which goes through all names.
const mostSuggestions = 10

// Unmatched returns the silences that name none of the known nodes, and nothing in the findings.
func (s Settings) Unmatched(known func() []report.Node, findings []*report.Finding) (list []report.UnmatchedSilence) {
	if len(s.silences.all) == 0 {
		return nil
	}
	nodes := known()
	var places []place
	for _, f := range findings {
		places = append(places, subjectPlace(f))
		places = append(places, lists.Map(f.Ports, portPlace)...)
		places = append(places, lists.Map(f.Nodes, nodePlace)...)
	}
	matched := s.silences.matching(append(places, lists.Map(nodes, withPortGUIDs)...))
	var names []string
	for _, silence := range s.silences.all {
		if matched[silence] || silence.name == anything {
			continue
		}
		unmatched := report.UnmatchedSilence{Line: silence.line, Place: silence.place}
		if names == nil {
			names = namesOf(nodes)
		}
		if len(list) < mostSuggestions && silence.guid == 0 {
			unmatched.Nearest = nearest(silence.name, names)
		}
		list = append(list, unmatched)
	}
	return list
}

func withPortGUIDs(n report.Node) place {
	p := nodePlace(n)
	if n.At != nil {
		for port := range n.At.Ports() {
			if port.Base() == port {
				p.guids = append(p.guids, port.GUID)
			}
		}
	}
	return p
}

func (x *silences) matching(places []place) map[*silence]bool {
	matched, done := map[*silence]bool{}, map[**silence]bool{}
	for _, p := range places {
		for list := range x.naming(p) {
			if len(list) == 0 || done[&list[0]] {
				continue
			}
			done[&list[0]] = true
			for _, s := range list {
				matched[s] = true
			}
		}
	}
	return matched
}

// namesOf lists the names that a silence would use: a host's, where a node has one.
func namesOf(nodes []report.Node) []string {
	return lists.Distinct(lists.FlatMap(nodes, func(n report.Node) []string {
		if n.At != nil && n.At.IsSwitch() {
			return []string{n.Name}
		}
		host, _, _ := strings.Cut(n.Name, " ")
		return []string{host, n.Name}
	}))
}

// nearest returns the name that takes the fewest edits to make of a mistyped one, or that is its first word.
func nearest(typed string, names []string) (best *string) {
	const longest = 64 // a description
	typed = typed[:min(len(typed), longest)]
	first, _, _ := strings.Cut(typed, " ")
	fewest := 0
	for i, name := range names {
		name = strings.ToLower(name)
		edits := 2 * smetrics.WagnerFischer(typed, name, 1, 1, 2)
		if name == first {
			edits = min(edits, 5) // only a slip of one letter is nearer
		}
		if best == nil || edits < fewest {
			best, fewest = &names[i], edits
		}
	}
	return best
}
