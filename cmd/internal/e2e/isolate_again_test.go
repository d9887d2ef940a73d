package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

func TestCommandsAfterAnIsolation(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	tree.Manage()
	leaf := tree.Leaves[1]
	tree.Unplug(leaf.Port(2))
	leaf.Port(2).Info.PhysState = mad.PhysDisabled
	// run has a ledger in which a port of the leaf is out, with a host behind it.
	restored := ""
	run := func(port, host int, line string, status int, says string) {
		t.Helper()
		text := fmt.Sprintf(`{"version": 1, "entries": [{"port": {"node_guid": "%s", "port": %d},
			"peer": {"name": %q, "node_guid": "%s", "port": 1},
			"isolated": {"time": "2020-01-01T00:00:00Z", "reason": "ticket 4711", "confirmed": true}%s}]}`,
			leaf.GUID(), port, tree.Hosts[host].Name(), tree.Hosts[host].GUID(), restored)
		path := filepath.Join(t.TempDir(), "ledger.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r := labtest.InProcess(tree, line+" --ledger "+path)
		if r.Status != status || !strings.Contains(r.Stdout+r.Stderr, says) {
			t.Errorf("%s: want %q and status %d, got %d:\n%s%s", line, says, status, r.Status, r.Stdout, r.Stderr)
		}
	}
	run(2, 5, "reach --interval 1ms node0002 node0006", 1, "ticket 4711")
	run(2, 5, "cable --interval 1ms node0006", 0, "ticket 4711")
	run(2, 5, "isolate --dry-run "+tree.Fabric.Start.GUID.String()+" --reason test", 0, "(this host,")
	run(2, 5, "isolate --dry-run node0006 --reason again", 1, "is already isolated")
	// node0007 has moved from the disabled port to another.
	run(2, 6, "isolate --dry-run node0007 --reason again", 0, "leaf002[3] would be disabled")
	// The port is enabled again, and the first reason is kept.
	run(3, 6, "isolate --dry-run --json node0007 --reason again", 0, "ticket 4711")

	// The port was restored, but its link stays down.
	restoredAt := func(at time.Time) string {
		return fmt.Sprintf(`, "restored": {"time": %q, "confirmed": true}`, at.UTC().Format(time.RFC3339))
	}
	restored = restoredAt(time.Now().Add(-time.Hour))
	leaf.Port(2).Info.PhysState = mad.PhysPolling
	run(2, 5, "reach --interval 1ms node0002 node0006", 1, "leaf002[2] has no link")
	run(2, 5, "cable --interval 1ms node0006", 0, "leaf002[2]")
	run(2, 5, "isolate --dry-run --json node0006 --reason again", 0, `"name": "node0006 HCA-1"`)
	run(2, 5, "restore --dry-run --json node0006 --reason again", 0, `"name": "node0006 HCA-1"`)
	// After a year, the host may be anywhere.
	restored = restoredAt(time.Now().AddDate(-1, 0, 0))
	run(2, 5, "isolate --dry-run node0006 --reason again", 1, "no node is named")

	// The switch of the ledger has been replaced.
	restored, leaf = "", &fabric.Node{Info: mad.NodeInfo{NodeGUID: 0x99}}
	run(3, 6, "restore --dry-run --json node0007", 0, `"needless": true`)
}
