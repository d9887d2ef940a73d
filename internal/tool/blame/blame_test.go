package blame

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/paths"
	"ibkit/internal/survey"
	"ibkit/umad/mad"
)

func newTree() *fabrictest.Tree { return fabrictest.FatTree(fabrictest.Options{Hosts: 16, Samples: 2}) }

func sceneOf(t *testing.T, tree *fabrictest.Tree) Scene {
	t.Helper()
	client := tree.Client(t)
	f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	seen, err := check.Gather(t.Context(), client, f, check.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	return Scene{Fabric: f, Findings: check.Judge(seen, check.Options{}).Findings, Counters: seen.Counters}
}

func inputOf(t *testing.T, text string) *Input {
	t.Helper()
	in := new(Input)
	if err := in.Read(t.Context(), strings.NewReader(text), "input"); err != nil {
		t.Fatal(err)
	}
	return in
}

func textOf(r *Result) string {
	var text strings.Builder
	r.WriteText(&text, report.Style{})
	return text.String()
}

func want(t *testing.T, r *Result, verdict Verdict, first string) {
	t.Helper()
	if r.Verdict != verdict || first != "" && r.Suspects[0].Subject != first {
		t.Fatalf("want %s with %q first, got %s:\n%s", verdict, first, r.Verdict, textOf(r))
	}
}

func crosses(a, b *fabric.Node, cable *fabric.Port) bool {
	there, _ := paths.Pair{From: a.Port(1), To: b.Port(1), LID: b.Port(1).LID()}.Follow()
	back, _ := paths.Pair{From: b.Port(1), To: a.Port(1), LID: a.Port(1).LID()}.Follow()
	return slices.ContainsFunc(append(there, back...), func(turn paths.Turn) bool { return turn.Out == cable || turn.In == cable })
}

// eachPair joins what line gives for each pair of hosts.
func eachPair(tree *fabrictest.Tree, line func(a, b *fabric.Node) string) string {
	var text strings.Builder
	for i, a := range tree.Hosts {
		for _, b := range tree.Hosts[:i] {
			text.WriteString(line(a, b))
		}
	}
	return text.String()
}

func tableOf(tree *fabrictest.Tree, fails func(a, b *fabric.Node) bool) string {
	return eachPair(tree, func(a, b *fabric.Node) string {
		return fmt.Sprintf("%s,%s,%d\n", a.Name(), b.Name(), map[bool]int{true: 45, false: 190}[fails(a, b)])
	})
}

func ucx(from, to *fabric.Node) string {
	host, _ := from.Host()
	return fmt.Sprintf("[%s:7:0:7] Transport retry count exceeded on mlx5_0:1/IB (synd 0x15 vend 0x81)\n"+
		"[%[1]s:7:0:7] RC QP 0x2a wqe[0]: SEND [rqpn 0x1b dlid=%d sl=0]\n", host, to.Port(1).LID())
}

func logOf(tree *fabrictest.Tree, cable *fabric.Port) string {
	return eachPair(tree, func(a, b *fabric.Node) string { return map[bool]string{true: ucx(a, b)}[crosses(a, b, cable)] })
}

func TestSlowPairsNameTheirLink(t *testing.T) {
	tree := newTree()
	r := Explain(inputOf(t, tableOf(tree, func(a, b *fabric.Node) bool { return crosses(a, b, tree.Leaves[1].Port(6)) })), sceneOf(t, tree))
	want(t, r, Suspected, "leaf002[6] - spine002[2]")
	if len(r.Suspects) != 1 || r.Suspects[0].Explains != r.Failed || r.Failed+r.Passed != 120 {
		t.Error(textOf(r))
	}
}

func TestASwitchExplainsMoreThanItsLinks(t *testing.T) {
	tree := newTree()
	table := tableOf(tree, func(a, b *fabric.Node) bool {
		return slices.ContainsFunc(tree.Leaves, func(leaf *fabric.Node) bool { return crosses(a, b, leaf.Port(7)) })
	})
	want(t, Explain(inputOf(t, table), sceneOf(t, tree)), Suspected, "spine003")
}

func TestTheNextPairTellsSuspectsApart(t *testing.T) {
	tree := newTree()
	scene, table := sceneOf(t, tree), "a,b,result\nnode0002,node0007,fail\n"
	bad := tree.Leaves[1].Port(5)
	for !crosses(tree.Hosts[1], tree.Hosts[6], bad) {
		bad = bad.Node.Port(bad.Number + 1)
	}
	for range 6 {
		r := Explain(inputOf(t, table), scene)
		next := r.Suspects[0].TestNext
		if next == nil {
			if len(r.Suspects) != 1 || r.Suspects[0].Ports[0].Port != bad.Number {
				t.Fatal(textOf(r))
			}
			return
		}
		a, b := next.Ports[0].At.Node, next.Ports[1].At.Node
		failed := crosses(tree.Fabric.Node(a.GUID()), tree.Fabric.Node(b.GUID()), bad)
		table += fmt.Sprintf("%s,%s,%v\n", a.Name(), b.Name(), !failed)
	}
	t.Errorf("six tests did not find the link:\n%s", table)
}

func TestOnePeerWithSoundLinks(t *testing.T) {
	tree := newTree()
	log := ucx(tree.Hosts[0], tree.Hosts[9]) + ucx(tree.Hosts[5], tree.Hosts[9])
	want(t, Explain(inputOf(t, log), sceneOf(t, tree)), Innocent, "node0010")
	want(t, Explain(inputOf(t, log), Scene{Fabric: tree.Fabric}), Suspected, "node0010") // without counters

	tree.Count(tree.Hosts[9].Port(1).Peer, 1, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter = 500 })
	want(t, Explain(inputOf(t, log), sceneOf(t, tree)), Suspected, "leaf003[2] - node0010 HCA-1[1]")
}

