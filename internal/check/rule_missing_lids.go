package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// MissingLID is the kind of a port that no subnet manager has given an address.
var MissingLID = report.Kind{
	Name: "missing_lid", Rank: report.RankLinks + 5, OnMostLinks: "lead to ports without a LID", Parts: report.ByNode,
}

// fewestForOneCause is how many hosts or switches must lack LIDs for the subnet manager to be blamed.
const fewestForOneCause = 4

var missingLIDsRule = &rule{
	Topic: report.Topic{Name: "lids", Words: "LIDs"},
	After: []*rule{haltingRule, duplicateGUIDsRule, managersRule},
	Kinds: []report.Kind{MissingLID},
	Run: func(p *pass) {
		all := slices.Collect(p.Fabric.EndPorts())
		ports := lists.Filter(all, lacksLID)
		if p.Listing() && 2*len(ports) > len(all) {
			p.Skip("the listing has almost no LIDs, so it is a plan or no subnet manager was running")
			return
		}
		failures := setupFailuresIn(p.Found)
		switches, adapters := lists.Split(ports, func(port *fabric.Port) bool { return port.Node.IsSwitch() })
		unexplained := lists.Filter(append(switches, adapters...), func(port *fabric.Port) bool { return failures.at(port).Finding == nil })
		if f := manyWithoutLIDs(p, unexplained); f != nil {
			failures.add(f)
		}
		for _, port := range switches {
			failures.add(switchWithoutLID(p, port, failures.at(port)))
		}
		for _, port := range adapters {
			p.ReportCable(port, report.Finding{
				Kind: MissingLID, Severity: report.Error, Cause: failures.at(port), Advice: lidAdvice(port),
				Summary: fmt.Sprintf("%s has no LID (it reports %d), so no packet can be sent to it", p.Name(port.Node), port.LID()),
			})
		}
	},
}

func lacksLID(p *fabric.Port) bool {
	return p.Info != nil && !p.LID().Unicast() && (p.Node.IsSwitch() || p.Peer != nil)
}

func lidAdvice(p *fabric.Port) string {
	return "if this continues after the subnet manager's next sweep, look for GUID " + p.GUID.String() + " in its log"
}

// switchWithoutLID lets a switch account for its idle links, and for the adapters behind it.
func switchWithoutLID(p *pass, base *fabric.Port, cause report.Cause) *report.Finding {
	n, idle := base.Node, lists.Filter(site.CabledPortsOf(base.Node), site.Stuck)
	f := report.Finding{
		Kind: MissingLID, Severity: report.Error, Cause: cause, Unconfigured: []*fabric.Node{n},
		Subject: p.Name(n), Nodes: p.Nodes(n), Ports: lists.FlatMap(idle, p.Cable), Advice: lidAdvice(base), Weight: math.Inf(1),
		Summary: fmt.Sprintf("the switch has no LID (it reports %d), so no subnet manager has set it up", base.LID()),
	}
	if len(idle) > 0 {
		f.Evidence = []string{words.Count(len(idle), "of its links carries", "of its links carry") + " no data"}
	}
	return p.Report(f)
}

// manyWithoutLIDs makes one finding of the ports, switches first, if they are in so many places that the cause is the
// subnet manager's. It returns nil if they are not.
func manyWithoutLIDs(p *pass, ports []*fabric.Port) *report.Finding {
	nodes := site.NodesOf(ports)
	switches, _ := lists.Split(nodes, (*fabric.Node).IsSwitch)
	elsewhere := lists.Filter(ports, func(port *fabric.Port) bool { return port.Peer == nil || !slices.Contains(switches, port.Peer.Node) })
	if len(lists.Distinct(lists.Map(lists.Map(elsewhere, site.NodeOf), p.BoxOf))) < fewestForOneCause {
		return nil
	}
	f := report.Finding{
		Kind: MissingLID, Severity: report.Error, Nodes: p.Nodes(nodes...), Unconfigured: nodes, Weight: float64(len(ports)),
		Subject: p.NameList(nodes),
		Summary: words.Count(len(ports), "port has", "ports have") + " no LID, so no packet can be sent to them",
		Advice: "the subnet manager is the likely cause; check that its sweeps finish, and look in its log for GUID " +
			ports[0].GUID.String() + " and for a lack of free LIDs",
	}
	if len(switches) > 0 {
		f.Evidence = []string{words.Count(len(switches), "switch is", "switches are") + " among them: " + p.NameList(switches)}
	}
	adapters := ports[len(switches):]
	leaves, portsOf := lists.GroupBy(lists.Map(adapters, func(port *fabric.Port) *fabric.Port { return port.Peer }), site.NodeOf)
	slices.SortStableFunc(leaves, func(a, b *fabric.Node) int { return cmp.Compare(len(portsOf[b]), len(portsOf[a])) })
	for _, leaf := range leaves {
		f.Evidence = append(f.Evidence, words.Count(len(portsOf[leaf]), "adapter", "adapters")+" on "+p.Labels(portsOf[leaf]))
	}
	f.Ports = lists.FlatMap(adapters, p.Cable)
	return p.Report(f)
}
