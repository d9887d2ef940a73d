package check

import (
	"fmt"
	"strconv"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/words"
)

// The kinds of a switch's own hardware.
var (
	FanFailed   = report.Kind{Name: "fan_failed", Rank: report.RankNodes + 60}
	SwitchHot   = report.Kind{Name: "switch_hot", Rank: report.RankNodes + 70}
	SupplyFault = report.Kind{
		Name: "supply_fault", Rank: report.RankNodes + 80,
		Notes: &report.Notes{Things: "switches", Summary: "a power supply seems to have a fault"},
	}
)

// switchTemperature takes the place of each switch's own limit, unless it is 0.
var switchTemperature = settings.Threshold{Name: "switch_temperature", Unit: settings.Unit{Most: 200, Example: "degrees Celsius, like 90"}}

// chassisRule judges the fans, the temperature and the power supplies of each switch. One that is cooled by water, or fed
// by its rack, has none of the first or the last.
var chassisRule = &rule{
	Topic: topicPhysical, Optional: true,
	Needs:      []*need{needPhysical},
	Kinds:      []report.Kind{FanFailed, SwitchHot, SupplyFault},
	Thresholds: []settings.Threshold{switchTemperature},
	Run: func(p *pass) {
		for _, n := range p.Fabric.Switches() {
			if hardware := p.Physical.Node(n); hardware != nil {
				c := chassis{p, n, hardware}
				c.heat(c.fans())
				c.supplies()
			}
		}
	},
}

type chassis struct {
	*pass
	node     *fabric.Node
	hardware *physical.Node
}

// found reports a finding on the switch, with what its label says.
func (c chassis) found(f report.Finding) *report.Finding {
	f.Nodes = c.Nodes(c.node)
	if product := c.hardware.Product; product != nil {
		f.Evidence = append(f.Evidence, fmt.Sprintf("the switch is %s, serial %s", product.Part, product.Serial))
	}
	return c.Report(f)
}

// fans returns its finding, or nil.
func (c chassis) fans() *report.Finding {
	if c.hardware.Fans == nil {
		return nil
	}
	all := *c.hardware.Fans
	failed := lists.Filter(all, physical.Fan.Failed)
	if len(failed) == 0 {
		return nil
	}
	numbers := words.Series(lists.Map(failed, func(fan physical.Fan) string { return strconv.Itoa(fan.Number) }))
	f := report.Finding{
		Kind: FanFailed, Severity: report.Warning, Weight: float64(len(failed)),
		Summary:  fmt.Sprintf("fan %s of its %d has failed", numbers, len(all)),
		Measures: []report.Measure{report.Compared(c.AtNode(c.node), "fans", len(all)-len(failed), len(all))},
		Advice:   "replace the fan unit whose LED is not green; one unit often holds two fans",
	}
	if len(failed) > 1 {
		f.Summary = fmt.Sprintf("fans %s of its %d have failed", numbers, len(all))
	}
	for _, fan := range failed {
		if fan.RPM != nil {
			f.Evidence = append(f.Evidence, fmt.Sprintf("fan %d turns at %s rpm", fan.Number, words.Thousands(*fan.RPM)))
		}
	}
	return c.found(f)
}

func (c chassis) heat(failedFans *report.Finding) {
	const usualLimit = 105
	t := c.hardware.Temperature
	if t == nil {
		return
	}
	limit := register.Celsius(c.Settings.Value(switchTemperature))
	switch {
	case limit > 0:
	case t.Limit != nil:
		limit = *t.Limit
	default:
		limit = usualLimit
	}
	if t.Now < limit {
		return
	}
	summary := fmt.Sprintf("its chip is at %s, and the limit is %s", t.Now, limit)
	c.found(report.Finding{
		Kind: SwitchHot, Severity: report.Warning, Weight: float64(t.Now), Summary: summary,
		Measures: []report.Measure{report.Compared(c.AtNode(c.node), quantityTemperature, float64(t.Now), float64(limit))},
		Advice:   "check its cooling, and that nothing blocks the air flow; the switch will shut down if it gets much hotter",
		Cause:    report.Cause{Finding: failedFans, Evidence: []string{"also: " + summary}, Separate: true},
	})
}

// supplies gives only a note, since the meaning of a supply's bits is guessed.
func (c chassis) supplies() {
	if c.hardware.Supplies == nil {
		return
	}
	faulty := lists.Filter(*c.hardware.Supplies, func(s physical.Supply) bool { return s.Fault() != "" })
	if len(faulty) == 0 {
		return
	}
	faults := lists.Map(faulty, func(s physical.Supply) string { return fmt.Sprintf("supply %d (%s)", s.Number, s.Fault()) })
	c.found(report.Finding{
		Kind: SupplyFault, Summary: "there seems to be a fault in power " + words.Series(faults),
		Advice: "look at the supply's LED and its power cord; NVIDIA does not document these states, so ibkit may read them wrongly",
	})
}
