package local

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad/sysfs"
)

// PCIeDegraded is the kind of a PCIe link that holds an adapter back.
var PCIeDegraded = report.Kind{Name: "pcie_degraded", Rank: report.RankHosts + 20}

// pcieLink is a link on the way to the root, and all that crosses it.
type pcieLink struct {
	sysfs.PCIeHop
	own      bool // it is an adapter's, and not a PCIe switch's
	adapters []*adapter
	ports    []*Port
	// total is the rate of all those ports in Gb/s, and fastest that of one.
	total, fastest float64
}

// pcieLinks lists each link above the ports once. A Socket Direct port spreads its traffic over its links.
func pcieLinks(ports []*Port) (links []*pcieLink) {
	byLowerEnd := map[string]*pcieLink{}
	for _, p := range ports {
		functions := []*Port{p}
		if p.twin != nil {
			functions = append(functions, p.twin)
		}
		share := *cmp.Or(p.Gbps, new(0.0)) / float64(len(functions))
		for _, function := range functions {
			for i, hop := range function.adapter.path {
				device, _ := hop.Lower.Split()
				end := cmp.Or(device, function.Device)
				if byLowerEnd[end] == nil {
					byLowerEnd[end] = &pcieLink{PCIeHop: hop, own: i == 0}
					links = append(links, byLowerEnd[end])
				}
				l := byLowerEnd[end]
				l.adapters, l.ports = append(l.adapters, function.adapter), append(l.ports, p)
				l.total, l.fastest = l.total+share, max(l.fastest, share)
			}
		}
	}
	return links
}

// judge returns nil for a link that is not worth a note.
func (l *pcieLink) judge() *report.Finding {
	judge := l.judgeAbove
	if l.own {
		judge = l.judgeOwn
	}
	f := judge()
	if f == nil {
		return nil
	}
	adapters := lists.Distinct(l.adapters)
	f.Kind = PCIeDegraded
	f.Nodes = lists.Map(adapters, func(a *adapter) report.Node { return report.Node{Name: a.name, NodeGUID: a.guid} })
	f.Subject = words.Series(lists.Map(adapters, func(a *adapter) string { return a.name }))
	f.Evidence = slices.Insert(f.Evidence, 0, fmt.Sprintf("that carries %.0f Gb/s, and the ports need %g Gb/s", l.Link.Gbps(), l.total))
	return f
}

func (l *pcieLink) reaches(goal sysfs.PCIeLink) bool { return l.Link.Within(goal) == goal }

// judgeOwn takes a slot that is older or narrower than its adapter for the design, if it carries one port.
func (l *pcieLink) judgeOwn() *report.Finding {
	if l.reaches(l.LowerMax) {
		return nil
	}
	f := &report.Finding{
		Severity: report.Warning, Measures: l.measures(l.LowerMax),
		Summary: fmt.Sprintf("its PCIe link runs at %s, of a possible %s", l.Link, l.LowerMax),
		Advice:  "check with 'lspci -vv' what the slot offers; if it offers more, reseat the adapter and its riser",
	}
	if l.UpperMax != nil {
		f.Evidence = []string{fmt.Sprintf("the slot, %s, offers %s", l.Upper, l.UpperMax)}
		f.Advice = "reseat the adapter and its riser, and check the slot's settings in the BIOS"
	}
	switch byDesign := l.reaches(l.Best()); {
	case byDesign && l.Link.Gbps() >= l.fastest:
		f.Severity, f.Advice = report.Info, "no action is needed; the slot offers no more"
	case byDesign:
		f.Advice = "move the adapter to a faster slot, or silence this finding if that is the host's design"
	case l.Link.Lanes >= l.Best().Lanes && l.Link.Gbps() >= l.total:
		f.Severity, f.Advice = report.Info, "no action is needed while it carries the ports"
	}
	return f
}

// judgeAbove calls no link a fault that runs at the best of its ends. A GPU on the same switch reaches the adapter
// without it, so many hosts are built with less than the ports could take.
func (l *pcieLink) judgeAbove() *report.Finding {
	best := l.Best()
	where := fmt.Sprintf("the PCIe link above the switch at %s runs at %s", l.Lower, l.Link)
	f := &report.Finding{Measures: l.measures(best)}
	switch {
	case !l.reaches(best):
		f.Summary = fmt.Sprintf("%s, of a possible %s", where, best)
		f.Advice = fmt.Sprintf("look at it with 'lspci -vv -s %s'; reseat the riser or the cable of that switch", l.Lower)
		if l.Link.Gbps() < l.total {
			f.Severity = report.Warning
		}
	case l.Link.Gbps() < l.fastest:
		f.Summary, f.Advice = where+", which is the best of its ends", "no action is needed; it limits only traffic that leaves that switch"
	default:
		return nil
	}
	return f
}

func (l *pcieLink) measures(goal sysfs.PCIeLink) []report.Measure {
	at := &report.Place{Name: l.adapters[0].name, NodeGUID: l.adapters[0].guid}
	return []report.Measure{
		report.Compared(at, "pcie_lanes", l.Link.Lanes, goal.Lanes),
		report.Compared(at, "pcie_gtps", l.Link.GTps, goal.GTps),
	}
}
