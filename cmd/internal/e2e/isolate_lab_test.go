//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestLabIsolate(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: []string{"--opensm", "-s 0"}}, func(l *labtest.Lab) {
		const ledger = " --ledger $SCRATCH/ledger.json"
		// sets runs a line, which must send that many Sets.
		sets := func(line string, status, count int, texts ...string) {
			t.Helper()
			l.Trace()
			l.Expect(line, status, texts...)
			if sent := l.Sets(); len(sent) != count {
				t.Fatalf("%s sent %d Sets, want %d", line, len(sent), count)
			}
		}
		wantState := func(route, port, state string) {
			t.Helper()
			if out := l.Ref("smpquery -D portinfo " + route + " " + port).Stdout; !strings.Contains(out, "."+state+"\n") {
				t.Errorf("rdma-core does not find port %s %s:\n%s", port, state, out)
			}
		}
		sets("isolate node0003 --reason test", 2, 0, "name one for the simulator")
		sets("isolate node0003 --reason test --dry-run"+ledger, 0, 0, "leaf001[3] would be disabled")
		sets("isolate node0001 --reason test"+ledger, 1, 0, "only subnet manager")
		sets("isolate node0003 --reason test --ledger $SCRATCH/ledger.json.lock/below", 1, 0)

		sets("isolate node0003 --reason 'symbol errors'"+ledger, 0, 1, "leaf001[3] is disabled", "cut off  node0003")
		wantState("0,1", "3", "Disabled")
		sets("isolate leaf001 3 --reason again"+ledger, 1, 0, "is already isolated")
		sets("isolate"+ledger, 0, 0, "leaf001[3] - node0003 HCA-1[1]", "symbol errors")
		if out := l.Ours("check -v --interval 1ms" + ledger).Stdout; !strings.Contains(out, "port_isolated") || strings.Contains(out, "port_disabled") {
			t.Errorf("check:\n%s", out)
		}
		sets("restore node0003"+ledger, 0, 1, "leaf001[3] is enabled")
		wantState("0,1", "3", "Polling")
		sets("isolate"+ledger, 0, 0, "nothing is isolated")

		// Of three at once, the last would leave the leaf with one of its four uplinks.
		out := l.Shell("for port in 5 6 7; do timeout 300 ibkit isolate leaf002 $port --reason test" + ledger + " & done; wait")
		if strings.Count(out.Stdout, "is disabled") != 2 || strings.Count(out.Stderr, "1 of its 4 uplinks") != 1 {
			t.Errorf("three at once:\n%s%s", out.Stdout, out.Stderr)
		}
		if listed := l.Ours("isolate" + ledger).Stdout; strings.Count(listed, "leaf002[") != 2 {
			t.Errorf("the ledger:\n%s", listed)
		}
	})
}
