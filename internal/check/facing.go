package check

import (
	"cmp"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// direction is where a port of a switch leads.
type direction uint8

const (
	nowhere direction = iota // not known
	toHost
	sideways
	down
	up
)

// seat is a port number on the switches of one tier. Sites cable them alike, so that it tells what an idle
// port is for.
type seat struct {
	tier   fabric.Tier
	number mad.PortNum
}

func (j *judge) seatOf(p *fabric.Port) seat { return seat{j.tiers.Of(p.Node), p.Number} }

// facing says where p's cable leads or, if that is not known, where that of most ports in its seat does.
func (j *judge) facing(p *fabric.Port) direction {
	if p.Peer == nil {
		return j.seats()[j.seatOf(p)].commonest(cmp.Compare)
	}
	switch here, there := j.tiers.Of(p.Node), j.tiers.Of(p.Peer.Node); {
	case !p.Peer.Node.IsSwitch():
		return toHost
	case there > here:
		return up
	case there < here:
		return down
	}
	return sideways
}

func (j *judge) seats() censuses[seat, direction] {
	if j.seating == nil {
		j.seating = censuses[seat, direction]{}
		for p := range j.Fabric.Ports() {
			if p.Peer != nil && p.Node.IsSwitch() {
				j.seating.add(j.seatOf(p), j.facing(p))
			}
		}
	}
	return j.seating
}

// cabled returns the ports of n whose cables lead that way.
func (j *judge) cabled(n *fabric.Node, way direction) (ports []*fabric.Port) {
	for p := range n.Ports() {
		if p.Peer != nil && j.facing(p) == way && !internal(p) {
			ports = append(ports, p)
		}
	}
	return ports
}

// beside returns where the nearest cables on either side of p lead.
func (j *judge) beside(p *fabric.Port) (before, after direction) {
	for q := range p.Node.Ports() {
		switch {
		case q.Peer == nil || internal(q):
		case q.Number < p.Number:
			before = j.facing(q)
		case q.Number > p.Number:
			return before, j.facing(q)
		}
	}
	return before, nowhere
}

// idle reports whether p is a port of a switch without a link.
func idle(p *fabric.Port) bool { return p.Number != 0 && p.Node.IsSwitch() && p.Peer == nil && !p.Up() }

func peerNode(p *fabric.Port) *fabric.Node { return p.Peer.Node }
