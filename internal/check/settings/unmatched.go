package settings

import (
	"math"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// mostSuggestions bounds the searches for a nearest name, each of which goes through all names.
const mostSuggestions = 10

// Unmatched returns the silences that name none of the known nodes and nothing in the findings, or a port that
// none of their nodes has.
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
	lastPorts := s.silences.matching(append(places, lists.Map(nodes, withPortGUIDs)...))
	var names []string
	for _, silence := range s.silences.all {
		last, matched := lastPorts[silence]
		unmatched := report.UnmatchedSilence{Line: silence.line, Place: silence.place}
		unmatched.LacksPort = matched && silence.port != nil && *silence.port > last
		if unmatched.LacksPort {
			list = append(list, unmatched)
		}
		if matched || silence.name == anything {
			continue
		}
		if names == nil {
			// A node that does not answer is known only to its finding.
			names = namesOf(slices.Concat(nodes, lists.FlatMap(findings, func(f *report.Finding) []report.Node { return f.Nodes })))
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

// matching returns the silences that name one of the places, each with the highest port that its nodes may have.
func (x *silences) matching(places []place) map[*silence]mad.PortNum {
	lastPorts, done := map[*silence]mad.PortNum{}, map[**silence]mad.PortNum{}
	for _, p := range places {
		last := p.lastPort()
		for list := range x.naming(p) {
			if len(list) == 0 {
				continue
			}
			if before, seen := done[&list[0]]; seen && before >= last {
				continue
			}
			done[&list[0]] = last
			for _, s := range list {
				lastPorts[s] = max(lastPorts[s], last)
			}
		}
	}
	return lastPorts
}

// lastPort returns the highest port that the node may have.
func (p place) lastPort() mad.PortNum {
	if p.at == nil || p.at.Info.NumPorts == 0 {
		return math.MaxUint8
	}
	return p.at.Info.NumPorts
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
