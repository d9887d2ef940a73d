package check

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// routedTree has eight leaves, with hosts on ports 1 to 4 and a spine on each of 5 to 8.
func routedTree() *fabrictest.Tree { return fabrictest.FatTree(fabrictest.Options{Hosts: 32}) }

func setRoute(at, host *fabric.Node, port mad.PortNum) {
	lid := host.Port(1).LID()
	at.Unicast.Block(int(lid) / 64).Ports[lid%64] = port
}

func judgeRouted(tree *fabrictest.Tree) *report.Report {
	return withoutStandbyNote(Judge(&Observations{Fabric: tree.Fabric, Routed: true}, Options{}))
}

func wordsOf(f *report.Finding) string { return fmt.Sprint(f.Subject, ": ", f.Summary, f.Evidence) }

func TestEachRouteFaultIsOneFinding(t *testing.T) {
	for name, c := range map[string]struct {
		plant func(*fabrictest.Tree)
		kind  string
		text  string
	}{
		"one entry": {func(tree *fabrictest.Tree) { setRoute(tree.Leaves[0], tree.Hosts[31], mad.NoRoute) },
			"unreachable", "leaf001: no route to node0032 HCA-1, which disconnects 4 of 992"},
		"an empty table": {func(tree *fabrictest.Tree) { tree.Spines[1].Switch.LinearFDBTop = 0 },
			"unreachable", "and 4 more, which disconnects 224 of 992"},
		"a host that no switch knows": {func(tree *fabrictest.Tree) {
			for _, n := range tree.Fabric.Switches() {
				setRoute(n, tree.Hosts[9], mad.NoRoute)
			}
		}, "unreachable", "31 of 992"},
		"a port that the switch lacks": {func(tree *fabrictest.Tree) { setRoute(tree.Leaves[0], tree.Hosts[31], 200) }, "unreachable", "4 of 992"},
		"the wrong host": {func(tree *fabrictest.Tree) { setRoute(tree.Leaves[7], tree.Hosts[31], 1) },
			"unreachable", "wrong port, over leaf008[1] - node0029 HCA-1[1]"},
		"a route into an empty cage": {func(tree *fabrictest.Tree) {
			tree.Unplug(tree.Leaves[0].Port(4))
			setRoute(tree.Leaves[0], tree.Hosts[31], 4)
		}, "unreachable", "leaf001[4]: routes lead into 1 port that is down, which disconnects 3 of 930"},
		"routes into a stuck link": {func(tree *fabrictest.Tree) {
			p := tree.Leaves[1].Port(5)
			p.Info.PortState, p.Peer.Info.PortState = mad.PortInit, mad.PortInit
		}, "link_stuck", "the routes of 56 of 992 adapter pairs lead into it"},
		"routes into a lost uplink": {func(tree *fabrictest.Tree) { tree.Unplug(tree.Leaves[1].Port(5)) },
			"missing_uplinks", "the routes of 56 of 992 adapter pairs lead into it"},
		"a loop": {func(tree *fabrictest.Tree) { setRoute(tree.Leaves[7], tree.Hosts[31], 5) }, "routing_loop", "31 of 992"},
		"one uplink for all": {func(tree *fabrictest.Tree) {
			for _, host := range tree.Hosts[4:] {
				setRoute(tree.Leaves[0], host, 7)
			}
		}, "unbalanced_routes", "leaf001[7] - spine003[1] carries 28 destinations, but an even share is 7; unused uplinks: 3 of 4"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := routedTree()
			c.plant(tree)
			found := judgeRouted(tree).Findings
			if len(found) != 1 || found[0].Kind.Name != c.kind || found[0].Severity == report.Info || !strings.Contains(wordsOf(found[0]), c.text) {
				for _, f := range found {
					t.Log(f.Kind.Name, wordsOf(f))
				}
				t.Errorf("want one %s with %q", c.kind, c.text)
			}
		})
	}
}

func TestALostLinkAndItsStaleRoutesAreSilencedApart(t *testing.T) {
	tree := routedTree()
	tree.Unplug(tree.Leaves[1].Port(5))
	silencing := func(what string) *report.Report {
		options := Options{Settings: mustParse(t, "silence "+what)}
		return withoutStandbyNote(Judge(&Observations{Fabric: tree.Fabric, Routed: true}, options))
	}
	wantOnly(t, silencing("missing_uplinks leaf002"), report.Error, "unreachable", "56 of 992")
	wantOnly(t, silencing("unreachable"), report.Warning, "missing_uplinks")
}

func TestSoundRoutesGiveNoFinding(t *testing.T) {
	for _, hosts := range []int{1, 4, 12, 32, 33, 100, 128} {
		for _, f := range judgeRouted(fabrictest.FatTree(fabrictest.Options{Hosts: hosts})).Findings {
			t.Errorf("%d hosts: %s", hosts, wordsOf(f))
		}
	}
}

func TestAnUnreadTableIsNoFindingButIsNotHealthy(t *testing.T) {
	tree := routedTree()
	tree.Spines[0].Unicast = nil
	rep := judgeRouted(tree)
	if len(rep.Findings) > 0 || !strings.Contains(fmt.Sprint(rep.Coverage.Skipped), "224 of 992") || rep.Coverage.Complete {
		t.Errorf("%+v", rep)
	}
}
