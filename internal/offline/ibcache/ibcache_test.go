package ibcache_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/offline/ibcache"
	"ibkit/umad/mad"
)

func encode(t testing.TB, f *fabric.Fabric) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := ibcache.Write(&data, f); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func smallTree() *fabrictest.Tree { return fabrictest.FatTree(fabrictest.Options{Hosts: 2, Radix: 4}) }

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(100) {
		want := fabrictest.Random(seed)
		got, err := ibcache.Parse(encode(t, want))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for p := range want.Ports() {
			p.Vendor = nil
			if info := got.Node(p.Node.GUID()).Port(p.Number).Info; (info == nil) != (p.Info == nil) || info != nil && *info != *p.Info {
				t.Fatalf("seed %d: %s has %+v, want %+v", seed, p, info, p.Info)
			}
		}
		if fabrictest.Outline(got) != fabrictest.Outline(want) || got.Unknown != fabric.UnknownFDR10 {
			t.Fatalf("seed %d: read\n%s\nwant\n%s", seed, fabrictest.Outline(got), fabrictest.Outline(want))
		}
	}
}

func TestNoKeys(t *testing.T) {
	const key, marker = 0x1122334455667788, 0x0102030405060708
	f := smallTree().Fabric
	f.Start.Info.MKey, f.Start.Info.GIDPrefix = key, marker
	data := encode(t, f)
	if bytes.Contains(data, binary.BigEndian.AppendUint64(nil, key)) {
		t.Error("the key was written")
	}
	binary.BigEndian.PutUint64(data[bytes.Index(data, binary.BigEndian.AppendUint64(nil, marker))-8:], key)
	if got, err := ibcache.Parse(data); err != nil || got.Start.Info.MKey != 0 {
		t.Errorf("the key was read; error %v", err)
	}
}

func TestDamage(t *testing.T) {
	data := encode(t, smallTree().Fabric)
	damaged := [][]byte{append(slices.Clone(data), 0)}
	for cut := range data {
		damaged = append(damaged, data[:cut])
	}
	for _, count := range []uint32{0, 1, 1<<32 - 1} {
		for _, offset := range []int{8, 12} {
			damaged = append(damaged, slices.Clone(data))
			binary.LittleEndian.PutUint32(damaged[len(damaged)-1][offset:], count)
		}
	}
	for i, data := range damaged {
		if _, err := ibcache.Parse(data); !errors.Is(err, fault.BadInput) {
			t.Fatalf("case %d: got %v", i, err)
		}
	}
}

func TestFailedSaveKeepsTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache")
	tree := smallTree()
	want := encode(t, tree.Fabric)
	if err := ibcache.Save(path, tree.Fabric); err != nil {
		t.Fatal(err)
	}
	tree.Hosts[1].Info.NodeGUID = tree.Hosts[0].GUID()
	tree.Fabric.Index()
	if err := ibcache.Save(path, tree.Fabric); !errors.Is(err, fault.Unsupported) {
		t.Errorf("duplicate GUIDs: got %v", err)
	}
	if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
		t.Error("the old file is lost")
	}
	if err := ibcache.Write(io.Discard, &fabric.Fabric{Unknown: fabric.UnknownSettings}); !errors.Is(err, fault.NotCaptured) {
		t.Errorf("a listing: got %v", err)
	}
}

func TestEdit(t *testing.T) {
	const spare mad.GUID = 0xabc0
	tree := smallTree()
	f, host, leaf := tree.Fabric, tree.Hosts[0], tree.Leaves[0]
	for _, edit := range []ibcache.Edit{
		{Field: ibcache.SwitchGUID, Before: leaf.GUID(), After: spare},
		{Field: ibcache.PortGUID, Node: new(host.GUID()), Before: host.Port(1).GUID, After: spare + 1},
	} {
		if nodes, err := edit.Apply(f); nodes != 1 || err != nil {
			t.Fatalf("%+v: %d nodes, %v", edit, nodes, err)
		}
	}
	got, err := ibcache.Parse(encode(t, f))
	if err != nil || got.Start.Node.Info.PortGUID != spare+1 || got.Start.Peer.GUID != spare || got.Start.Peer.Node.Info.PortGUID != spare {
		t.Errorf("error %v, in:\n%s", err, fabrictest.Outline(f))
	}
	if _, err := (ibcache.Edit{Field: ibcache.CAGUID, Before: spare, After: 1}).Apply(f); !errors.Is(err, fault.NotFound) {
		t.Errorf("a switch as an adapter: got %v", err)
	}
	if _, err := (ibcache.Edit{Field: ibcache.CAGUID, Before: host.GUID(), After: spare}).Apply(f); !errors.Is(err, fault.Ambiguous) {
		t.Errorf("a GUID in use: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(encode(f, smallTree().Fabric))
	f.Add(encode(f, fabrictest.Random(1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := ibcache.Parse(data)
		var written bytes.Buffer
		if err != nil || ibcache.Write(&written, first) != nil {
			return
		}
		if again, err := ibcache.Parse(written.Bytes()); err != nil || len(again.Nodes) != len(first.Nodes) {
			t.Errorf("what was written does not read back: %v", err)
		}
	})
}
