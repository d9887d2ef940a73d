package check

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/text/words"
)

const (
	routesNotRead = "the forwarding tables were not read"
)

// The kinds of routesRule.
var (
	RoutingLoop      = report.Kind{Name: "routing_loop", Rank: report.RankRoutes}
	Unreachable      = report.Kind{Name: "unreachable", Rank: report.RankRoutes + 10, Parts: report.ByPlace}
	UnbalancedRoutes = report.Kind{Name: "unbalanced_routes", Rank: report.RankSymptoms + 30, Parts: report.ByCable}
)

const quantityCutPairs report.Quantity = "cut_pairs"

var needRoutes = &need{
	Read: func(r *reader) error {
		switches := lists.Filter(r.Fabric.Switches(), func(n *fabric.Node) bool { return n.Switch != nil })
		gaps, err := fabric.ReadUnicast(r.ctx, r.client, switches, fabric.TableOptions{Options: r.scope.Options})
		r.Routed = r.keep(gaps)
		return err
	},
	Lacks: func(o *Observations) string { return o.whyNoRoutes(o.Routed) },
}

// routesRule judges the forwarding tables. It follows the rules whose findings explain some broken routes.
var routesRule = &rule{
	Topic: report.Topic{Name: "routes"},
	Needs: []*need{needRoutes},
	After: []*rule{cablingRule, stuckRule},
	Kinds: []report.Kind{RoutingLoop, Unreachable, UnbalancedRoutes},
	Run:   func(p *pass) { routes{p}.run() },
}

type routes struct{ *pass }

func (p routes) run() {
	ends := paths.Ends(p.Fabric)
	audit := paths.Inspect(p.Fabric, p.Tiers, ends)
	// The routes of other hosts may be broken without harm to a job, but their load is shared.
	lopsided := audit.Lopsided
	if p.Job != nil {
		audit = paths.Inspect(p.Fabric, p.Tiers, p.Job.among(ends))
	}
	if audit.Unknown > 0 {
		p.SkipPart(p.rule.Topic, pairShare(audit.Unknown, audit.Pairs)+" have a route through a table that was not read or a node that "+
			"does not answer")
	}
	for _, b := range audit.Circles {
		p.routingLoop(b, audit.Pairs)
	}
	for _, b := range audit.Holes {
		p.tableHole(b, audit.Pairs)
	}
	p.deadEnds(audit.DeadEnds, audit.Pairs)
	p.unbalanced(lopsided)
}

// deadEnds reports routes that lead into idle ports. Where a finding says why the port is idle, that is their cause.
// The rest have one cause, however many they are: the tables are older than the cabling.
func (p routes) deadEnds(ends []paths.DeadEnd, pairs int) {
	stuck := faultsAt(lists.Filter(p.Found, func(f *report.Finding) bool { return f.Kind.Blocks }))
	causes, endsOf := lists.GroupBy(ends, func(end paths.DeadEnd) *report.Finding {
		return cmp.Or(stuck[end.Port], p.Cabling.WhyNoLink(end.Port))
	})
	for _, cause := range causes {
		ports, lost := lists.Map(endsOf[cause], func(end paths.DeadEnd) *fabric.Port { return end.Port }), 0
		for _, end := range endsOf[cause] {
			lost += end.Pairs
		}
		idle := words.Count(len(ports), "port that is down", "ports that are down")
		f := report.Finding{
			Kind: Unreachable, Severity: report.Error, Weight: float64(lost), Pairs: p.jobPairs(lost),
			Subject: words.Sorted(lists.Map(ports, p.Label)), Ports: p.Ports(ports...),
			Summary:  fmt.Sprintf("routes lead into %s, which disconnects %s", idle, pairShare(lost, pairs)),
			Advice:   "a subnet manager changes the routes within seconds after a link is lost, so check again; if this continues, " + paths.Reroute,
			Measures: []report.Measure{report.Figure(nil, quantityCutPairs, lost)},
			Cause:    report.Cause{Finding: cause, Separate: true},
		}
		f.Cause.Evidence = []string{"the routes of " + pairShare(lost, pairs) + " lead into it"}
		if cause != nil && cause.Kind.Lost {
			f.Cause.Evidence = append(f.Cause.Evidence, f.Advice)
		}
		p.Report(f)
	}
}

// faultsAt returns, for each port that a warning or an error names, the finding that will stand for it.
func faultsAt(findings []*report.Finding) map[*fabric.Port]*report.Finding {
	faults := map[*fabric.Port]*report.Finding{}
	for _, f := range lists.Filter(findings, (*report.Finding).IsFault) {
		for _, port := range f.Ports {
			faults[port.At] = f.Root()
		}
	}
	return faults
}

