package ibqueryerrors

import (
	"context"
	"slices"
	"strings"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func (c Clearing) covers(counter mad.Counter) bool {
	return c.Errors && isError(counter) || c.Traffic && isTraffic(counter)
}

// ReadBack comes after a Clear that began at start. It reads the ports that had counts to clear again, and returns
// a warning for each that still has them.
func (r *Result) ReadBack(ctx context.Context, client *umad.Client, c Clearing, start time.Time) ([]error, error) {
	hadCounts := func(counter mad.Counter) bool { return c.covers(counter) && counter.Value > 0 }
	before := map[*fabric.Port]mad.Counters{}
	var ports []*fabric.Port
	for _, node := range r.checked {
		for _, s := range node.ports {
			if counters := s.Counters(); slices.ContainsFunc(counters, hadCounts) {
				before[s.Port], ports = counters, append(ports, s.Port)
			}
		}
	}
	reader := &fabric.CounterReader{Options: r.query.Sweep, SL: r.query.SL, Detail: r.reader.Detail}
	reading, err := reader.Read(ctx, client, ports)
	if err != nil {
		return nil, err
	}
	var warnings []error
	for _, s := range reading.Samples {
		var stuck []string
		for _, counter := range s.Counters() {
			old := before[s.Port].Named(counter.Name)
			// A sweep takes so long that a counter of traffic or waiting may honestly pass its old value.
			risesAnyway := old != nil && !counter.Errors && counter.Value > old.Value
			if old != nil && hadCounts(*old) && !risesAnyway && counter.SurvivedClear(old.Value, time.Since(start)) {
				stuck = append(stuck, counter.Name)
			}
		}
		if stuck != nil {
			warnings = append(warnings, fault.New(fault.Incomplete, "%s: did not clear: %s", s.Port, strings.Join(stuck, ", ")))
		}
	}
	if len(reading.Gaps) > 0 {
		warnings = append(warnings, fault.New(fault.Incomplete, "not all counters could be read back: %s", reading.Gaps[0]))
	}
	return warnings, nil
}
