package site

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/text/natural"
)

func (s *Site) findPlanes() {
	s.chips = map[*fabric.Node][]*fabric.Node{}
	for _, n := range s.Fabric.Nodes {
		if s.chips[n] != nil || !n.IsSwitch() {
			continue
		}
		chips := n.Planes()
		if len(chips) == 1 {
			continue
		}
		slices.SortStableFunc(chips, func(a, b *fabric.Node) int { return natural.Compare(a.ShortName(), b.ShortName()) })
		for _, chip := range chips {
			s.chips[chip] = chips
		}
	}
}

// Chips returns the planes of the switch that n is one of, in order of name, or nil if it is an ordinary node.
func (s *Site) Chips(n *fabric.Node) []*fabric.Node { return s.chips[n] }

// FirstChip returns the node that stands for all planes of a switch. Any other node stands for itself.
func (s *Site) FirstChip(n *fabric.Node) *fabric.Node {
	if chips := s.chips[n]; chips != nil {
		return chips[0]
	}
	return n
}

// Connector returns the port that stands for all planes of p's cable, at p's end. An ordinary port stands for itself.
func (s *Site) Connector(p *fabric.Port) *fabric.Port {
	if !p.Node.IsSwitch() {
		return p.FirstPlane()
	}
	if first := s.FirstChip(p.Node).Port(p.Number); first != nil && !p.JoinsPlanes() {
		return first
	}
	return p
}
