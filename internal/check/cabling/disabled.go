package cabling

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// disabledPorts takes care not to warn of empty ports, which many sites disable.
func (a *Analysis) disabledPorts() {
	for p := range a.Fabric.Ports() {
		if !site.Disabled(p) || a.explained[p] != nil {
			continue
		}
		f := a.add(a.OnCable(p, report.Finding{Kind: PortDisabled, Summary: "the port is disabled",
			Advice: "no action is needed if it was disabled on purpose"}))
		a.explain(f, p)
		used, countersRead := a.in.Used[p]
		if a.InUse(p) || !countersRead {
			f.Severity = report.Warning
			f.Advice = "find out who took it out of service and why; 'ibportstate " + site.Operands(p) + " enable' brings it back"
		}
		if o, known := a.Occupant(p); known && p.Peer == nil {
			f.Summary += ", which takes down its link to " + a.occupantName(o)
			if far := a.Fabric.Node(o.GUID); far != nil {
				a.lostTrunk[far] = f
			}
		} else if used {
			f.Summary += ", and its counters show that it was in use"
		}
		if far := a.stillUp(p); far != nil {
			a.explain(f, far)
			a.claimed[far] = true
			f.Severity = report.Warning
			f.Ports, f.Cables = append(f.Ports, a.Ports(far)...), append(f.Cables, far)
			f.Evidence = append(f.Evidence, a.Label(far)+" seems to be the other end, and has not gone down yet")
		}
	}
}

// stillUp returns the far end of a link between switches that was disabled but has not gone down. That happens
// during a sweep, and lasts under ibsim. The far end would otherwise pass for a silent switch.
func (a *Analysis) stillUp(p *fabric.Port) *fabric.Port {
	if p.Peer != nil || p.Info.PortState == mad.PortDown || a.Facing(p) == site.ToHost {
		return nil
	}
	candidates := lists.Filter(Unanswered(a.Fabric), func(q *fabric.Port) bool {
		_, named := a.in.Occupants[q]
		return !named && q.Node != p.Node && a.explained[q] == nil && a.towardsSwitch(q) != site.Unknown
	})
	for _, q := range candidates {
		inSeat := func(own *fabric.Port) bool { return a.SeatOf(own.Peer) == a.SeatOf(q) }
		if len(candidates) == 1 || slices.ContainsFunc(site.CabledPortsOf(p.Node), inSeat) {
			return q
		}
	}
	return nil
}
