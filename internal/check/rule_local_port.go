package check

import (
	"fmt"

	"ibkit/internal/check/report"
)

// localPortRule comes before all others, none of which runs if it has a finding.
var localPortRule = &rule{
	Topic: report.Topic{Name: "fabric", Words: "the fabric"},
	Kinds: []report.Kind{report.LocalPortDown},
	Run: func(p *pass) {
		port := p.Fabric.Start
		if p.Listing() || port == nil {
			p.NotAsked(report.LocalPortDown)
			return
		}
		if port.Node.IsSwitch() || port.Info == nil || port.Up() || port.Peer != nil {
			return
		}
		p.ReportCable(port, report.Finding{
			Kind: report.LocalPortDown, Severity: report.Error,
			Summary: fmt.Sprintf("this host's port is down (%s), so nothing else can be seen", port.Info.PhysState),
			Advice:  "check its cable and the switch's port, or choose another port with -C and -P",
		})
		p.SkipPart(p.rule.Topic, "the local port is down")
	},
}