func TestAdaptiveRouting(t *testing.T) {
	tree := newTree()
	bad, count := tree.Leaves[2].Port(7), 0
	tree.Count(bad, 1, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter = 500 })
	table := tableOf(tree, func(a, b *fabric.Node) bool {
		count++
		return (a.Port(1).Peer.Node == bad.Node) != (b.Port(1).Peer.Node == bad.Node) && count%3 == 0
	})
	r := Explain(inputOf(t, table), sceneOf(t, tree))
	want(t, r, Suspected, "leaf003[7] - spine003[3]")
	if !r.ShortestPaths {
		t.Error(textOf(r))
	}
}

func TestLinksThatAreDownNow(t *testing.T) {
	for subject, cable := range map[string]func(*fabrictest.Tree) *fabric.Port{
		"leaf001[3] - node0003 HCA-1[1]": func(tree *fabrictest.Tree) *fabric.Port { return tree.Leaves[0].Port(3) },
		"leaf002[6] - spine002[2]":       func(tree *fabrictest.Tree) *fabric.Port { return tree.Leaves[1].Port(6) },
	} {
		tree := newTree()
		before, in := sceneOf(t, tree).Fabric, inputOf(t, logOf(tree, cable(tree))+ucx(tree.Hosts[0], tree.Spines[0]))
		tree.Unplug(cable(tree))
		fabrictest.Route(tree.Fabric)
		scene := sceneOf(t, tree)
		scene.Before = before
		r := Explain(in, scene)
		want(t, r, Suspected, subject)
		if len(r.Unplaced) != 1 || r.Unplaced[0].Lines != 1 || r.Suspects[0].Explains != r.Failed {
			t.Error(textOf(r))
		}
	}
}

func TestAHoleInATable(t *testing.T) {
	tree := newTree()
	fabrictest.SetRoute(tree.Leaves[0], tree.Hosts[9].Port(1), mad.NoRoute)
	r := Explain(inputOf(t, ucx(tree.Hosts[1], tree.Hosts[9])+ucx(tree.Hosts[2], tree.Hosts[9])), sceneOf(t, tree))
	if want(t, r, Suspected, "leaf001"); r.Suspects[0].Kind != Route {
		t.Error(textOf(r))
	}
}

