package ibportstate

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// wantVerdict wants a refusal that says something, or none if says is empty.
func wantVerdict(t *testing.T, tree *fabrictest.Tree, p *fabric.Port, line, says string) {
	t.Helper()
	for _, dryRun := range []bool{false, true} {
		verdict := judge(t, tree, p.Node, p.Number, line, dryRun).verdict
		if (verdict == nil) != (says == "") || !strings.Contains(fmt.Sprint(verdict), says) {
			t.Errorf("%s %s: got %v, want %q", p, line, verdict, says)
		}
	}
}

func TestTheOnlyManagerIsNotCutOff(t *testing.T) {
	const refusal = "only subnet manager"
	tree := fabrictest.FatTree(fabrictest.Options{})
	setManager := func(p *fabric.Port) { p.Info.CapabilityMask |= mad.CapIsSM }
	tree.Hosts[0].Port(1).Info.CapabilityMask &^= mad.CapIsSM
	manager, leaf := tree.Hosts[4].Port(1), tree.Leaves[1]
	setManager(manager)
	harmful := []string{"disable", "off", "down", "reset", "enable", "width 8"}
	uplink := leaf.Port(8).Peer
	for _, line := range harmful {
		wantVerdict(t, tree, manager, line, refusal)
		wantVerdict(t, tree, manager.Peer, line, refusal)
		wantVerdict(t, tree, uplink, line, "")
		wantVerdict(t, tree, leaf.Port(2), line, "")
	}
	wantVerdict(t, tree, manager, "lid 900", refusal)
	wantVerdict(t, tree, manager, "mkey 5", refusal)
	wantVerdict(t, tree, manager.Peer, "on", "")
	wantVerdict(t, tree, manager.Peer, "mtu 4", "")

	for number := range mad.PortNum(3) {
		tree.Unplug(leaf.Port(5 + number))
	}
	tree.Fabric.Index()
	wantVerdict(t, tree, uplink, "disable", refusal)
	setManager(tree.Hosts[5].Port(1)) // a standby behind the same cable
	wantVerdict(t, tree, uplink, "disable", refusal)
	wantVerdict(t, tree, manager.Peer, "disable", "")
	setManager(tree.Spines[0].Port(0))
	wantVerdict(t, tree, uplink, "disable", "")
}

func TestALIDIsNotGivenTwice(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	host, wide := tree.Hosts[5].Port(1), tree.Hosts[8].Port(1)
	wide.Info.LID, wide.Info.LMC = 64, 2
	for line, says := range map[string]string{
		"lid 6": "", "lid 68": "", "lid 68 lmc 2": "", "lid 9": "", "smlid 3": "",
		"lid 3": "node0003", "lid 13": "leaf001", "lid 67": "LID 67 is in use", "lmc 1": "LID 7 is in use", "lid 68 lmc 3": "LID 64 is in use",
	} {
		wantVerdict(t, tree, host, line, says)
	}
	wantVerdict(t, tree, tree.Leaves[0].Port(0), "lid 3", "node0003")
	wantVerdict(t, tree, tree.Leaves[0].Port(2), "lid 3", "")
	tree.Silence(tree.Hosts[2])
	wantVerdict(t, tree, host, "lid 3", "may be in use")
}

func TestEveryDisableSaysHowToUndoIt(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	for p, want := range map[*fabric.Port]string{
		tree.Leaves[0].Port(2): "-D 0,1 2 enable",
		tree.Spines[0].Port(1): "-D 0,1,6,2,5 1 enable",
		tree.Hosts[1].Port(1):  "not possible from this port",
	} {
		if j := judge(t, tree, p.Node, p.Number, "disable", false); !strings.Contains(j.Undo(), want) {
			t.Errorf("%s: got %q, want %q", p, j.Undo(), want)
		}
	}
}
