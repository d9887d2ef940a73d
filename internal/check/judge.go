package check

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/namemap"
	"ibkit/internal/natural"
)

// Options says how to judge. The zero value is right for most fabrics.
type Options struct {
	Names namemap.Map
	// Job, if set, narrows the report to what its hosts meet.
	Job *Job
}

// rules are the checks. Each adds findings, or says why it cannot run. A rule may leave out what the findings
// of earlier ones explain.
var rules = []func(*judge){
	(*judge).stuckLinks,
	(*judge).routes,
}

// judge is one run of the rules.
type judge struct {
	*Observations
	Options
	tiers  *fabric.Tiers
	report Report
}

// Judge applies the checks. It changes nothing in o, and does no I/O.
func Judge(o *Observations, options Options) *Report {
	j := &judge{Observations: o, Options: options, tiers: o.Fabric.Tiers()}
	for _, rule := range rules {
		rule(j)
	}
	slices.SortStableFunc(j.report.Findings, worstFirst)
	j.narrow()
	j.cover()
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

// skip records that a check could not run, which makes the report incomplete.
func (j *judge) skip(check, reason string) {
	j.report.Coverage.Skipped = append(j.report.Coverage.Skipped, Skip{Check: check, Reason: reason})
}