func TestAddressesAndRails(t *testing.T) {
	tree := newTree()
	for i, n := range tree.Hosts { // eight hosts, with a rail on each half of the leaves
		n.Description = new(mad.MakeText(fmt.Sprintf("gpu%d mlx5_%d", i%8, i/8)))
	}
	line := "gpu%d:7:9 [0] NCCL WARN NET/IB: Got completion from peer 192.0.2.%d<4811> with status=12 opcode=0 hca mlx5_1\n"
	in := inputOf(t, fmt.Sprintf(line, 0, 1)+fmt.Sprintf(line, 1, 2)+fmt.Sprintf(line, 1, 9))
	scene := sceneOf(t, tree)
	scene.Addresses = in.Resolve(t.Context(), func(_ context.Context, address string) ([]string, error) {
		if address == "192.0.2.9" {
			return nil, errors.New("no such host")
		}
		return []string{"GPU" + address[len(address)-1:] + "-ib0.example."}, nil
	})
	r := Explain(in, scene)
	want(t, r, Suspected, "leaf003[2] - gpu1 mlx5_1[1]")
	if r.GuessedRails != 2 || r.Unplaced[0].Reason != unknownAddress {
		t.Error(textOf(r))
	}

	tree.Unplug(tree.Hosts[9].Port(1)) // the peer's other adapter is sound, which does not make the fabric innocent
	down := sceneOf(t, tree)
	down.Addresses, down.Findings = scene.Addresses, nil
	want(t, Explain(inputOf(t, fmt.Sprintf(line, 0, 1)+fmt.Sprintf(line, 5, 1)), down), Suspected, "gpu1")
}

func TestAPeerThatIsSilentNowHasNotLostItsLink(t *testing.T) {
	tree := newTree()
	before, in := sceneOf(t, tree).Fabric, inputOf(t, logOf(tree, tree.Leaves[0].Port(3)))
	tree.Silence(tree.Hosts[2])
	scene := sceneOf(t, tree)
	scene.Before = before
	if text := textOf(Explain(in, scene)); strings.Contains(text, "is down now") || !strings.Contains(text, "does not answer now") {
		t.Error(text)
	}
}

func TestTheLinksOfAReplacedSwitchAreNotLost(t *testing.T) {
	before, tree := sceneOf(t, newTree()).Fabric, newTree()
	tree.Spines[0].Info.NodeGUID += 1 << 20
	scene := sceneOf(t, tree)
	scene.Before = before
	if text := textOf(Explain(inputOf(t, logOf(tree, tree.Spines[0].Port(2))), scene)); strings.Contains(text, "is down now") {
		t.Error(text)
	}
}

func TestErrorsOfRoCEDoNotAccuseTheFabric(t *testing.T) {
	tree := newTree()
	const line = "node0001:7:9 [0] NCCL WARN NET/IB: Got completion from peer 192.0.2.7<4811> with status=12 localGid %s remoteGids%s\n"
	scene := sceneOf(t, tree)
	scene.Addresses = Addresses{netip.MustParseAddr("192.0.2.7"): {"node0007"}}
	r := Explain(inputOf(t, fmt.Sprintf(line, "fe80::9e63:c0ff:feab:b8da", "fd00::42")), scene)
	if want(t, r, Unexplained, ""); r.Unplaced[0].Reason != overEthernet {
		t.Error(textOf(r))
	}
	own := survey.GIDOf(tree.Hosts[0].Port(1))
	if r := Explain(inputOf(t, fmt.Sprintf(line, own, "fe80::2:c903:0:9999")), scene); r.Failed != 1 {
		t.Error(textOf(r))
	}
}

func TestTablesAsTestsWriteThem(t *testing.T) {
	const table = "host_a,host_b,result\nnode0001,node0001,-\nnode0001,node0002,pass\n"
	const flushed = "node0001:7:9 [0] NCCL WARN NET/IB: Got completion from peer 192.0.2.7<4811> with error 5, opcode 0, len 0, vendor err 249\n"
	scene := sceneOf(t, newTree())
	want(t, Explain(inputOf(t, table), scene), AllPassed, "")
	want(t, Explain(inputOf(t, table+"node0001,node0003,-\n"), scene), Unexplained, "")
	if r := Explain(inputOf(t, table+flushed+"node0001,node0003,fail\n"), scene); r.Failed != 1 || r.Passed != 1 || r.FollowOn != 1 {
		t.Error(textOf(r))
	}
	if in := inputOf(t, table+flushed+"the job ends\nx,y,ERR\n"); !slices.Equal(in.tables[0].Skipped, []int{6}) {
		t.Errorf("a bad row among errors: %+v", in.tables[0].Table)
	}
	if in := inputOf(t, "copied from here to there status fine\nand so on and so on\n"+flushed); len(in.tables) > 0 || in.Log.FollowOn != 1 {
		t.Errorf("a log is taken for a table: %+v", in)
	}
}
