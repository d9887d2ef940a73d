package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// topologyExpect runs a line on a tree and checks its status. Each text must be in its output, or after a
// "!" must not.
func topologyExpect(t *testing.T, tree *fabrictest.Tree, line string, status int, texts ...string) {
	t.Helper()
	r := labtest.InProcess(tree, line)
	if r.Status != status {
		t.Errorf("%s: exit status %d, want %d\n%s", line, r.Status, status, r.Stderr)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(r.Stdout+r.Stderr, text) == absent {
			t.Errorf("%s: wrong about %q in:\n%s%s", line, text, r.Stdout, r.Stderr)
		}
	}
}

// These are the differences on which rdma-core crashes or finds nothing.
func TestTopologyDiff(t *testing.T) {
	tree, cache := fabrictest.FatTree(fabrictest.Options{}), filepath.Join(t.TempDir(), "cache")
	topologyExpect(t, tree, "ibnetdiscover --cache "+cache, 0)
	leaf, gone := tree.Leaves[1], tree.Hosts[4].Port(1)
	tree.Unplug(gone)
	leaf.Description, leaf.Port(0).Info.LID = new(mad.MakeText("renamed")), 999
	diff := " --diff " + cache
	topologyExpect(t, tree, "ibnetdiscover --diffcheck sw,lid"+diff, 0, "< Switch", `"renamed" base port 0 lid 999`)
	topologyExpect(t, tree, "iblinkinfo --diffcheck nodedesc"+diff, 0, "< Switch: "+leaf.GUID().String()+" leaf002:\n> Switch: ")
	topologyExpect(t, tree, "iblinkinfo -D "+leaf.Route.Path.String()+diff, 0, "leaf002:\n< ", "Down/ Polling", "!CA:")
	topologyExpect(t, tree, "iblinkinfo -G "+gone.GUID.String()+diff, 0, "< CA: node0005", "!Switch:")
	topologyExpect(t, tree, "ibnetdiscover --json"+diff, 0, `"new": null`)
	topologyExpect(t, tree, "iblinkinfo --table"+diff, 2)
	tree.Hosts[1].Info.NumPorts = 2
	topologyExpect(t, tree, "ibnetdiscover"+diff, 0, "< numports = 1\n> numports = 2\n")
}

func TestTopologyHints(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	p := tree.Hosts[1].Port(1)
	for _, info := range []*mad.PortInfo{p.Info, p.Peer.Info} {
		info.LinkSpeedExtActive, info.LinkSpeedExtSupported, info.LinkSpeedActive, info.LinkWidthActive = 0, 0, 4, mad.Width2x
	}
	p.Vendor, p.Peer.Vendor = &mad.MlnxExtPortInfo{LinkSpeedSupported: 1}, &mad.MlnxExtPortInfo{LinkSpeedSupported: 1}
	topologyExpect(t, tree, "iblinkinfo", 0, "(Could be 4X Could be FDR10 (Found link at QDR but expected speed is FDR10))")
	topologyExpect(t, tree, "iblinkinfo --table", 0, "2x QDR", "4x FDR10")
}

func TestTopologyFiles(t *testing.T) {
	tree, path := fabrictest.FatTree(fabrictest.Options{}), filepath.Join(t.TempDir(), "listing")
	tree.Hosts[1].Description = new(mad.MakeText("evil\x1b[2J\nSwitch"))
	topologyExpect(t, tree, "ibnetdiscover "+path, 0, "!Switch")
	topologyExpect(t, tree, "ibnetdiscover --load-cache none "+path, 255)
	topologyExpect(t, tree, "ibnetdiscover --cache "+path+" "+path, 2)
	topologyExpect(t, tree, "ibhosts "+path, 0, `"evil [2J Switch"`)

	from := " --from " + path
	topologyExpect(t, tree, "iblinkinfo -p -G "+tree.Hosts[7].Port(1).GUID.String()+from, 0, "Unknown/  LinkUp", "!HOQ", "!warning", "!Switch:")
	topologyExpect(t, tree, "iblinkinfo --json"+from, 0, `"state": null`, `!"hoq_life": 0`)
	topologyExpect(t, tree, "ibnetdiscover --cache "+path+".cache"+from, 255, "a listing lacks")

	text, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, text[:len(text)/2], 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	topologyExpect(t, tree, "ibswitches "+path, 1, ": line ", "!ports 8")
}

func TestIbcacheeditWritesOnlyWhatFits(t *testing.T) {
	const edit = "ibcacheedit --caguid 0x0002c90300000030:0xabc0 testdata/topology/mixed.cache "
	tree, path := fabrictest.FatTree(fabrictest.Options{}), filepath.Join(t.TempDir(), "cache")
	topologyExpect(t, tree, edit+path+" --dry-run", 0, "would replace caguid")
	topologyExpect(t, tree, edit+path+" --switchguid 1:2", 255, "has no switchguid")
	if _, err := os.Stat(path); err == nil {
		t.Error("a file was written")
	}
	topologyExpect(t, tree, edit+path+" --caguid 0x0002c90300000040:0xabd0 --json", 0, `"written": true`)
	topologyExpect(t, tree, "ibhosts "+path, 0, `abc0 ports 2 "node03`, `abd0 ports 1 "node04`)
}
