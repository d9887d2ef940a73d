package check

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/words"
)

// WeakSignal is the kind of a link whose bit error ratios are too high, as its firmware has counted them.
var WeakSignal = report.Kind{Name: "weak_signal", Rank: report.RankLinks + 50, OnMostLinks: "have a weak signal", OfModule: true}

// On a production NDR fabric of 30,458 ports, 39 reach the first of these and 6 the second. The strongest error
// correction in use fails at a raw BER of about 2e-4.
var (
	effectiveBERWarning = settings.Threshold{Name: "effective_ber_warning", Default: 1e-12, Unit: settings.PerBit}
	rawBERWarning       = settings.Threshold{Name: "raw_ber_warning", Default: 1e-4, Unit: settings.PerBit}
)

// signalRule judges each cable by the BERs at its ends, since their last clear.
var signalRule = &rule{
	Topic: topicPhysical, Optional: true,
	Needs:      []*need{needPhysical},
	Kinds:      []report.Kind{WeakSignal},
	Thresholds: []settings.Threshold{effectiveBERWarning, rawBERWarning},
	Run: func(p *pass) {
		noteSkippedNodes(p)
		for _, near := range p.nearEnds() {
			if high := lists.FlatMap(site.Ends(near), p.highBERs); len(high) > 0 {
				weakSignal(p, near, high)
			}
		}
	},
}

// highBER is a BER that is over its threshold at the port that receives it.
type highBER struct {
	at         *fabric.Port
	signal     *physical.Signal
	stage      string // "symbol", "effective" or "raw"
	harm       int    // the later the stage, the greater
	ber, limit float64
}

func (p *pass) highBERs(port *fabric.Port) (high []highBER) {
	read := p.Physical.Port(port)
	if read == nil || read.Signal == nil {
		return nil
	}
	s := read.Signal
	// One or two errors say nothing of their rate, least of all just after a clear.
	telling := func(ber *register.BER, errors uint64) bool {
		return ber != nil && *ber > 0 && errors != 1 && errors != 2
	}
	if limit := p.Settings.Value(counts.BERWarning); telling(s.SymbolBER, s.SymbolErrors) && float64(*s.SymbolBER) > limit {
		high = append(high, highBER{port, s, "symbol", 2, float64(*s.SymbolBER), limit})
	}
	if limit := p.Settings.Value(effectiveBERWarning); telling(s.EffectiveBER, s.EffectiveErrors) && float64(*s.EffectiveBER) >= limit {
		high = append(high, highBER{port, s, "effective", 1, float64(*s.EffectiveBER), limit})
	}
	if limit := p.Settings.Value(rawBERWarning); telling(s.RawBER, 0) && float64(*s.RawBER) >= limit {
		high = append(high, highBER{port, s, "raw", 0, float64(*s.RawBER), limit})
	}
	return high
}

func weakSignal(p *pass, near *fabric.Port, high []highBER) {
	slices.SortStableFunc(high, func(a, b highBER) int { return cmp.Or(cmp.Compare(b.harm, a.harm), cmp.Compare(b.ber, a.ber)) })
	worst := high[0]
	f := report.Finding{
		Kind: WeakSignal, Severity: report.Warning, Weight: float64(worst.harm) + min(worst.ber, 1),
		Summary: "the signal is weak: " + worst.words(p),
		Measures: lists.Map(high, func(h highBER) report.Measure {
			return report.Compared(p.AtPort(h.at), report.Quantity(h.stage+"_ber"), h.ber, h.limit)
		}),
	}
	if worst.stage == "symbol" && worst.ber > p.Settings.Value(counts.BERError) {
		f.Severity = report.Error
	}
	suspect, transmitter, why := weakEnd(p, worst.at)
	f.Suspect, f.Evidence = suspect, []string{site.StartWith + p.Plug(suspect) + ": " + why}
	if i := slices.IndexFunc(high, func(h highBER) bool { return h.at != worst.at }); i >= 0 {
		f.Evidence = append(f.Evidence, "the other direction is weak too: "+high[i].words(p))
	}
	f.Advice = p.repair(suspect, transmitter) + "; then clear the BERs with 'mlxlink --pc'"
	p.ReportCable(near, f)
}

func (h highBER) words(p *pass) string {
	return fmt.Sprintf("the %s BER at %s is %s over %s", h.stage, p.Label(h.at), register.BER(h.ber), words.Duration(h.signal.Period))
}

// weakEnd chooses the end to work on, given the port that counts the errors. The light tells a failing transmitter from
// loss on the way.
func weakEnd(p *pass, receiver *fabric.Port) (suspect *fabric.Port, transmitter bool, why string) {
	if sender := receiver.Peer; sender != nil {
		if lane, power := dimLane(p, sender, sent); lane > 0 {
			return sender, true, fmt.Sprintf("it sends only %s on lane %d", power, lane)
		}
	}
	if lane, power := dimLane(p, receiver, received); lane > 0 {
		return receiver, false, fmt.Sprintf("only %s arrives on lane %d", power, lane)
	}
	return receiver, false, "the errors arrive there"
}

// dimLane returns a lane, from 1, that is below the module's limit or has under half the light of the best. It is 0 if none is.
func dimLane(p *pass, port *fabric.Port, d direction) (int, register.DBm) {
	const half = 3 // dB
	lit := p.light(port, d)
	if len(lit) == 0 {
		return 0, 0
	}
	byPower := func(a, b litLane) int { return cmp.Compare(a.power, b.power) }
	least, limits := slices.MinFunc(lit, byPower), d.limits(p.Physical.Module(port).Limits)
	if belowLimit := limits != nil && least.power < limits.Low; !belowLimit && slices.MaxFunc(lit, byPower).power-least.power < half {
		return 0, 0
	}
	return least.lane, least.power
}
