package local

import (
	"time"

	"ibkit/internal/check/report"
)

// Report says whether a host is fit for a job.
type Report struct {
	Verdict report.Verdict
	// Findings has what is wrong or worth a note, the worst first.
	Findings []*report.Finding
	// Silenced has the findings that the settings hide.
	Silenced []*report.Finding
	// Ports has every port that sysfs shows, also those that are not counted.
	Ports []*Port
	// Good is how many ports are good.
	Good int
	// Wanted is how many ports should be good: those expected, or else those judged.
	Wanted int
	// Expected is what --expect asks for. It is nil without that option.
	Expected *Expectation
	Coverage Coverage
	// UnmatchedSilences is the lines of the settings that name no adapter, but nearly do.
	UnmatchedSilences []report.UnmatchedSilence
}

// Coverage says how much of a host was seen.
type Coverage struct {
	// Complete means that every port was read, and that no check that is needed was skipped.
	Complete bool
	// PortsKnown is how many ports were judged.
	PortsKnown int
	// PortsRead is how many of those were read without an error.
	PortsRead int
	// Interval is the shortest time over which a port's counters were compared; with --state, that since the
	// previous run. It is nil if there was only one sample.
	Interval *time.Duration
	// Skipped has the checks that could not run.
	Skipped []report.Skip
}

// Fitness is the verdict on a port: "good"; "bad"; "unknown" if no fault was found, but it could not be read in full;
// or "ignored" if it is not one that a job needs.
type Fitness string

// The fitnesses.
const (
	Good    Fitness = "good"
	Bad     Fitness = "bad"
	Unknown Fitness = "unknown"
	Ignored Fitness = "ignored"
)
