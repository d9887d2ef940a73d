package cabling

import "ibkit/internal/check/report"

// The kinds.
var (
	SilentNode = report.Kind{
		Name: "silent_node", Rank: report.RankNodes + 20, Parts: report.ByNode, OnMostLinks: "lead to nodes that do not answer",
	}
	MissingSwitch = report.Kind{Name: "missing_switch", Rank: report.RankNodes + 30, Blocks: true, Lost: true}
	MissingNode   = report.Kind{Name: "missing_node", Rank: report.RankNodes + 40, Parts: report.ByNode, Blocks: true, Lost: true}

	CablesSwapped  = report.Kind{Name: "cables_swapped", Rank: report.RankCabling}
	CableMisplaced = report.Kind{Name: "cable_misplaced", Rank: report.RankCabling + 10}
	PortDisabled   = report.Kind{
		Name: "port_disabled", Rank: report.RankCabling + 20, OnMostLinks: "are disabled", Blocks: true,
		Notes: &report.Notes{Things: "ports", Summary: "disabled, with no sign that they were in use"},
	}
	MissingCable = report.Kind{
		Name: "missing_cable", Rank: report.RankCabling + 30, Parts: report.ByCable, Blocks: true, Lost: true, OfModule: true,
	}
	ExtraCable     = report.Kind{Name: "extra_cable", Rank: report.RankCabling + 40, Parts: report.ByNode}
	SameTierLink   = report.Kind{Name: "same_tier_link", Rank: report.RankCabling + 50}
	MissingUplinks = report.Kind{
		Name: "missing_uplinks", Rank: report.RankCabling + 60, Parts: report.ByLostUplink, Blocks: true, Lost: true, OfModule: true,
	}
	UnevenUplinks = report.Kind{Name: "uneven_uplinks", Rank: report.RankCabling + 70}
	LostPlane     = report.Kind{Name: "lost_plane", Rank: report.RankCabling + 35, OnMostLinks: "lack a plane", Blocks: true, Lost: true}
	WrongRail     = report.Kind{Name: "wrong_rail", Rank: report.RankCabling + 80}
)
