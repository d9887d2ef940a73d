package local

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"ibkit/internal/check/settings"
)

func TestAHostsFindingsCarryTheirFigures(t *testing.T) {
	h := gpuHost()
	h.Set("mlx5_3/ports/1", "rate=200 Gb/sec (2X NDR)", "counters/symbol_error=5").Set("mlx5_2/device", "current_link_width=8")
	seen, err := Read(t.Context(), h, Scope{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range Judge(seen, nil, settings.Settings{}).Findings {
		for _, c := range f.Counters {
			got = append(got, fmt.Sprint(c.At.Name, " ", c.Counter, " ", c.Value, " ", c.Delta == nil))
		}
		for _, m := range f.Measures {
			got = append(got, fmt.Sprint(m.At.Name, " ", m.Quantity, " ", *m.Actual, " ", *m.Expected))
		}
	}
	want := []string{"mlx5_3 SymbolErrorCounter 5 true", "mlx5_3 rate 200 400", "mlx5_2 pcie_lanes 8 16", "mlx5_2 pcie_gtps 32 32"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}

	h = gpuHost()
	h.Set("mlx5_0/ports/1", "rate=40 Gb/sec (4X QDR)")
	seen, err = Read(t.Context(), h, Scope{Device: "mlx5_0", Wait: func(context.Context) error {
		h.Set("mlx5_0/ports/1/counters", "symbol_error=32")
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	// QDR is listed at 40 Gb/s, and carries 32.
	c := Judge(seen, nil, settings.Settings{}).Findings[0].Counters[0]
	if perGigabit := *c.BER * 1e9 * c.Elapsed.Seconds(); perGigabit < 0.999 || perGigabit > 1.001 {
		t.Errorf("a BER of %g in %s", *c.BER, c.Elapsed)
	}
}
