package check

import (
	"cmp"

	"ibkit/fabric"
	"ibkit/internal/check/rates"
	"ibkit/internal/check/report"
)

// rateRule reports links that are slower or narrower than they should be.
var rateRule = &rule{
	Uses:  []*need{needFirmware},
	After: []*rule{cablingRule},
	Kinds: []report.Kind{report.LinkDegraded},
	Run: func(p *pass) {
		rates.Judge(rates.Input{
			Site: p.Site, Planned: p.Cabling.PlannedRate, ExpectedGbps: cmp.Or(p.Expected, &Expectation{}).Gbps,
			Board: func(n *fabric.Node) string { return p.boardOf(n).psid },
		}, func(f report.Finding) { p.Report(f) })
	},
}
