package local

import (
	"fmt"
	"math"
	"time"

	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Retransmits is the kind of a RoCE port whose driver counts timeouts or sequence errors.
var Retransmits = report.Kind{Name: "roce_retransmits", Rank: report.RankSymptoms + 12}

// By default no rise is a fault. One peer that crashes, or one switch that drops packets, makes these counters rise
// on every host of a job, and all of them would be drained.
var (
	timeouts       = settings.Threshold{Name: "roce_timeouts", Default: math.MaxFloat64, Unit: settings.PerHour}
	sequenceErrors = settings.Threshold{Name: "roce_sequence_errors", Default: math.MaxFloat64, Unit: settings.PerHour}
)

// retransmitCounters has the files of hw_counters/ that each threshold is for.
var retransmitCounters = [...]struct {
	threshold *settings.Threshold
	one, many string
	files     []string
}{
	{&timeouts, "timeout", "timeouts", sysfs.DriverTimeouts},
	{&sequenceErrors, "sequence error", "sequence errors", sysfs.DriverSequenceErrors},
}

func readRetransmits(source sysfs.Port) map[string]uint64 {
	values := map[string]uint64{}
	for _, kind := range retransmitCounters {
		for _, file := range kind.files {
			if value, err := source.DriverCounter(file); err == nil {
				values[file] = value
			}
		}
	}
	return values
}

// retransmits judges how far the counters rose from earlier values.
func (j *judge) retransmits(p *Port, earlier map[string]uint64, elapsed time.Duration) []report.Finding {
	f := report.Finding{
		Kind:   Retransmits,
		Advice: "if this continues, check PFC, ECN and the MTU along the path; a peer that crashed also causes timeouts",
	}
	var totals []string
	for _, kind := range retransmitCounters {
		rises, total := driverRises(p, kind.files, earlier, elapsed)
		if total == 0 {
			continue
		}
		f.Counters = append(f.Counters, rises...)
		f.Weight += total
		totals = append(totals, words.Count(int(min(total, math.MaxInt32)), kind.one, kind.many))
		if counts.AboveRate(total, j.settings.Value(*kind.threshold), elapsed) {
			f.Severity = report.Warning
		}
	}
	if len(totals) == 0 {
		return nil
	}
	f.Summary = fmt.Sprintf("its driver counted %s in %s", words.Series(totals), words.Duration(elapsed))
	for _, c := range f.Counters {
		f.Evidence = append(f.Evidence, c.Counter+" rose by "+words.Thousands(*c.Delta))
	}
	return []report.Finding{f}
}

func driverRises(p *Port, files []string, earlier map[string]uint64, elapsed time.Duration) (rises []report.Count, total float64) {
	for _, file := range files {
		before, known := earlier[file]
		rise := mad.Counter{Value: p.driver[file], Bits: 64}.Since(mad.Counter{Value: before, Bits: 64})
		if known && rise.Value > 0 {
			total += float64(rise.Value)
			rises = append(rises, report.Count{
				At: *p.place(), Counter: file, Value: p.driver[file], Delta: &rise.Value, Reset: rise.Reset, Elapsed: &elapsed,
			})
		}
	}
	return rises, total
}
