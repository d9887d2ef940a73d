package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/survey/stall"
	"ibkit/umad/mad"
)

// The counters that the rules name.
const (
	symbolErrors = "SymbolErrorCounter"
	linkDowned   = "LinkDownedCounter"
	discards     = "PortXmitDiscards"
	remoteErrors = "PortRcvRemotePhysicalErrors"
	packetsIn    = "PortRcvPkts"
)

// meaning is what a rising error counter tells of.
type meaning uint8

const (
	noError meaning = iota
	damage          // to the link itself
	outage
	loss  // of packets on a sound link
	noise // loss that healthy fabrics have too
)

// errorCounter describes a counter of errors.
type errorCounter struct {
	name      string
	meaning   meaning
	one, many string
}

var errorCounters = [...]errorCounter{
	{symbolErrors, damage, "symbol error", "symbol errors"},
	{"LinkErrorRecoveryCounter", damage, "link retraining", "link retrainings"},
	{"PortRcvErrors", damage, "bad packet", "bad packets"},
	{"LocalLinkIntegrityErrors", damage, "link integrity error", "link integrity errors"},
	{"ExcessiveBufferOverrunErrors", damage, "buffer overrun", "buffer overruns"},
	{linkDowned, outage, "loss of link", "losses of link"},
	{discards, loss, "discarded packet", "discarded packets"},
	{remoteErrors, noise, "packet damaged on an earlier link", "packets damaged on an earlier link"},
	{"PortRcvSwitchRelayErrors", noise, "packet without a route", "packets without a route"},
	{"PortXmitConstraintErrors", noise, "packet barred from leaving by its partition", "packets barred from leaving by their partition"},
	{"PortRcvConstraintErrors", noise, "packet barred from entering by its partition", "packets barred from entering by their partition"},
	{"VL15Dropped", noise, "dropped subnet management packet", "dropped subnet management packets"},
	{"QP1Dropped", noise, "dropped general management packet", "dropped general management packets"},
}

func errorCounterNamed(name string) errorCounter {
	for _, c := range errorCounters {
		if c.name == name {
			return c
		}
	}
	return errorCounter{}
}

func (c errorCounter) words(n uint64) string {
	if n == 1 {
		return "1 " + c.one
	}
	return thousands(n) + " " + c.many
}

// tally is one error counter of one port that is not zero.
type tally struct {
	errorCounter
	mad.Delta
	port    *fabric.Port
	counter mad.Counter
	elapsed time.Duration // 0 without an earlier sample
}

func (t tally) rose() bool { return !t.Unknown && t.Value > 0 }

// rise words it: "57 symbol errors".
func (t tally) rise() string {
	if t.LowerBound() {
		return "at least " + t.words(t.Value)
	}
	return t.words(t.Value)
}

func (t tally) total() string { return t.words(t.counter.Value) }

// history is what the counters of one port say.
type history struct {
	tallies []tally
	elapsed time.Duration // 0 without an earlier sample
	cleared bool          // its traffic counters fell
	waited  uint64        // ticks
	sent    float64       // Gb/s
}

// histories compares the samples of each port.
func (j *judge) histories() map[*fabric.Port]*history {
	before := map[*fabric.Sample]*fabric.Sample{}
	if j.Earlier != nil {
		for _, c := range j.Counters.Since(j.Earlier) {
			if c.Elapsed() > 0 {
				before[c.Later] = c.Earlier
			}
		}
	}
	all := make(map[*fabric.Port]*history, len(j.Counters.Samples))
	for i := range j.Counters.Samples {
		s, h := &j.Counters.Samples[i], new(history)
		var earlier mad.Counters
		if b := before[s]; b != nil {
			earlier, h.elapsed = b.Counters(), s.Time.Sub(b.Time)
		}
		for _, r := range s.Counters().Since(earlier, h.elapsed) {
			h.note(s.Port, r)
		}
		all[s.Port] = h
		j.damaged = j.damaged || slices.ContainsFunc(h.tallies, func(t tally) bool { return t.meaning == damage && t.rose() })
	}
	return all
}

