package fabricdiff

import (
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
	"ibkit/internal/names/namemap"
)

func TestReplacedCables(t *testing.T) {
	type tree = fabrictest.Tree
	with := func(switchDevice uint16, serial string, ports func(*tree) []*fabric.Port) State {
		return stateOf(t, func(t *tree) {
			for _, n := range t.Fabric.Switches() {
				n.Info.DeviceID = switchDevice
			}
			fabrictest.PlantRegisters(t.Capture)
			for _, p := range ports(t) {
				fabrictest.ChangePort(t.Capture, p, register.ModuleOf, func(m *register.Module) { fabrictest.SetText(m.Serial[:], serial) })
			}
		})
	}
	bothEnds := func(t *tree) []*fabric.Port { return []*fabric.Port{t.Leaves[1].Port(6), t.Leaves[1].Port(6).Peer} }
	oneCage := func(t *tree) []*fabric.Port { return []*fabric.Port{t.Leaves[1].Port(5), t.Leaves[1].Port(6)} }
	for _, c := range []struct {
		device   uint16
		ports    func(*tree) []*fabric.Port
		old, now string
		want     string
	}{
		{0xd2f0, bothEnds, "A1", "A1", ""},
		{0xd2f0, bothEnds, "A1", "", ""},
		{0xd2f0, bothEnds, "A1", "B2", "cable_replaced leaf002[6] - spine002[2]: A1 -> B2"},
		{0xd2f2, oneCage, "A1", "B2", "cable_replaced at leaf002[5] and leaf002[6]: A1 -> B2"},
	} {
		if got := texts(Compare(with(c.device, c.old, c.ports), with(c.device, c.now, c.ports), namemap.Map{})); got != c.want {
			t.Errorf("%q to %q: got %q, want %q", c.old, c.now, got, c.want)
		}
	}

	unlinked := stateOf(t, func(t *tree) {
		fabrictest.PlantRegisters(t.Capture)
		for _, p := range bothEnds(t) {
			fabrictest.ChangePort(t.Capture, p, register.ModuleOf, func(m *register.Module) { fabrictest.SetText(m.Serial[:], "A1") })
		}
		t.Unplug(t.Leaves[1].Port(6))
	})
	if r := Compare(unlinked, with(0xd2f0, "B2", bothEnds), namemap.Map{}); r.Summary[CableReplaced] != 1 {
		t.Errorf("replaced while its link was down: %s", texts(r))
	}

	r := Compare(stateOf(t, func(*tree) {}), with(0xd2f0, "A1", bothEnds), namemap.Map{})
	if !r.Same || !slices.Contains(r.NotCompared, "the serial numbers of cables, which one side does not hold") {
		t.Errorf("with a side that has no registers: %+v", r)
	}
}
