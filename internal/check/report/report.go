// Package report holds what a check has found, and writes it as text.
package report

import (
	"fmt"
	"time"

	"ibkit/fabric"
	"ibkit/internal/text/words"
)

// Report is what was found on a fabric.
type Report struct {
	Verdict  Verdict
	Origin   Origin
	Findings []*Finding // worst first
	Silenced []*Finding // those that the settings hide
	Coverage Coverage
	Focus    *Focus // nil unless the report is narrowed to some hosts
	// UnmatchedSilences is the lines of the settings that name no node.
	UnmatchedSilences []UnmatchedSilence
	// LookedFor is the kinds whose rules ran. Of any other kind, no finding does not mean no fault.
	LookedFor []Kind `json:"-"`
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
	// PortsOffPaths counts the ports whose counters and signals were not wanted, because no path among the hosts of
	// --hosts uses them. They are not among PortsKnown.
	PortsOffPaths int
	// Interval is the shortest time between a port's two samples; nil if there were not two.
	Interval *time.Duration
	// BERBound is the symbol error rate that every link without errors is below, at 95% confidence.
	BERBound *float64 `json:"ber_bound"`
	Skipped  []Skip
	Gaps     []fabric.Gap
	// Unread words the gaps that no finding tells of.
	Unread []string `json:"-"`
}

// Focus says what a narrowed report is about.
type Focus struct {
	Hosts    int      // those found
	NotFound []string // the others
	Ports    int      // the cabled ports of the hosts
	Pairs    int      // each has a sender and a receiver
	// Elsewhere counts the findings that are left out because no pair crosses them.
	Elsewhere int
}

func (f *Focus) String() string {
	text := fmt.Sprintf("%s with %s and %s",
		words.Count(f.Hosts, "host", "hosts"), words.Count(f.Ports, "port", "ports"), words.Count(f.Pairs, "pair", "pairs"))
	if f.Elsewhere > 0 {
		text += "; " + words.Count(f.Elsewhere, "finding is", "findings are") + " not on their paths"
	}
	return text
}

// UnmatchedSilence is a silence whose place matches no node, or no port of it. It may be mistyped, or the node may be off.
type UnmatchedSilence struct {
	Line    int
	Place   string
	Nearest *string // the most similar name; nil for a GUID, and after the first few
	// LacksPort means that the node is there, but has no port of that number.
	LacksPort bool `json:"-"`
}

func (u UnmatchedSilence) String() string {
	if u.LacksPort {
		return fmt.Sprintf("line %d: the silence for %.80q names a port that the node does not have", u.Line, u.Place)
	}
	text := fmt.Sprintf("line %d: the silence for %.80q matches no node", u.Line, u.Place)
	if u.Nearest != nil {
		text += fmt.Sprintf("; the nearest name is %q", *u.Nearest)
	}
	return text
}

// Count returns how many findings have that severity.
func (r *Report) Count(severity Severity) int { return countOf(r.Findings, severity) }
