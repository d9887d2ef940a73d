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
	"ibkit/internal/offline/ledger"
	"ibkit/umad"
)

func TestIsolateGuessesNoSubnet(t *testing.T) {
	for _, command := range []string{"isolate", "restore"} {
		host := newRails(true)
		r := labtest.InProcess(host, command+" 7 --reason test --ledger "+filepath.Join(t.TempDir(), "ledger.json"))
		if r.Status != 1 || host.sets() > 0 || !strings.Contains(r.Stderr, "name the adapter to write through with -C") {
			t.Errorf("%s: %d Sets, %+v", command, host.sets(), r)
		}
	}
}

// withDefaultLedger runs a line on a system whose default ledger holds text.
func withDefaultLedger(t *testing.T, text string, host umad.Host, line string) string {
	t.Helper()
	var out strings.Builder
	system := app.System{Stdout: &out, Stderr: &out, Root: t.TempDir(), LiveHost: host}
	path := filepath.Join(system.Root, ledger.DefaultPath)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	argv := append([]string{"ibkit"}, labtest.Words(line)...)
	commands.For(argv).Main(t.Context(), system, argv)
	return out.String()
}

func TestTheDefaultLedgerIsForTheLiveFabric(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	entry := func(guid string) string {
		return `{"version": 1, "entries": [{"port": {"node_guid": "` + guid + `", "port": 5}, "isolated": {"time": "2020-01-01T00:00:00Z"}}]}`
	}
	own := entry(tree.Leaves[0].GUID().String())
	for _, c := range []struct {
		text, line, says string
		found            bool
	}{
		{own, "check --interval 1ms", "isolation_lost", true},
		{own, "exporter --once", `kind="isolation_lost",severity="warning"} 1`, true},
		{own, "cable --interval 1ms leaf001 5", "isolation_lost", true},
		{own, "isolate", "out ", true},
		{entry(demoSwitch), "check --interval 1ms", "isolation_lost", false},
		{entry(demoSwitch), "check --from " + demoFile, "isolation_lost", false},
		{entry(demoSwitch), "exporter --once --demo", "isolation_lost", false},
		{own[:60], "check --interval 1ms", "the ledger is not used", true},
		{own[:60], "check --interval 1ms", "ports read", true},
		{own[:60], "exporter --once", "infiniband_check_findings", true},
		{own[:60], "isolate leaf001 5 --reason test", "is damaged", true},
	} {
		if out := withDefaultLedger(t, c.text, tree, c.line); strings.Contains(out, c.says) != c.found {
			t.Errorf("%s with %s: want %q: %v, in:\n%.2000s", c.line, c.text, c.says, c.found, out)
		}
	}
}
