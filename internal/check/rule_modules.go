package check

import (
	"fmt"
	"math"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/check/site"
	"ibkit/internal/survey/physical"
)

// The kinds of a module that is beyond its own limits. They rank before the errors that they cause.
var (
	LightOutOfRange = report.Kind{
		Name: "light_out_of_range", Rank: report.RankLinks + 30, OnMostLinks: "have a light level outside the limits", OfModule: true,
	}
	ModuleTemperature = report.Kind{
		Name: "module_temperature", Rank: report.RankLinks + 35, OnMostLinks: "have a module that is too hot or too cold", OfModule: true,
	}
)

// The margins narrow a module's limits, to warn before they are reached.
var (
	lightMargin       = settings.Threshold{Name: "light_margin", Unit: settings.Unit{Most: 10, Example: "decibels, like 1"}}
	temperatureMargin = settings.Threshold{
		Name: "module_temperature_margin", Unit: settings.Unit{Most: 50, Example: "degrees Celsius, like 10"},
	}
)

const quantityTemperature report.Quantity = "temperature"

// modulesRule compares the readings of each module with the alarm limits that its maker has stored in it.
var modulesRule = &rule{
	Topic: topicPhysical, Optional: true,
	Needs:      []*need{needPhysical},
	Kinds:      []report.Kind{LightOutOfRange, ModuleTemperature},
	Thresholds: []settings.Threshold{lightMargin, temperatureMargin},
	Run: func(p *pass) {
		for _, near := range p.nearEnds() {
			badLight(p, near)
		}
		for port := range p.Fabric.Ports() { // heat may be why a port has no link
			badTemperature(p, port)
		}
	},
}

// breach is a reading beyond a limit, or within the margin of it.
type breach[T ~float64] struct {
	reading, limit T
	high           bool
}

func breachOf[T ~float64](reading T, limits *physical.Range[T], margin float64) (b breach[T], found bool) {
	switch {
	case limits == nil:
		return b, false
	case reading > limits.High-T(margin):
		return breach[T]{reading, limits.High, true}, true
	}
	return breach[T]{reading, limits.Low, false}, reading < limits.Low+T(margin)
}

// excess is how far the reading is past the limit. It is negative within the margin.
func (b breach[T]) excess() float64 {
	if b.high {
		return float64(b.reading - b.limit)
	}
	return float64(b.limit - b.reading)
}

// String gives "-15.2 dBm, below the module's limit of -13.3 dBm".
func (b breach[T]) String() string {
	side := "below"
	switch {
	case b.excess() <= 0:
		side = "close to"
	case b.high:
		side = "above"
	}
	return fmt.Sprintf("%v, %s the module's limit of %v", b.reading, side, b.limit)
}

// badLane is a lane, from 1, whose light is beyond the limits.
type badLane struct {
	breach[register.DBm]
	at        *fabric.Port
	direction *direction
	lane      int
}

func badLanes(p *pass, near *fabric.Port, d *direction) (bad []badLane) {
	for _, end := range site.Ends(near) {
		for _, lit := range p.light(end, *d) {
			if b, found := breachOf(lit.power, d.limits(p.Physical.Module(end).Limits), p.Settings.Value(lightMargin)); found {
				bad = append(bad, badLane{b, end, d, lit.lane})
			}
		}
	}
	return bad
}

// badLight blames a transmitter whose own light is wrong, since that explains what arrives at the other end.
func badLight(p *pass, near *fabric.Port) {
	bad := slices.Concat(badLanes(p, near, &sent), badLanes(p, near, &received))
	if len(bad) == 0 {
		return
	}
	first := bad[0]
	f := report.Finding{Kind: LightOutOfRange, Severity: report.Warning, Suspect: first.at, Weight: math.Inf(-1)}
	f.Evidence, f.InModule = []string{site.StartWith + p.Plug(first.at)}, first.direction == &sent
	for _, b := range bad {
		f.Weight = max(f.Weight, b.excess())
		f.Evidence = append(f.Evidence, fmt.Sprintf("lane %d of %s %s %s", b.lane, p.Label(b.at), b.direction.verb, b.breach))
		f.Measures = append(f.Measures, report.Compared(p.AtPort(b.at), b.direction.quantity, float64(b.reading), float64(b.limit)))
	}
	amount := "too little"
	if first.high {
		amount = "too much"
	}
	f.Summary = fmt.Sprintf("the module in %s %s %s light", p.CageName(first.at), first.direction.verb, amount)
	f.Advice = p.repair(first.at, first.direction == &sent)
	if first.high && first.direction == &received {
		f.Advice = "check that the modules at both ends are of the same type, and suit a fibre of this length"
	}
	p.ReportCable(near, f)
}

func badTemperature(p *pass, end *fabric.Port) {
	m := p.Physical.Module(end)
	if m == nil || m.Temperature == nil {
		return
	}
	b, found := breachOf(*m.Temperature, m.Limits.Temperature, p.Settings.Value(temperatureMargin))
	if !found {
		return
	}
	place := p.CageName(end)
	f := report.Finding{
		Kind: ModuleTemperature, Severity: report.Warning, Suspect: end, InModule: true, Weight: b.excess(),
		Summary:  fmt.Sprintf("the module in %s is at %s", place, b),
		Evidence: []string{site.StartWith + p.Plug(end)},
		Measures: []report.Measure{report.Compared(p.AtPort(end), quantityTemperature, float64(b.reading), float64(b.limit))},
		Advice:   "check the flow of air at " + place + "; if the modules next to it have a normal temperature, replace the module",
	}
	p.ReportCable(end, f)
}
