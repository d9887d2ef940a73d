package check

import (
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/paths/lanes"
	"ibkit/internal/text/words"
)

// CreditLoop is the kind of links that wait for each other's buffers in a circle.
var CreditLoop = report.Kind{Name: "credit_loop", Rank: report.RankRoutes + 20}

// creditRule reports one loop. All routes count, also with a job, since a deadlock spreads to whoever shares a link.
var creditRule = &rule{
	Topic: report.Topic{Name: "credit_loops"},
	Needs: []*need{needRoutes, needLanes},
	After: []*rule{cablingRule},
	Kinds: []report.Kind{CreditLoop},
	Run: func(p *pass) {
		switch credit := p.Seen.Lanes.Credit; {
		case credit.Loop != nil:
			p.creditLoop(credit.Loop)
		case credit.Doubt != lanes.NoDoubt:
			switches := p.NodeNames(credit.Suspect)
			p.Skip(fmt.Sprintf("the routes through %s make a loop unless they use different virtual lanes, and %s",
				switches, doubts[credit.Doubt]))
		}
	},
}

var doubts = map[lanes.Doubt]string{
	lanes.TooManyPairs: "more than " + words.Thousands(lanes.MaxPairs) + " pairs would have to be looked up in the SA",
	lanes.NoLevels:     "the service levels of their paths could not be read",
	lanes.NoTables:     "not all their SL to VL tables could be read",
}

func (p *pass) creditLoop(loop []lanes.Buffer) {
	exits := lists.Map(loop, func(b lanes.Buffer) *fabric.Port { return b.Port })
	var circle strings.Builder
	for _, b := range loop {
		fmt.Fprintf(&circle, "%s VL%d > ", p.Label(b.Port), b.Lane)
	}
	f := report.Finding{
		Kind: CreditLoop, Severity: report.Warning,
		Subject:  p.NodeNames(exits),
		Ports:    p.Ports(lists.FlatMap(exits, site.Ends)...),
		Summary:  fmt.Sprintf("routes make a credit loop of %d links, which can deadlock under load", len(loop)),
		Evidence: []string{"each port waits for the next: " + circle.String() + p.Name(exits[0].Node) + " (there may be other loops)"},
		Advice: "use a routing engine that avoids credit loops (updn or ftree on a tree; nue, dfsssp or torus-2QoS on other " +
			"shapes, with QoS on), or remove the cable that closes the loop",
	}
	f.Evidence = append(f.Evidence, p.wrongTurn(exits)...)
	if lists.All(exits, func(exit *fabric.Port) bool { return exit.Info != nil && exit.Info.OperationalVLs.Count() == 1 }) {
		f.Evidence = append(f.Evidence, "these links run only VL0, so no routing engine can keep the routes apart")
	}
	f.Cause = report.Cause{Finding: p.strayCable(exits), Separate: true, Evidence: slices.Concat([]string{f.Summary}, f.Evidence)}
	p.Report(f)
}

// strayCable returns the finding on a cable of the cycle that should not be there, or nil.
func (p *pass) strayCable(cycle []*fabric.Port) *report.Finding {
	for _, f := range p.Found {
		isStray := f.IsFault() && (f.Kind == cabling.SameTierLink || f.Kind == cabling.ExtraCable)
		if isStray && slices.ContainsFunc(f.Where(), func(port *fabric.Port) bool { return slices.Contains(cycle, port) }) {
			return f
		}
	}
	return nil
}

// wrongTurn names a route of the cycle that goes down and then up again. In a tree, that is what closes it.
func (p *pass) wrongTurn(cycle []*fabric.Port) []string {
	for i, down := range cycle {
		turn := paths.Turn{In: down.Peer, Out: cycle[(i+1)%len(cycle)]}
		if !p.Tiers.IsUplink(turn.In) || !p.Tiers.IsUplink(turn.Out) {
			continue
		}
		for pair := range p.Seen.Lanes.Usage.Through(turn) {
			const text = "%s goes down to %s and up again: see 'ibtracert %d %d'"
			return []string{fmt.Sprintf(text, p.routeOf(pair), p.Name(turn.In.Node), pair.From.LID(), pair.LID)}
		}
	}
	return nil
}
