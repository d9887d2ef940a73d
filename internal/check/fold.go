package check

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/text/natural"
)

// fold leaves one finding for each physical cause.
func (j *judge) fold() {
	j.foldEffects()
	j.foldCables()
	j.foldBoxes()
	j.foldNotes(OldErrors, "links", "error counts that are not seen to rise", oldErrorsAdvice)
	j.foldNotes(PacketDrops, "links", "packets are dropped, within the thresholds", noiseAdvice)
	j.foldNotes(PortDisabled, "ports", "disabled, with no sign that they were in use", "nothing, if that is meant")
}

func (j *judge) drop(gone map[*Finding]bool) {
	j.report.Findings = slices.DeleteFunc(j.report.Findings, func(f *Finding) bool { return gone[f] })
}

// absorb notes that f stands for other too.
func (f *Finding) absorb(other *Finding) {
	f.Severity, f.starved = max(f.Severity, other.Severity), append(f.starved, other.starved...)
	f.Counters, f.Measures = append(f.Counters, other.Counters...), append(f.Measures, other.Measures...)
	for _, kind := range append([]Kind{other.Kind}, other.Also...) {
		if kind != f.Kind && !slices.Contains(f.Also, kind) {
			f.Also = append(f.Also, kind)
		}
	}
}

// foldEffects drops the findings for which a rule has named the cause. That one already tells of them.
func (j *judge) foldEffects() {
	gone := map[*Finding]bool{}
	for _, f := range j.report.Findings {
		if gone[f] = f.cause != nil; gone[f] {
			f.cause.absorb(f)
		}
	}
	j.drop(gone)
}

// foldCables makes the findings on one cable evidence for the likeliest cause among them.
func (j *judge) foldCables() {
	causesFirst := func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(min(b.Severity, Warning), min(a.Severity, Warning)), cmp.Compare(a.Kind.rank(), b.Kind.rank()))
	}
	owners, gone := map[*fabric.Port]*Finding{}, map[*Finding]bool{}
	for _, f := range slices.SortedStableFunc(slices.Values(j.report.Findings), causesFirst) {
		if len(f.cables) != 1 || owners[f.cables[0]] == nil {
			for _, p := range f.cables {
				owners[p] = cmp.Or(owners[p], f)
			}
			continue
		}
		owner, lead := owners[f.cables[0]], "also: "
		if len(owner.cables) > 1 {
			lead = "also, at " + f.Subject + ": "
		}
		owner.absorb(f)
		owner.Counters = countedOnce(owner.Counters)
		owner.Evidence, gone[f] = slices.Concat(owner.Evidence, []string{lead + f.Summary}, f.Evidence), true
	}
	j.drop(gone)
}

// box is what has one power supply: a switch, or a host with all its adapters.
type box struct {
	node *fabric.Node
	host string
}

func boxOf(n *fabric.Node) box {
	if host, _ := n.Host(); host != "" {
		return box{host: host}
	}
	return box{node: n}
}

func (j *judge) boxName(b box) string {
	if b.node == nil {
		return b.host
	}
	return j.name(b.node)
}

// shared words a fault that most links of one box have.
func (k Kind) shared() string {
	return map[Kind]string{
		SilentNode: "lead to nodes that do not answer", LinkFlapping: "went down and came back", LinkStuck: "are up but carry no data",
		MissingLID: "lead to ports without a LID", LinkErrors: "take errors", LinkDegraded: "run below their rate",
		LinkMismatch: "have ends that disagree", PortDisabled: "are disabled", PacketDrops: "drop packets", Saturated: "have error counters that are full",
	}[k]
}

// foldBoxes blames a switch for a fault that most of its links share, and a host for one that all of its do.
func (j *judge) foldBoxes() {
	type suspect struct {
		box
		kind Kind
	}
	var suspects []suspect
	found := map[suspect][]*Finding{}
	for _, f := range j.report.Findings {
		if len(f.cables) != 1 || f.Severity == Info || f.Kind.shared() == "" {
			continue
		}
		for _, b := range distinct(mapped(ends(f.cables[0]), func(p *fabric.Port) box { return boxOf(p.Node) })) {
			s := suspect{b, f.Kind}
			if found[s] = append(found[s], f); len(found[s]) == 2 {
				suspects = append(suspects, s)
			}
		}
	}
	if len(suspects) == 0 {
		return
	}
	links := census[box]{}
	for p := range j.Fabric.Ports() {
		if p.Number != 0 && (p.Peer != nil && !p.Peer.Node.IsAggregationNode() || p.Peer == nil && (p.Up() || disabled(p) && j.inUse(p))) {
			links[boxOf(p.Node)]++
		}
	}
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(len(found[b]), len(found[a])) })
	gone := map[*Finding]bool{}
	for _, s := range suspects {
		parts, all := filtered(found[s], func(f *Finding) bool { return !gone[f] }), links[s.box]
		if isSwitch := s.node != nil && s.node.IsSwitch(); isSwitch && (len(parts) < 3 || 2*len(parts) <= all) || !isSwitch && len(parts) < max(all, 2) {
			continue
		}
		f := merge(parts, gone)
		f.Subject, f.Summary = j.boxName(s.box), fmt.Sprintf("%d of its %d links %s", len(parts), max(all, len(parts)), s.kind.shared())
		f.Advice = "so many at once point to " + f.Subject + " itself, or to its rack; for each link: " + f.Advice
		if s.node != nil {
			f.Nodes = append(j.nodes(s.node), f.Nodes...)
		}
		j.add(f)
	}
	j.drop(gone)
}

// foldNotes makes one finding of the information of a kind, which a large fabric has much of.
func (j *judge) foldNotes(kind Kind, things, summary, advice string) {
	parts := filtered(j.report.Findings, func(f *Finding) bool { return f.Kind == kind && f.Severity == Info })
	if len(parts) < 2 {
		return
	}
	gone := map[*Finding]bool{}
	f := merge(parts, gone)
	f.Subject, f.Summary, f.Advice = thousands(len(parts))+" "+things, summary, advice
	j.drop(gone)
	j.add(f)
}

// merge makes a finding that has each of parts as a line of evidence, and marks them gone.
func merge(parts []*Finding, gone map[*Finding]bool) Finding {
	slices.SortStableFunc(parts, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), natural.Compare(a.Subject, b.Subject))
	})
	f := Finding{Kind: parts[0].Kind, Advice: parts[0].Advice}
	for _, part := range parts {
		f.absorb(part)
		f.Evidence = append(f.Evidence, part.Subject+": "+part.Summary)
		f.Ports, f.Nodes = append(f.Ports, part.Ports...), append(f.Nodes, part.Nodes...)
		f.Weight += part.Weight
		gone[part] = true
	}
	return f
}
