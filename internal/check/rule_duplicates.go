package check

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// The kinds of addresses that are used twice.
var (
	DuplicateGUID = report.Kind{Name: "duplicate_guid", Rank: report.RankNodes}
	DuplicateLID  = report.Kind{Name: "duplicate_lid", Rank: report.RankNodes + 10}
)

var duplicateGUIDsRule = &rule{
	Kinds: []report.Kind{DuplicateGUID},
	Run: func(p *pass) {
		reported := map[*fabric.Node]bool{} // nodes that share a node GUID mostly share a port GUID too
		for _, d := range p.Fabric.Duplicates() {
			if lists.All(d.Nodes, func(n *fabric.Node) bool { return reported[n] }) {
				continue
			}
			f := report.Finding{
				Kind: DuplicateGUID, Severity: report.Error, Nodes: p.Nodes(d.Nodes...),
				Subject: p.NameList(d.Nodes), Unconfigured: d.Nodes,
				Summary: fmt.Sprintf("%d nodes have the GUID %s, and a subnet manager uses at most one", len(d.Nodes), d.GUID),
				Advice:  "give each device a GUID of its own; look for a cloned firmware image or virtual function",
			}
			for _, n := range d.Nodes {
				reported[n] = true
				if port := n.Port(n.Info.LocalPortNum); port != nil && port.Peer != nil {
					f.Ports = append(f.Ports, p.Cable(port)...)
					f.Evidence = append(f.Evidence, p.Name(n)+" is connected to "+p.Label(port.Peer))
				}
			}
			p.Report(f)
		}
	},
}

// duplicateLIDsRule allows for LMC: the ranges of two ports may overlap though their base LIDs differ.
var duplicateLIDsRule = &rule{
	After: []*rule{haltingRule, duplicateGUIDsRule, managersRule},
	Kinds: []report.Kind{DuplicateLID},
	Run: func(p *pass) {
		ports := lists.Filter(slices.Collect(p.Fabric.EndPorts()), func(port *fabric.Port) bool {
			return port.LID().Unicast() && port.FirstPlane() == port
		})
		slices.SortStableFunc(ports, func(a, b *fabric.Port) int { return cmp.Compare(a.LID(), b.LID()) })
		failures := setupFailuresIn(p.Found)
		for len(ports) > 0 {
			n := 0
			for end := int(ports[0].LID()) + 1; n < len(ports) && int(ports[n].LID()) < end; n++ {
				end = max(end, int(ports[n].LID())+ports[n].LMC().Count())
			}
			if n > 1 {
				sharedLID(p, ports[:n], failures)
			}
			ports = ports[n:]
		}
	},
}

func sharedLID(p *pass, ports []*fabric.Port, failures setupFailures) {
	f := report.Finding{
		Kind: DuplicateLID, Severity: report.Error, Subject: words.Series(lists.Map(ports, p.Label)), Ports: lists.FlatMap(ports, p.Cable),
		Summary: fmt.Sprintf("%d ports answer to LID %d, and at most one gets its packets", len(ports), ports[1].LID()),
		Advice:  "check that only one subnet manager is master, and make it sweep; OpenSM's -r assigns all LIDs again",
	}
	f.Cause.Evidence = []string{fmt.Sprintf("%s share LID %d", f.Subject, ports[1].LID())}
	for _, port := range ports {
		f.Cause.Finding = cmp.Or(f.Cause.Finding, failures.byNode[port.Node], failures.manyMasters)
		if port.LMC() > 0 {
			last := int(port.LID()) + port.LMC().Count() - 1
			f.Evidence = append(f.Evidence, fmt.Sprintf("%s has LIDs %d to %d", p.Label(port), port.LID(), last))
		}
	}
	p.Report(f)
}
