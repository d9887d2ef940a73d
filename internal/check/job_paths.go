package check

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/internal/paths"
)

// needJobPaths finds the cables that a job can use, so that the counters and signals of the others are not read. It
// must be named after needRoutes.
var needJobPaths = &need{Read: func(r *reader) error {
	job := r.scope.Job
	if job == nil || len(job.ports) == 0 || slices.ContainsFunc(r.scope.Plan, namesCage) {
		return nil
	}
	ends := job.among(paths.Ends(r.Fabric))
	used, known := paths.Taken(r.Fabric, ends)
	switch {
	case !known:
		used = append(used, lists.Filter(r.Fabric.CabledPorts(), site.BetweenSwitches)...)
	case !r.scope.StaticRoutes:
		used = append(used, paths.TakenShortest(r.Fabric, ends)...)
	}
	used = append(used, job.among(r.Fabric.CabledPorts())...)
	if r.scope.wholeNodes {
		used = append(used, lists.FlatMap(site.NodesOf(lists.FlatMap(used, site.Ends)), site.CabledPortsOf)...)
	}
	used = append(used, cabling.Unanswered(r.Fabric)...) // the node behind may be one of the job's
	r.JobPaths = lists.Set(lists.FlatMap(used, site.Ends))
	return nil
}}

// Among returns the scope with only the counters and signals of the nodes on the tables' routes among some ports. All
// links of those nodes are read, since they show whether a fault is the cable's or the node's. Its Job is only for [Gather].
func (s Scope) Among(ports []*fabric.Port) Scope {
	s.Job, s.StaticRoutes, s.wholeNodes = &Job{ports: lists.Set(ports)}, true, true
	return s
}

// namesCage reports whether a planned cable can only be found by the labels of a switch, which are read with the signals.
func namesCage(c cables.Cable) bool { return c.A.Cage != "" || c.B.Cage != "" }

// isWatched reports whether the counters and the signal of a port with a link are wanted.
func (o *Observations) isWatched(p *fabric.Port) bool { return o.JobPaths == nil || o.JobPaths[p] }

func (o *Observations) watchedPorts() []*fabric.Port {
	return lists.Filter(o.Fabric.CabledPorts(), o.isWatched)
}

func (o *Observations) hasWatchedPort(n *fabric.Node) bool {
	return slices.ContainsFunc(slices.Collect(n.Ports()), o.isWatched)
}
