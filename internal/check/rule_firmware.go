package check

import (
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/survey"
	"ibkit/internal/text/words"
)

// FirmwareOutlier is the kind of a few boards whose firmware differs from that of most.
var FirmwareOutlier = report.Kind{Name: "firmware_outlier", Rank: report.RankSymptoms + 70, Parts: report.ByNode}

var needFirmware = &need{
	Read: func(r *reader) (err error) {
		r.Firmware, err = survey.Firmware(r.ctx, r.client, r.Fabric, r.scope.Options)
		return err
	},
	Lacks: func(o *Observations) string {
		if o.notInFile() == "" && len(o.Firmware) == 0 && cabling.Secured(o.Fabric) {
			return "no device reported its version; on a secured fabric the devices may need their VS_Key (--keys)"
		}
		if o.notInFile() == "" && len(o.Firmware) == 0 {
			return "only Mellanox devices report their versions, and none did"
		}
		return o.notInFile()
	},
}

// firmwareRule compares only boards of one type, and makes one finding of all that share an odd version.
var firmwareRule = &rule{
	Topic: report.Topic{Name: "firmware"}, Optional: true,
	Needs: []*need{needFirmware},
	Kinds: []report.Kind{FirmwareOutlier},
	Run: func(p *pass) {
		nodes, unread := lists.Split(p.Fabric.Nodes, func(n *fabric.Node) bool {
			_, told := p.Seen.Firmware[n]
			return told
		})
		if n := lists.Count(unread, func(n *fabric.Node) bool { return !n.IsAggregationNode() }); n > 0 {
			p.SkipPart(p.rule.Topic, words.Count(n, "node did not report its version", "nodes did not report their versions"))
		}
		boards, nodesOf := lists.GroupBy(nodes, p.boardOf)
		for _, b := range boards {
			oddVersions(p, b, nodesOf[b])
		}
	},
}

// board is a type of card or switch. Its PSID is "" if that was not read.
type board struct {
	survey.Model
	psid string
}

func (p *pass) boardOf(n *fabric.Node) board {
	return board{survey.ModelOf(n), p.Seen.Firmware[n].Board}
}

func oddVersions(p *pass, b board, nodes []*fabric.Node) {
	versionOf := func(n *fabric.Node) mlnx.Version { return p.Seen.Firmware[n].Version }
	seen := lists.CensusOf(lists.Map(nodes, versionOf))
	usual := seen.Commonest(mlnx.Version.Compare)
	versions, nodesOf := lists.GroupBy(nodes, versionOf)
	for _, version := range versions {
		if version == usual || !seen.Rare(version, usual) {
			continue
		}
		f := report.Finding{
			Kind: FirmwareOutlier, Nodes: p.Nodes(nodesOf[version]...), Subject: p.NameList(nodesOf[version]),
			Summary: fmt.Sprintf("has firmware %s, but %d boards of the same type have %s", version.Release(), seen[usual], usual.Release()),
			Advice:  "no action is needed if an upgrade is in progress",
			Measures: lists.Map(nodesOf[version], func(n *fabric.Node) report.Measure {
				return report.ComparedText(p.AtNode(n), "firmware", version.Release(), usual.Release())
			}),
		}
		if version.Compare(usual) < 0 {
			f.Severity, f.Advice = report.Warning, fmt.Sprintf("install %s for the board %s", usual.Release(), b.psid)
		}
		p.Report(f)
	}
}
