package check

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/paths"
	"ibkit/internal/text/natural"
)

const reroute = "have the subnet manager route again (for OpenSM: pkill -HUP opensm)"

// routes judges the forwarding tables. It comes after the rules for links, whose findings explain some broken routes.
func (j *judge) routes() {
	switch {
	case j.partialFile():
		j.skip(topicRoutes, j.notInFile())
		return
	case !j.Routed:
		j.skip(topicRoutes, "the forwarding tables were not read")
		return
	}
	ends := paths.Ends(j.Fabric)
	audit := paths.Inspect(j.Fabric, j.tiers, ends)
	// The routes of other hosts may be broken without harm to a job, but their load and their deadlocks are shared.
	cycle, lopsided := audit.CreditLoop, audit.Lopsided
	if j.Job != nil {
		audit = paths.Inspect(j.Fabric, j.tiers, j.Job.among(ends))
	}
	if audit.Unknown > 0 {
		j.skip(topicRoutes, pairShare(audit.Unknown, audit.Pairs)+" meet a table that was not read or a silent node")
	}
	for _, b := range audit.Circles {
		j.routingLoop(b, audit.Pairs)
	}
	for _, b := range audit.Holes {
		j.tableHole(b, audit.Pairs)
	}
	j.deadEnds(audit.DeadEnds, audit.Pairs)
	j.creditLoop(cycle, ends)
	j.unbalanced(lopsided)
}

func (j *judge) jobPairs(pairs int) *int {
	if j.Job == nil {
		return nil
	}
	return &pairs
}

func pairShare(some, all int) string {
	return thousands(some) + " of " + count(all, "adapter pair", "adapter pairs")
}

func (j *judge) routingLoop(b paths.Break, pairs int) {
	f := j.brokenRoutes(b)
	f.Kind = RoutingLoop
	f.Summary = fmt.Sprintf("packets for %s go round in a circle, which cuts %s", j.receivers(b), pairShare(b.Pairs, pairs))
	f.Evidence = append(f.Evidence, j.example(b.Example)+" circles "+j.circle(b.Example.Exits))
	j.add(f)
}

func (j *judge) tableHole(b paths.Break, pairs int) {
	f := j.brokenRoutes(b)
	f.Kind = Unreachable
	f.Summary = fmt.Sprintf("no route to %s, which cuts %s", j.receivers(b), pairShare(b.Pairs, pairs))
	end := " ends at " + j.name(b.Example.At) + ", whose table has no way on for that LID"
	if len(b.Example.Exits) > 0 {
		end = " goes to the wrong port, over " + j.cableLabel(b.Example.Exits[0])
	}
	f.Evidence = append(f.Evidence, j.example(b.Example)+end)
	j.add(f)
}

// brokenRoutes begins a finding. It names switches and no cables, since the fault is in their tables.
func (j *judge) brokenRoutes(b paths.Break) Finding {
	f := Finding{Severity: Error, Weight: float64(b.Pairs), Pairs: j.jobPairs(b.Pairs), Advice: fmt.Sprintf(
		"follow it with 'ibtracert %d %d'; %s, and if it stays, read its log and check its routing engine", b.Example.From.LID(), b.Example.LID, reroute)}
	f.Measures = []Measure{figure(nil, quantityCutPairs, b.Pairs)}
	var names []string
	for _, n := range b.Switches {
		f.Nodes = append(f.Nodes, Node{Name: j.name(n), NodeGUID: new(n.GUID()), At: n})
		names = append(names, j.name(n))
	}
	f.Subject = firstFew(names)
	return f
}

func (j *judge) receivers(b paths.Break) string {
	var names []string
	for _, p := range b.Receivers {
		names = append(names, j.name(p.Node))
	}
	return firstFew(names)
}

// firstFew words names in their natural order.
func firstFew(names []string) string {
	return series(slices.SortedFunc(slices.Values(names), natural.Compare))
}

func (j *judge) example(r paths.Route) string {
	return fmt.Sprintf("the route from %s to %s (LID %d)", j.name(r.From.Node), j.name(r.To.Node), r.LID)
}

// circle names the ports by which a cycle leaves its switches, and comes back to the first.
func (j *judge) circle(exits []*fabric.Port) string {
	var text strings.Builder
	for _, p := range exits {
		text.WriteString(j.label(p) + " > ")
	}
	return text.String() + j.name(exits[0].Node)
}

// blocks reports whether a finding says that its ports carry no data.
func (f *Finding) blocks() bool {
	return f.Kind == LinkStuck || f.Kind == PortDisabled || slices.Contains(f.Also, LinkStuck) || f.Kind.loss()
}

func (k Kind) loss() bool {
	return k == MissingCable || k == MissingNode || k == MissingUplinks || k == MissingSwitch
}

