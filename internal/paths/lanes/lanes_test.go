package lanes_test

import (
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/replay"
	"ibkit/internal/paths/lanes"
	"ibkit/internal/paths/partition"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// read also returns how many requests of each class it took.
func read(t *testing.T, tree *fabrictest.Tree, options lanes.Options) (*lanes.Map, map[mad.Class]int) {
	t.Helper()
	requests := map[mad.Class]int{}
	options.Observe = func(_ *fabric.Node, q fabric.Question, _ umad.Reply, _ error) { requests[q.Request.Kind.Class]++ }
	m, err := lanes.Read(t.Context(), tree.Client(t), tree.Fabric, options)
	if err != nil {
		t.Fatal(err)
	}
	return m, requests
}

func managed(tree *fabrictest.Tree) *fabrictest.Tree {
	tree.Manage()
	return tree
}

func TestASoundTreeCostsOneTableForEachPort(t *testing.T) {
	tree := managed(fabrictest.FatTree(fabrictest.Options{Hosts: 96}))
	m, requests := read(t, tree, lanes.Options{})
	if m.InUse != 1 || m.Drops(0xffff) != nil || m.Gaps != nil || m.Credit.Loop != nil || m.Credit.Doubt != lanes.NoDoubt {
		t.Errorf("%+v", m)
	}
	if ports := len(tree.Fabric.CabledPorts()); requests[mad.ClassSubnet] > ports || requests[mad.ClassSA] != 1 {
		t.Errorf("%v requests for %d ports", requests, ports)
	}
}

func TestDrops(t *testing.T) {
	tree := managed(fabrictest.FatTree(fabrictest.Options{Hosts: 96}))
	adapter, uplink := tree.Hosts[7].Port(1), tree.Leaves[3].Port(6)
	tree.MapLevel(adapter, 0, 15)
	tree.MapLevel(uplink, 0, 4)
	tree.MapLevel(tree.Leaves[5].Port(5), 3, 15) // no path has that level
	m, _ := read(t, tree, lanes.Options{})
	got := m.Drops(m.InUse)
	if len(got) != 2 || got[0].Out != adapter || got[0].Lane != 15 || got[1].Out != uplink || got[1].Lane != 4 {
		t.Errorf("%+v", got)
	}
}

func TestASwitchWhoseTablesDifferIsReadWhole(t *testing.T) {
	tree := managed(fabrictest.FatTree(fabrictest.Options{Hosts: 96}))
	leaf := tree.Leaves[3]
	tree.MapLevel(leaf.Port(5), 9, 0)
	for in := range mad.PortNum(4) {
		tree.SetLanes(leaf.Port(6), mad.SLToVLTable{})
		tree.Set(leaf.Port(6), mad.SLToVLTable{VLs: [16]uint8{15}}, uint32(in+1)<<8|6)
		m, _ := read(t, tree, lanes.Options{})
		if got := m.Drops(m.InUse); len(got) != 1 || got[0].In.Number != in+1 {
			t.Errorf("from port %d: %+v", in+1, got)
		}
	}
}

// dateline gives level 1 to the paths that cross the link between the last switch of a ring of five and the first.
func dateline(from, to *fabric.Port) mad.SL {
	if apart := int(from.LID()) - int(to.LID()); apart > 2 || apart < -2 {
		return 1
	}
	return 0
}

func eachSwitchPort(tree *fabrictest.Tree, change func(*fabric.Port)) {
	for p := range tree.Fabric.Ports() {
		if p.Node.IsSwitch() {
			change(p)
		}
	}
}

func TestCreditLoops(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*fabrictest.Tree, *lanes.Options)
		hasLoop bool
		doubt   lanes.Doubt
	}{
		"one level":  {func(*fabrictest.Tree, *lanes.Options) {}, true, lanes.NoDoubt},
		"two levels": {func(tree *fabrictest.Tree, _ *lanes.Options) { tree.SetLevel(dateline) }, false, lanes.NoDoubt},
		"two levels on one lane": {func(tree *fabrictest.Tree, _ *lanes.Options) {
			tree.SetLevel(dateline)
			eachSwitchPort(tree, func(p *fabric.Port) { tree.MapLevel(p, 1, 0) })
		}, true, lanes.NoDoubt},
		"a table that changes lanes": {func(tree *fabrictest.Tree, _ *lanes.Options) {
			tree.Set(tree.Leaves[0].Port(2), mad.SLToVLTable{VLs: [16]uint8{1}}, 3<<8|2)
			tree.Set(tree.Leaves[0].Port(3), mad.SLToVLTable{VLs: [16]uint8{1}}, 2<<8|3)
		}, false, lanes.NoDoubt},
		"no SA": {func(_ *fabrictest.Tree, o *lanes.Options) { o.NoSA = true }, false, lanes.NoLevels},
		"no SA, but only one lane": {func(tree *fabrictest.Tree, o *lanes.Options) {
			o.NoSA = true
			eachSwitchPort(tree, func(p *fabric.Port) { p.Info.OperationalVLs = 1 })
		}, true, lanes.NoDoubt},
		"a switch gives no tables": {func(tree *fabrictest.Tree, _ *lanes.Options) {
			for key := range tree.Answers(tree.Leaves[2]) {
				tree.Put(tree.Leaves[2], key, replay.Answer{Status: mad.StatusBadAttribute})
			}
		}, false, lanes.NoTables},
		"a host of another partition": {func(tree *fabrictest.Tree, o *lanes.Options) {
			o.Partitions = partition.Tables{}
			for _, host := range tree.Hosts {
				o.Partitions[host.Port(1)] = partition.Table{mad.DefaultPKey}
			}
			o.Partitions[tree.Hosts[2].Port(1)] = partition.Table{0x8001}
		}, false, lanes.NoDoubt},
	} {
		t.Run(name, func(t *testing.T) {
			tree, options := managed(fabrictest.Ring(5)), lanes.Options{}
			c.change(tree, &options)
			m, _ := read(t, tree, options)
			if got := m.Credit; c.hasLoop != (len(got.Loop) == 5) || got.Doubt != c.doubt || (got.Suspect != nil) != (c.doubt != 0) {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestALoopInALargeTreeTakesFewPaths(t *testing.T) {
	tree := managed(fabrictest.FatTree(fabrictest.Options{Hosts: 96}))
	switches := fabrictest.LoopCredits(tree.Leaves[4], tree.Leaves[5], tree.Leaves[6])
	m, requests := read(t, tree, lanes.Options{})
	if len(m.Credit.Loop) != 4 || !slices.Contains(switches, m.Credit.Loop[0].Port.Node) || requests[mad.ClassSA] > 5 {
		t.Errorf("%+v after %v requests", m.Credit, requests)
	}
}
