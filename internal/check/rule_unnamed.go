package check

import (
	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// UnnamedAdapters is the kind of the adapters whose descriptions name no host.
var UnnamedAdapters = report.Kind{Name: "unnamed_adapters", Rank: report.RankSymptoms + 93, Parts: report.ByNode}

var unnamedRule = &rule{
	Kinds: []report.Kind{UnnamedAdapters},
	Run: func(p *pass) {
		if p.Job != nil {
			p.NotAsked(UnnamedAdapters) // the hosts of a job are found by their names
			return
		}
		nodes := lists.Filter(p.Fabric.Nodes, func(n *fabric.Node) bool {
			host, _ := p.Site.Names.Host(n)
			return n.IsHost() && n.Description != nil && host == ""
		})
		if len(nodes) == 0 {
			return
		}
		ports := lists.Map(lists.FlatMap(nodes, site.CabledPortsOf), func(port *fabric.Port) *fabric.Port { return port.Peer })
		p.Report(report.Finding{
			Kind: UnnamedAdapters, Subject: words.Count(len(nodes), "adapter", "adapters"), Nodes: p.Nodes(nodes...),
			Summary:  "no host is named in the description, so findings cannot name it, and --hosts cannot find it",
			Evidence: []string{"connected to " + p.Labels(ports)},
			Advice:   "start rdma-ndd on those hosts, or name the adapters with --node-name-map",
		})
	},
}
