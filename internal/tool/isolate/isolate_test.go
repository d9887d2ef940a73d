package isolate

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/offline/ledger"
	"ibkit/umad/mad"
)

func plan(t *testing.T, tree *fabrictest.Tree, p *fabric.Port) (c *Change, refusal error) {
	t.Helper()
	tree.Fabric.Index()
	pl := Planner{Client: tree.Client(t), Who: "root@sm01", Reason: "errors"}
	var err error
	pl.Fabric, err = fabric.Discover(t.Context(), pl.Client, fabric.DiscoverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	c, refusal, err = pl.Isolate(t.Context(), pl.Fabric.Node(p.Node.GUID()).Port(p.Number))
	if err != nil {
		t.Fatal(err)
	}
	return c, refusal
}

func newTree() *fabrictest.Tree { return fabrictest.FatTree(fabrictest.Options{Hosts: 32, Samples: 1}) }

func TestAHostsCableIsDisabledAtTheSwitch(t *testing.T) {
	tree := newTree()
	tree.Leaves[1].Info.DeviceID = 0xd2f2
	fabrictest.PlantRegisters(tree.Capture)
	tree.Count(tree.Hosts[5].Port(1), 0, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter = 57 })
	c, refusal := plan(t, tree, tree.Hosts[5].Port(1))
	var text strings.Builder
	c.DryRun = true
	c.WriteText(&text, report.Style{})
	for _, want := range []string{"leaf002[2] would be disabled", "cut off  node0006 HCA-1", "leaf002[1] - node0005 HCA-1[1] shares the module"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in:\n%s", want, &text)
		}
	}
	if act := c.Entry.Isolated; refusal != nil || act.Serial == nil || act.PeerCounters[1] != (ledger.Count{Name: "SymbolErrorCounter", Value: 57}) {
		t.Errorf("got %+v, %v", act, refusal)
	}
}

func TestGuards(t *testing.T) {
	tree := newTree()
	if _, refusal := plan(t, tree, tree.Hosts[0].Port(1)); refusal == nil || !strings.Contains(refusal.Error(), "only subnet manager") {
		t.Errorf("the manager's cable: %v", refusal)
	}
	tree.Unplug(tree.Leaves[2].Port(5))
	if c, refusal := plan(t, tree, tree.Leaves[2].Port(8).Peer); refusal != nil || c.Uplinks.Remaining != 2 || c.Uplinks.Total != 4 {
		t.Errorf("half of the uplinks: %+v, %v", c.Uplinks, refusal)
	}
	tree.Unplug(tree.Leaves[2].Port(6))
	if _, refusal := plan(t, tree, tree.Leaves[2].Port(8)); !errors.Is(refusal, fault.Refused) {
		t.Errorf("under half: %v", refusal)
	}
	tree.Unplug(tree.Leaves[2].Port(7))
	if c, _ := plan(t, tree, tree.Leaves[2].Port(8)); c.Port.Node.GUID() != tree.Spines[3].GUID() || len(c.CutOff) != 4 {
		t.Errorf("the last uplink is disabled at %s, and cuts off %d", c.Port, len(c.CutOff))
	}
}

func TestTheLedgerIsWrittenBeforeTheSet(t *testing.T) {
	for outcome, want := range map[error]struct {
		entries   int
		confirmed bool
	}{nil: {1, true}, fault.Timeout: {1, false}, fault.Status: {}} {
		tree, path := newTree(), filepath.Join(t.TempDir(), "ledger.json")
		c, _ := plan(t, tree, tree.Leaves[1].Port(5))
		w, err := ledger.Open(t.Context(), path, func() {})
		if err != nil {
			t.Fatal(err)
		}
		stored := func() []*ledger.Entry {
			l, _ := ledger.Load(path)
			return l.Out()
		}
		err = c.Apply(w, func() error {
			if out := stored(); len(out) != 1 || out[0].Isolated.Confirmed {
				t.Errorf("a crash at the Set would leave %+v", out)
			}
			return outcome
		})
		if out := stored(); errors.Join(err, w.Close()) != nil || len(out) != want.entries || len(out) > 0 && out[0].Isolated.Confirmed != want.confirmed {
			t.Errorf("after %v: %+v, %v", outcome, out, err)
		}
	}
}
