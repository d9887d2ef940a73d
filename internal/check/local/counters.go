package local

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"ibkit/internal/check/counts"
	"ibkit/internal/check/local/history"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// With a history, a link flaps if it was lost that often in that many hours.
var (
	flapLosses = settings.Threshold{Name: "link_losses", Default: 3, Unit: settings.Unit{Most: math.MaxUint32, Example: "a count, like 3"}}
	flapHours  = settings.Threshold{
		Name: "link_loss_hours", Default: 12, Unit: settings.Unit{Most: history.Kept.Hours(), Example: "hours up to 720, like 24"},
	}
)

// remember saves the counters of the ports, and gives each its past. A port is known by its adapter's GUID, so a new
// name keeps the past and a new adapter has none.
func remember(file *history.File, ports []*Port) {
	byGUID := func(p *Port) string { return fmt.Sprintf("%s[%d]", p.adapter.nodeGUID(), p.Port) }
	uses := lists.CensusOf(lists.Map(ports, byGUID))
	key := func(p *Port) string {
		if p.adapter.nodeGUID() == 0 || p.Role == Plane || uses[byGUID(p)] > 1 {
			return byGUID(p) + " " + p.Device
		}
		return byGUID(p)
	}
	samples := map[string]history.Sample{}
	for _, p := range ports {
		if s := p.toRemember(); len(s.Errors)+len(s.Downs) > 0 {
			samples[key(p)] = s
		}
	}
	pasts := file.Record(samples)
	for _, p := range ports {
		p.past = pasts[key(p)]
	}
}

func (p *Port) toRemember() history.Sample {
	s := history.Sample{Errors: map[string]uint64{}, Downs: map[string]uint64{}}
	maps.Copy(s.Errors, p.driver)
	for _, c := range p.counters {
		switch {
		case c.Unsupported:
		case c.Name == counts.LinkDowned:
			s.Downs[c.Name] = c.Value
		case c.Name == counts.PacketsIn:
			s.Packets = c.Value
		case c.Errors:
			s.Errors[c.Name] = c.Value
		}
	}
	for netdev, losses := range cmp.Or(p.RoCE, new(RoCE)).carrierLosses {
		s.Downs["carrier of "+netdev] = losses
	}
	return s
}

// watched returns how long the counters were watched in all; 0 if there is only one sample.
func (p *Port) watched() time.Duration {
	switch {
	case p.past != nil && p.past.Errors != nil:
		return p.past.Elapsed
	case p.earlier != nil:
		return p.time.Sub(p.earlier.time)
	}
	return 0
}

// counters judges the time since the previous run, unless the samples of this run show a fault by themselves.
func (j *judge) counters(p *Port) []report.Finding {
	cable := j.cable(p, nil, 0)
	var found []report.Finding
	if p.earlier != nil {
		elapsed := p.time.Sub(p.earlier.time)
		cable = j.cable(p, p.earlier.counters, elapsed)
		found = append(cable.Rising(false), j.retransmits(p, p.earlier.driver, elapsed)...)
	}
	if p.past == nil {
		return append(found, cable.Standing()...)
	}
	if p.past.Errors != nil && !slices.ContainsFunc(found, func(f report.Finding) bool { return f.IsFault() }) {
		cable = j.cable(p, p.atPreviousRun(), p.past.Elapsed)
		found = append(j.sincePreviousRun(p, cable), j.retransmits(p, p.past.Errors, p.past.Elapsed)...)
	}
	return slices.Concat(found, j.flaps(p), cable.Standing())
}

func (j *judge) cable(p *Port, earlier mad.Counters, elapsed time.Duration) counts.Cable {
	end := &counts.End{
		History: counts.Compare(earlier, p.counters, elapsed),
		At:      *p.place(), Label: p.label(), Operands: fmt.Sprintf("-C %s -P %d", p.Device, p.Port), Gbps: p.dataGbps(),
	}
	return counts.Cable{Ends: []*counts.End{end}, Settings: j.settings, BeforeJob: true}
}

// atPreviousRun returns the error counters as they were then. The losses of link are judged apart.
func (p *Port) atPreviousRun() mad.Counters {
	return lists.Map(p.counters, func(c mad.Counter) mad.Counter {
		value, known := p.past.Errors[c.Name]
		c.Value, c.Unsupported = value, !known
		return c
	})
}

// sincePreviousRun makes notes of what an earlier job or a single loss of link leaves behind on a sound port.
func (j *judge) sincePreviousRun(p *Port, cable counts.Cable) []report.Finding {
	found := cable.Rising(false)
	discards := counts.Discards()
	for i := range found {
		switch f := &found[i]; {
		case !f.IsFault():
		case p.past.Interrupted:
			f.Severity = report.Info
			f.Advice = "no action is needed yet; a loss of link or a restart in that time can cause these, and the next run judges the link again"
		case f.Kind == counts.PacketDrops && j.settings.Value(discards) == discards.Default:
			f.Severity = report.Info
		}
	}
	return found
}

// flaps also gives the port its count of losses.
func (j *judge) flaps(p *Port) []report.Finding {
	hours, limit := j.settings.Value(flapHours), j.settings.Value(flapLosses)
	window := time.Duration(hours * float64(time.Hour))
	losses := p.past.LossesWithin(window)
	if losses > 0 || p.countsLosses() {
		p.LinkLosses = &losses
	}
	if losses == 0 {
		return nil
	}
	f := report.Finding{
		Kind: counts.LinkFlapping, Severity: report.Warning, Weight: float64(losses),
		Summary:  fmt.Sprintf("the link went down %s in the last %g h", words.Times(losses), hours),
		Advice:   "reseat the cable at both ends, or replace it; then remove the state file, so that the count starts again",
		Measures: []report.Measure{report.Compared(p.place(), "link_losses", float64(losses), limit)},
	}
	switch shared := j.sharedLosses(p, window); {
	case float64(losses) < limit:
		f.Severity, f.Advice = report.Info, fmt.Sprintf("no action is needed yet; %g losses in that time make the host unfit", limit)
	case float64(losses-shared) < limit:
		f.Evidence = []string{"every similar port went down " + words.Times(shared) + ", so the cable is not the likely cause"}
		f.Severity, f.Advice = report.Info, "no action is needed if the interfaces' settings were changed; otherwise look at the switches"
	}
	return []report.Finding{f}
}

// sharedLosses returns how many losses all the RoCE ports like p have had. mlx5 drops the carrier for each change of an
// MTU, a ring or a queue, so one script could drain a whole cluster. Two ports prove nothing: they may share a cable.
func (j *judge) sharedLosses(p *Port, window time.Duration) uint64 {
	peers := j.peers(p)
	if p.RoCE == nil || !p.active() || len(peers) <= 2 {
		return 0
	}
	return slices.Min(lists.Map(peers, func(peer *Port) uint64 { return cmp.Or(peer.past, new(history.Past)).LossesWithin(window) }))
}

// countsLosses reports whether a new loss of link would show.
func (p *Port) countsLosses() bool {
	c := p.counters.Named(counts.LinkDowned)
	return c != nil && !c.Unsupported && !c.Saturated() || p.RoCE != nil && len(p.RoCE.carrierLosses) > 0
}
