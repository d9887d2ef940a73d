package check

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// managers counts the masters. Without their own word, a master is a port that runs a subnet manager and that
// other ports name as theirs.
func (j *judge) managers() {
	if j.listing() {
		j.skip(topicManagers, notInListing)
		return
	}
	if j.explained[j.Fabric.Start] != nil {
		return
	}
	followers := census[mad.LID]{}
	for p := range j.Fabric.EndPorts() {
		if p.Info != nil {
			followers[p.Info.MasterSMLID]++
		}
	}
	candidates := filtered(slices.Collect(j.Fabric.EndPorts()), (*fabric.Port).RunsSM)
	masters := filtered(candidates, func(p *fabric.Port) bool {
		if j.Managers == nil {
			return followers[p.LID()] > 0 && p.LID().Unicast()
		}
		return j.Managers[p].State == mad.SMMaster
	})
	last := followers.commonest(cmp.Compare)
	switch {
	case len(masters) > 1:
		j.severalMasters(masters, followers)
	case len(masters) == 1:
	case last.Unicast() && j.Fabric.PortByLID(last) == nil && len(j.Fabric.Gaps) > 0:
		j.skip(topicManagers, fmt.Sprintf("the master, at LID %d, is in the part that could not be read", last))
	default:
		j.noMaster(candidates, j.Fabric.PortByLID(last))
	}
}

func (j *judge) severalMasters(masters []*fabric.Port, followers census[mad.LID]) {
	f := Finding{
		Kind: ManyMasters, Severity: Error, Subject: series(mapped(masters, j.label)), Ports: j.ports(masters...),
		Summary: fmt.Sprintf("%d subnet managers act as master, and undo each other's work", len(masters)),
		Advice:  "stop all but one; they settle it themselves only if they share the SM_Key and can reach each other",
	}
	for _, p := range masters {
		line := fmt.Sprintf("%s (LID %d) is followed by %s", j.label(p), p.LID(), count(followers[p.LID()], "port", "ports"))
		if info, ok := j.Managers[p]; ok {
			line += fmt.Sprintf(", and has priority %d", info.Priority)
		}
		f.Evidence = append(f.Evidence, line)
	}
	j.rivalry = j.add(f)
}

func (j *judge) noMaster(candidates []*fabric.Port, last *fabric.Port) {
	f := Finding{
		Kind: NoMaster, Severity: Error, Subject: "the subnet", Ports: j.ports(candidates...),
		Summary: "no subnet manager is master, so no link that comes up is set up, and none that fails is routed round",
		Advice:  "start one, such as opensm; if one runs, read its log",
	}
	for _, p := range candidates {
		state := "does not answer"
		if info, ok := j.Managers[p]; ok {
			state = "is in the state " + info.State.String()
		} else if j.Managers == nil {
			state = "is followed by no port"
		}
		f.Evidence = append(f.Evidence, "the one on "+j.label(p)+" "+state)
	}
	if last != nil && !last.RunsSM() {
		f.Ports, f.Evidence = append(f.Ports, j.ports(last)...), append(f.Evidence, "the last one ran on "+j.label(last))
	}
	waiting := 0
	for a, b := range j.Fabric.Links() {
		if stuck(a) || stuck(b) {
			waiting++
		}
	}
	if waiting > 0 {
		f.Evidence = append(f.Evidence, count(waiting, "link waits", "links wait")+" to be set up")
	}
	j.unmanaged = j.add(f)
}
