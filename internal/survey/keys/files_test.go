package keys

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Two hosts, 0x11 and 0x21, on the switch 0x50, as OpenSM writes them. The host 0x99 has left, and its LID has passed on.
var sample = map[string]string{
	"guid2mkey":  "0x0000000000000011 0x00000000005ec011\n\n0x0000000000000021 0x00000000005ec021\n\n0x0000000000000050 0x00000000005ec050\n\n",
	"guid2vskey": "0x21 0x5ec121\n",
	"guid2pmkey": "0x21 0x5ec221\n",
	"guid2cckey": "0x21 0x5ec321\n",
	"guid2lid":   "0x99 0x0004 0x0004\n\n0x11 0x0001 0x0001\n\n0x21 0x0004 0x0007\n\n0x50 0x0002 0x0002\n\n0x99 0x0005 0x0005\n",
	"neighbors":  "0x11:1 0x50:1\n\n0x50:1 0x11:1\n\n0x50:12 0x21:1\n\n0x21:1 0x50:12\n\n",
}

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".tmp", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".tmp", path); err != nil {
		t.Fatal(err)
	}
}

func sampleFolder(t testing.TB) string {
	dir := t.TempDir()
	for name, text := range sample {
		write(t, dir, name, text)
	}
	return dir
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := readFiles(sampleFolder(t))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, text := range sample {
		write(t, dir, name, "\ufeff# copied\r\n"+strings.NewReplacer("\n", " \r\n", " ", "\t", "5ec", "5EC").Replace(text))
	}
	if got, err := readFiles(dir); err != nil || !got.equal(want) {
		t.Errorf("they read differently: %v", err)
	}
}

func TestBadFilesAreNamedButNotQuoted(t *testing.T) {
	for _, c := range []struct{ name, text, says string }{
		{"guid2mkey", "0x11 0x5ec011\n0x21 0x5ecO21\n", "guid2mkey line 2: it is not of the form"},
		{"guid2mkey", "0x5ec011\n", "line 1"},
		{"guid2mkey", "0x11 5ec011\n", "line 1"},
		{"guid2mkey", "0x11 0x5ec0115ec0115ec011\n", "line 1"},
		{"guid2vskey", "0x11 0x5ec011\n0x11 0x5ec012\n", "another key"},
		{"neighbors", "0x11:1 0x50:256\n", "neighbors line 1"},
		{"neighbors", "0x11:1 0x50:1\n0x11:1 0x60:1\n", "another neighbor"},
		{"neighbors", "", "neighbors is empty"},
		{"guid2lid", "0x11 0x1 0xbfff\n", "range"},
		{"guid2lid", "0x11 0xffff 0xffff\n", "range"},
		{"guid2lid", "0x11 0x5ec011\n", "guid2lid line 1"},
	} {
		dir := sampleFolder(t)
		write(t, dir, c.name, c.text)
		_, err := readFiles(dir)
		if err == nil || !strings.Contains(err.Error(), c.says) || fault.AdviceOf(err) == "" || strings.Contains(err.Error(), "5ec") {
			t.Errorf("%s with %q: %v", c.name, c.text, err)
		}
	}
}

func TestBadFolders(t *testing.T) {
	for says, spoil := range map[string]func(path string) error{
		"cannot tell which key belongs to which port": os.Remove,
		"is not a regular file":                       func(path string) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0o700)) },
		"64 MiB":                                      func(path string) error { return os.Truncate(path, maxFileSize+1) },
		"cannot read the keys":                        func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		dir := sampleFolder(t)
		if err := spoil(filepath.Join(dir, neighborsFile)); err != nil {
			t.Fatal(err)
		}
		if _, err := readFiles(dir); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
	for _, name := range []string{neighborsFile, lidsFile} {
		dir := sampleFolder(t)
		write(t, dir, name, "")
		if _, err := readFiles(dir); err == nil || !strings.Contains(err.Error(), name+" is empty") {
			t.Errorf("without a line in %s: %v", name, err)
		}
	}
	if _, err := readFiles(t.TempDir()); err == nil || !strings.Contains(err.Error(), "there are no keys") {
		t.Errorf("an empty folder: %v", err)
	}
}

func FuzzFiles(f *testing.F) {
	f.Add(sample["guid2mkey"], sample["neighbors"], sample["guid2lid"], "\x01\x0c", uint16(0))
	f.Add("0x1 0x2", "0x1:255 0x1:0", "0x1 0xbf80 0xbfff", "\xff", uint16(0xbfff))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, keys, neighbors, lids, path string, lid uint16) {
		write(t, dir, managementKey.file, keys)
		write(t, dir, neighborsFile, neighbors)
		write(t, dir, lidsFile, lids)
		read, err := readFiles(dir)
		if err != nil {
			if text := strings.ReplaceAll(err.Error(), dir, ""); len(text) > 150 {
				t.Errorf("the error seems to quote the file: %s", text)
			}
			return
		}
		read.portAt(0x11, umad.Address{LID: mad.LID(lid), Directed: true, Path: mad.Path(path)})
		var again strings.Builder
		for guid, key := range read.keys[managementKey] {
			fmt.Fprintf(&again, "%#x %#x\n", uint64(guid), uint64(key))
		}
		write(t, dir, managementKey.file, again.String())
		if second, err := readFiles(dir); err != nil || !second.equal(read) {
			t.Errorf("the keys that were read do not read back: %v", err)
		}
	})
}
