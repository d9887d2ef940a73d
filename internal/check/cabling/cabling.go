// Package cabling answers one question: why has this port no link, or the wrong one? A port may be disabled, lead
// to a silent node, or lack the cable that a plan, a snapshot or the other switches of its tier have there. Those
// answers exclude each other, so they are one analysis.
package cabling

import (
	"cmp"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/offline/cables"
	"ibkit/umad/mad"
)

// Input is what is known of a fabric besides its graph. All of it may be nil.
type Input struct {
	// Used says of ports without a link whether their counters show that they had one.
	Used map[*fabric.Port]bool
	// Occupants says what the subnet manager last saw behind ports where nothing answers.
	Occupants map[*fabric.Port]Occupant
	// Plan takes the place of what the tiers suggest, for the switches that it names.
	Plan []cables.Cable
	// Before is an earlier state. The links that it has and the fabric lacks are reported.
	Before *fabric.Fabric
}

// Analysis is the answer.
type Analysis struct {
	Findings []*report.Finding
	// Unplaced counts the cables of the plan that could not be judged, since other nodes share their nodes' names.
	Unplaced int
	// CutOff is the finding that the local leaf has lost all its uplinks, or nil.
	CutOff *report.Finding
	// HasSilentSwitch means that some of the fabric may be hidden.
	HasSilentSwitch bool

	*site.Site
	in   Input
	plan *comparison // nil without a plan
	past *past       // nil without an earlier state

	explained map[*fabric.Port]*report.Finding // why a port lacks the link that it should have
	claimed   map[*fabric.Port]bool            // those of explained that stand for a missing uplink
	lostTrunk map[*fabric.Node]*report.Finding // why a switch lacks a link to another, at a port that is not known
	railCount int                              // 0 on a fabric without rails

	directors  map[*fabric.Node][]*fabric.Node // see chipsOf
	lostBoards map[mad.GUID]*report.Finding    // by the system image of the director
}

// Analyse tries the surest explanations first. Each step leaves out the ports that earlier ones have explained.
func Analyse(s *site.Site, in Input) *Analysis {
	a := &Analysis{
		Site: s, in: in,
		explained: map[*fabric.Port]*report.Finding{}, claimed: map[*fabric.Port]bool{},
		lostTrunk: map[*fabric.Node]*report.Finding{}, lostBoards: map[mad.GUID]*report.Finding{},
	}
	a.plan = a.layPlan()
	a.past = a.recall()
	a.disabledPorts()
	a.lostPlanes()
	a.silentNodes()
	a.comparePlan()
	a.sameTierLinks()
	a.lostLinks()
	judgedHosts := map[string]bool{}
	a.uplinks(a.rails(judgedHosts))
	a.shortHosts(judgedHosts)
	a.cutOff()
	return a
}

// add reports a finding.
func (a *Analysis) add(f report.Finding) *report.Finding {
	added := a.Placed(f)
	a.Findings = append(a.Findings, added)
	return added
}

// explain notes that a finding says why ports lack their links.
func (a *Analysis) explain(f *report.Finding, ports ...*fabric.Port) {
	for _, p := range ports {
		a.explained[p] = f
	}
}

// WhyNoLink returns the finding that says why p lacks its link, or nil.
func (a *Analysis) WhyNoLink(p *fabric.Port) *report.Finding {
	if f := a.explained[p]; f != nil {
		return f
	}
	if site.Idle(p) && a.Facing(p) != site.ToHost {
		return a.lostTrunk[p.Node]
	}
	return nil
}

// MayHideHosts reports whether a finding tells of a lost switch, behind which hosts that cannot be named may lie.
func (a *Analysis) MayHideHosts(f *report.Finding) bool {
	if a == nil {
		return false
	}
	leadsDown := func(p report.Port) bool { return !a.MayBeUplink(p.At) }
	return f == a.CutOff || f.Kind == MissingSwitch && slices.ContainsFunc(f.Ports, leadsDown)
}

// vacant reports whether p is a switch's port that has no link, for no known reason. p may be nil.
func (a *Analysis) vacant(p *fabric.Port) bool {
	return p != nil && site.Idle(p) && a.explained[p] == nil
}

// InUse reports whether a port has a link, is known to have had one, or is meant for one.
func (a *Analysis) InUse(p *fabric.Port) bool {
	_, remembered := a.Occupant(p)
	isUplink := a.Tiers.Of(p.Node) < a.Tiers.Top() && a.Facing(p) == site.Up
	return p.Peer != nil || remembered || a.in.Used[p] || isUplink
}

// Occupant is the node that is thought to be behind a port through which none answers.
type Occupant struct {
	Name   string
	GUID   mad.GUID // 0 if only the name is known
	Host   string   // of an adapter, if its name tells
	Switch bool
}

// OccupantOf describes a node.
func OccupantOf(n *fabric.Node) Occupant {
	host, _ := n.Host()
	return Occupant{n.ShortName(), n.GUID(), host, n.IsSwitch()}
}

// Occupant returns what the subnet manager, the plan or a snapshot says is behind p.
func (a *Analysis) Occupant(p *fabric.Port) (Occupant, bool) {
	o, known := a.in.Occupants[p]
	if !known && a.plan != nil {
		o, known = a.plan.behind[p]
	}
	if !known && a.past != nil {
		o, known = a.past.behind(p)
	}
	fullName, _, _ := strings.Cut(o.Name, " ")
	if o.Host != "" && a.Hosts.MayBe(o.Host, fullName) && a.Hosts.Key(o.Host) != a.Hosts.Key(fullName) {
		o.Host = fullName // it has a namesake in another domain
	}
	o.Name = cmp.Or(a.Names[o.GUID], o.Name, o.GUID.String())
	return o, known
}

func (a *Analysis) occupantName(o Occupant) string { return a.AbsentName(o.Name, o.GUID) }
