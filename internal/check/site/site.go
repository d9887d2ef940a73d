// Package site knows a fabric as its operators do: what its places are called, which tier a switch is in, and
// where an empty port would lead. It judges nothing.
package site

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// Site is a fabric with its names and tiers.
type Site struct {
	Fabric *fabric.Fabric
	Tiers  *fabric.Tiers
	Names  namemap.Map
	Hosts  *namemap.Hosts
	// Physical is nil if the physical layer was not read.
	Physical *physical.Reading

	namer *namemap.Namer
	boxes *namemap.Hosts                  // by their descriptions alone
	chips map[*fabric.Node][]*fabric.Node // see Chips
	seats lists.Censuses[Seat, Direction]
}

// New works out the tiers of a fabric. before is an earlier state whose nodes are to be named too, or nil.
func New(f, before *fabric.Fabric, names namemap.Map) *Site {
	s := &Site{Fabric: f, Tiers: f.Tiers(), Names: names, namer: names.Namer(f, before)}
	s.Hosts, s.boxes = names.Hosts(f, before), namemap.Map{}.Hosts(f, before)
	s.findPlanes()
	s.countSeats()
	return s
}

// Listing reports whether the fabric comes from a listing, which holds only cables, rates and LIDs.
func (s *Site) Listing() bool { return s.Fabric.Unknown.Has(fabric.UnknownSettings) }

// Name returns what an operator calls n, with its GUID if other nodes have that name too.
func (s *Site) Name(n *fabric.Node) string { return s.namer.Name(n) }

// AbsentName is Name for a node that may not be in the graph. Its GUID is 0 if that is not known.
func (s *Site) AbsentName(name string, guid mad.GUID) string { return s.namer.Absent(name, guid) }

// NameList names nodes: "leaf14, leaf15 and spine3".
func (s *Site) NameList(nodes []*fabric.Node) string { return words.Series(lists.Map(nodes, s.Name)) }

// NodeNames names the nodes of some ports, each once and in order.
func (s *Site) NodeNames(ports []*fabric.Port) string {
	return words.Sorted(lists.Map(NodesOf(ports), s.Name))
}

// Label names a port: "leaf14[17]".
func (s *Site) Label(p *fabric.Port) string { return fmt.Sprintf("%s[%d]", s.Name(p.Node), p.Number) }

// Labels names ports, those of one node together: "leaf14[17,18] and spine3[4]".
func (s *Site) Labels(ports []*fabric.Port) string {
	nodes, portsOf := lists.GroupBy(ports, NodeOf)
	return words.Series(lists.Map(nodes, func(n *fabric.Node) string {
		numbers := lists.Map(portsOf[n], func(p *fabric.Port) int { return int(p.Number) })
		slices.Sort(numbers)
		return fmt.Sprintf("%s[%s]", s.Name(n), strings.Join(lists.Map(numbers, strconv.Itoa), ","))
	}))
}

// CableLabel names p and then, if it is known, the other end of its cable.
func (s *Site) CableLabel(p *fabric.Port) string {
	if p.Peer == nil {
		return s.Label(p)
	}
	return s.Label(p) + " - " + s.Label(p.Peer)
}

// Cable returns the known ends of p's cable for a finding, the near end first.
func (s *Site) Cable(p *fabric.Port) []report.Port { return s.Ports(Ends(s.NearEnd(p))...) }

// NearEnd returns the end by which a cable is known, whichever is given: that on the lower switch.
func (s *Site) NearEnd(p *fabric.Port) *fabric.Port { return s.NearOf(p, p.Peer) }

// NearOf is NearEnd for a cable that joins p and q, or did. q may be nil.
func (s *Site) NearOf(p, q *fabric.Port) *fabric.Port {
	if q == nil || p.Node.IsSwitch() && !q.Node.IsSwitch() {
		return p
	}
	if q.Node.IsSwitch() && !p.Node.IsSwitch() {
		return q
	}
	byTier := cmp.Compare(s.Tiers.Of(p.Node), s.Tiers.Of(q.Node))
	if cmp.Or(byTier, cmp.Compare(p.Node.GUID(), q.Node.GUID()), cmp.Compare(p.Number, q.Number)) <= 0 {
		return p
	}
	return q
}

// Ports gives ports the form that they have in a finding.
func (s *Site) Ports(ports ...*fabric.Port) []report.Port {
	return lists.Map(ports, func(p *fabric.Port) report.Port {
		port := report.Port{Name: s.Names.Short(p.Node), NodeGUID: new(p.Node.GUID()), Port: p.Number, PortGUID: new(p.GUID), At: p}
		if p.LID().Unicast() {
			port.LID = new(p.LID())
		}
		if label := s.Physical.Label(p).String(); label != "" {
			port.Cage = &label
		}
		if m := s.Physical.Module(p); m != nil && m.Serial != "" {
			port.Serial = &m.Serial
		}
		return port
	})
}

// Nodes gives nodes the form that they have in a finding.
func (s *Site) Nodes(nodes ...*fabric.Node) []report.Node {
	return lists.Map(nodes, func(n *fabric.Node) report.Node {
		return report.Node{Name: s.Names.Short(n), NodeGUID: new(n.GUID()), At: n}
	})
}

// AtNode is the place of a figure that was taken at n.
func (s *Site) AtNode(n *fabric.Node) *report.Place {
	return &report.Place{Name: s.Names.Short(n), NodeGUID: new(n.GUID())}
}

// AtPort is the place of a figure that was taken at p.
func (s *Site) AtPort(p *fabric.Port) *report.Place {
	return &report.Place{Name: s.Names.Short(p.Node), NodeGUID: new(p.Node.GUID()), Port: new(p.Number)}
}

// OnCable makes f a fault of p's cable, which is folded with the cable's other faults.
func (s *Site) OnCable(p *fabric.Port, f report.Finding) report.Finding {
	f.Ports, f.Cables = s.Cable(p), []*fabric.Port{s.NearEnd(p)}
	return f
}

// Placed returns f with a Subject. Unless it has one, that is its first cable or else its first node.
func (s *Site) Placed(f report.Finding) *report.Finding {
	switch {
	case f.Subject != "":
	case len(f.Ports) > 0:
		f.Subject = s.CableLabel(f.Ports[0].At)
	case len(f.Nodes) > 0:
		f.Subject = s.Name(f.Nodes[0].At)
	}
	return &f
}

// Box is what has one power supply: a switch, or a host with all its adapters.
type Box struct {
	Node *fabric.Node // nil for a host that its adapters name
	Host string
}

// BoxOf returns the box that n is in.
func (s *Site) BoxOf(n *fabric.Node) Box {
	if host := s.boxes.Name(n); host != "" {
		return Box{Host: host}
	}
	return Box{Node: n}
}

// IsSwitch reports whether b is a switch.
func (b Box) IsSwitch() bool { return b.Node != nil && b.Node.IsSwitch() }

// BoxName returns what an operator calls b.
func (s *Site) BoxName(b Box) string {
	if b.Node == nil {
		return b.Host
	}
	return s.Name(b.Node)
}
