package check

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/names/namemap"
	"ibkit/internal/offline/cables"
	"ibkit/internal/text/natural"
)

// Options says how to judge. The zero value is right for most fabrics.
type Options struct {
	Names    namemap.Map
	Settings Settings
	// Plan, if it has cables, takes the place of what the tiers suggest for the switches that it names.
	Plan []cables.Cable
	// Job, if set, narrows the report to what its hosts meet.
	Job *Job
}

// rules are the checks. Each adds findings, or says why it cannot run. A rule may leave out what the findings
// of earlier ones explain.
var rules = []func(*judge){
	(*judge).layPlan, (*judge).recall, (*judge).localPort, (*judge).disabledPorts, (*judge).silentNodes,
	(*judge).managers, (*judge).duplicateGUIDs, (*judge).duplicateLIDs, (*judge).missingLIDs,
	(*judge).stuckLinks, (*judge).degradedLinks, (*judge).mismatchedLinks, (*judge).counters,
	(*judge).comparePlan, (*judge).sameTierLinks, (*judge).lostLinks, (*judge).rails, (*judge).uplinks,
	(*judge).routes, (*judge).firmwareOutliers,
}

// judge is one run of the rules.
type judge struct {
	*Observations
	Options
	tiers  *fabric.Tiers
	report Report

	// What rules leave for later ones.
	unmanaged, rivalry *Finding                  // that there is no master, or several
	shunned            map[*fabric.Node]*Finding // why a subnet manager cannot set a node up
	explained          map[*fabric.Port]*Finding // why a port lacks the link that it should have
	claimed            map[*fabric.Port]bool     // those of explained that stand for a missing uplink
	planned            map[*fabric.Port]Occupant // what the plan has behind ports without a known peer
	history            map[*fabric.Port]*history // nil if no counters were read
	plan               *comparison               // nil without a plan
	past               *past                     // nil without the graph of a snapshot
	departed           map[adapterName]bool      // the adapters that a finding says have gone since then
	absent             []fabric.Tier             // those that lack a switch
	railed             bool                      // hosts have their adapters on different leaves
	darkSwitch         bool                      // a switch is silent
	damaged            bool                      // some link takes errors
	seating            censuses[seat, direction] // see seats
}

// Judge applies the checks. It changes nothing in o, and does no I/O.
func Judge(o *Observations, options Options) *Report {
	j := &judge{
		Observations: o, Options: options, tiers: o.Fabric.Tiers(),
		shunned: map[*fabric.Node]*Finding{}, explained: map[*fabric.Port]*Finding{}, claimed: map[*fabric.Port]bool{}, planned: map[*fabric.Port]Occupant{},
		departed: map[adapterName]bool{},
	}
	for _, rule := range rules {
		rule(j)
	}
	j.silence()
	j.fold()
	slices.SortStableFunc(j.report.Findings, worstFirst)
	slices.SortStableFunc(j.report.Silenced, worstFirst)
	j.narrow()
	j.cover()
	j.report.Verdict = verdictOn(j.report.Findings, j.report.Coverage.Complete)
	return &j.report
}

func worstFirst(a, b *Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Kind.rank(), b.Kind.rank()),
		cmp.Compare(b.Weight, a.Weight), natural.Compare(a.Subject, b.Subject))
}

// add reports a finding. Unless it has a Subject, that is made of its first cable or else its first node.
func (j *judge) add(f Finding) *Finding {
	switch {
	case f.Subject != "":
	case len(f.Ports) > 0:
		f.Subject = j.cableLabel(f.Ports[0].At)
	case len(f.Nodes) > 0:
		f.Subject = f.Nodes[0].Name
	}
	j.report.Findings = append(j.report.Findings, &f)
	return &f
}

// addOnCable reports a fault of p's cable, which may be folded with its other faults.
func (j *judge) addOnCable(p *fabric.Port, f Finding) *Finding {
	f.Ports, f.cables = j.cable(p), []*fabric.Port{j.nearEnd(p)}
	return j.add(f)
}
