package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/internal/atomicfile"
	"ibkit/internal/fabrictest"
	"ibkit/internal/hosttest"
	"ibkit/internal/offline/snapshot"
	"ibkit/umad/mad"
)

// fromFile runs a line on no host at all, so that touching one would crash.
func fromFile(t *testing.T, line string, status int, texts ...string) labtest.Result {
	t.Helper()
	r := labtest.InProcess(nil, line)
	if r.Status != status {
		t.Errorf("%s: exit status %d, want %d\n%s", line, r.Status, status, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			t.Errorf("%s: no %q in:\n%s%s", line, text, r.Stdout, r.Stderr)
		}
	}
	return r
}

func snapshotBody(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(data[snapshot.HeaderSize:]))
	if err == nil {
		data, err = io.ReadAll(unpacked)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Each versionN.ibsnap was taken once in the lab, and must never be replaced. Beside it is what rdma-core
// printed on that fabric.
func TestSnapshotOfEveryVersionOpens(t *testing.T) {
	files, _ := filepath.Glob("testdata/snapshots/version*.ibsnap")
	if len(files) != snapshot.Version {
		t.Fatalf("%d versions, but these files: %v", snapshot.Version, files)
	}
	for _, file := range files {
		session, err := os.ReadFile(strings.TrimSuffix(file, "ibsnap") + "txt")
		if err != nil {
			t.Fatal(err)
		}
		for _, run := range strings.Split(string(session), "$ ")[1:] {
			line, want, _ := strings.Cut(run, "\n")
			if diff := labtest.Diff(fromFile(t, line+" --from "+file, 0).Stdout, want); diff != "" {
				t.Errorf("%s on %s: %s", line, file, diff)
			}
		}
		fromFile(t, "perfquery --interval 1s --count 1 2 1 --from "+file, 0)
	}
}

func TestFilesRefuseWrites(t *testing.T) {
	for _, line := range []string{
		"ibportstate -D 0,1 3 disable", "ibportstate -D 0,1 3 reset --force", "perfquery -R", "perfquery -r", "ibqueryerrors -k", "sminfo -p 3 -s 2 1 1",
	} {
		r := labtest.InProcess(nil, line+" --demo --json")
		if r.Status == 0 || !strings.Contains(r.Stdout, `"kind":"refused"`) {
			t.Errorf("%s: exit status %d\n%s", line, r.Status, r.Stdout)
		}
		if r = labtest.InProcess(nil, line+" --demo --dry-run"); r.Status > 1 || !strings.Contains(strings.ToLower(r.Stdout+r.Stderr), "would") {
			t.Errorf("%s --dry-run: exit status %d\n%s%s", line, r.Status, r.Stdout, r.Stderr)
		}
	}
}

func TestListingShowsNothingThatItLacks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "listing")
	topologyExpect(t, fabrictest.FatTree(fabrictest.Options{}), "ibnetdiscover "+path, 0)
	for _, line := range []string{
		"ibstat", "gids", "ibaddr", "smpquery ni 1", "smpquery pi 1", "smpquery -D si 0,1", "smpquery pkeys 1", "smpdump 1 0x15", "ibportstate -D 0,1 1",
		"sminfo", "saquery PIR", "saquery PR", "perfquery", "ibqueryerrors", "dump_fts", "ibroute -D 0,1", "ibtracert 1 7",
		"dump_mfts", "ibroute -M -D 0,1", "iblinkinfo -d", "iblinkinfo --diff x",
	} {
		r := labtest.InProcess(nil, line+" --from "+path)
		if r.Status == 0 || !strings.Contains(r.Stderr, "not captured") || strings.Count(r.Stderr, "\n") > 8 {
			t.Errorf("%s: exit status %d\n%s%s", line, r.Status, r.Stdout, r.Stderr)
		}
	}
	fromFile(t, "saquery NR 7 --from "+path, 0, "node0007 HCA-1", "partition_cap...........-\n", "revision................-\n", "vendor_id...............0x2C9\n")
	fromFile(t, "saquery NR 7 --json --from "+path, 0, `"partition_cap": null`, `"vendor_id": 713`)
	fromFile(t, "snapshot "+path+".packed --from "+path, 0, "no counters")
	fromFile(t, "smpquery pi 1 --from "+path+".packed", 255, "not captured")
}

