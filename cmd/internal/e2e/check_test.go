package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
)

func TestCheckFindsWhatTheDemoPlants(t *testing.T) {
	result := labtest.InProcess(nil, "check --demo --json")
	var report struct {
		Findings []struct{ Kind, Severity, Subject, Advice string }
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Status != 1 {
		t.Fatal(err, result)
	}
	var got []string
	for _, f := range report.Findings {
		if f.Severity != "info" && f.Advice != "" {
			got = append(got, f.Kind+" "+f.Subject)
		}
	}
	if want := []string{
		"silent_node leaf03[9] - gpu041 mlx5_0", "link_flapping leaf01[12] - gpu012 mlx5_0[1]", "link_errors leaf02[34] - spine03[6]",
		"weak_signal leaf04[29] - spine02[13]", "link_degraded leaf02[7] - gpu023 mlx5_0[1]", "link_degraded leaf04[9] - oss03 mlx5_0[1]",
		"missing_uplinks leaf03",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if text := labtest.InProcess(nil, "check --demo").Stdout; strings.Count(text, "\n") > 26 || strings.Contains(text, "\x1b") {
		t.Errorf("not one plain screen:\n%s", text)
	}
}

func TestCheckExitStatuses(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	listing, plan := file(labtest.InProcess(tree, "ibnetdiscover").Stdout), file("leaf001,1,node0002,1\nleaf001,2,node0001,1\nleaf001,3,node0003,1\nleaf001,4,node0004,1\n")
	for _, c := range []struct {
		args   string
		status int
		text   string
	}{
		{"", 0, "healthy"},
		{"--plan " + listing, 0, "healthy"},
		{"--plan " + plan, 1, "swap these two: the plugs in leaf001[1] and leaf001[2]"},
		{"--from " + listing, 3, "unsure"},
		{"--since " + listing, 2, "holds no counters"},
		{"--settings " + plan, 2, "line 1"},
		{"--plan " + listing + ".gone", 2, "no such file"},
		{"--from " + listing + ".gone", 2, "no such file"},
		{"--interval 0", 2, "not a length of time"},
		{"leaf001", 2, "unexpected operand"},
	} {
		if r := labtest.InProcess(tree, "check "+c.args); r.Status != c.status || !strings.Contains(r.Stdout+r.Stderr, c.text) {
			t.Errorf("check %s: %+v", c.args, r)
		}
	}
}

func TestCheckOfTheFilesOfIbnetdiscover(t *testing.T) {
	tree, dir := fabrictest.FatTree(fabrictest.Options{Hosts: 32, Samples: 1}), t.TempDir()
	snapshot, listing, cache := filepath.Join(dir, "snapshot"), filepath.Join(dir, "listing"), filepath.Join(dir, "cache")
	if r := labtest.InProcess(tree, "snapshot "+snapshot); r.Status != 0 {
		t.Fatal(r)
	}
	tree.Unplug(tree.Hosts[6].Port(1))
	tree.Silence(tree.Hosts[9])
	tree.Fabric.Index()
	if err := os.WriteFile(listing, []byte(labtest.InProcess(tree, "ibnetdiscover --cache "+cache).Stdout), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, text := range map[string]string{
		listing + " --since " + snapshot: "node0007 HCA-1: it was on the fabric in the snapshot",
		cache + " --since " + snapshot:   "node0007 HCA-1: it was on the fabric in the snapshot",
		cache:                            "unread   NodeInfo of the node behind leaf003[2]: the link is up",
	} {
		if r := labtest.InProcess(nil, "check --from "+args); r.Status == 0 || !strings.Contains(r.Stdout, text) {
			t.Errorf("check --from %s: %+v", args, r)
		}
	}
	labtest.InProcess(nil, "snapshot --force --from "+cache+" "+snapshot)
	for _, file := range []string{cache, snapshot} {
		if r := labtest.InProcess(nil, "topology --strict --from "+file); r.Status == 0 || !strings.Contains(r.Stderr, "port 2: the link is up, but the file has no node") {
			t.Errorf("topology --from %s: %+v", file, r)
		}
	}
}
