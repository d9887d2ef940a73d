package check

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/internal/check/report"
	"ibkit/umad/mad"
)

func shown[T any](value *T) any {
	if value == nil {
		return "-"
	}
	return *value
}

// figuresOf prints the counters and measures of findings, a line for each.
func figuresOf(findings []*report.Finding) string {
	var lines []string
	for _, f := range findings {
		for _, c := range f.Counters {
			lines = append(lines, fmt.Sprintln(c.At.Name, shown(c.At.Port), c.Counter, c.Value, c.Saturated, shown(c.Delta), c.Reset, shown(c.Elapsed), shown(c.BER)))
		}
		for _, m := range f.Measures {
			at := report.Place{Name: "-"}
			if m.At != nil {
				at = *m.At
			}
			lines = append(lines, fmt.Sprintln(at.Name, shown(at.Port), m.Quantity, shown(m.Actual), shown(m.Expected), shown(m.ActualText), shown(m.ExpectedText)))
		}
	}
	return strings.TrimSpace(strings.Join(lines, ""))
}

func TestFindingsCarryTheirFigures(t *testing.T) {
	symbols := func(n uint64) func(*counters) { return func(c *counters) { c.SymbolErrorCounter = n } }
	for want, plant := range map[string]func(*rig){
		// 10 s at 50 Gb/s are 5e11 bits. The slow link is folded into the errors, and keeps its figures.
		"spine002 3 SymbolErrorCounter 57 false 50 false 10s 1e-10\nleaf003 6 rate 50 200 1x HDR 4x HDR": func(r *rig) {
			setRate(r.Leaves[2].Port(6), mad.Width1x, mad.HDR)
			r.always(symbols(7), r.Spines[1].Port(3))
			r.raise(symbols(57), r.Spines[1].Port(3))
		},
		"leaf001 2 SymbolErrorCounter 4 false 4 true 10s 2e-12": func(r *rig) {
			r.always(symbols(70), r.Leaves[0].Port(2))
			r.raise(symbols(4), r.Leaves[0].Port(2))
		},
		"leaf001 2 SymbolErrorCounter 70 false 0 false 10s -": func(r *rig) { r.always(symbols(70), r.Leaves[0].Port(2)) },
		"leaf001 2 SymbolErrorCounter 70 false - false - -": func(r *rig) {
			r.always(symbols(70), r.Leaves[0].Port(2))
			r.amend = func(o *Observations) { o.Earlier = nil }
		},
		"leaf001 2 PortRcvErrors 18446744073709551615 true 18446744073709551615 false 10s -": func(r *rig) {
			r.raise(func(c *counters) { c.PortRcvErrors = 1<<64 - 1 }, r.Leaves[0].Port(2))
		},
		"leaf003 - uplinks 3 4 - -":       func(r *rig) { r.disable(r.Leaves[2].Port(6)) },
		"leaf004 - uplinks 3 4 - -":       func(r *rig) { r.Unplug(r.Leaves[3].Port(6)) },
		"leaf002 3 state - - Init Active": func(r *rig) { r.Leaves[1].Port(3).Info.PortState = mad.PortInit },
		"gpu02 - ports 3 4 - -":           func(r *rig) { r.rail(); r.powerOff(r.Hosts[5]) },
		"spine001 - cables 0 1 - -\nspine002 - cables 2 1 - -": func(r *rig) {
			r.powerOff(r.Leaves[7])
			r.plug(r.Leaves[2].Port(5), r.Spines[1].Port(8))
			r.asListing()
		},
		"leaf003 2 rail - - mlx5_1 mlx5_2\nleaf002 2 rail - - mlx5_2 mlx5_1": func(r *rig) {
			r.rail()
			r.exchange(r.Hosts[5].Port(1), r.Hosts[9].Port(1))
		},
	} {
		r := newRig(32)
		plant(r)
		if got := figuresOf(r.check(t).Findings); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}
