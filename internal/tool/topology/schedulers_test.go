package topology

import (
	"io"
	"slices"
	"strings"
	"testing"

	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
)

func written(r Result, write func(Result, io.Writer)) string {
	var text strings.Builder
	write(r, &text)
	return text.String()
}

func TestFormsForSchedulers(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 12, Unrouted: true})
	r := Of(tree.Fabric, nil, Options{Hosts: []string{"node0002", "NODE0001", "node0009.example", "login1"}, BlockSizes: []int{2, 4}})
	if !slices.Equal(r.Missing, []string{"login1"}) || !slices.Equal(r.Slurm[2].Merged, []string{"spine002", "spine003", "spine004"}) {
		t.Errorf("missing %v, tree %+v", r.Missing, r.Slurm)
	}
	for want, write := range map[string]func(Result, io.Writer){
		`SwitchName=leaf001 Nodes=NODE0001,node0002
SwitchName=leaf003 Nodes=node0009.example
SwitchName=spine001 Switches=leaf[001,003]
`: Result.WriteSlurm,
		`BlockName=leaf001 Nodes=NODE0001,node0002
BlockName=leaf003 Nodes=node0009.example
BlockSizes=2,4
`: Result.WriteSlurmBlocks,
		`node0001 fabric.topograph.run/tier-0=leaf001 fabric.topograph.run/tier-1=spine001
node0002 fabric.topograph.run/tier-0=leaf001 fabric.topograph.run/tier-1=spine001
node0009.example fabric.topograph.run/tier-0=leaf003 fabric.topograph.run/tier-1=spine001
`: Result.WriteLabels,
	} {
		if got := written(r, write); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestThreeTiersMergeToOneLineForEachPod(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 48, Unrouted: true})
	r := Of(tree.Fabric, nil, Options{})
	if upper := lists.Count(r.Slurm, func(s SlurmSwitch) bool { return s.Hosts == nil }); upper != 3+1 {
		t.Errorf("%d upper switches:\n%s", upper, written(r, Result.WriteSlurm))
	}
	for tier, want := range []int{12, 3, 1} {
		if parts := slices.Compact(lists.Map(r.Blocks, func(b Block) string { return b.Tiers[tier] })); len(parts) != want {
			t.Errorf("the parts of tier %d, in the order of the blocks: %v", tier, parts)
		}
	}
}

func TestNamesAreNeitherOptionsNorRepeated(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 8, Unrouted: true})
	rename(tree.Hosts[0], "--all HCA-1")
	rename(tree.Leaves[0], "-fabric.root_")
	r := Of(tree.Fabric, nil, Options{})
	if got := written(r, Result.WriteLabels); strings.Contains(got, "--all") || !strings.Contains(got, "tier-0=fabric-root ") {
		t.Errorf("got\n%s", got)
	}
	if name := newTree(tree.Fabric, tree.Fabric.Tiers(), nil, nil).invent("fabric-root"); name != "fabric-root-x" {
		t.Errorf("invented %q", name)
	}
}

func TestBlockSizes(t *testing.T) {
	for list, valid := range map[string]bool{"18": true, "18, 36,144": true, "18,54": false, "0": false, "8,8": false, "": false} {
		if _, err := ParseBlockSizes(list); (err == nil) != valid {
			t.Errorf("%q: %v", list, err)
		}
	}
}
