package replay

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

func rateOf(p *fabric.Port) mad.Rate { return mad.RateOf(p.Link().NominalGbps()) }

// payload is what the SA orders rates by. The codes of SDR, DDR and QDR links count the fifth that goes to
// line coding, so that 60 Gb/s is less than FDR's 56.
func payload(r mad.Rate) float64 {
	const lastOfQDR mad.Rate = 10
	if r <= lastOfQDR {
		return r.Gbps() * 0.8
	}
	return r.Gbps()
}

// rateBelow returns the next lower rate, or 0 if there is none.
func rateBelow(limit mad.Rate) (below mad.Rate) {
	for r := mad.RateOf(2.5); r.Gbps() > 0; r++ {
		if payload(r) < payload(limit) && payload(r) > payload(below) {
			below = r
		}
	}
	return below
}
