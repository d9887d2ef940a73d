package top

import (
	"testing"

	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

func TestSharedNamesCarryTheGUID(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	for _, n := range tree.Leaves {
		n.Description = new(mad.MakeText("Quantum"))
	}
	frame, shown := frames(t, tree, true)(), "Quantum "+tree.Leaves[0].GUID().String()
	if first := frame.Links[0]; first.cells()[columnFrom] != shown+"[1]" || first.cells()[columnTo] != "node0001 HCA-1[1]" || first.A.Name != "Quantum" {
		t.Errorf("the first row is %q", first.cells())
	}
	if end, err := frame.FindSwitch(shown); err != nil || *end.NodeGUID != tree.Leaves[0].GUID() {
		t.Errorf("the switch is not found by the name that is shown: %v", err)
	}
}
