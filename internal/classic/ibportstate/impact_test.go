package ibportstate

import (
	"context"
	"errors"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

type judgement struct {
	Result
	verdict error
	swept   bool
}

func judge(t *testing.T, tree *fabrictest.Tree, n *fabric.Node, number mad.PortNum, line string, dryRun bool) (j judgement) {
	t.Helper()
	client := tree.Client(t)
	change, _ := parse(line)
	port, err := Reader{Client: client, SkipFDR10: true}.Read(t.Context(), n.Route, number)
	if err == nil {
		j.Result, err = port.Plan(t.Context(), change)
	}
	if err != nil {
		t.Fatal(err)
	}
	j.DryRun = dryRun
	j.verdict = j.Judge(t.Context(), Survey{
		Names: func() namemap.Map { return namemap.Map{tree.Hosts[4].GUID(): "mapped"} },
		Discover: func(ctx context.Context) (*fabric.Fabric, error) {
			j.swept = true
			return fabric.Discover(ctx, client, fabric.DiscoverOptions{})
		},
	})
	return j
}

func TestJudge(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	for _, c := range []struct {
		node                   *fabric.Node
		port                   mad.PortNum
		line                   string
		refused, swept, detour bool
	}{
		{tree.Hosts[0], 1, "disable", true, true, false},
		{tree.Leaves[0], 2, "disable", false, false, false},
		{tree.Leaves[0], 1, "disable", true, true, false},
		{tree.Hosts[1], 0, "off", true, true, false},
		{tree.Hosts[1], 1, "reset", false, false, false},
		{tree.Hosts[1], 1, "width 8", true, true, false},
		{tree.Spines[0], 1, "disable", false, true, true},
	} {
		j := judge(t, tree, c.node, c.port, c.line, false)
		if errors.Is(j.verdict, fault.Refused) != c.refused || j.swept != c.swept || (j.detour != nil) != c.detour {
			t.Errorf("%s port %d %s: verdict %v, swept %v, detour %v", c.node, c.port, c.line, j.verdict, j.swept, j.detour)
		}
	}
}

func TestDryRunTellsTheImpact(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	leaf := tree.Leaves[1]
	last := leaf.Port(8).Peer
	expect := func(texts ...string) {
		t.Helper()
		j := judge(t, tree, last.Node, last.Number, "disable", true)
		var text strings.Builder
		j.WriteText(&text, format.Classic{})
		for _, want := range texts {
			if !strings.Contains(text.String(), want) {
				t.Errorf("no %q in:\n%s", want, &text)
			}
		}
	}
	expect("LinkUp -> Disabled", "Hosts cut off: 0", `3 of 4 on "leaf002"`)
	for number := range mad.PortNum(3) {
		tree.Unplug(leaf.Port(5 + number))
	}
	expect("Hosts cut off: 4\n  \"mapped\"", "node0008", "0 of 1")
	tree.Hosts[4].Port(1).Info.CapabilityMask |= mad.CapIsSM
	expect(tree.Hosts[4].GUID().String() + "), which runs a subnet manager")
	tree.Silence(tree.Hosts[11])
	expect("Part of the fabric could not be read")
}