func TestPortsReportShowsNothingThatItLacks(t *testing.T) {
	tree, path := fabrictest.FatTree(fabrictest.Options{}), filepath.Join(t.TempDir(), "ports")
	for _, p := range []*fabric.Port{tree.Leaves[0].Port(1), tree.Leaves[0].Port(1).Peer} {
		p.Info.LinkSpeedExtActive = 0
		p.SetLink(p.Link().Width, mad.FDR10)
	}
	topologyExpect(t, tree, "ibnetdiscover -p "+path, 0)
	for line, want := range map[string]string{
		"saquery NR 7": "node_guid...............-\n", "saquery --json": `"node_guid": null`, "saquery --table": "CA      -  ",
		"ibswitches": ` ports - "leaf001" - port 0 lid `, "ibhosts": `: - ports - "node0007 HCA-1"`, "ibhosts --json": `"node_guid": null`,
		"ibnetdiscover -l": "ports - devid - vendid -", "topology --json": "no node GUIDs", "iblinkinfo -D 0,1": "(FDR10)",
	} {
		fromFile(t, line+" --from "+path, 0, want)
	}
	for _, line := range []string{"ibnetdiscover", "ibnetdiscover -l -s", "ibnetdiscover --diff x --json"} {
		fromFile(t, line+" --from "+path, 255, "not captured")
	}

	keys := regexp.MustCompile(`"\w+":`)
	live := keys.FindAllString(labtest.InProcess(tree, "saquery NR 7 --json").Stdout, -1)
	if listed := keys.FindAllString(fromFile(t, "saquery NR 7 --json --from "+path, 0).Stdout, -1); !slices.Equal(listed, live) {
		t.Errorf("the keys are %v, and live %v", listed, live)
	}
}

func TestCacheFileHasNoPaths(t *testing.T) {
	tree, path := fabrictest.FatTree(fabrictest.Options{}), filepath.Join(t.TempDir(), "cache")
	topologyExpect(t, tree, "ibnetdiscover --cache "+path, 0)
	host := tree.Hosts[0].Port(1)
	fromFile(t, fmt.Sprintf("saquery --src-to-dst %d:%d --from %s", host.LID(), host.Peer.LID(), path), 255, "not captured")
}

func TestDemoSaysSoAndIsNoFallback(t *testing.T) {
	r := fromFile(t, "ibhosts --demo", 0, "this is a demonstration")
	if hosts := strings.Count(r.Stdout, "\n"); hosts != 63 || strings.Contains(r.Stdout, "demonstration") {
		t.Errorf("%d hosts answer:\n%s", hosts, r.Stdout)
	}
	if r = labtest.InProcess(hosttest.New(), "ibhosts"); r.Status == 0 || r.Stdout != "" {
		t.Errorf("without an adapter: exit status %d\n%s", r.Status, r.Stdout)
	}
	fromFile(t, "iblinkinfo --demo --from x", 2, "cannot be used together")
}

func TestSnapshotCountsTheLinkOfASilentNodeAsCheckDoes(t *testing.T) {
	fromFile(t, "check --demo", 1, "127 links")
	fromFile(t, "snapshot --demo "+filepath.Join(t.TempDir(), "a.ibsnap"), 0, "127 links")
}

func TestSnapshotCommand(t *testing.T) {
	tree, path := fabrictest.FatTree(fabrictest.Options{Samples: 2}), filepath.Join(t.TempDir(), "a.ibsnap")
	var summary struct{ Switches, Adapters, Samples, Bytes int }
	r := labtest.InProcess(tree, "snapshot --json --interval 1s "+path)
	before, _ := os.ReadFile(path)
	if err := json.Unmarshal([]byte(r.Stdout), &summary); err != nil || summary.Adapters != 12 || summary.Samples != 2 || summary.Bytes != len(before) {
		t.Errorf("%v in %s%s", err, r.Stdout, r.Stderr)
	}
	topologyExpect(t, tree, "diff "+path, 0, "No differences")
	topologyExpect(t, tree, "snapshot "+path+"/no/such", 1, "cannot write")

	topologyExpect(t, tree, "snapshot -C none "+path, 1, "none")
	if after, _ := os.ReadFile(path); !bytes.Equal(after, before) {
		t.Error("a failed capture changed the file")
	}
	if piped := fromFile(t, "snapshot - --from "+path, 0).Stdout; piped != string(before) {
		t.Error("a copy differs")
	}
	fromFile(t, "snapshot --interval 1s - --from "+path, 2, "need a live fabric")
	fromFile(t, "iblinkinfo --from -", 1, "standard input: it is empty")
}

func TestSnapshotOfAHostAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "host.ibsnap")
	roce := hosttest.New().Adapter("mlx5_0", 0x700, 1).Set("mlx5_0/ports/1", "link_layer=Ethernet")
	if r := labtest.InProcess(roce, "snapshot "+path); r.Status != 0 || !strings.Contains(r.Stderr, "only this host's adapters") {
		t.Errorf("exit status %d\n%s", r.Status, r.Stderr)
	}
	fromFile(t, "ibstat --from "+path, 0, "Link layer: Ethernet")

	host := hosttest.Mixed()
	capture, _, err := snapshot.Take(t.Context(), host, nil, snapshot.Options{})
	if err == nil {
		err = atomicfile.Write(path, func(w io.Writer) error { return snapshot.Encode(w, capture) })
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"ibstat", "ibstat -p", "ibstatus", "ibv_devices", "devinfo -v", "gids", "resources"} {
		for _, form := range []string{"", " --json", " --table"} {
			if got, want := labtest.InProcess(nil, line+form+" --from "+path), labtest.InProcess(host, line+form); got != want {
				t.Errorf("%s%s: %s\n%s\nwant\n%s", line, form, labtest.Diff(got.Stdout, want.Stdout), got.Stderr, want.Stderr)
			}
		}
	}
	for _, line := range []string{"iblinkinfo", "saquery", "check", "top -n 1", "exporter --once", "diff " + path} {
		if r := labtest.InProcess(nil, line+" --from "+path); r.Status == 0 || !strings.Contains(r.Stdout+r.Stderr, "no fabric") {
			t.Errorf("%s: exit status %d\n%s%s", line, r.Status, r.Stdout, r.Stderr)
		}
	}
}

// No file may crash a command, however little sense its contents make.
func FuzzCommandsOnSnapshot(f *testing.F) {
	const original = "testdata/snapshots/version1.ibsnap"
	header, err := os.ReadFile(original)
	if err != nil {
		f.Fatal(err)
	}
	lines := []string{
		"iblinkinfo", "ibnetdiscover -g -f", "ibnetdiscover -p --json", "check", "ibqueryerrors -r", "dump_fts", "dump_mfts", "check_lft_balance", "topology",
		"ibtracert 2 7", "saquery", "saquery PR", "saquery PIR", "saquery -m", "saquery MFTR", "ibstat", "devinfo -v", "resources", "ibidsverify", "diff " + original,
	}
	listed := filepath.Join(f.TempDir(), "listed")
	labtest.InProcess(nil, "ibnetdiscover "+listed+" --from "+original)
	labtest.InProcess(nil, "snapshot "+listed+".ibsnap --from "+listed)
	bodies := [][]byte{snapshotBody(f, original), snapshotBody(f, listed+".ibsnap")}
	for i := range lines {
		f.Add(uint8(i), i%2 == 0, uint32(i*997), []byte{byte(i)})
	}
	f.Fuzz(func(t *testing.T, line uint8, fromListing bool, at uint32, change []byte) {
		body := slices.Clone(bodies[0])
		if fromListing {
			body = slices.Clone(bodies[1])
		}
		copy(body[int(at)%len(body):], change)
		file := bytes.NewBuffer(binary.BigEndian.AppendUint64(slices.Clone(header[:snapshot.HeaderSize-8]), uint64(len(body))))
		packer, _ := gzip.NewWriterLevel(file, gzip.NoCompression)
		_, _ = packer.Write(body)
		_ = packer.Close()
		path := filepath.Join(t.TempDir(), "changed")
		if err := os.WriteFile(path, file.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
		if r := labtest.InProcess(nil, lines[int(line)%len(lines)]+" --from "+path); strings.Contains(r.Stdout+r.Stderr, "\x1b") {
			t.Errorf("an escape reached the terminal:\n%q\n%q", r.Stdout, r.Stderr)
		}
	})
}
