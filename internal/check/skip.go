package check

import (
	"slices"
	"strings"

	"ibkit/fabric"
)

// Skip is a check that could not run, or not in full.
type Skip struct {
	Check  Topic
	Reason string
	// Optional marks a check that many fabrics cannot have. Without it a report is still complete.
	Optional bool
}

func (s Skip) needed() bool { return !s.Optional }

// Topic names a group of checks. A released value never changes; docs/json.md lists them.
type Topic string

const (
	topicFabric       Topic = "fabric"
	topicLIDs         Topic = "lids"
	topicManagers     Topic = "subnet_managers"
	topicLinkStates   Topic = "link_states"
	topicCounters     Topic = "counters"
	topicRisingErrors Topic = "rising_errors"
	topicCongestion   Topic = "congestion"
	topicPlan         Topic = "plan"
	topicLostLinks    Topic = "lost_links"
	topicRoutes       Topic = "routes"
	topicFirmware     Topic = "firmware"
	topicPorts        Topic = "ports"
	topicPCIe         Topic = "pcie"
)

// Why checks cannot run on the files of ibnetdiscover.
const (
	notInListing = "a listing holds only cables, rates and LIDs; 'ibkit snapshot' saves the rest"
	notInCache   = "a cache file holds only nodes, ports and cables; 'ibkit snapshot' saves the rest"
)

func (j *judge) listing() bool { return j.Fabric.Unknown.Has(fabric.UnknownSettings) }

// partialFile reports whether the fabric comes from a listing or a cache file.
func (j *judge) partialFile() bool { return j.Fabric.Unknown != 0 }

func (j *judge) notInFile() string {
	if j.listing() {
		return notInListing
	}
	return notInCache
}

func (t Topic) words() string {
	switch t {
	case topicLIDs:
		return "LIDs"
	case topicPCIe:
		return "PCIe"
	case topicFabric:
		return "the fabric"
	case topicPlan:
		return "part of the plan"
	}
	return strings.ReplaceAll(string(t), "_", " ")
}

// skipLines puts the checks that were skipped for one reason on one line.
func skipLines(skipped []Skip) (lines []string) {
	reasons, checks := groupBy(skipped, func(s Skip) string { return s.Reason })
	for _, reason := range reasons {
		names := mapped(checks[reason], func(s Skip) string { return s.Check.words() })
		lines = append(lines, strings.Join(slices.Compact(names), ", ")+": "+reason)
	}
	return lines
}

// skipOptional is skip for a check that many fabrics cannot have.
func (j *judge) skipOptional(check Topic, reason string) {
	j.report.Coverage.Skipped = append(j.report.Coverage.Skipped, Skip{Check: check, Reason: reason, Optional: true})
}

// skip records that a check could not run, which makes the report incomplete.
func (j *judge) skip(check Topic, reason string) {
	j.report.Coverage.Skipped = append(j.report.Coverage.Skipped, Skip{Check: check, Reason: reason})
}
