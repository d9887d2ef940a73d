package check

import (
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
)

var topicLinkStates = report.Topic{Name: "link_states"}

// stuckRule reports links that are up, and that no subnet manager has made Active.
var stuckRule = &rule{
	Topic: topicLinkStates,
	Needs: []*need{needPortStates},
	After: setupRules,
	Kinds: []report.Kind{report.LinkStuck},
	Run: func(p *pass) {
		failures := setupFailuresIn(p.Found)
		for _, port := range stuckPorts(p.Fabric) {
			p.ReportCable(port, report.Finding{
				Kind: report.LinkStuck, Severity: report.Error, Cause: failures.at(port),
				Summary:  fmt.Sprintf("the link is up but stuck in %s, so it carries no data", port.Info.PortState),
				Advice:   "if this continues after the subnet manager's next sweep, look for this port in its log",
				Measures: []report.Measure{report.NotActive(p.AtPort(port), port.Info.PortState)},
			})
		}
	},
}

// stuckPorts returns one end of each link that is stuck.
func stuckPorts(f *fabric.Fabric) (ports []*fabric.Port) {
	for a, b := range f.Links() {
		if site.Stuck(a) {
			ports = append(ports, a)
		} else if site.Stuck(b) {
			ports = append(ports, b)
		}
	}
	return ports
}
