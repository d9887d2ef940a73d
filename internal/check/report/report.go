// Package report holds what a check has found, and writes it as text.
package report

import (
	"fmt"
	"time"

	"ibkit/fabric"
	"ibkit/internal/text/words"
)

// Report is what check found on a fabric.
type Report struct {
	Verdict Verdict
	// Origin says when and from where the fabric was read.
	Origin Origin
	// Findings lists every finding, worst first.
	Findings []*Finding
	// Silenced lists the findings that the settings hide.
	Silenced []*Finding
	// Coverage says how much of the fabric was read and checked.
	Coverage Coverage
	// Focus describes the hosts of --hosts, and is nil without that option.
	Focus *Focus
	// UnmatchedSilences lists the silences in the settings that do not match any node, or any port of the node.
	UnmatchedSilences []UnmatchedSilence
	// LookedFor is the kinds whose rules ran. Of any other kind, no finding does not mean no fault.
	LookedFor []Kind `json:"-"`
}

// Coverage says how much a report has seen.
type Coverage struct {
	// Complete is true if everything was read, and no check that could have found a fault was skipped.
	Complete bool
	// Switches is the number of switches that were found.
	Switches int
	// Adapters is the number of adapters that were found, without the aggregation nodes inside switches.
	Adapters int
	// Links is the number of links that were found, including links to nodes that do not answer.
	Links int
	// PortsKnown is the number of ports that have a link, including the ports of nodes that do not answer.
	PortsKnown int
	// PortsRead is how many of those ports reported their state and, if any counters were read, their counters. A port does not count
	// if its physical layer should have been read and was not.
	PortsRead int
	// PortsOffPaths counts the ports whose counters and signals were not wanted, because no path among the hosts of
	// --hosts uses them. They are not among PortsKnown.
	PortsOffPaths int
	// Interval is the shortest time between the two samples of a port, in seconds, or nil without two samples.
	Interval *time.Duration
	// BERBound is the symbol bit error ratio that every link without errors is below, at 95% confidence, or nil if it is not known.
	BERBound *float64 `json:"ber_bound"`
	// Skipped lists the checks that could not run, or could run only in part.
	Skipped []Skip
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap
	// Unread words the gaps that no finding tells of.
	Unread []string `json:"-"`
}

// Focus says what a narrowed report is about.
type Focus struct {
	// Hosts is how many of the hosts were found.
	Hosts int
	// NotFound lists the hosts that were not found.
	NotFound []string
	// Ports is the number of cabled ports of the hosts.
	Ports int
	// Pairs is the number of pairs of ports. Each pair has a sender and a receiver.
	Pairs int
	// Elsewhere is how many findings are left out because no pair crosses them.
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
	// Line is the number of the line in the settings file.
	Line int
	// Place is the place as it is written in that line.
	Place string
	// Nearest is the most similar name in the fabric. It is nil for a GUID, and after the first few silences.
	Nearest *string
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
