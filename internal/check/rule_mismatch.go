package check

import (
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/text/words"
)

// LinkMismatch is the kind of a link whose ends have different settings.
var LinkMismatch = report.Kind{
	Name: "link_mismatch", Rank: report.RankLinks + 70, OnMostLinks: "have ends that disagree", SetByManager: true,
}

// mismatchRule compares the settings that the two ends of a link must share.
var mismatchRule = &rule{
	Topic: topicLinkStates,
	Needs: []*need{needPortInfo},
	Kinds: []report.Kind{LinkMismatch},
	Run: func(p *pass) {
		for a, b := range p.Fabric.Links() {
			if site.Active(a) && site.Active(b) && !a.JoinsAggregationNode() {
				compareEnds(p, p.NearEnd(a))
			}
		}
	},
}

func compareEnds(p *pass, near *fabric.Port) {
	far := near.Peer
	var differences []string
	var measures []report.Measure
	compare := func(what string, q report.Quantity, here, there int) {
		if here != there && here != 0 && there != 0 {
			differences = append(differences, fmt.Sprintf("%s (%d against %d)", what, here, there))
			measures = append(measures, report.Figure(p.AtPort(near), q, here), report.Figure(p.AtPort(far), q, there))
		}
	}
	compare("the MTU", "mtu", near.Info.NeighborMTU.Bytes(), far.Info.NeighborMTU.Bytes())
	compare("the number of VLs", "vls", near.Info.OperationalVLs.Count(), far.Info.OperationalVLs.Count())
	if len(differences) > 0 {
		p.ReportCable(near, report.Finding{
			Kind: LinkMismatch, Severity: report.Warning, Measures: measures,
			Summary:  "the two ends disagree on " + words.Series(differences),
			Evidence: []string{"a packet is dropped unless both ends allow it"},
			Advice:   "'ibportstate " + site.Operands(near) + " reset' makes the subnet manager set up both ends again",
		})
	}
}
