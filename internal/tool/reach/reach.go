// Package reach tells whether two hosts can talk, and if not, the first reason.
package reach

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/names/place"
	"ibkit/internal/paths"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Answer is the outcome of a step, of a pair of ports, or of them all.
type Answer string

// The answers.
const (
	Yes     Answer = "yes"
	No      Answer = "no"
	Unknown Answer = "unknown"
	Skipped Answer = "skipped" // a step that the others make up for
)

// Result is each pair of ports that was tested.
type Result struct {
	// Verdict says whether the two places can talk: "yes", "no" or "unknown". They can talk only if all pairs can,
	// and neither host seems to lack an adapter.
	Verdict Answer
	// Pairs has one entry for each pair of ports.
	Pairs []*Pair
	// Unpaired lists the ports for which the other host has no adapter of the same name, for example because its link is down.
	Unpaired []report.Port
	// Findings lists the findings of check which say that one of the hosts lacks an adapter.
	Findings []*report.Finding
}

// Pair is two ports, and the steps up to the first that fails.
type Pair struct {
	// Verdict says whether the two ports can talk: "yes", "no" or "unknown".
	Verdict Answer
	// Subject names the pair, for people.
	Subject string
	// Ports has the two ports.
	Ports []report.Port
	// Reason is the step that failed, or else the first step whose outcome is unknown. It is nil if the ports can talk.
	Reason *Step
	// Steps lists the steps that were checked, up to the first that failed.
	Steps []Step
	// PKey is the P_Key that the ports use, or nil if it is not known.
	PKey *mad.PKey `json:"pkey"`
	// SL is the service level from the first port to the second, or nil if it is not known.
	SL *mad.SL
	// MTU is the smallest MTU on both routes, in bytes, or nil if it is not known.
	MTU *int
	// Gbps is the rate of the slowest link on both routes, in Gb/s, or nil if it is not known.
	Gbps *float64
	// Findings lists the findings of check on the routes.
	Findings []*report.Finding
}

// Step is one condition.
type Step struct {
	// Name is one of "ports", "lids", "partition", "path", "routes" and "lanes".
	Name string
	// Outcome is one of "yes", "no", "unknown" and "skipped" (the other steps make this one unnecessary).
	Outcome Answer
	// Detail says what was found, for people.
	Detail string
	// Advice is the next step, for people, or nil if there is none.
	Advice *string
}

// Asker tries pairs on a fabric that has been checked.
type Asker struct {
	Client   *umad.Client
	Options  fabric.Options
	Names    namemap.Map
	Seen     *check.Observations
	Findings []*report.Finding
	Places   [2]place.Place // as they were asked for
}

// Adapters returns the adapters' ports that a place stands for. A switch's port stands for what is cabled to it.
func Adapters(ports []*fabric.Port) ([]*fabric.Port, error) {
	if p := ports[0]; p.Node.IsSwitch() && len(ports) == 1 && p.Peer == nil {
		return ports, nil // the first step says what state it is in
	} else if p.Node.IsSwitch() && len(ports) == 1 {
		ports = []*fabric.Port{p.Peer}
	}
	if ports[0].Node.IsSwitch() {
		return nil, fault.New(fault.BadInput, "%s is a switch, and carries no traffic of its own", ports[0].Node).
			Advise("name two hosts or adapters; 'ibkit ibtracert' shows the route to a switch")
	}
	return lists.Distinct(lists.FlatMap(ports, (*fabric.Port).Planes)), nil
}

// Ask tries the ports of a with those of b. It sends only queries.
func (k Asker) Ask(ctx context.Context, a, b []*fabric.Port) (*Result, error) {
	s := site.New(k.Seen.Fabric, nil, k.Names)
	r, tried := new(Result), map[*fabric.Port]bool{}
	for _, ends := range k.pairs(a, b) {
		pair := &Pair{Subject: s.Label(ends[0]) + " and " + s.Label(ends[1]), Ports: s.Ports(ends[:]...)}
		t := &trial{Asker: k, Site: s, ends: ends, Pair: pair}
		tried[ends[0]], tried[ends[1]] = true, true
		if err := t.run(ctx); err != nil {
			return nil, err
		}
		r.Pairs = append(r.Pairs, t.Pair)
	}
	if len(r.Pairs) == 0 {
		return nil, fault.New(fault.BadInput, "both places are %s", s.Label(a[0])).Advise("name two different hosts or adapters")
	}
	r.Unpaired = s.Ports(lists.Filter(slices.Concat(a, b), func(p *fabric.Port) bool { return !tried[p] })...)
	r.Verdict = worst(lists.Map(r.Pairs, func(p *Pair) Answer { return p.Verdict }))
	r.Findings = lists.Filter(k.Findings, func(f *report.Finding) bool {
		isThatHost := func(where place.Place) bool { return where.IsWord() && s.Hosts.MayBe(f.Subject, where.String()) }
		return f.Kind == report.MissingAdapter && f.IsFault() && slices.ContainsFunc(k.Places[:], isThatHost)
	})
	// A host with half as many adapters or fewer is of another type.
	areAlike := 2*min(len(a), len(b)) > max(len(a), len(b))
	if len(r.Findings) > 0 {
		r.Verdict = No
	} else if areAlike && len(r.Unpaired) > 0 && r.Verdict == Yes {
		r.Verdict = Unknown
	}
	return r, nil
}

