package check

import "slices"

// Kind is what sort of finding one is. A released value never changes; docs/checks.md explains each.
type Kind string

// The kinds.
const (
	LocalPortDown   Kind = "local_port_down"
	NoMaster        Kind = "no_master_sm"
	ManyMasters     Kind = "several_master_sms"
	DuplicateGUID   Kind = "duplicate_guid"
	DuplicateLID    Kind = "duplicate_lid"
	SilentNode      Kind = "silent_node"
	MissingLID      Kind = "missing_lid"
	FirmwareOutlier Kind = "firmware_outlier"

	LinkStuck    Kind = "link_stuck"
	LinkDegraded Kind = "link_degraded"
	LinkMismatch Kind = "link_mismatch"
	PortDisabled Kind = "port_disabled"

	LinkFlapping  Kind = "link_flapping"
	LinkErrors    Kind = "link_errors"
	PacketDrops   Kind = "packets_dropped"
	NodeRestarted Kind = "node_restarted"
	Saturated     Kind = "counter_saturated"
	OldErrors     Kind = "old_errors"
	Congestion    Kind = "congestion"

	MissingNode    Kind = "missing_node"
	CablesSwapped  Kind = "cables_swapped"
	CableMisplaced Kind = "cable_misplaced"
	MissingCable   Kind = "missing_cable"
	ExtraCable     Kind = "extra_cable"
	MissingSwitch  Kind = "missing_switch"
	SameTierLink   Kind = "same_tier_link"
	MissingUplinks Kind = "missing_uplinks"
	UnevenUplinks  Kind = "uneven_uplinks"
	WrongRail      Kind = "wrong_rail"

	Unreachable      Kind = "unreachable"
	RoutingLoop      Kind = "routing_loop"
	CreditLoop       Kind = "credit_loop"
	UnbalancedRoutes Kind = "unbalanced_routes"

	MissingHost    Kind = "missing_host"
	MissingAdapter Kind = "missing_adapter"
	PCIeDegraded   Kind = "pcie_degraded"
)

// Kinds lists every kind. Among findings of one severity this is the order of the report, and of two findings
// on one cable the earlier kind is taken for the cause.
func Kinds() []Kind { return slices.Clone(kinds) }

var kinds = []Kind{
	LocalPortDown, NoMaster, ManyMasters, DuplicateGUID, DuplicateLID, SilentNode, MissingSwitch, MissingNode,
	LinkFlapping, LinkStuck, MissingLID, LinkErrors, LinkDegraded, LinkMismatch,
	RoutingLoop, Unreachable, CreditLoop, MissingHost, MissingAdapter, PCIeDegraded,
	CablesSwapped, CableMisplaced, PortDisabled, MissingCable, ExtraCable, SameTierLink, MissingUplinks, UnevenUplinks, WrongRail,
	NodeRestarted, PacketDrops, Saturated, UnbalancedRoutes, FirmwareOutlier, Congestion, OldErrors,
}

func (k Kind) rank() int { return slices.Index(kinds, k) }

// Severity is how much a finding matters.
type Severity uint8

// The severities.
const (
	Info    Severity = iota // worth knowing; the fabric is still healthy
	Warning                 // it costs speed or redundancy
	Error                   // traffic is lost, or cannot flow
)

func (s Severity) String() string { return [...]string{"info", "warning", "error"}[s] }
