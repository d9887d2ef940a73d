package site

import (
	"cmp"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// Direction is where a port of a switch leads.
type Direction uint8

// The directions.
const (
	Unknown Direction = iota
	ToHost
	Sideways
	Down
	Up
)

// Seat is a port number on the switches of one tier. Sites cable those alike, so the seat tells what an idle
// port is for.
type Seat struct {
	Tier   fabric.Tier
	Number mad.PortNum
}

// SeatOf returns the seat of p.
func (s *Site) SeatOf(p *fabric.Port) Seat { return Seat{s.Tiers.Of(p.Node), p.Number} }

func (s *Site) countSeats() {
	s.seats = lists.Censuses[Seat, Direction]{}
	for p := range s.Fabric.Ports() {
		if p.Peer != nil && p.Node.IsSwitch() {
			s.seats.Add(s.SeatOf(p), s.Facing(p))
		}
	}
}

// CablesInSeat counts the cables in p's seat that lead that way.
func (s *Site) CablesInSeat(p *fabric.Port, way Direction) int { return s.seats[s.SeatOf(p)][way] }

// Facing says where p's cable leads or, if that is not known, where that of most ports in its seat does.
func (s *Site) Facing(p *fabric.Port) Direction {
	if p.Peer == nil {
		return s.seats[s.SeatOf(p)].Commonest(cmp.Compare)
	}
	switch here, there := s.Tiers.Of(p.Node), s.Tiers.Of(p.Peer.Node); {
	case !p.Peer.Node.IsSwitch():
		return ToHost
	case there > here:
		return Up
	case there < here:
		return Down
	}
	return Sideways
}

// Cabled returns the ports of n whose cables lead that way.
func (s *Site) Cabled(n *fabric.Node, way Direction) []*fabric.Port {
	return PortsOf(n, func(p *fabric.Port) bool { return p.Peer != nil && s.Facing(p) == way && !p.JoinsAggregationNode() })
}

// Beside returns where the nearest cables on either side of p lead.
func (s *Site) Beside(p *fabric.Port) (before, after Direction) {
	for q := range p.Node.Ports() {
		switch {
		case q.Peer == nil || q.JoinsAggregationNode():
		case q.Number < p.Number:
			before = s.Facing(q)
		case q.Number > p.Number:
			return before, s.Facing(q)
		}
	}
	return before, Unknown
}
