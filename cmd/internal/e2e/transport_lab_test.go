//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestLabWaysToStart(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		want := l.Ref("smpquery ni -D 0,1").Stdout
		same := func(line string) {
			t.Helper()
			if problem := labtest.Diff(l.Must(line), want); problem != "" {
				t.Errorf("%s: %s", line, problem)
			}
		}
		same(`ln -s "$(command -v ibkit)" $SCRATCH/smpquery && $SCRATCH/smpquery ni -D 0,1`)

		// A simulator of its own, in a network of its own, may have the default name and port.
		alone := func(flags, command string) string {
			return fmt.Sprintf(`cd $SCRATCH; unset IBSIM_SOCKNAME; unshare -rn timeout 20 bash -c '
				ip link set lo up; ibsim -s -n %s $LAB_RUN/topology </dev/null >log 2>&1 & trap "kill -KILL $!" EXIT
				until %s smpquery ni -D 0,1 2>/dev/null; do sleep 0.1; done'`, flags, command)
		}
		same(alone("", "LD_PRELOAD=$LAB_PRELOAD ibkit"))
		same(alone("-r", "IBSIM_SERVER_NAME=127.0.0.1 ibkit"))
		same(alone("-r -l 7500", "IBSIM_SERVER_NAME=localhost IBSIM_SERVER_PORT=7500 ibkit"))
	})
}

func TestLabUnreadyPort(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
		l.Same("smpquery nd -D 0,1")
		for _, line := range []string{"sminfo", "smpquery -t 50 ni 3", "smpquery ni leaf001", "smpquery ni " + smpLeaf} {
			l.Expect(line+" --json", 255, `"kind":"no_sm"`, "-D")
		}
		l.Console(`Unlink "H-0002c90300000020"[1]`)
		l.Expect("smpquery pi -D 0", 0, "LinkState:.......................Down")
		for _, line := range []string{"sminfo", "smpquery -t 50 ni -D 0,1", "ibportstate -t 50 3 1"} {
			l.Expect(line+" --json", 255, `"kind":"port_down"`, "check its cable")
		}
	})
}

// The P_Key table is made long, so that reading it takes many requests.
func TestLabKernelClient(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Wire: "-loss 0.05 -service 5ms -noise 01:0016 -patch 01:0012:14:0c80"}, func(l *labtest.Lab) {
		// rdma-core mostly gives up at the first loss, and ibkit after three in a row. Without -C, rdma-core
		// may take its own LID from the other adapter.
		luckiest := func(run func(string) labtest.Result, line string, tries int) (r labtest.Result) {
			for range tries {
				if r = run(line + " -C vhca0"); r.Status == 0 && strings.TrimSpace(r.Stdout) != "" {
					break
				}
			}
			return r
		}
		for _, line := range []string{"smpquery pi 17 2", "ibportstate 17 5", "smpquery -c nd 17 0,5", "smpdump -s 17 0x10"} {
			if want, got := luckiest(l.Ref, line, 10), luckiest(l.Ours, line, 3); got.Status != 0 || got.Stdout != want.Stdout {
				t.Errorf("%s: %s\n%s", line, labtest.Diff(got.Stdout, want.Stdout), got.Stderr)
			}
		}
		const long = "smpquery pkeys -D 0,1 1"
		start, table := labtest.Filtered(l.Ref(long).Stdout, nil), luckiest(l.Ours, long+" -e", 3)
		if !strings.HasPrefix(table.Stdout, start) || !strings.HasSuffix(table.Stdout, "3200 pkeys capacity for this port\n") {
			t.Errorf("%s: %s\n%s", long, labtest.Diff(table.Stdout, start), table.Stderr)
		}
		lost := slices.ContainsFunc(l.Trace(), func(r labtest.Traced) bool { return r.Lost })
		if !lost || !strings.Contains(table.Stderr, "timeout after") {
			t.Errorf("the wire lost requests: %v; ibkit reported %q", lost, table.Stderr)
		}
		l.Expect("smpquery nd node0007", 0, "node0007 HCA-1")
		l.Expect("smpquery nd nobody", 255, "no node is named")
		l.Expect("ibportstate 7 1 disable", 255, "-C vhca0 -P 1 -D 0,1 3 disable") // after finding both adapters on one subnet
		smpExpectNoSets(l)

		r := l.Shell(`timeout 60 ibkit smpquery -d -t 5000 pkeys -D 0,1 1 --json 2> >(
			read -r; read -r; read -r; read -r; kill $(cat $LAB_RUN/vhca0.pid); cat >$SCRATCH/errors)`)
		if r.Status != 255 || !strings.Contains(r.Stdout, `"device_removed"`) || !strings.Contains(r.Stdout, `"capacity": 3200`) {
			t.Errorf("unplugged: exit status %d\n%.200s ... %s", r.Status, r.Stdout, r.Stdout[max(len(r.Stdout)-400, 0):])
		}
		l.Expect("smpquery -C vhca0 ni -D 0", 255, "no adapter named")
	})
}