func (p routes) jobPairs(pairs int) *int {
	if p.Job == nil {
		return nil
	}
	return &pairs
}

func pairShare(some, all int) string {
	return words.Thousands(some) + " of " + words.Count(all, "adapter pair", "adapter pairs")
}

func (p routes) routingLoop(b paths.Break, pairs int) {
	f := p.brokenRoutes(b)
	f.Kind = RoutingLoop
	f.Summary = fmt.Sprintf("packets for %s travel in a loop, which disconnects %s", p.receivers(b), pairShare(b.Pairs, pairs))
	f.Evidence = append(f.Evidence, p.routeOf(b.Example.Pair)+" loops through "+p.circle(b.Example.Exits))
	p.Report(f)
}

func (p routes) tableHole(b paths.Break, pairs int) {
	f := p.brokenRoutes(b)
	f.Kind = Unreachable
	f.Summary = fmt.Sprintf("no route to %s, which disconnects %s", p.receivers(b), pairShare(b.Pairs, pairs))
	end := " ends at " + p.Name(b.Example.At) + ", whose forwarding table has no route for that LID"
	if len(b.Example.Exits) > 0 {
		end = " goes to the wrong port, over " + p.CableLabel(b.Example.Exits[0])
	}
	f.Evidence = append(f.Evidence, p.routeOf(b.Example.Pair)+end)
	p.Report(f)
}

// brokenRoutes begins a finding. It names switches and no cables, since the fault is in their tables.
func (p routes) brokenRoutes(b paths.Break) report.Finding {
	f := report.Finding{Severity: report.Error, Weight: float64(b.Pairs), Pairs: p.jobPairs(b.Pairs)}
	f.Advice = fmt.Sprintf("follow it with 'ibtracert %d %d'; %s, and if this continues, read its log and check its routing engine",
		b.Example.From.LID(), b.Example.LID, paths.Reroute)
	f.Measures = []report.Measure{report.Figure(nil, quantityCutPairs, b.Pairs)}
	f.Nodes, f.Subject = p.Nodes(b.Switches...), words.Sorted(lists.Map(b.Switches, p.Name))
	return f
}

func (p routes) receivers(b paths.Break) string {
	return p.NodeNames(b.Receivers)
}

func (p *pass) routeOf(r paths.Pair) string {
	return fmt.Sprintf("the route from %s to %s (LID %d)", p.Name(r.From.Node), p.Name(r.To.Node), r.LID)
}

// circle names the ports by which a cycle leaves its switches, and comes back to the first.
func (p *pass) circle(exits []*fabric.Port) string {
	var text strings.Builder
	for _, exit := range exits {
		text.WriteString(p.Label(exit) + " > ")
	}
	return text.String() + p.Name(exits[0].Node)
}

// unbalanced makes one finding of all the switches, since one routing engine has filled their tables. Above
// the leaves it is only information: minhop and updn do that to every regular tree of three tiers.
func (p routes) unbalanced(spreads []paths.Spread) {
	const shown = 3
	if len(spreads) == 0 {
		return
	}
	f := report.Finding{
		Kind: UnbalancedRoutes, Severity: report.Warning,
		Advice: paths.Reroute + ", or use an engine that balances a tree, such as ftree; under adaptive routing this does not matter",
	}
	leaves := lists.Filter(spreads, func(s paths.Spread) bool { return p.Tiers.Of(s.Switch) <= fabric.Leaf })
	if len(leaves) > 0 {
		spreads = leaves
	} else {
		f.Severity = report.Info
		f.Advice = "minhop and updn do this above the leaves, which reduces bandwidth; ftree, or OpenSM's scatter_ports, " +
			"spreads the routes; under adaptive routing this does not matter"
	}
	f.Summary = "routes are spread unevenly over the uplinks of " + words.Count(len(spreads), "switch", "switches")
	var names []string
	for i, s := range spreads {
		f.Ports, names = append(f.Ports, p.Cable(s.Worst.Port)...), append(names, p.Name(s.Switch))
		share := int(math.Ceil(s.Worst.Fair))
		f.Measures = append(f.Measures, report.Compared(p.AtPort(s.Worst.Port), "destinations", s.Worst.LIDs, share))
		if i < shown {
			f.Evidence = append(f.Evidence, p.spread(s))
		}
	}
	f.Subject = words.Sorted(names)
	p.Report(f)
}

func (p routes) spread(s paths.Spread) string {
	text := fmt.Sprintf("%s carries %s, but an even share is %.0f",
		p.CableLabel(s.Worst.Port), words.Count(s.Worst.LIDs, "destination", "destinations"), math.Ceil(s.Worst.Fair))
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
