package exporter

import (
	"context"
	"strings"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
	"ibkit/internal/survey/watch"
	"ibkit/umad"
)

func TestPhysicalLayerOutlivesDiscoveriesUntilItIsDue(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	fabrictest.PlantRegisters(tree.Capture)
	weak, moved := tree.Leaves[0].Port(5), tree.Leaves[1].Port(5)
	fabrictest.PlantSignal(tree.Capture, weak, register.MakeBERCode(2, 5), register.MakeBERCode(3, 11))
	fabrictest.ChangePort(tree.Capture, weak, register.ModuleOf, func(m *register.Module) { fabrictest.SetText(m.Serial[:], `a"b\`) })
	d := Daemon{Log: new(lines), PhysicalInterval: time.Hour, Source: watch.Source{
		Open: tree.Open, Recorded: true,
		Discover: func(ctx context.Context, c *umad.Client) (*fabric.Fabric, error) {
			return fabric.Discover(ctx, c, fabric.DiscoverOptions{})
		},
	}}
	if err := d.prepare(); err != nil {
		t.Fatal(err)
	}
	pageAfter := func(later time.Duration) string {
		var text strings.Builder
		for round := range watch.Rounds(t.Context(), d.Source, d.Schedule) {
			round.Started = round.Started.Add(later)
			result, err := d.finishRound(t.Context(), round)
			if err != nil {
				t.Fatal(err)
			}
			result.Page.WriteText(&text)
		}
		return text.String()
	}
	key := func(p *fabric.Port) string {
		return "{" + labels("guid", p.Node.GUID().String(), "port", number(p.Number))
	}
	signs := []string{"port_effective_bit_error_ratio" + key(weak) + "} 3e-11\n", `check_finding_info{kind="weak_signal"`}
	expect := func(page string, want bool, texts ...string) {
		t.Helper()
		for _, text := range texts {
			if strings.Contains(page, text) != want {
				t.Errorf("%s: want %v", text, want)
			}
		}
	}

	first := pageAfter(0)
	expect(first, true, append(signs, `serial="a\"b\\"`, "switch_temperature_celsius{", "physical_unread_ports 0\n")...)
	expect(first, false, "port_module_temperature_celsius"+key(tree.Leaves[0].Port(1))) // passive copper
	_, added, _ := strings.Cut(first, "# HELP infiniband_port_module_info")
	if series := strings.Count(added, key(weak)); series != 12 {
		t.Errorf("an optical port has %d more series", series)
	}

	fabrictest.PlantSignal(tree.Capture, weak, register.MakeBERCode(1, 9), register.MakeBERCode(1, 15))
	tree.Unplug(moved)
	second := pageAfter(time.Minute)
	expect(second, true, signs...)
	expect(second, false, key(moved))
	expect(pageAfter(2*time.Hour), false, signs...)
}
