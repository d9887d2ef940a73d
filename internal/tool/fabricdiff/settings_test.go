package fabricdiff

import (
	"slices"
	"testing"

	"ibkit/internal/attr/mlnx"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// equipped gives every host the default partition and one firmware, gives every cable a serial number, and then makes a change.
func equipped(change func(*fabrictest.Tree)) func(*fabrictest.Tree) {
	return func(tree *fabrictest.Tree) {
		for _, n := range tree.Hosts {
			n.Info.PartitionCap = 32
			tree.Set(n.Port(1), mad.PKeyTable{PKeys: [32]mad.PKey{mad.DefaultPKey, 0x8001}}, 0)
			tree.SetFirmware(n, mlnx.Firmware{Board: "MT_1", Version: mlnx.Version{20, 39, 1002}})
		}
		fabrictest.PlantRegisters(tree.Capture)
		change(tree)
	}
}

func TestPartitionsAndFirmwareAreCompared(t *testing.T) {
	type tree = fabrictest.Tree
	keys := func(keys ...mad.PKey) func(*tree) {
		return func(t *tree) {
			var table mad.PKeyTable
			copy(table.PKeys[:], keys)
			t.Set(t.Hosts[6].Port(1), table, 0)
		}
	}
	flash := func(board string, minor uint32) func(*tree) {
		return func(t *tree) {
			t.SetFirmware(t.Hosts[6], mlnx.Firmware{Board: board, Version: mlnx.Version{20, minor, 1002}})
		}
	}
	const before = "partitions_changed node0007 HCA-1[1]: 0x0001 (full), 0x7fff (full) -> "
	for want, change := range map[string]func(*tree){
		"":                       keys(0x8001, 0, mad.DefaultPKey), // the order in the table means nothing
		before + "0x7fff (full)": keys(mad.DefaultPKey),
		before + "0x0001 (limited), 0x7fff (full)":                                    keys(mad.DefaultPKey, 1),
		"firmware_changed node0007 HCA-1: 20.39.1002 -> 20.43.1002":                   flash("MT_1", 43),
		"firmware_changed node0007 HCA-1: 20.39.1002 for MT_1 -> 20.39.1002 for MT_2": flash("MT_2", 39),
	} {
		r := Compare(stateOf(t, equipped(func(*tree) {})), stateOf(t, equipped(change)), nil)
		if got := texts(r); got != want || len(r.NotCompared) > 0 {
			t.Errorf("got\n%s\nwant\n%s\nnot compared: %v", got, want, r.NotCompared)
		}
	}
}

func TestUnreadFirmwareIsNoChange(t *testing.T) {
	now := stateOf(t, equipped(func(t *fabrictest.Tree) { t.SetFirmware(t.Hosts[6], mlnx.Firmware{}) }))
	r := Compare(stateOf(t, equipped(func(*fabrictest.Tree) {})), now, nil)
	if !r.Same || !slices.Equal(r.NotCompared, []string{"the firmware of 1 node, which only one side holds"}) {
		t.Errorf("changes %q, not compared %v", texts(r), r.NotCompared)
	}
}

func TestSharedNamesCarryTheGUID(t *testing.T) {
	unmanaged := func(t *fabrictest.Tree) {
		for _, n := range t.Fabric.Switches() {
			n.Description = new(mad.MakeText("Quantum"))
		}
	}
	r := Compare(stateOf(t, unmanaged), stateOf(t, func(t *fabrictest.Tree) { unmanaged(t); t.Unplug(t.Leaves[1].Port(6)) }), nil)
	if got := texts(r); got != "link_lost Quantum 0x0002c903000000d0[6] - Quantum 0x0002c90300000100[2]" || r.Changes[0].Old[0].Name != "Quantum" {
		t.Errorf("got %s, with the places %v", got, r.Changes[0].Old)
	}
}