func (h *history) note(p *fabric.Port, r mad.Rise) {
	switch c := r.Counter; {
	case c.Unsupported:
	case c.Errors && c.Value > 0:
		h.tallies = append(h.tallies, tally{errorCounterNamed(c.Name), r.Delta, p, c, h.elapsed})
	case r.Unknown:
	case c.Name == packetsIn:
		h.cleared = r.Reset
	case c.Name == stall.Counter:
		h.waited = r.Value
	case c.Name == "PortXmitData":
		h.sent = r.Rate * 8 / 1e9
	}
}

// counters judges each cable by the counters of both its ends.
func (j *judge) counters() {
	switch {
	case j.partialFile():
		j.skip(topicCounters, j.notInFile())
		return
	case !sampled(j.Counters):
		j.skip(topicCounters, "none could be read")
		return
	}
	j.history = j.histories()
	var restarts []*fabric.Port
	for _, p := range j.Fabric.CabledPorts() {
		var tallies []tally
		if j.nearEnd(p) != p {
			continue
		}
		for _, end := range ends(p) {
			if h := j.history[end]; h != nil {
				tallies = append(tallies, h.tallies...)
			}
		}
		if end := j.restarted(tallies); end != nil {
			restarts = append(restarts, end)
		} else if len(tallies) > 0 {
			j.judgeCable(p, tallies)
		}
	}
	j.restarts(restarts)
	j.congestion()
	j.watched()
}

func (j *judge) judgeCable(p *fabric.Port, tallies []tally) {
	rising := func(meanings ...meaning) []tally {
		return filtered(tallies, func(t tally) bool { return t.rose() && slices.Contains(meanings, t.meaning) })
	}
	j.flaps(p, rising(outage))
	j.damage(p, rising(damage))
	j.drops(p, rising(loss, noise))
	telling := filtered(tallies, func(t tally) bool { return t.meaning != noise && t.meaning != noError })
	j.saturated(p, filtered(telling, func(t tally) bool { return t.counter.Saturated() }))
	if !slices.ContainsFunc(telling, tally.rose) {
		j.oldErrors(p, filtered(telling, func(t tally) bool { return !t.counter.Saturated() }))
	}
}

// byEnd words tallies: "57 symbol errors and 4 bad packets at leaf02[34]; 1 bad packet at spine03[6]".
func (j *judge) byEnd(tallies []tally, word func(tally) string) (text string) {
	ports, talliesOf := groupBy(tallies, func(t tally) *fabric.Port { return t.port })
	for i, p := range ports {
		if i > 0 {
			text += "; "
		}
		text += series(mapped(talliesOf[p], word)) + " at " + j.label(p)
	}
	return text
}

// watched says how long the counters were watched, and what that proves of the links without errors.
func (j *judge) watched() {
	const errorsAt95 = 2.996 // the mean of a Poisson count that is zero one time in twenty
	c := &j.report.Coverage
	var shortest time.Duration
	var bound float64
	once := 0
	for p, h := range j.history {
		if h.elapsed == 0 {
			once++
			continue
		}
		shortest = min(cmp.Or(shortest, h.elapsed), h.elapsed)
		blind := slices.ContainsFunc(h.tallies, func(t tally) bool { return t.name == symbolErrors && (t.rose() || t.LowerBound() || t.Unknown) })
		if bits := bitsIn(p, h.elapsed); bits > 0 && !blind && !h.cleared {
			bound = max(bound, errorsAt95/bits)
		}
	}
	switch {
	case shortest == 0 && j.Earlier == nil:
		j.skip(topicRisingErrors, "there is only one sample of the counters; give --since, or take the snapshot with --interval")
		return
	case shortest == 0:
		j.skip(topicRisingErrors, "no port has an earlier sample; is the first one older, and of this fabric?")
		return
	case once > 0:
		j.skip(topicRisingErrors, fmt.Sprintf("%s no earlier sample", count(once, "port has", "ports have")))
	}
	if c.Interval = &shortest; bound > 0 {
		c.BERBound = &bound
	}
}

// bitsIn returns how many bits p receives in that time. A link sends idle symbols when it has no data.
func bitsIn(p *fabric.Port, d time.Duration) float64 { return rateOf(p).gbps() * 1e9 * d.Seconds() }
