package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// Each line ends where the name of its output goes.
var (
	topologyWriters = []string{"topology --output ", "topology -f csv --output ", "topology -f dot --output ", "topology --json --output "}
	recordWriters   = []string{"snapshot ", "ibnetdiscover ", "ibnetdiscover --cache "}
	fabricWriters   = append(topologyWriters[:len(topologyWriters):len(topologyWriters)], recordWriters...)
)

func countedTree() *fabrictest.Tree { return fabrictest.FatTree(fabrictest.Options{Samples: 1}) }

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func textOf(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// wantKept runs a line that must fail, say something and leave the file as it is.
func wantKept(t *testing.T, tree *fabrictest.Tree, line, path, says string) {
	t.Helper()
	before := textOf(path)
	r := labtest.InProcess(tree, line)
	if r.Status == 0 || !strings.Contains(r.Stderr, says) || textOf(path) != before {
		t.Errorf("%s: exit status %d, file kept: %v, want %q in:\n%s", line, r.Status, textOf(path) == before, says, r.Stderr)
	}
}

func TestASickFabricKeepsAGoodFile(t *testing.T) {
	isolate := func(leaf int) func(*fabrictest.Tree) {
		return func(tree *fabrictest.Tree) {
			for number := range mad.PortNum(4) {
				tree.Unplug(tree.Leaves[leaf].Port(5 + number))
			}
		}
	}
	for name, c := range map[string]struct {
		harm func(*fabrictest.Tree)
		says string
	}{
		"silent leaf":     {func(tree *fabrictest.Tree) { tree.Silence(tree.Leaves[1]) }, "0005"},
		"silent host":     {func(tree *fabrictest.Tree) { tree.Silence(tree.Hosts[6]) }, "node0007"},
		"own leaf alone":  {isolate(0), "0005"},
		"other leaf gone": {isolate(2), "0009"},
		"port down":       {func(tree *fabrictest.Tree) { tree.Unplug(tree.Hosts[0].Port(1)) }, "is down"},
	} {
		for _, line := range fabricWriters {
			tree, path := countedTree(), fileWith(t, "")
			topologyExpect(t, tree, line+path, 0)
			topologyExpect(t, tree, line+path, 0, "!loses")
			c.harm(tree)
			wantKept(t, tree, line+path, path, c.says)
			wantKept(t, tree, line+path+" --strict", path, "")
			if name != "port down" {
				topologyExpect(t, tree, line+path+" --force", 0, "loses")
			}
			if line == "snapshot " {
				topologyExpect(t, tree, line+path+".new", 0)
			}
		}
	}
}

func TestEverydayChangesReplaceAFile(t *testing.T) {
	for _, line := range fabricWriters {
		tree, path := countedTree(), fileWith(t, "\n")
		topologyExpect(t, tree, line+path, 0)
		tree.Unplug(tree.Hosts[5].Port(1))
		swapped := tree.Leaves[2]
		swapped.Info.NodeGUID, swapped.Info.PortGUID, swapped.Port(0).GUID = 0xabc0, 0xabc0, 0xabc0
		tree.Fabric.Index()
		topologyExpect(t, tree, line+path, 0, "loses 1 of its", "node0006")
	}
}

func TestTopologyWritesNoPartOfAFabric(t *testing.T) {
	for _, line := range topologyWriters {
		tree, path := countedTree(), filepath.Join(t.TempDir(), "new")
		wantKept(t, tree, line+path+" --node-name-map none", path, "node name map could not")
		tree.Silence(tree.Hosts[6])
		wantKept(t, tree, line+path, path, "part of the fabric")
		wantKept(t, tree, line+path+" --force --strict", path, "--strict")
		topologyExpect(t, tree, line+os.DevNull, 0)
		topologyExpect(t, tree, line+path+" --force", 0)
	}
}

func TestFilesWrittenByHandAreCompared(t *testing.T) {
	const conf = "\ufeff# Rack 1\r\n\r\nswitchname=s0 nodes=node[0001-0006],\\\r\nnode[0007-0012] LinkSpeed=200 # Nodes=old[1-9]\r\nSwitchName=top Switches=s0\r\n"
	const plan = "Source;Source Port;Destination;Destination Port\nLEAF001;2;node0002;1\nleaf002;1;node0005;1\n"
	for _, c := range []struct{ format, text, refusal string }{
		{"slurm", conf, ""},
		{"slurm", "# topology.conf: to be filled in\n", ""},
		{"slurm", conf + `SwitchName=s1 Nodes="eth[1-4]"`, "4 of its 16 hosts (eth[1-4])"},
		{"slurm", conf + "Include more.conf\n", "Include more.conf"},
		{"slurm", "BlockName=b1 Nodes=node[0001-0012]\n", "is a topology.conf for Slurm's topology/block"},
		{"slurm-block", "BlockName=b1 Nodes=node[0001-0012]\nBlockSizes=4\n", "it has block sizes"},
		{"slurm-block --block-sizes 2", "BlockName=b1 Nodes=node[0001-0012]\nBlockSizes=4\n", ""},
		{"slurm-yaml", "- topology: ib-block\n  cluster_default: true\n", "its default topology is"},
		{"csv", "Rack,Switch,Port,Host,Port\nR7,leaf001,2,node0002,1\n", `other columns, such as "Rack"`},
		{"csv", "Switch,Port,Host,Port,Rate\nleaf001,2,node0002,1,4x NDR\n", "at 400 Gb/s, which now has 200"},
		{"slurm-block", "BlockName=b1 Nodes=node[0001-0016]\n", "4 of its 16 hosts"},
		{"slurm-yaml", "# ours\n---\n- topology: ib-tree\n  tree:\n    switches:\n      - switch: s\n        nodes: node[0001-0012]\n", ""},
		{"slurm-yaml", "- topology: ib-block\n  block:\n    blocks:\n      - block: b\n        nodes: \"eth[1-4]\"\n", "4 of its 4 hosts"},
		{"slurm-yaml", "- topology: nvlink\n  flat: true\n", "which a partition may use"},
		{"kubernetes", "node0001 fabric.topograph.run/tier-0=a\n", ""},
		{"kubernetes", "gone fabric.topograph.run/tier-0=a\n", "1 of its 1 hosts"},
		{"csv", "Label,Switch,Port,Host,Port\nC7,leaf001,2,node0002,1\n", "labels of its cables"},
		{"slurm", "# Shopping list\n", "is not a topology.conf"},
		{"csv", plan, ""},
		{"csv", plan + "leaf009;1;gpu1;1\nleaf009;2;gpu2;1\n", "gpu1, gpu2, leaf009"},
	} {
		path := fileWith(t, c.text)
		line := "topology -f " + c.format + " --output " + path
		if c.refusal == "" {
			topologyExpect(t, countedTree(), line, 0, "!warning")
		} else {
			wantKept(t, countedTree(), line, path, c.refusal)
		}
	}
}

func TestAnOutputReplacesOnlyItsOwnKind(t *testing.T) {
	tree := countedTree()
	lines := append([]string{"check --interval 1ms --html ", "exporter --once --textfile "}, fabricWriters...)
	files := []string{}
	for _, line := range lines {
		path := fileWith(t, "")
		labtest.InProcess(tree, line+path)
		if r := labtest.InProcess(tree, line+path); textOf(path) == "" || strings.Contains(r.Stderr, "replace") {
			t.Errorf("%s does not replace its own output: %s", line, r.Stderr)
		}
		files = append(files, path)
	}
	cache, notes := files[len(files)-1], fileWith(t, "Call the vendor.\n")
	for i, line := range lines {
		for j, path := range append(files, notes) {
			if i != j {
				wantKept(t, tree, line+path, path, "replace")
			}
		}
	}
	wantKept(t, tree, "snapshot --force "+notes, notes, "is not a snapshot")
	wantKept(t, tree, "ibcacheedit "+cache+" "+notes, notes, "is not a cache file")
	topologyExpect(t, tree, "ibcacheedit "+cache+" "+cache, 0)
	topologyExpect(t, tree, "ibnetdiscover --diff "+cache+" --cache "+cache, 0)

	tree.Unplug(tree.Hosts[3].Port(1))
	for _, form := range []string{"-l", "-S", "-p", "-s", "-g", "--json", "-l --json", "--table", "-l --table", "--diff " + cache, "--json --diff " + cache} {
		line := "ibnetdiscover " + form + " " + fileWith(t, "")
		topologyExpect(t, tree, line, 0)
		topologyExpect(t, tree, line, 0)
	}
}

func TestAnOutputNeverReplacesItsInput(t *testing.T) {
	tree, path := countedTree(), fileWith(t, "")
	topologyExpect(t, tree, "snapshot "+path, 0)
	hard, soft := path+".hard", path+".soft"
	if os.Link(path, hard) != nil || os.Symlink(path, soft) != nil {
		t.Fatal("cannot make the links")
	}
	for _, other := range []string{path, hard, soft, filepath.Dir(path) + "/./file"} {
		wantKept(t, tree, "snapshot --force --anonymize --from "+other+" "+path, path, "also uses")
		wantKept(t, tree, "snapshot --force --anonymize --from "+path+" "+other, other, "also uses")
		wantKept(t, tree, "check --from "+path+" --html "+other, path, "is a snapshot")
	}
	wantKept(t, tree, "snapshot --anonymize "+path, path, "has the real names")
	wantKept(t, tree, "ibnetdiscover --cache "+path+".new "+filepath.Dir(path)+"/./file.new", path+".new", "also uses")
	for range 2 {
		topologyExpect(t, tree, "snapshot --anonymize --from "+path+" "+path+".report", 0)
	}

	stdin, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	var out strings.Builder
	system := app.System{Stdin: stdin, Stdout: &out, Stderr: &out, Root: t.TempDir()}
	status := commands.All().Main(t.Context(), system, []string{"snapshot", "--from", "-", path})
	if status != 1 || !strings.Contains(out.String(), "also uses") {
		t.Errorf("through standard input: exit status %d, %s", status, &out)
	}
}

func TestASnapshotWithAKeyIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new")
	topologyExpect(t, countedTree(), "snapshot --smkey 1 "+path, 0)
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestNotesAndCountersAreNotReplaced(t *testing.T) {
	tree := countedTree()
	listing := labtest.InProcess(tree, "ibnetdiscover").Stdout
	notes := fileWith(t, "Outage notes\n"+listing[:len(listing)/2]+"\ncall the vendor\n")
	wantKept(t, tree, "ibnetdiscover "+notes, notes, "cannot tell what would be lost")

	alone := fileWith(t, "vendid=0x2c9\ndevid=0x101b\ncaguid=0x10\nCa\t1 \"H-0000000000000010\"\t\t# \"node0001 HCA-1\"\n")
	topologyExpect(t, tree, "ibnetdiscover "+alone, 0)

	snapshot := fileWith(t, "")
	topologyExpect(t, tree, "snapshot "+snapshot, 0)
	wantKept(t, tree, "snapshot --from "+fileWith(t, listing)+" "+snapshot, snapshot, "it has counters")
}

func TestNoHostIsLostOrInventedWithoutAWord(t *testing.T) {
	tree := countedTree()
	tree.Hosts[5].Description, tree.Hosts[2].Description = tree.Hosts[0].Description, new(mad.MakeText("gpu01.east.example HCA-1"))
	topologyExpect(t, tree, "topology", 0, "a host may be missing: node0001 HCA-1")
	topologyExpect(t, tree, "topology --hosts gpu01.east.example,gpu01.west.example", 0,
		"does not have: gpu01.west.example", "Nodes=gpu01.east.example\n")
}

func TestHostsThatDifferInTheirDomainStayTwo(t *testing.T) {
	tree := countedTree()
	for i, name := range []string{"gpu01.east.example HCA-1", "gpu01.west.example HCA-1", "gpu02.east.example HCA-1", "gpu02.EAST.example HCA-2"} {
		tree.Hosts[i].Description = new(mad.MakeText(name))
	}
	topologyExpect(t, tree, "topology", 0, "gpu01.east.example and gpu01.west.example differ only",
		"Nodes=gpu01.east.example,gpu01.west.example,gpu02\n")
}
