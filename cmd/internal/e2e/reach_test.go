package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

func TestReachGivesTheFirstReason(t *testing.T) {
	for want, c := range map[string]struct {
		status int
		plant  func(tree *fabrictest.Tree, a, b *fabric.Port)
	}{
		"the lowest rate is 1x HDR at leaf002[2] - node0006 HCA-1[1], " +
			"and MTU 2048 at leaf001[2]": {0, func(_ *fabrictest.Tree, a, b *fabric.Port) {
			fabrictest.Retrain(b, mad.Width1x, b.Link().Speed)
			fabrictest.SetMTU(a, mad.MTU2048)
		}},
		"cannot talk: node0006 HCA-1[1] is Init": {1, func(_ *fabrictest.Tree, _, b *fabric.Port) { b.Info.PortState = mad.PortInit }},
		"cannot talk: node0006 HCA-1[1] shares LID": {1, func(tree *fabrictest.Tree, _, b *fabric.Port) {
			tree.Hosts[9].Port(1).Info.LID = b.LID()
		}},
		"cannot talk: they share no partition": {1, func(tree *fabrictest.Tree, a, b *fabric.Port) {
			tree.SetPartitions(a, mad.DefaultLimitedPKey)
			tree.SetPartitions(b, mad.DefaultLimitedPKey)
		}},
		"cannot talk: the route to node0002 HCA-1[1] (LID 2) ends at leaf002": {1, func(tree *fabrictest.Tree, a, _ *fabric.Port) {
			fabrictest.SetRoute(tree.Leaves[1], a, mad.NoRoute)
		}},
		"cannot talk: leaf002[2] maps SL 0 to VL 15": {1, func(tree *fabrictest.Tree, _, b *fabric.Port) { tree.MapLevel(b.Peer, 0, 15) }},
		`no node is named "node0006"`:                {3, func(tree *fabrictest.Tree, _, b *fabric.Port) { tree.Unplug(b) }},
	} {
		tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
		tree.Manage()
		c.plant(tree, tree.Hosts[1].Port(1), tree.Hosts[5].Port(1))
		r := labtest.InProcess(tree, "reach --interval 1ms node0002 node0006")
		if r.Status != c.status || !strings.Contains(r.Stdout+r.Stderr, want) {
			t.Errorf("want %q and status %d, got %d:\n%s%s", want, c.status, r.Status, r.Stdout, r.Stderr)
		}
	}
}

func TestReachReadsOnlyTheNodesOnItsWay(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	tree.Manage()
	log := labtest.InProcess(tree, "reach -d --interval 1ms node0001 node0002").Stderr
	for i, host := range tree.Hosts {
		asked := strings.Contains(log, fmt.Sprintf("PortCountersExtended from LID %d,", host.Port(1).LID()))
		if onTheirLeaf := host.Port(1).Peer.Node == tree.Leaves[0]; asked != onTheirLeaf {
			t.Errorf("host %d: its counters were asked for: %t", i+1, asked)
		}
	}
}

func TestReachDoesNotTakeASwitchForTheSilentHostBehindIt(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	tree.Manage()
	tree.Silence(tree.Hosts[5])
	for _, places := range []string{"node0002 leaf002[2]", "leaf002[2] node0002"} {
		r := labtest.InProcess(tree, "reach --interval 1ms "+places)
		if r.Status != 3 || !strings.Contains(r.Stdout, "the node behind leaf002[2] does not answer") {
			t.Errorf("%s: status %d:\n%s%s", places, r.Status, r.Stdout, r.Stderr)
		}
	}
}

func TestReachDoesNotOverlookAnAdapterWhoseLinkIsDown(t *testing.T) {
	for want, c := range map[string]struct {
		status  int
		renamed map[int]string // by the adapter's place in Hosts, where gpu002 has 4 to 7
		down    []int
		places  string
	}{
		"4 of 4 pairs":                      {status: 0},
		"3 of 4 adapters are on the fabric": {status: 1, down: []int{5}},
		"2 ports have no partner":           {status: 3, renamed: map[int]string{5: "gpu002 mlx5_9"}},
		"gpu001: 3 of 4 adapters":           {status: 1, down: []int{1, 5}},
		"yes      4 of 4 pairs":             {status: 0, down: []int{9}},
		"can talk":                          {status: 0, down: []int{5}, places: "'gpu001 mlx5_0' 'gpu002 mlx5_0'"},
		"yes      2 of 2 pairs":             {status: 0, renamed: map[int]string{4: "store mlx5_0", 5: "store mlx5_1"}, places: "gpu001 store"},
	} {
		site := fabrictest.Generate(fabrictest.Rails, 1)
		site.Manage()
		for i, name := range c.renamed {
			site.Hosts[i].Description = new(mad.MakeText(name))
		}
		for _, i := range c.down {
			site.Unplug(site.Hosts[i].Port(1))
		}
		r := labtest.InProcess(site, "reach --interval 1ms "+cmp.Or(c.places, "gpu001 gpu002"))
		if r.Status != c.status || !strings.Contains(r.Stdout, want) {
			t.Errorf("want %q and status %d, got %d:\n%s%s", want, c.status, r.Status, r.Stdout, r.Stderr)
		}
	}
}
