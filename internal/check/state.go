package check

import (
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

func stuck(p *fabric.Port) bool {
	return p.Up() && (p.Info.PortState == mad.PortInit || p.Info.PortState == mad.PortArmed)
}

func disabled(p *fabric.Port) bool {
	return p.Number != 0 && p.Info != nil && p.Info.PhysState == mad.PhysDisabled
}

func active(p *fabric.Port) bool { return p.Info != nil && p.Info.PortState == mad.PortActive }

func (j *judge) localPort() {
	p := j.Fabric.Start
	if p == nil || p.Node.IsSwitch() || p.Info == nil || p.Up() || p.Peer != nil {
		return
	}
	j.explained[p] = j.addOnCable(p, Finding{
		Kind: LocalPortDown, Severity: Error,
		Summary: fmt.Sprintf("this host's port is down (%s), so nothing else can be seen", p.Info.PhysState),
		Advice:  "check its cable and the switch's port, or choose another port with -C and -P",
	})
	j.skip(topicFabric, "the local port is down")
}

func (j *judge) stuckLinks() {
	if j.listing() {
		j.skip(topicLinkStates, notInListing)
		return
	}
	for a, b := range j.Fabric.Links() {
		if !stuck(a) {
			a, b = b, a
		}
		if stuck(a) {
			j.addOnCable(a, Finding{
				Kind: LinkStuck, Severity: Error, cause: j.unconfiguredBecause(a, b),
				Summary:  fmt.Sprintf("the link is up but stuck in %s, so it carries no data", a.Info.PortState),
				Advice:   "if it is still so after the subnet manager's next sweep, look for this port in its log",
				Measures: []Measure{stateMeasure(j.atPort(a), a.Info.PortState)},
			})
		}
	}
}

func stateMeasure(at *Place, state mad.PortState) Measure {
	return comparedText(at, quantityState, state.String(), mad.PortActive.String())
}

// unconfiguredBecause returns the finding that says why no subnet manager has set these ports up, if there is one.
func (j *judge) unconfiguredBecause(ports ...*fabric.Port) *Finding {
	for _, p := range ports {
		if f := j.shunned[p.Node]; f != nil {
			return f
		}
	}
	return j.unmanaged
}

// inUse reports whether a port without a link is known to have had one, or to be meant for one.
func (j *judge) inUse(p *fabric.Port) bool {
	_, remembered := j.occupant(p)
	return p.Peer != nil || remembered || j.Used[p] || j.tiers.Of(p.Node) < j.tiers.Top() && j.facing(p) == up
}

// disabledPorts takes care not to warn of empty cages, which many sites disable.
func (j *judge) disabledPorts() {
	for p := range j.Fabric.Ports() {
		if !disabled(p) || j.explained[p] != nil {
			continue
		}
		f := Finding{Kind: PortDisabled, Summary: "the port is disabled", Advice: "nothing, if that is meant"}
		used, known := j.Used[p]
		if j.inUse(p) || !known {
			f.Severity = Warning
			f.Advice = fmt.Sprintf("find out who took it out of service and why; 'ibportstate %s %d enable' brings it back", address(p), p.Number)
		}
		if o, ok := j.occupant(p); ok && p.Peer == nil {
			f.Summary += ", which cuts its link to " + o.Name
		} else if used {
			f.Summary += ", and its counters show that it was in use"
		}
		added := j.addOnCable(p, f)
		j.explained[p] = added
		if far := j.stillUp(p); far != nil {
			added.Severity, j.explained[far], j.claimed[far] = Warning, added, true
			added.Ports, added.cables = append(added.Ports, j.ports(far)...), append(added.cables, far)
			added.Evidence = append(added.Evidence, j.label(far)+" seems to be the other end, and has not gone down yet")
		}
	}
}

// stillUp returns the far end of a link between switches that was disabled but has not gone down. That happens
// during a sweep, and lasts under ibsim. The far end would otherwise pass for a silent switch.
func (j *judge) stillUp(p *fabric.Port) *fabric.Port {
	if p.Peer != nil || p.Info.PortState == mad.PortDown || j.facing(p) == toHost {
		return nil
	}
	candidates := filtered(unanswered(j.Fabric), func(q *fabric.Port) bool {
		_, named := j.Occupants[q]
		return !named && q.Node != p.Node && j.explained[q] == nil && j.towardsSwitch(q) != nowhere
	})
	for _, q := range candidates {
		inSeat := func(own *fabric.Port) bool { return own.Peer != nil && j.seatOf(own.Peer) == j.seatOf(q) }
		if len(candidates) == 1 || slices.ContainsFunc(slices.Collect(p.Node.Ports()), inSeat) {
			return q
		}
	}
	return nil
}

// address gives the operands by which a command reaches p's node.
func address(p *fabric.Port) string {
	if p.LID().Unicast() {
		return fmt.Sprint(uint16(p.LID()))
	}
	return "-D " + p.Route().Path.String()
}

// mismatchedLinks compares the settings that the two ends of a link must share.
func (j *judge) mismatchedLinks() {
	for a, b := range j.Fabric.Links() {
		if !active(a) || !active(b) || internal(a) {
			continue
		}
		a = j.nearEnd(a)
		b = a.Peer
		var differences []string
		var measures []Measure
		compare := func(what string, q Quantity, x, y int) {
			if x != y && x != 0 && y != 0 {
				differences = append(differences, fmt.Sprintf("%s (%d against %d)", what, x, y))
				measures = append(measures, figure(j.atPort(a), q, x), figure(j.atPort(b), q, y))
			}
		}
		compare("the MTU", quantityMTU, a.Info.NeighborMTU.Bytes(), b.Info.NeighborMTU.Bytes())
		compare("the number of VLs", quantityVLs, a.Info.OperationalVLs.Count(), b.Info.OperationalVLs.Count())
		if len(differences) > 0 {
			j.addOnCable(a, Finding{
				Kind: LinkMismatch, Severity: Warning, Measures: measures,
				Summary:  "the two ends disagree on " + series(differences),
				Evidence: []string{"packets that only one end allows are dropped"},
				Advice:   fmt.Sprintf("'ibportstate %s %d reset' has the subnet manager set both ends again", address(a), a.Number),
			})
		}
	}
}
