package cabling

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
)

// cutOff reports a leaf that has lost all its uplinks. It is all of the fabric that can be seen then, so no other
// switch shows what it lacks.
func (a *Analysis) cutOff() {
	switches := a.Fabric.Switches()
	if len(switches) == 0 || len(switches) > len(switches[0].Planes()) {
		return
	}
	ports := lists.FlatMap(switches, a.formerUplinks)
	if len(ports) == 0 {
		return
	}
	n := ports[0].Node
	a.CutOff = a.add(report.Finding{
		Kind: MissingUplinks, Severity: report.Error, Subject: a.Name(n), Nodes: a.Nodes(n), Ports: a.Ports(ports...), Weight: 1,
		Summary: fmt.Sprintf("has 0 of %d uplinks, so its hosts are cut off, and nothing beyond it can be seen", len(ports)),
		Evidence: []string{
			"these ports are down, but they were in use and led to switches: " + a.Labels(ports),
			"its GUID is " + n.GUID().String(), // the switches that may share its name are out of sight
		},
		Advice:   "check the switches above it and the bundle of cables, and run this check from a host on another leaf",
		Measures: []report.Measure{report.Compared(a.AtNode(n), QuantityUplinks, 0, len(ports))},
	})
	a.explain(a.CutOff, ports...)
}

// formerUplinks tells the ports that led to switches from those of hosts that are off. Either the routes of several
// hosts still lead into one, or it still has the longer packet lifetime that a subnet manager gives to links between
// switches.
func (a *Analysis) formerUplinks(n *fabric.Node) []*fabric.Port {
	const unlimited = 20 // and above; a subnet manager does not set it
	lifetimes := func(test func(*fabric.Port) bool) (list []uint8) {
		for _, p := range site.PortsOf(n, test) {
			if p.Info != nil {
				list = append(list, p.Info.HOQLife)
			}
		}
		return list
	}
	ofHosts := lifetimes(func(p *fabric.Port) bool { return p.Peer != nil && p.Peer.Node.IsHost() })
	ofUnused := lifetimes(func(p *fabric.Port) bool { return site.Idle(p) && !a.in.Used[p] && !site.Disabled(p) })
	setForTrunk := func(lifetime uint8) bool {
		longer := len(ofHosts) > 0 && lifetime > slices.Max(ofHosts) && lifetime < unlimited
		// If every unused port has it too, it is what a port gets when its link goes down.
		return longer && (len(ofUnused) == 0 || slices.ContainsFunc(ofUnused, func(other uint8) bool { return other != lifetime }))
	}
	return site.PortsOf(n, func(p *fabric.Port) bool {
		if !a.vacant(p) || p.Info == nil {
			return false
		}
		return RoutedThrough(p) > p.LMC().Count() || a.in.Used[p] && setForTrunk(p.Info.HOQLife)
	})
}
