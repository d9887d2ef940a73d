package local

import (
	"cmp"
	"fmt"

	"ibkit/internal/check/report"
)

// PCIeDegraded is the kind of a slot that is slower than its adapter.
var PCIeDegraded = report.Kind{Name: "pcie_degraded", Rank: report.RankHosts + 20}

// pcie judges the slot of one device, given its ports. An older slot that still carries them is not a fault.
func pcie(ports []*Port) []*report.Finding {
	p := ports[0]
	if p.PCIe == nil || p.MaxPCIe == nil {
		return nil
	}
	allLanes := p.PCIe.Lanes >= p.MaxPCIe.Lanes
	if allLanes && p.PCIe.GTps >= p.MaxPCIe.GTps {
		return nil
	}
	needed := 0.0
	for _, p := range ports {
		needed += *cmp.Or(p.Gbps, new(0.0))
	}
	at := &report.Place{Name: p.Device, NodeGUID: p.guid}
	f := &report.Finding{
		Kind: PCIeDegraded, Severity: report.Warning, Subject: p.Device, Nodes: []report.Node{{Name: p.Device, NodeGUID: p.guid}},
		Summary:  fmt.Sprintf("its PCIe link runs at %s, of a possible %s", p.PCIe, p.MaxPCIe),
		Evidence: []string{fmt.Sprintf("that carries %.0f Gb/s, and its links run at %g Gb/s", p.PCIe.Gbps(), needed)},
		Advice:   "see with 'lspci -vv' what the slot offers; if it offers more, reseat the adapter and its riser",
		Measures: []report.Measure{
			report.Compared(at, "pcie_lanes", p.PCIe.Lanes, p.MaxPCIe.Lanes),
			report.Compared(at, "pcie_gtps", p.PCIe.GTps, p.MaxPCIe.GTps),
		},
	}
	if allLanes && p.PCIe.Gbps() >= needed {
		f.Severity, f.Advice = report.Info, "nothing, if the slot is of an older generation"
	}
	return []*report.Finding{f}
}
