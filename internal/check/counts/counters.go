// Package counts judges a cable by the error counters of its ends. The checks of a fabric and of a host share it.
package counts

import (
	"math"
	"slices"
	"time"

	"ibkit/internal/check/settings"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/survey/stall"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// The counters that the rules name.
const (
	LinkDowned = ledger.LinkDowned
	PacketsIn  = ledger.PacketsIn

	discards     = "PortXmitDiscards"
	symbolErrors = "SymbolErrorCounter"
	remoteErrors = "PortRcvRemotePhysicalErrors"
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
	perHour   float64 // the rise that a sound link may have
	one, many string
}

const (
	oneADay = 1.0 / 24
	noLimit = math.MaxFloat64
)

var errorCounters = [...]errorCounter{
	{symbolErrors, damage, 1, "symbol error", "symbol errors"}, // judged by BER where the link's rate is known
	{"LinkErrorRecoveryCounter", damage, oneADay, "link retraining", "link retrainings"},
	{"PortRcvErrors", damage, 1, "bad packet", "bad packets"}, // what a BER of 1e-15 makes at 280 Gb/s
	{"LocalLinkIntegrityErrors", damage, oneADay, "link integrity error", "link integrity errors"},
	{"ExcessiveBufferOverrunErrors", damage, oneADay, "buffer overrun", "buffer overruns"},
	{LinkDowned, outage, 0, "loss of link", "losses of link"},
	{discards, loss, 200, "discarded packet", "discarded packets"},
	{remoteErrors, noise, noLimit, "packet damaged on an earlier link", "packets damaged on an earlier link"},
	{"PortRcvSwitchRelayErrors", noise, noLimit, "packet without a route", "packets without a route"},
	{
		"PortXmitConstraintErrors", noise, noLimit, "packet not sent because of its partition",
		"packets not sent because of their partition",
	},
	{
		"PortRcvConstraintErrors", noise, noLimit, "packet refused because of its partition",
		"packets refused because of their partition",
	},
	{"VL15Dropped", noise, noLimit, "dropped subnet management packet", "dropped subnet management packets"},
	{"QP1Dropped", noise, noLimit, "dropped general management packet", "dropped general management packets"},
}

// The thresholds of the symbol BER.
var (
	BERWarning = settings.Threshold{Name: "ber_warning", Default: 1e-15, Unit: settings.PerBit}
	// BERError is what the specification allows a link.
	BERError = settings.Threshold{Name: "ber_error", Default: 1e-12, Unit: settings.PerBit}
)

// Thresholds lists those that the counters are held to.
func Thresholds() []settings.Threshold {
	list := []settings.Threshold{BERWarning, BERError}
	for _, c := range errorCounters {
		if c.name != symbolErrors {
			list = append(list, c.threshold())
		}
	}
	return list
}

// Discards is the threshold of discarded packets.
func Discards() settings.Threshold { return errorCounterNamed(discards).threshold() }

func (c errorCounter) threshold() settings.Threshold {
	return settings.Threshold{Name: c.name, Default: c.perHour, Unit: settings.PerHour}
}

func errorCounterNamed(name string) errorCounter {
	for _, c := range errorCounters {
		if c.name == name {
			return c
		}
	}
	return errorCounter{}
}

// ShowsFaults reports whether the counter of that name stays still on a healthy fabric.
func ShowsFaults(name string) bool { return errorCounterNamed(name).showsFaults() }

// ShowsDamage reports whether the counter of that name counts errors of the link itself, or its losses.
func ShowsDamage(name string) bool {
	m := errorCounterNamed(name).meaning
	return m == damage || m == outage
}

func (c errorCounter) showsFaults() bool { return c.meaning != noError && c.meaning != noise }

func (c errorCounter) words(n uint64) string {
	if n == 1 {
		return "1 " + c.one
	}
	return words.Thousands(n) + " " + c.many
}

// errorCount is one error counter of one port that is not zero.
type errorCount struct {
	errorCounter
	mad.Delta
	counter mad.Counter
}

func (c errorCount) rose() bool { return !c.Unknown && c.Value > 0 }

// History is what two samples of one port's counters say.
type History struct {
	Elapsed time.Duration // 0 without an earlier sample
	Cleared bool          // its traffic counters fell
	Waited  uint64        // ticks
	Sent    float64       // Gb/s

	SinceRepair bool // the errors from before a repair are left out

	errors []errorCount
}

// Compare makes a history. earlier may be nil.
func Compare(earlier, later mad.Counters, elapsed time.Duration) *History {
	h := &History{Elapsed: elapsed}
	for i := range later {
		if later[i].Errors && later[i].Value == 0 { // as most are
			continue
		}
		r := later.RiseAt(i, earlier, elapsed)
		switch c := r.Counter; {
		case c.Unsupported:
		case c.Errors:
			h.errors = append(h.errors, errorCount{errorCounterNamed(c.Name), r.Delta, c})
		case r.Unknown:
		case c.Name == PacketsIn:
			h.Cleared = r.Reset
		case c.Name == stall.Counter:
			h.Waited = r.Value
		case c.Name == "PortXmitData":
			h.Sent = r.Rate * 8 / 1e9
		}
	}
	return h
}

// HasErrors reports whether any error counter is above zero. h may be nil.
func (h *History) HasErrors() bool { return h != nil && len(h.errors) > 0 }

// Damaged reports whether the link took errors between the samples.
func (h *History) Damaged() bool {
	return slices.ContainsFunc(h.errors, func(c errorCount) bool { return c.meaning == damage && c.rose() })
}

// Downs returns how often the link has gone down in all, and between the samples. h may be nil.
func (h *History) Downs() (total, lately uint64) {
	if h == nil {
		return 0, 0
	}
	for _, c := range h.errors {
		if c.meaning == outage && c.rose() {
			return c.counter.Value, c.Value
		} else if c.meaning == outage {
			return c.counter.Value, 0
		}
	}
	return 0, 0
}

// BERBound returns the symbol BER that a link of that data rate is below at 95% confidence, if it was seen to take
// no symbol error, and otherwise 0.
func (h *History) BERBound(gbps float64) float64 {
	const errorsAt95 = 2.996 // the mean of a Poisson count that is zero one time in twenty
	notClean := func(c errorCount) bool { return c.name == symbolErrors && (c.rose() || c.LowerBound() || c.Unknown) }
	bits := bitsIn(h.Elapsed, gbps)
	if bits == 0 || h.Cleared || slices.ContainsFunc(h.errors, notClean) {
		return 0
	}
	return errorsAt95 / bits
}

// bitsIn returns how many bits a link receives in that time. It sends idle symbols when it has no data.
func bitsIn(d time.Duration, gbps float64) float64 { return gbps * 1e9 * d.Seconds() }
