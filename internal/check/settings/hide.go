package settings

import (
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// place is a node or a port, by all that it may be called.
type place struct {
	names []string // in lower case
	guids []mad.GUID
	port  *mad.PortNum
	at    *fabric.Node // nil if it is not in the graph
}

// placeOf takes nil for a node that is not in the graph.
func placeOf(name string, n *fabric.Node, port *mad.PortNum, guids ...*mad.GUID) place {
	host, _, _ := strings.Cut(name, " ")
	names := []string{name, host}
	if n != nil {
		host, _ = n.Host()
		names = append(names, host, n.ShortName(), strings.TrimSpace(n.Name()))
	}
	p := place{names: lists.Distinct(lists.Map(names, strings.ToLower)), port: port, at: n}
	for _, guid := range guids {
		if guid != nil {
			p.guids = append(p.guids, *guid)
		}
	}
	return p
}

func portPlace(p report.Port) place {
	var n *fabric.Node
	if p.At != nil {
		n = p.At.Node
	}
	return placeOf(p.Name, n, &p.Port, p.NodeGUID, p.PortGUID)
}

func nodePlace(n report.Node) place { return placeOf(n.Name, n.At, nil, n.NodeGUID) }

func subjectPlace(f *report.Finding) place { return place{names: []string{strings.ToLower(f.Subject)}} }

// node tells the nodes of one finding apart.
func (p place) node() string {
	if len(p.guids) > 0 {
		return p.guids[0].String()
	}
	return p.names[0]
}

// covers reports whether a silence of one of the kinds names the place.
func (x *silences) covers(p place, kinds ...string) bool {
	for list := range x.naming(p) {
		for _, s := range list {
			rightPort := s.port == nil || p.port != nil && *p.port == *s.port
			if rightPort && slices.Contains(kinds, s.kind) {
				return true
			}
		}
	}
	return false
}

// Hides reports whether a finding is silenced.
func (s Settings) Hides(f *report.Finding) bool {
	if len(s.silences.all) == 0 {
		return false
	}
	silenced := func(p place) bool { return s.silences.covers(p, f.Kind.Name, anything) }
	anySilenced := func(places []place) bool { return slices.ContainsFunc(places, silenced) }
	ports, nodes := lists.Map(f.Ports, portPlace), lists.Map(f.Nodes, nodePlace)
	if i := slices.IndexFunc(f.Nodes, func(n report.Node) bool { return isSubject(n, f) }); i >= 0 && silenced(nodes[i]) {
		return true
	}
	const cableEnds = 2
	places := slices.Concat(ports, nodes)
	manyNodes := len(lists.Distinct(lists.Map(places, place.node))) > cableEnds
	if parts := partsOf(f.Kind, ports, nodes); len(parts) > 1 || len(parts) == 1 && manyNodes {
		return lists.All(parts, anySilenced)
	}
	if silenced(subjectPlace(f)) {
		return true
	}
	if manyNodes { // "silence * leaf02" must not hide the loss of a spine that the leaf is connected to
		return slices.ContainsFunc(places, func(p place) bool { return s.silences.covers(p, f.Kind.Name) })
	}
	return anySilenced(places)
}

func isSubject(n report.Node, f *report.Finding) bool {
	return f.Subject == n.Name || n.NodeGUID != nil && f.Subject == n.Name+" "+n.NodeGUID.String()
}

// partsOf returns the nodes or cables that a finding gathers. Each must be silenced for it to be hidden, or else a
// host that is out for repair would hide the loss of its leaf.
func partsOf(kind report.Kind, ports, nodes []place) [][]place {
	by := func(n int, places []place) [][]place { return slices.Collect(slices.Chunk(places, n)) }
	switch kind.Parts {
	case report.ByCable:
		return by(2, ports)
	case report.ByNode:
		return by(1, nodes)
	case report.ByPlace:
		return by(1, slices.Concat(ports, nodes))
	case report.ByLostUplink:
		if len(nodes) > 1 {
			return by(1, nodes[1:])
		}
		return by(1, lists.Filter(ports, func(p place) bool { return p.node() == nodes[0].node() }))
	}
	return nil
}
