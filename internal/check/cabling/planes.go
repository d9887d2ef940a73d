package cabling

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/natural"
	"ibkit/internal/text/words"
)

// lostPlanes explains the ports without a known peer whose cables work in other planes. Those planes tell where each
// cable leads, so no plan is needed. If the switch there lacks a chip, that is the cause; otherwise it is the cable.
func (a *Analysis) lostPlanes() {
	usual := a.usualPlanes()
	if usual == 0 {
		return
	}
	lacksChip := func(n *fabric.Node) bool { return a.Chips(n) != nil && len(a.Chips(n)) < usual }
	silent := lists.Set(Unanswered(a.Fabric))
	var toChips []*fabric.Port
	for p := range a.Fabric.Ports() {
		working := a.workingPlane(p)
		switch {
		case working == nil:
		case lacksChip(working.Peer.Node) && (silent[p] || site.Idle(p)):
			toChips = append(toChips, p)
		case site.Idle(p) && a.explained[p] == nil && !working.JoinsPlanes():
			a.lostPlaneOfCable(p, working, lacksChip(p.Node))
		}
	}
	toChips = lists.Filter(toChips, func(p *fabric.Port) bool { return a.explained[p] == nil })
	boxes, portsTo := lists.GroupBy(toChips, func(p *fabric.Port) *fabric.Node { return a.FirstChip(a.workingPlane(p).Peer.Node) })
	for _, box := range boxes {
		a.lostChip(box, portsTo[box], usual)
	}
}

// usualPlanes returns how many chips the largest switch of planes should have, or 0 if there is none.
func (a *Analysis) usualPlanes() (most int) {
	for _, n := range a.Fabric.Nodes {
		most = max(most, len(a.Chips(n)))
	}
	if most == 0 {
		return 0
	}
	return 1 << bits.Len(uint(most-1)) // a cable is split in two or in four
}

// workingPlane returns another plane of p's connector whose far end is known, if that of p is not. An older device
// takes all its lanes from one chip, and leaves the port of the others empty by design.
func (a *Analysis) workingPlane(p *fabric.Port) *fabric.Port {
	if p.Peer != nil || p.Number == 0 || p.Info == nil && !a.Listing() {
		return nil
	}
	for _, chip := range a.Chips(p.Node) {
		if q := chip.Port(p.Number); q != nil && q.Peer != nil && (q.IsPlane() || q.JoinsPlanes()) {
			return q
		}
	}
	return nil
}

// lostPlaneOfCable reports p's cable. If p's switch lacks a chip, some of the ports at the far end are down for that reason.
func (a *Analysis) lostPlaneOfCable(p, working *fabric.Port, lacksChip bool) {
	far, planes := working.Peer, p.Planes()
	down := lists.Filter(planes, site.Idle)
	farDown := lists.Filter(far.Planes(), site.Idle)
	if lacksChip {
		farDown = nil
	}
	ports := slices.Concat(down, farDown)
	if i := slices.IndexFunc(ports, func(q *fabric.Port) bool { return a.explained[q] != nil }); i >= 0 {
		a.explain(a.explained[ports[i]], lists.Filter(ports, a.vacant)...) // one end is disabled
		return
	}
	if isSplit(working, planes) {
		return
	}
	near := a.NearEnd(working)
	f := a.add(report.Finding{
		Kind: LostPlane, Severity: report.Warning, Weight: float64(len(down)),
		Subject: a.Label(a.Connector(near)) + " - " + a.Label(a.Connector(near.Peer)),
		Ports:   a.Ports(ports...), Cables: []*fabric.Port{near},
		Summary:  fmt.Sprintf("the cable has a link in only %d of its %d planes", len(planes)-len(down), len(planes)),
		Evidence: []string{"these ports of the switch chips are down: " + a.chipLabels(ports)},
		Advice:   "clean and reseat the cable at both ends; if the plane stays down, replace it",
	})
	if !far.Node.IsSwitch() {
		f.Ports = append(f.Ports, a.Ports(far)...)
	}
	a.explain(f, ports...)
}

// chipLabels is Labels in order of name.
func (a *Analysis) chipLabels(ports []*fabric.Port) string {
	return a.Labels(slices.SortedStableFunc(slices.Values(ports), func(p, q *fabric.Port) int {
		return natural.Compare(a.Name(p.Node), a.Name(q.Node))
	}))
}

// switchName leaves out the slot, as in "leaf14/U2", which a chip has in its name unless it is the first.
func (a *Analysis) switchName(chip *fabric.Node) string {
	name, _, _ := strings.Cut(a.Name(chip), "/U")
	return name
}

// isSplit reports whether a cable leads to an adapter that has all its planes, though the switch has more.
func isSplit(working *fabric.Port, planes []*fabric.Port) bool {
	far := working.Peer
	return !far.Node.IsSwitch() && len(far.Planes()) >= min(int(far.Node.Info.NumPorts), len(planes))
}

// lostChip reports a switch that lacks a plane. The ports are those that led to its chip.
func (a *Analysis) lostChip(box *fabric.Node, ports []*fabric.Port, usual int) {
	wasThere := func(p *fabric.Port) bool { return a.FirstChip(p.Node) != box || p.Up() || a.in.Used[p] }
	if !slices.ContainsFunc(ports, wasThere) {
		return // a smaller switch does not use all its internal ports
	}
	f := report.Finding{
		Kind: LostPlane, Severity: report.Warning, Weight: float64(len(ports)),
		Subject: a.switchName(box), Nodes: a.Nodes(a.Chips(box)...), Ports: a.Ports(ports...),
		Summary:  fmt.Sprintf("only %d of its %d planes are on the fabric, so a chip seems to be off", len(a.Chips(box)), usual),
		Evidence: []string{words.Count(len(ports), "link to that chip is", "links to that chip are") + " down: " + a.chipLabels(ports)},
		Advice:   "read the switch's log, and restart it if the chip does not come back",
	}
	if slices.ContainsFunc(ports, (*fabric.Port).Up) {
		f.Kind, f.Severity = SilentNode, report.Error
		f.Summary = fmt.Sprintf("only %d of its %d planes answer, though the links of another are up", len(a.Chips(box)), usual)
		f.Evidence = []string{"that chip is connected to " + a.chipLabels(ports)}
		a.HasSilentSwitch = true
	}
	a.fill(a.add(f), ports)
}