// pairs joins adapters of the same name if both sides have several, and otherwise each with each.
func (k Asker) pairs(a, b []*fabric.Port) (all [][2]*fabric.Port) {
	for _, from := range a {
		for _, to := range b {
			inPlanes := from.IsPlane() && to.IsPlane()
			if !from.SharesAddress(to) && (!inPlanes || paths.PlaneOf(from) == paths.PlaneOf(to)) {
				all = append(all, [2]*fabric.Port{from, to})
			}
		}
	}
	if len(a) == 1 || len(b) == 1 {
		return all
	}
	rail := func(p *fabric.Port) string {
		_, adapter := k.Names.Host(p.Node)
		return adapter
	}
	onRail := func(pair [2]*fabric.Port) bool {
		return rail(pair[0]) == rail(pair[1]) && pair[0].Number == pair[1].Number
	}
	if rails := lists.Filter(all, onRail); len(rails) > 0 {
		return rails
	}
	return all
}

func worst(answers []Answer) Answer {
	for _, answer := range []Answer{No, Unknown} {
		if slices.Contains(answers, answer) {
			return answer
		}
	}
	return Yes
}

// trial is the work on one pair. Where there are two of something, the first is from ends[0] to ends[1].
type trial struct {
	Asker
	*site.Site
	*Pair
	ends   [2]*fabric.Port
	routes [2][]paths.Turn
	levels [2]*mad.SL
}

func (t *trial) run(ctx context.Context) error {
	steps := []struct {
		name string
		try  func() Step
	}{
		{"ports", t.states}, {"lids", t.lids}, {"partition", t.partition}, {"path", func() Step { return t.path(ctx) }},
		{"routes", t.follow}, {"lanes", func() Step { return t.lanes(ctx) }},
	}
	for _, s := range steps {
		step := s.try()
		step.Name = s.name
		t.Steps = append(t.Steps, step)
		// The SA may deny a path because of what a later step finds, which says more.
		if step.Outcome == No && s.name != "path" || t.lacksAnAdapter() {
			break
		}
	}
	t.Verdict = worst(lists.Map(t.Steps, func(s Step) Answer { return s.Outcome }))
	if last := &t.Steps[len(t.Steps)-1]; last.Outcome == No {
		t.Reason = last
	} else if t.Verdict != Yes {
		t.Reason = &t.Steps[slices.IndexFunc(t.Steps, func(s Step) bool { return s.Outcome == t.Verdict })]
	}
	t.Pair.Findings = t.findingsOnTheWay()
	return ctx.Err()
}

// lacksAnAdapter reports whether a switch's port stands for an adapter that was not seen, so that only its state can be judged.
func (t *trial) lacksAnAdapter() bool { return t.ends[0].Node.IsSwitch() || t.ends[1].Node.IsSwitch() }

// way returns one end of each cable on both routes, as far as they are known.
func (t *trial) way() []*fabric.Port {
	turns := slices.Concat(t.routes[:]...)
	return append(t.ends[:2:2], lists.Map(turns, func(turn paths.Turn) *fabric.Port { return turn.Out })...)
}

func (t *trial) findingsOnTheWay() []*report.Finding {
	ends := lists.FlatMap(t.way(), site.Ends)
	passed := lists.Set(append(ends, lists.Map(ends, (*fabric.Port).Base)...))
	return lists.Filter(t.Asker.Findings, func(f *report.Finding) bool {
		isOnTheWay := slices.ContainsFunc(f.Where(), func(p *fabric.Port) bool { return passed[p] })
		if f.IsFault() {
			return isOnTheWay || f.Kind.WholeSubnet
		}
		return isOnTheWay && f.Kind.Blocks
	})
}
