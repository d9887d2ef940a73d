package partition_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/paths"
	"ibkit/internal/paths/partition"
	"ibkit/umad/mad"
)

func TestTable(t *testing.T) {
	table := partition.NewTable(0x7fff, 0, 0x0002, 0x8000, 0x8002, 0x0001)
	if got := table.String(); got != "0x0001 (limited), 0x0002 (full), 0x7fff (limited)" {
		t.Errorf("got %s", got)
	}
	for other, want := range map[mad.PKey]bool{0x7fff: false, 0xffff: true, 0x0002: true, 0x0001: false, 0x8003: false, 0x8000: false} {
		if table.Talks(partition.NewTable(other)) != want {
			t.Errorf("talks to %s: want %v", other, want)
		}
	}
}

func TestOutsiders(t *testing.T) {
	compute, storage, none := partition.NewTable(0x8001, 0x7fff), partition.NewTable(0x8002, 0x7fff), partition.NewTable(0x7fff)
	for name, c := range map[string]struct {
		tables    []partition.Table
		outsiders []int
	}{
		"together":              {[]partition.Table{compute, compute}, nil},
		"one limited member":    {[]partition.Table{compute, {0x0001}, compute}, nil},
		"one left out":          {[]partition.Table{compute, none, compute}, []int{1}},
		"one of two left out":   {[]partition.Table{compute, none}, []int{1}},
		"the smaller tenant":    {[]partition.Table{storage, compute, compute, compute, storage}, []int{0, 4}},
		"limited and a manager": {[]partition.Table{{0xffff}, none, none}, []int{1, 2}},
		"alone":                 {[]partition.Table{none}, nil},
	} {
		if got := partition.Outsiders(c.tables); !slices.Equal(got, c.outsiders) {
			t.Errorf("%s: got %v, want %v", name, got, c.outsiders)
		}
	}
}

func TestAllButTheOutsidersCanTalk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	key := func() mad.PKey { return mad.PKey(random.IntN(4) | random.IntN(2)<<15) }
	for round := range 500 {
		tables := make([]partition.Table, random.IntN(8))
		for i := range tables {
			tables[i] = partition.NewTable(key(), key())
		}
		outsiders := partition.Outsiders(tables)
		cut := 0
		for i, a := range tables {
			for j, b := range tables {
				if i == j || a.Talks(b) {
					continue
				}
				cut++
				if !slices.Contains(outsiders, i) && !slices.Contains(outsiders, j) {
					t.Fatalf("round %d: of %v, %d and %d cannot talk, but the outsiders are %v", round, tables, i, j, outsiders)
				}
			}
		}
		if cut == 0 && outsiders != nil {
			t.Fatalf("round %d: all of %v can talk, but the outsiders are %v", round, tables, outsiders)
		}
	}
}

func TestRead(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	tree.Manage()
	f := tree.Fabric
	long, dropped, lonely := tree.Hosts[1].Port(1), tree.Hosts[2].Port(1), tree.Hosts[3].Port(1)
	long.Node.Info.PartitionCap = 33
	tree.Set(long, mad.PKeyTable{PKeys: [32]mad.PKey{0x8005, 0x8006}}, 1) // the second is past the end of the table
	tree.SetPKeys(long.Peer, 0x8005, 0xffff)
	tree.SetPKeys(dropped.Peer, 0x7fff)
	tree.SetPartitions(lonely, 0x8009)

	tables, gaps, err := partition.Read(t.Context(), tree.Client(t), partition.Ports(f), fabric.Options{})
	if err != nil || gaps != nil || !slices.Equal(tables[long], partition.Table{0x8005, 0xffff}) {
		t.Fatal(tables[long], gaps, err)
	}
	wrong := tables.Mismatches(paths.Ends(f))
	if len(wrong) != 1 || wrong[0].Adapter != dropped || wrong[0].Dropped.String() != "0x7fff (full)" || wrong[0].Lacking != nil {
		t.Errorf("mismatches: %+v", wrong)
	}
	if got := tables.Isolated(f, paths.Ends(f)); !slices.Equal(got, []*fabric.Port{lonely}) {
		t.Errorf("isolated: %v", got)
	}
	if got := tables.Partitions(f); len(got) != 3 || got[0].Number != 5 || len(got[2].Full) != len(f.Nodes)-1 {
		t.Errorf("partitions: %+v", got)
	}
	if tables.Deaf(f) != nil {
		t.Error("a full member is said to be limited")
	}
	tables[f.Start], tables[long] = partition.Table{0x7fff}, partition.Table{0x7fff}
	if got := tables.Deaf(f); !slices.Equal(got, []*fabric.Port{long, lonely}) {
		t.Errorf("deaf: %v", got)
	}
}
