package check

import (
	"fmt"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

func (j *judge) stuckLinks() {
	if j.Fabric.Unknown.Has(fabric.UnknownSettings) {
		j.skip("link states", "a listing does not hold them")
		return
	}
	for a, b := range j.Fabric.Links() {
		for _, p := range []*fabric.Port{a, b} {
			if p.Info != nil && (p.Info.PortState == mad.PortInit || p.Info.PortState == mad.PortArmed) {
				j.add(Finding{
					Kind: LinkStuck, Severity: Error, Ports: j.cable(p),
					Summary: fmt.Sprintf("the link is up but stuck in %s, so it carries no data", p.Info.PortState),
					Advice:  "if it is still so after the subnet manager's next sweep, look for this port in its log",
				})
				break
			}
		}
	}
}
