package check

import (
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
)

// rule is one check. It is declared in a file of its own, and listed in [rules].
type rule struct {
	// Topic is what the coverage calls it when it is skipped. With Optional, a report can be complete without it.
	Topic    report.Topic
	Optional bool
	// Needs is what it cannot run without, and Uses what it takes if it is there. The driver gathers both, and
	// records why the rule was skipped if one of Needs is lacking.
	Needs, Uses []*need
	// After is the rules whose findings it may look at. Nothing else about the order of the rules matters.
	After      []*rule
	Kinds      []report.Kind
	Thresholds []settings.Threshold
	Run        func(*pass)
}

// need is a part of [Observations] that rules ask for.
type need struct {
	// Read asks the fabric. It is nil for what discovery has read already.
	Read func(*reader) error
	// Lacks says why the observations do not hold it, or returns "" if they do.
	Lacks func(*Observations) string
	// Topic, if set, takes the place of the rule's when it is lacking.
	Topic report.Topic
	// Monitor says how often a monitor reads it.
	Monitor schedule
	// First has it read before all else, and Last after.
	First, Last bool
}

// skip records that a rule lacks n. A need with a topic of its own serves several rules, and is never optional.
func (n *need) skip(r *rule, reason string) report.Skip {
	if n.Topic != (report.Topic{}) {
		return report.Skip{Check: n.Topic, Reason: reason}
	}
	return report.Skip{Check: r.Topic, Reason: reason, Optional: r.Optional}
}

type schedule uint8

const (
	never schedule = iota
	everyGraph
	everyRound
)

// pass is what one rule sees while it runs. It must change none of it, because rules run at the same time.
type pass struct {
	*site.Site
	Seen *Observations
	Options
	// Histories returns the ports whose counters were read. They are worked out while the first rules run.
	Histories func() map[*fabric.Port]*counts.History
	// Found is the findings of the rules in After.
	Found []*report.Finding
	// Cabling is nil unless cablingRule is in After.
	Cabling *cabling.Analysis

	rule *rule
	outcome
}

// outcome is what came of a rule.
type outcome struct {
	findings  []*report.Finding
	skipped   []report.Skip
	lookedFor []report.Kind
}

// Report adds a finding. Unless it has a Subject, that is made of its first cable or else its first node.
func (p *pass) Report(f report.Finding) *report.Finding {
	added := p.Placed(f)
	p.findings = append(p.findings, added)
	return added
}

// ReportCable adds a fault of a port's cable, which is folded with the cable's other faults.
func (p *pass) ReportCable(port *fabric.Port, f report.Finding) *report.Finding {
	return p.Report(p.OnCable(port, f))
}

// Skip says that the rule cannot tell whether its faults are there.
func (p *pass) Skip(reason string) {
	p.SkipPart(p.rule.Topic, reason)
	p.lookedFor = nil
}

// SkipPart says that the rule has run, but not in full.
func (p *pass) SkipPart(topic report.Topic, reason string) {
	p.skipped = append(p.skipped, report.Skip{Check: topic, Reason: reason, Optional: p.rule.Optional})
}

// NotAsked says that the rule has not looked for some of its kinds, and that this leaves the report complete.
func (p *pass) NotAsked(kinds ...report.Kind) {
	p.lookedFor = lists.Filter(p.lookedFor, func(k report.Kind) bool { return !slices.Contains(kinds, k) })
}
