package replay

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

func rateOf(p *fabric.Port) mad.Rate { return mad.RateOf(p.Link().NominalGbps()) }

// rateBelow returns the next lower rate, or 0 if there is none.
func rateBelow(limit mad.Rate) (below mad.Rate) {
	for r := mad.RateOf(2.5); r.Gbps() > 0; r++ {
		if r.Payload() < limit.Payload() && r.Payload() > below.Payload() {
			below = r
		}
	}
	return below
}
