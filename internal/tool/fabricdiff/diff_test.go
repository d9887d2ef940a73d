package fabricdiff

import (
	"slices"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

func stateOf(t *testing.T, change func(*fabrictest.Tree)) State {
	t.Helper()
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 11, Samples: 1})
	change(tree)
	client := tree.Client(t)
	f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Read(t.Context(), client, f, nil, fabric.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func texts(r Result, leftOut ...Kind) string {
	var lines []string
	for _, c := range r.Changes {
		if !slices.Contains(leftOut, c.Kind) {
			lines = append(lines, string(c.Kind)+" "+c.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func TestEachCauseIsOneChange(t *testing.T) {
	type tree = fabrictest.Tree
	for want, change := range map[string]func(*tree){
		"":                                       func(*tree) {},
		"link_lost leaf002[6] - spine002[2]":     func(t *tree) { t.Unplug(t.Leaves[1].Port(6)) },
		"node_gone node0007 HCA-1 at leaf002[3]": func(t *tree) { t.Unplug(t.Leaves[1].Port(3)) },
		"node_silent node0007 HCA-1 at leaf002[3] cannot be reached":     func(t *tree) { t.Silence(t.Hosts[6]) },
		"node_silent spine004 (a switch with 3 links) cannot be reached": func(t *tree) { t.Silence(t.Spines[3]) },
		"link_slowed node0007 HCA-1[1] - leaf002[3]: 4x HDR -> 1x HDR": func(t *tree) {
			t.Hosts[6].Port(1).Info.LinkWidthActive, t.Leaves[1].Port(3).Info.LinkWidthActive = mad.Width1x, mad.Width1x
		},
		"link_moved node0005 HCA-1[1]: from leaf002[1] to leaf003[1]\nlink_moved node0009 HCA-1[1]: from leaf003[1] to leaf002[1]": func(t *tree) {
			fabric.Connect(t.Hosts[4].Port(1), t.Leaves[2].Port(1))
			fabric.Connect(t.Hosts[8].Port(1), t.Leaves[1].Port(1))
		},
		"node_replaced leaf003 (a switch with 7 links): GUID " + fabrictest.FatTree(fabrictest.Options{Hosts: 11}).Leaves[2].GUID().String() + " -> 0x0000000000000077": func(t *tree) {
			t.Leaves[2].Info.NodeGUID = 0x77
		},
		"lid_changed node0007 HCA-1[1]: LID 7 -> 60":   func(t *tree) { t.Hosts[6].Port(1).Info.LID = 60 },
		"sm_changed master: node0001 HCA-1[1] -> none": func(t *tree) { t.Hosts[0].Port(1).Info.CapabilityMask &^= mad.CapIsSM },
		"errors_rose leaf001[5] (to spine001[1]): SymbolErrorCounter +7": func(t *tree) {
			t.Count(t.Leaves[0].Port(5), 0, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter, c.PortXmitWait = c.SymbolErrorCounter+7, 1e6 })
		},
	} {
		r := Compare(stateOf(t, func(*tree) {}), stateOf(t, change), nil)
		if got := texts(r, RoutesChanged); got != want || r.Same != (want == "") {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestRepairIsTheReverseOfTheFault(t *testing.T) {
	broken := stateOf(t, func(t *fabrictest.Tree) {
		t.Unplug(t.Leaves[1].Port(6))
		t.Unplug(t.Leaves[1].Port(3))
		fabrictest.Route(t.Fabric)
	})
	r := Compare(broken, stateOf(t, func(*fabrictest.Tree) {}), nil)
	if got := texts(r, RoutesChanged); got != "node_added node0007 HCA-1 at leaf002[3]\nlink_gained leaf002[6] - spine002[2]" {
		t.Errorf("got\n%s", got)
	}
	var text strings.Builder
	if r.WriteText(&text, false); !strings.HasPrefix(text.String(), "1 node added, 1 link gained, ") || !strings.Contains(text.String(), "  leaf002: ") {
		t.Errorf("got\n%s", &text)
	}
}
