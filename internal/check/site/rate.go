package site

import (
	"cmp"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/umad/mad"
)

// Rate is the width and speed of a link.
type Rate struct {
	Width mad.Width
	Speed mad.Speed
}

// RateOf returns the rate of p's link, as either end tells it. It is the zero Rate if neither does.
func RateOf(p *fabric.Port) Rate {
	link := p.Link()
	if link.DataGbps() == 0 && p.Peer != nil {
		link = p.Peer.Link()
	}
	return Rate{link.Width, link.Speed}
}

func (r Rate) String() string { return format.Link(r.Width, r.Speed) }

// Gbps is the data that the link can carry.
func (r Rate) Gbps() float64 { return mad.Link{Width: r.Width, Speed: r.Speed}.DataGbps() }

// Nominal is the rate in Gb/s that the link is listed under, as in sysfs.
func (r Rate) Nominal() float64 { return mad.Link{Width: r.Width, Speed: r.Speed}.NominalGbps() }

// Compare orders rates, the slowest first.
func (r Rate) Compare(other Rate) int {
	return cmp.Or(cmp.Compare(r.Gbps(), other.Gbps()), cmp.Compare(r.Speed, other.Speed))
}
