package counts

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// The kinds of [Cable.Rising].
var (
	LinkFlapping = report.Kind{Name: "link_flapping", Rank: report.RankLinks, OnMostLinks: "went down and came back", OfModule: true}
	LinkErrors   = report.Kind{
		Name: "link_errors", Rank: report.RankLinks + 40, OnMostLinks: "have errors", OfModule: true,
		Notes: &report.Notes{Things: "links", Summary: "they have a few errors, but not enough to be a fault"},
	}
	PacketDrops = report.Kind{
		Name: "packets_dropped", Rank: report.RankSymptoms + 10, OnMostLinks: "drop packets",
		Notes: &report.Notes{Things: "links", Summary: "they drop a few packets, but not enough to be a fault"},
	}
)

// Rising judges the counters that rose between the samples. If another link is known to take errors, it leaves out
// the packets that were damaged before they came, which every link on their way counts.
func (c Cable) Rising(damageElsewhere bool) (found []report.Finding) {
	rising := func(meanings ...meaning) []tally {
		return c.tallies(func(t tally) bool { return t.rose() && slices.Contains(meanings, t.meaning) })
	}
	if downs := rising(outage); len(downs) > 0 {
		found = append(found, c.flapping(downs))
	}
	if errors := rising(damage); len(errors) > 0 {
		found = append(found, c.linkErrors(errors))
	}
	drops := slices.DeleteFunc(rising(loss, noise), func(t tally) bool {
		harmless := t.meaning == noise && !c.seemsHigh(t)
		return damageElsewhere && t.name == remoteErrors || c.BeforeJob && harmless
	})
	if len(drops) > 0 {
		found = append(found, c.drops(drops))
	}
	return found
}

// flapping needs no confidence bound: a single loss of link ends the jobs that use it.
func (c Cable) flapping(downs []tally) report.Finding {
	most := slices.MaxFunc(downs, func(a, b tally) int { return cmp.Compare(a.Value, b.Value) })
	f := report.Finding{
		Kind: LinkFlapping, Severity: report.Error, Weight: float64(most.Value), Counters: figures(downs),
		Summary: fmt.Sprintf("the link went down %s in %s", words.Times(most.Value), words.Duration(most.end.Elapsed)),
		Advice:  "reseat the cable at both ends; if this continues, replace it",
	}
	if most.counter.Value > most.Value {
		f.Summary += fmt.Sprintf(", and %s in all", words.Times(most.counter.Value))
	}
	if len(downs) == 1 {
		f.Severity = report.Warning
	}
	if len(downs) == 1 && !c.BeforeJob {
		f.Evidence = []string{"only " + most.end.Label + " counted it, so the other end may have restarted"}
	}
	if !c.seemsHigh(most) {
		f.Severity = report.Info
	}
	return f
}

func (c Cable) linkErrors(errors []tally) report.Finding {
	f := report.Finding{
		Kind: LinkErrors, Counters: figures(errors), Evidence: []string{rises(errors)},
		Summary: "the link has errors", Advice: "clean and reseat the cable; if the errors continue, replace it",
	}
	for _, t := range errors {
		f.Weight = max(f.Weight, t.ber())
		f.Severity = max(f.Severity, c.severityOf(t))
	}
	if !f.IsFault() && slices.ContainsFunc(errors, c.seemsHigh) {
		f.Summary, f.Advice = "there are too few errors to measure their rate", c.watchAdvice(errors)
		return f
	}
	if f.Weight > 0 {
		f.Summary += ", at a symbol BER of " + words.Ratio(f.Weight)
	}
	if !f.IsFault() {
		f.Advice = "no action is needed yet; the error rate is below the threshold"
	}
	return f
}

func (c Cable) drops(drops []tally) report.Finding {
	f := report.Finding{
		Kind: PacketDrops, Summary: rises(drops), Counters: figures(drops),
		Advice: "no action is needed unless jobs have problems; multicast, sweeps and partitions cause these on healthy fabrics",
	}
	if slices.ContainsFunc(drops, c.seemsHigh) {
		f.Advice = c.watchAdvice(drops)
	}
	for _, t := range drops {
		f.Weight += float64(t.Value)
		if c.severityOf(t) > report.Info {
			f.Severity = report.Warning
			f.Advice = "look for a stalled receiver, a link that was down or a wrong MTU; 'perfquery -D " + t.end.Operands + "' shows the cause"
		}
	}
	return f
}

// allowed returns how far t's counter would have risen at its threshold.
func (c Cable) allowed(t tally) float64 {
	if t.ber() > 0 {
		return c.Settings.Value(BERWarning) * bitsIn(t.end.Elapsed, t.end.Gbps)
	}
	return c.Settings.Value(t.threshold()) * t.end.Elapsed.Hours()
}

// seemsHigh reports whether t rose faster than its threshold, which may be by chance.
func (c Cable) seemsHigh(t tally) bool { return float64(t.Value) > c.allowed(t) }

func (c Cable) severityOf(t tally) report.Severity {
	count := float64(t.Value)
	errorLimit := c.Settings.Value(BERError)
	if errorLimit == BERError.Default {
		errorLimit = max(errorLimit, c.Settings.Value(BERWarning))
	}
	switch {
	case t.ber() > 0 && surelyAbove(count, errorLimit*bitsIn(t.end.Elapsed, t.end.Gbps)):
		return report.Error
	case surelyAbove(count, c.allowed(t)):
		return report.Warning
	}
	return report.Info
}

// watchAdvice says how long it takes to settle whether tallies that seem high are so.
func (c Cable) watchAdvice(tallies []tally) string {
	waits := lists.Map(lists.Filter(tallies, c.seemsHigh), func(t tally) time.Duration {
		return timeToTell(float64(t.Value), c.allowed(t), t.end.Elapsed)
	})
	switch wait := slices.Min(waits); {
	case wait <= time.Hour:
		return fmt.Sprintf("watch for %s to know whether this is a fault: check again with --interval %s", words.Duration(wait), option(wait))
	case c.BeforeJob:
		return fmt.Sprintf("it takes %s to know whether this is a fault; 'ibkit exporter' can watch for that long", words.Duration(wait))
	default:
		return fmt.Sprintf("watch for %s to know whether this is a fault: save 'ibkit snapshot FILE', and then check with --since FILE",
			words.Duration(wait))
	}
}

// option writes a whole number of seconds or minutes as --interval takes it.
func option(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.0fs", d.Seconds())
	}
	return fmt.Sprintf("%.0fm", d.Minutes())
}
