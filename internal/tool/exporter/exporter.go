// Package exporter turns the rounds of package watch into pages of metrics for Prometheus, and serves the
// latest. What was not read has no series.
package exporter

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/fault"
	"ibkit/internal/survey/stall"
	"ibkit/internal/survey/watch"
	"ibkit/internal/version"
	"ibkit/umad/mad"
)

// Sweep is the line that is printed for each sweep.
type Sweep struct {
	// Time is when the sweep ended.
	Time time.Time
	// Duration is how long the sweep took, in seconds.
	Duration time.Duration
	// Discovery is how long the discovery before the sweep took, in seconds, or nil if there was none.
	Discovery *time.Duration

	// PortsKnown is the number of ports that have a link, or nil if the sweep failed.
	PortsKnown *int
	// PortsRead is the number of ports whose counters were read, or nil if the sweep failed.
	PortsRead *int
	// Findings is the number of warnings and errors, or nil if the sweep failed.
	Findings *int

	// Error says why the sweep failed, and is nil otherwise.
	Error error

	Fabric string `json:"-"` // its name, if the daemon has several
}

// Exporter makes a page of each round, in order.
type Exporter struct {
	Check    check.Options // its Names serve all labels
	Interval time.Duration
	Options  fabric.Options // for its own few questions

	ticks                         stall.Ticks
	layer                         layer
	seen                          check.Observations
	sweeps, failures, discoveries uint64
	unmatched                     []report.UnmatchedSilence // in the last round
	swept                         time.Time
	discovery                     time.Duration
}

// Page describes a round, whose client must still be open.
func (x *Exporter) Page(ctx context.Context, round *watch.Round) (*Page, Sweep) {
	var summary bytes.Buffer
	e, page := &encoder{w: &summary}, new(Page)
	sweep := Sweep{Time: round.Started.Add(round.Took), Duration: round.Took, Error: round.Err}
	if round.Rediscovered {
		x.discoveries++
		x.discovery = round.Discovered.Sub(round.Started)
		x.ticks.Retry()
		sweep.Discovery, sweep.Duration = new(x.discovery), round.Took-x.discovery
	}
	x.sweeps++
	if round.Err != nil {
		x.failures++
	} else {
		x.swept = sweep.Time
	}
	x.writeStatus(e, sweep)
	if round.Err == nil {
		x.ticks.Learn(ctx, round.Client, round.Address, round.Reading, x.Options)
		x.layer.follow(round.Fabric)
		var read int
		page.ports, read = portRows(round, x.Check.Names, &x.ticks, x.layer.reading)
		sweep.PortsKnown, sweep.PortsRead = new(round.PortsKnown()), &read
		x.writeFabric(e, round, sweep)
		x.writePhysical(e)
		sweep.Findings = new(x.judge(ctx, e, round))
	}
	page.summary = summary.Bytes()
	if !x.swept.IsZero() {
		page.swept = []lastSweep{{ended: x.swept}}
	}
	return page, sweep
}

func (x *Exporter) writeStatus(e *encoder, sweep Sweep) {
	e.count(buildInfo, labels("version", version.String()), 1)
	e.truth(sweepSuccess, sweep.Error == nil)
	if sweep.Error != nil {
		e.count(sweepError, labels("kind", string(fault.KindOf(sweep.Error))), 1)
	}
	e.count(sweeps, "", x.sweeps)
	e.count(sweepFailures, "", x.failures)
	e.real(sweepInterval, "", seconds(x.Interval))
	e.real(sweepDuration, "", seconds(sweep.Duration))
	if !x.swept.IsZero() {
		e.real(sweepTime, "", unixTime(x.swept))
	}
	e.count(discoveries, "", x.discoveries)
}

func (x *Exporter) writeFabric(e *encoder, round *watch.Round, sweep Sweep) {
	e.real(discoveryDuration, "", seconds(x.discovery))
	e.real(discoveryTime, "", unixTime(round.Discovered))
	e.count(sweepPorts, "", uint64(*sweep.PortsKnown))
	e.count(sweepRead, "", uint64(*sweep.PortsRead))
	e.real(sweepCoverage, "", float64(*sweep.PortsRead)/float64(max(*sweep.PortsKnown, 1)))
	start := round.Fabric.Start
	e.count(localInfo, labels("guid", start.Node.GUID().String(), "port", number(start.Number), "device", round.Port.Device), 1)
	counts := map[string]uint64{"adapter": 0, "switch": 0}
	for _, n := range round.Fabric.Nodes {
		counts[typeOf(n)]++
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		e.count(nodes, labels("type", kind), counts[kind])
	}
}

// judge runs the checks that need no forwarding tables, and counts the findings that matter.
func (x *Exporter) judge(ctx context.Context, e *encoder, round *watch.Round) int {
	seen := &x.seen
	_ = seen.Follow(ctx, round.Client, round.Fabric, x.Options) // the next sweep fails too, and says why
	seen.Counters, seen.Earlier, seen.Ticks = round.Reading, round.Earlier, x.ticks
	seen.Physical = x.layer.reading
	defer func() { seen.Counters, seen.Earlier = nil, nil }() // lest a third reading stay in memory
	x.writeManagers(e, seen.Managers)
	r := check.Judge(seen, x.Check)
	x.unmatched = r.UnmatchedSilences
	writeFindings(e, r)
	return len(r.Findings) - r.Count(report.Info)
}

func (x *Exporter) writeManagers(e *encoder, managers map[*fabric.Port]mad.SMInfo) {
	var series []string
	for p, info := range managers {
		series = append(series, labels("guid", p.Node.GUID().String(), "port", number(p.Number), "name", x.Check.Names.Short(p.Node),
			"state", strings.ToLower(info.State.String()), "priority", strconv.Itoa(int(info.Priority))))
	}
	slices.Sort(series)
	for _, text := range slices.Compact(series) {
		e.count(managerInfo, text, 1)
	}
}
