// Package history keeps the counters of a host's ports from one run of check --local to the next.
package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"ibkit/internal/check/counts"
)

// Kept is how long a port that is no longer seen, or a loss of link, is remembered.
const Kept = 30 * 24 * time.Hour

const (
	maxPorts  = 256
	maxLosses = 256 // entries of one port
)

// Sample is the counters of a port, by name.
type Sample struct {
	Errors  map[string]uint64 `json:"errors"`
	Downs   map[string]uint64 `json:"downs"`   // each counts the same losses of link
	Packets uint64            `json:"packets"` // received; it falls when the driver starts again
}

// Loss is the losses of link between two runs. Nothing tells when in that time they came.
type Loss struct {
	Count  uint64        `json:"count"`
	Oldest time.Duration `json:"oldest_ns"` // the ages of the two runs
	Newest time.Duration `json:"newest_ns"`
}

// state is what a file holds. It has ages in place of times, so that setting the clock changes nothing.
type state struct {
	Written Clock           `json:"written"`
	Ports   map[string]port `json:"ports"`
}

type port struct {
	Sample
	Age      time.Duration `json:"age_ns"`
	Rebooted bool          `json:"rebooted"` // since the sample
	Losses   []Loss        `json:"losses"`   // the oldest first
}

// Past is what earlier runs tell of a port.
type Past struct {
	Errors  map[string]uint64 // at the previous run; nil if the host has rebooted since
	Elapsed time.Duration     // since that run
	// Interrupted means that the link was lost, or the driver started again, since that run.
	Interrupted bool
	Losses      []Loss
}

// LossesWithin counts the losses of the last window. Those between two runs of which only the later is in the window
// count in proportion.
func (p *Past) LossesWithin(window time.Duration) uint64 {
	sum := 0.0
	for _, l := range p.Losses {
		switch {
		case l.Oldest <= window:
			sum += float64(l.Count)
		case l.Newest < window:
			sum += float64(l.Count) * float64(window-l.Newest) / float64(l.Oldest-l.Newest)
		}
	}
	return uint64(min(math.Round(sum), math.MaxUint32))
}

// record adds the samples of a run, and returns the past of the ports that have one.
func (s *state) record(now Clock, samples map[string]Sample) map[string]*Past {
	s.advance(now)
	pasts := map[string]*Past{}
	for name, sample := range samples {
		old, known := s.Ports[name]
		if !known {
			s.Ports[name] = port{Sample: sample}
			continue
		}
		loss, interrupted := old.lossUntil(sample, now)
		past := &Past{Elapsed: max(old.Age, time.Millisecond), Interrupted: interrupted, Losses: old.Losses}
		if !old.Rebooted {
			past.Errors = old.Errors
		}
		if loss.Count > 0 {
			past.Losses = append(past.Losses, loss)
		}
		pasts[name] = past
		s.Ports[name] = port{Sample: sample, Losses: past.Losses[max(len(past.Losses)-maxLosses, 0):]}
	}
	s.dropOldestPorts()
	return pasts
}

// advance makes everything older by the time since the file was written, and forgets what is too old.
func (s *state) advance(now Clock) {
	elapsed, rebooted := now.since(s.Written)
	elapsed = min(elapsed, Kept+time.Second)
	ports := map[string]port{}
	for name, p := range s.Ports {
		p.Age += elapsed
		p.Rebooted = p.Rebooted || rebooted
		for i := range p.Losses {
			p.Losses[i].Oldest += elapsed
			p.Losses[i].Newest += elapsed
		}
		p.Losses = slices.DeleteFunc(p.Losses, func(l Loss) bool { return l.Newest > Kept })
		if p.Age <= Kept {
			ports[name] = p
		}
	}
	s.Written, s.Ports = now, ports
}

func (s *state) dropOldestPorts() {
	names := slices.SortedFunc(maps.Keys(s.Ports), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.Ports[a].Age, s.Ports[b].Age), cmp.Compare(a, b))
	})
	for _, name := range names[min(len(names), maxPorts):] {
		delete(s.Ports, name)
	}
}

// lossUntil returns the losses of link between p's sample and a later one that no restart explains. Some adapters
// keep their counters through a reboot, and the host may have rebooted several times.
func (p port) lossUntil(later Sample, now Clock) (loss Loss, interrupted bool) {
	loss.Oldest = p.Age
	for name, value := range later.Downs {
		before, known := p.Downs[name]
		switch {
		case !known:
		case value >= before:
			loss.Count = max(loss.Count, value-before)
		default: // it was cleared, and has counted this many since
			loss.Count = max(loss.Count, value)
			loss.Oldest = min(loss.Oldest, now.Uptime)
		}
	}
	var explained uint64
	if p.Rebooted {
		explained = counts.LossesOfRestarts
	} else if later.Packets < p.Packets {
		explained = 1
	}
	interrupted = loss.Count > 0 || explained > 0
	loss.Count -= min(explained, loss.Count)
	return loss, interrupted
}

// valid reports whether record could have made s.
func (s *state) valid() bool {
	isWrong := func(l Loss) bool {
		return l.Newest < 0 || l.Newest > Kept || l.Oldest < l.Newest || l.Oldest-l.Newest > Kept
	}
	for _, p := range s.Ports {
		if p.Age < 0 || p.Age > Kept || slices.ContainsFunc(p.Losses, isWrong) {
			return false
		}
	}
	return s.Written.Uptime >= 0
}