// deadEnds reports routes that lead into idle ports. Where a finding says why the port is idle, that gains the
// count, unless either is silenced. The rest have one cause, however many they are: the tables are older than the cabling.
func (j *judge) deadEnds(ends []paths.DeadEnd, pairs int) {
	if len(ends) == 0 {
		return
	}
	blocked := map[*fabric.Port]*Finding{}
	for _, f := range filtered(j.report.Findings, func(f *Finding) bool { return f.blocks() && !j.Settings.hides(f) }) {
		for _, p := range f.Ports {
			blocked[p.At] = f
		}
	}
	causes, endsOf := groupBy(ends, func(end paths.DeadEnd) *Finding { return blocked[end.Port] })
	for _, cause := range causes {
		ports, lost := mapped(endsOf[cause], func(end paths.DeadEnd) *fabric.Port { return end.Port }), 0
		for _, end := range endsOf[cause] {
			lost += end.Pairs
		}
		f := Finding{
			Kind: Unreachable, Severity: Error, Subject: firstFew(mapped(ports, j.label)), Ports: j.ports(ports...), Weight: float64(lost), Pairs: j.jobPairs(lost),
			Summary:  fmt.Sprintf("routes lead into %s, which cuts %s", count(len(ports), "port that is down", "ports that are down"), pairShare(lost, pairs)),
			Advice:   "a subnet manager routes round a lost link within seconds, so check again; if it stays, " + reroute,
			Measures: []Measure{figure(nil, quantityCutPairs, lost)},
		}
		if cause == nil || j.Settings.hides(&f) {
			j.add(f)
			continue
		}
		cause.absorb(&f)
		cause.Evidence = append(cause.Evidence, "the routes of "+pairShare(lost, pairs)+" lead into it")
		if cause.Kind.loss() {
			cause.Evidence, cause.Pairs = append(cause.Evidence, f.Advice), f.Pairs
		}
	}
}

func (j *judge) creditLoop(cycle, ends []*fabric.Port) {
	if cycle == nil {
		return
	}
	f := Finding{
		Kind: CreditLoop, Severity: Warning,
		Summary: fmt.Sprintf("routes make a credit loop of %d links, which can deadlock under load", len(cycle)),
		Advice:  "use a routing engine that avoids credit loops (updn or ftree on a tree; nue, dfsssp or torus-2QoS on other shapes), or remove the cable that closes the loop",
	}
	var names []string
	oneLane := true
	for _, p := range cycle {
		f.Ports, names = append(f.Ports, j.ports(p, p.Peer)...), append(names, j.name(p.Node))
		oneLane = oneLane && p.Info != nil && p.Info.OperationalVLs.Count() == 1
	}
	lanes := "this assumes that all traffic shares one VL; it is harmless if the routing engine (lash, dfsssp, nue, torus-2QoS) puts these routes on different VLs"
	if oneLane {
		lanes = "these links run only VL0, so no routing engine can keep the routes apart"
	}
	f.Subject = firstFew(names)
	f.Evidence = []string{"each port waits for the next: " + j.circle(cycle) + " (there may be other loops)"}
	f.Evidence = slices.Concat(f.Evidence, j.wrongTurn(cycle, ends), []string{lanes})
	j.add(f)
}

// wrongTurn names a route of the cycle that goes down and then up again. In a tree, that is what closes it.
func (j *judge) wrongTurn(cycle, ends []*fabric.Port) []string {
	for i, down := range cycle {
		up := cycle[(i+1)%len(cycle)]
		if !j.tiers.IsUplink(down.Peer) || !j.tiers.IsUplink(up) {
			continue
		}
		if r := paths.Through(j.Fabric, ends, down, up); r != nil {
			return []string{fmt.Sprintf("%s goes down to %s and up again: see 'ibtracert %d %d'", j.example(*r), j.name(r.At), r.From.LID(), r.LID)}
		}
	}
	return nil
}

// unbalanced makes one finding of all the switches, since one routing engine has filled their tables. Above
// the leaves it is only information: minhop and updn do that to every regular tree of three tiers.
func (j *judge) unbalanced(spreads []paths.Spread) {
	const shown = 3
	if len(spreads) == 0 {
		return
	}
	f := Finding{
		Kind: UnbalancedRoutes, Severity: Warning,
		Advice: reroute + ", or use an engine that balances a tree, such as ftree; under adaptive routing this does not matter",
	}
	if leaves := slices.DeleteFunc(slices.Clone(spreads), func(s paths.Spread) bool { return j.tiers.Of(s.Switch) > fabric.Leaf }); len(leaves) > 0 {
		spreads = leaves
	} else {
		f.Severity = Info
		f.Advice = "minhop and updn do this above the leaves, at a cost in bandwidth; ftree, or OpenSM's scatter_ports, spreads the routes; under adaptive routing this does not matter"
	}
	f.Summary = "routes are spread badly over the uplinks of " + count(len(spreads), "switch", "switches")
	var names []string
	for i, s := range spreads {
		f.Ports, names = append(f.Ports, j.cable(s.Worst.Port)...), append(names, j.name(s.Switch))
		f.Measures = append(f.Measures, compared(j.atPort(s.Worst.Port), quantityDestinations, float64(s.Worst.LIDs), math.Ceil(s.Worst.Fair)))
		if i < shown {
			f.Evidence = append(f.Evidence, j.spread(s))
		}
	}
	f.Subject = firstFew(names)
	j.add(f)
}

func (j *judge) spread(s paths.Spread) string {
	text := fmt.Sprintf("%s carries %s, where its share is %.0f",
		j.cableLabel(s.Worst.Port), count(s.Worst.LIDs, "destination", "destinations"), math.Ceil(s.Worst.Fair))
	idle := 0
	for _, u := range s.Uplinks {
		if u.LIDs == 0 {
			idle++
		}
	}
	if idle > 0 {
		text += fmt.Sprintf("; unused uplinks: %d of %d", idle, len(s.Uplinks))
	}
	return text
}
