// Package check says what is wrong with a fabric, with one finding for each physical cause.
//
// [Gather] asks the fabric, and [Judge] turns what was seen into a [Report] without any I/O. A caller that
// already has a graph and counters may fill in [Observations] itself.
package check

import (
	"time"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Report is what was found on a fabric.
type Report struct {
	Verdict  Verdict
	Findings []*Finding // worst first
	Silenced []*Finding // those that the settings hide
	Coverage Coverage
	Focus    *Focus // nil unless the report is narrowed to some hosts
}

// Finding is one cause of trouble.
type Finding struct {
	Kind     Kind
	Severity Severity
	Subject  string   // where it is, such as "leaf14[17] - spine3[4]"
	Summary  string   // what is wrong, in one line
	Evidence []string // further lines, with what follows from it
	Counters []Count  // the figures of Summary and Evidence, for programs
	Measures []Measure
	Advice   string // the next step
	Ports    []Port // both ends of each cable concerned, side by side where both are known
	Nodes    []Node // the nodes concerned as a whole
	Also     []Kind // the kinds of the findings that were folded into this one
	Pairs    *int   // in a narrowed report, how many pairs cross it; nil if that is not known
	// Weight orders findings of one kind and severity, the greatest first.
	Weight float64 `json:"-"`

	cables  []*fabric.Port // the near ends of those whose fault it is; see foldCables
	starved []*fabric.Node // the switches that it is known to cost an uplink
	cause   *Finding       // the finding that already accounts for this one
}

// Node is a node in a finding.
type Node struct {
	Name     string
	NodeGUID *mad.GUID    // nil for a node that only a plan knows, by name
	At       *fabric.Node `json:"-"` // nil if it is not in the graph
}

// Port is a port in a finding.
type Port struct {
	Name     string // of the node
	NodeGUID *mad.GUID
	Port     mad.PortNum
	PortGUID *mad.GUID
	LID      *mad.LID
	At       *fabric.Port `json:"-"` // nil if it is not in the graph
}

// Coverage says how much a report has seen.
type Coverage struct {
	// Complete means that every port was read, and that no check was skipped which could have found a fault.
	Complete bool
	Switches int
	Adapters int
	Links    int
	// PortsKnown counts the ports that have a link, those of silent nodes included, and PortsRead those of
	// them that answered all that they were asked.
	PortsKnown int
	PortsRead  int
	// Interval is the shortest time between a port's two samples; nil if there were not two.
	Interval *time.Duration
	// BERBound is the symbol error rate that every link without errors is below, at 95% confidence.
	BERBound *float64 `json:"ber_bound"`
	Skipped  []Skip
	Gaps     []fabric.Gap

	unread []string // the gaps that no finding tells of, in words
}

// Count returns how many findings have that severity.
func (r *Report) Count(severity Severity) int { return countOf(r.Findings, severity) }
