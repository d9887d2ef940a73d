package source

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/internal/classic/ibnetdiscover"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/offline/ibcache"
	"ibkit/internal/offline/snapshot"
)

// everyKind returns one fabric in each kind of file.
func everyKind(t testing.TB) map[string][]byte {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 2, Radix: 4})
	var packed, cache, topology, ports bytes.Buffer
	if err := errors.Join(snapshot.Encode(&packed, tree.Capture), ibcache.Write(&cache, tree.Fabric)); err != nil {
		t.Fatal(err)
	}
	scene := ibnetdiscover.Map{Scene: nodeview.New(tree.Fabric, nil)}
	scene.WriteTopology(&topology, ibnetdiscover.Style{}, false)
	scene.WritePorts(&ports)
	return map[string][]byte{"snapshot": packed.Bytes(), "cache": cache.Bytes(), "listing": topology.Bytes(), "report": ports.Bytes()}
}

func zip(data []byte) []byte {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(data)
	_ = packer.Close()
	return packed.Bytes()
}

func TestKindsAreToldApart(t *testing.T) {
	want := len(fabrictest.FatTree(fabrictest.Options{Hosts: 2, Radix: 4}).Fabric.Nodes)
	for kind, data := range everyKind(t) {
		for _, data := range [][]byte{data, zip(data)} {
			if c, err := Read(bytes.NewReader(data), kind); err != nil || len(c.Fabric.Nodes) != want {
				t.Errorf("%s: %v", kind, err)
			}
			if _, err := Read(bytes.NewReader(data[:len(data)*2/3]), kind); !errors.Is(err, fault.BadInput) || !strings.Contains(err.Error(), kind) {
				t.Errorf("two thirds of a %s: %v", kind, err)
			}
		}
	}
}

func TestFilesOfNoUse(t *testing.T) {
	dir := t.TempDir()
	for name, size := range map[string]int64{"empty": 0, "zeros": 100, "huge": maxSize + 1} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.WriteFile(path, nil, 0o644), os.Truncate(path, size)); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{"empty": "is empty", "zeros": "not a snapshot", "huge": "limit of 256 MiB", "missing": "no such file", "": "directory"} {
		if _, err := Load(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), dir) != 1 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBombsAreGivenUp(t *testing.T) {
	const mebibytes = 4096
	filler := zip(bytes.Repeat([]byte("# padding\n"), 1<<20/10))
	for want, start := range map[string][]byte{"not a snapshot": nil, "limit of 256 MiB": everyKind(t)["listing"]} {
		rest := bytes.NewReader(bytes.Repeat(filler, mebibytes))
		_, err := Read(io.MultiReader(bytes.NewReader(zip(start)), rest), "bomb")
		if unpacked := mebibytes - rest.Len()/len(filler); err == nil || !strings.Contains(err.Error(), want) || unpacked > 260 || start == nil && unpacked > 20 {
			t.Errorf("after %d MiB: %v, want %q", unpacked, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, data := range everyKind(f) {
		f.Add(data)
		f.Add(zip(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Read(bytes.NewReader(data), "input")
		if err != nil {
			return
		}
		var file bytes.Buffer
		if err := snapshot.Encode(&file, c.Capture); err != nil {
			t.Fatal(err)
		}
		if again, err := Read(&file, "its snapshot"); err != nil || c.Fabric != nil && len(again.Fabric.Nodes) != len(c.Fabric.Nodes) {
			t.Errorf("read again: %v", err)
		}
	})
}
