//go:build lab

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
)

// pingpongLab runs pairs of ping-pongs on rxe0, each pair on a TCP port of its own.
type pingpongLab struct {
	*labtest.Lab
	port   int
	richer string // begins a line that runs on testdata/richer_verbs.c
}

// background starts a line, and returns a function that waits for its end.
func (l *pingpongLab) background(line string) (process *os.Process, wait func() labtest.Result) {
	var stdout, stderr strings.Builder
	cmd := l.Command("exec env " + line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		l.T.Fatal(err)
	}
	stuck := time.AfterFunc(5*time.Minute, func() { _ = cmd.Process.Kill() })
	return cmd.Process, func() labtest.Result {
		_ = cmd.Wait() // the status says it
		stuck.Stop()
		l.T.Logf("%s: exit status %d", line, cmd.ProcessState.ExitCode())
		return labtest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
	}
}

func (l *pingpongLab) await(what string, happened func() bool) {
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.T.Fatalf("gave up waiting for %s", what)
		}
	}
}

// serve starts a server, and returns when it listens.
func (l *pingpongLab) serve(line string) (*os.Process, func() labtest.Result) {
	l.port++
	process, wait := l.background(fmt.Sprintf("%s -d rxe0 -p %d", line, l.port))
	l.await(line, func() bool {
		four, _ := os.ReadFile("/proc/net/tcp")
		six, _ := os.ReadFile("/proc/net/tcp6")
		return strings.Contains(string(four)+string(six), fmt.Sprintf("00000000:%04X 0", l.port))
	})
	return process, wait
}

// connect starts a client of the last server. The line ends with the server's address, if that is not the usual one.
func (l *pingpongLab) connect(line string) (*os.Process, func() labtest.Result) {
	if !strings.HasSuffix(line, labtest.RoCEAddress6) && !strings.HasSuffix(line, " 127.0.0.1") {
		line += " " + labtest.RoCEAddress
	}
	return l.background(fmt.Sprintf("%s -d rxe0 -p %d", line, l.port))
}

func (l *pingpongLab) pair(serverLine, clientLine string) (server, client labtest.Result) {
	_, waitForServer := l.serve(serverLine)
	_, waitForClient := l.connect(clientLine)
	client = waitForClient()
	return waitForServer(), client
}

// against runs one end of ours that is to fail, and then stops the server, which might wait for ever.
func (l *pingpongLab) against(serverLine, clientLine string) labtest.Result {
	server, waitForServer := l.serve(serverLine)
	_, waitForClient := l.connect(clientLine)
	client := waitForClient()
	_ = server.Kill() // it may have ended
	waitForServer()
	return client
}

func (l *pingpongLab) want(what string, r labtest.Result, status int, texts ...string) {
	l.T.Helper()
	lacks := func(text string) bool { return !strings.Contains(r.Stdout+r.Stderr, text) }
	if r.Status != status || slices.ContainsFunc(texts, lacks) {
		l.T.Errorf("%s: want exit status %d and %q, got %d:\n%s%s", what, status, texts, r.Status, r.Stdout, r.Stderr)
	}
	if status != 0 {
		l.T.Logf("%s:\n%s", what, r.Stderr)
	}
}

var pingpongVaries = []labtest.Filter{{Pattern: `(QPN|PSN) 0x[0-9a-f]{6}\b`, Replacement: "$1"}, {Pattern: `\b\d+\.\d\d `}}

// bothWays runs a line with ibkit as the server and then as the client, and compares each end with rdma-core's in that role.
func (l *pingpongLab) bothWays(prefix, line string) (ourServer, ourClient labtest.Result) {
	l.T.Helper()
	ourServer, theirClient := l.pair(prefix+"ibkit "+line, prefix+"ref "+line)
	theirServer, ourClient := l.pair(prefix+"ref "+line, prefix+"ibkit "+line)
	for role, ends := range map[string][2]labtest.Result{"server": {ourServer, theirServer}, "client": {ourClient, theirClient}} {
		l.want("our "+role+" of "+line, ends[0], 0, " iters in ")
		l.want("their "+role+" of "+line, ends[1], 0, " iters in ")
		if diff := labtest.Diff(labtest.Filtered(ends[0].Stdout, pingpongVaries), labtest.Filtered(ends[1].Stdout, pingpongVaries)); diff != "" {
			l.T.Errorf("the %s of %s: %s", role, line, diff)
		}
	}
	return ourServer, ourClient
}

func TestLabPingpong(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	richer := filepath.Join(filepath.Dir(self), "richer_verbs.so") // the virtual machine mounts this folder
	if os.Getenv("LAB_RUN") == "" {
		build := `. "$0" && gcc -shared -fPIC -I "$LAB_REFERENCE/include" -o "$1" testdata/richer_verbs.c`
		if out, err := exec.Command("bash", "-c", build, labtest.Path(t, "lab/env.sh"), richer).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	flags := []string{"--no-sm", "--share", labtest.Path(t, "docs/schema")}
	labtest.Run(t, labtest.Options{Kernel: true, Direct: true, Flags: flags}, func(lab *labtest.Lab) {
		// "ref" would replace LD_PRELOAD with LAB_PRELOAD.
		l := &pingpongLab{Lab: lab, port: 20000, richer: "LD_PRELOAD=" + richer + " LAB_PRELOAD=" + richer + " "}
		l.SoftRoCE("rxe0")
		l.Expect("ibv_rc_pingpong -d rxe0", 1, "/run/ibkit-verbs, which is missing", "go install ./cmd/...")
		l.Must("cp $LAB_BINARY-verbs /run/ && ln -s /run/ibkit $SCRATCH/ibv_uc_pingpong")
		for _, part := range []func(){l.sameAsTheirs, l.adapterFeatures, l.chosenGIDs, l.damagedData, l.failures, l.refusals} {
			part()
		}
	})
}

// The machine has one processor, so two ends that poll take turns of several milliseconds. Long tests therefore use -e.
func (l *pingpongLab) sameAsTheirs() {
	for _, line := range []string{
		"ibv_rc_pingpong -n 10", "ibv_uc_pingpong -c -r 2 -n 10", "ibv_ud_pingpong -e -c -r 4 -n 20", "ibv_srq_pingpong -n 40",
		"ibv_rc_pingpong -e -c -N -s 10001 -m 512 -r 3 -l 2 -n 10", "ibv_srq_pingpong -e -c -q 3 -r 4 -s 9000 -n 20",
	} {
		l.bothWays("", line+" -g 1")
	}
	// Each of these has -c at one end only.
	server, client := l.pair("ref ibv_rc_pingpong -g 1 -en 5 -s 9000 -c", "ibkit ibv_rc_pingpong -g 1 -en 5 -s 9000 --latency")
	l.want("--latency", client, 0, "usec/iter\nround trip in usec: min ")
	ours, _ := l.pair("ibkit ibv_rc_pingpong -g 1 -en 5 -s 9000 -c", "ref ibv_rc_pingpong -g 1 -en 5 -s 9000")
	for _, r := range []labtest.Result{server, ours} {
		if r.Status != 0 || strings.Contains(r.Stdout, "invalid") {
			l.T.Errorf("a server with -c: %+v", r)
		}
	}
	server, client = l.pair("$SCRATCH/ibv_uc_pingpong -g 1 -en 5", "LD_LIBRARY_PATH=$LAB_CACHE/rdma-core/lib ibkit ibv_uc_pingpong -g 1 -en 5")
	l.want("through a link", server, 0)
	l.want("on the reference's libibverbs", client, 0)
}

func (l *pingpongLab) adapterFeatures() {
	l.bothWays(l.richer, "ibv_rc_pingpong -g 1 -n 12 -t -j -c")
	// rdma-core's -o does not run on the imitation.
	paged := l.richer + "ibkit ibv_rc_pingpong -g 1 -en 5 -o -P"
	_, client := l.pair(paged, paged)
	l.want("-o -P", client, 0, "paged on demand", "prefetched")
	server, client := l.pair(l.richer+"ibkit ibv_rc_pingpong -g 1 -en 12 -r 4 -O", l.richer+"ibkit ibv_rc_pingpong -g 1 -en 12 -t")
	l.want("-O", server, 0, "all paged on demand")
	l.want("-t", client, 0, "Max receive completion clock cycles = 1000\n", "Min receive completion clock cycles = 1000\n")
}

func (l *pingpongLab) chosenGIDs() {
	const line, four, six = "ibv_rc_pingpong -en 5 ", "GID ::ffff:" + labtest.RoCEAddress + "\n  remote", "GID " + labtest.RoCEAddress6 + "\n  remote"
	_, client := l.pair("ref "+line+"-g 1", "ibkit "+line+"127.0.0.1")
	l.want("a client without -g", client, 0, four, "using GID index 1 (RoCE v2)")

	server, client := l.pair("ibkit "+line+"--json", "ibkit "+line+labtest.RoCEAddress6)
	l.want("a client over IPv6", client, 0, six)
	holdToSchema(l.T, line, server)
	var result struct {
		Local     []struct{ GID string }
		Verified  int
		RoundTrip struct{ Samples, Min, P50, Max float64 } `json:"round_trip"`
	}
	err := json.Unmarshal([]byte(server.Stdout), &result)
	trip := result.RoundTrip
	inOrder := 0 < trip.Min && trip.Min <= trip.P50 && trip.P50 <= trip.Max
	if err != nil || server.Status != 0 || result.Local[0].GID != labtest.RoCEAddress6 || result.Verified != 5 || trip.Samples != 4 || !inOrder {
		l.T.Errorf("a server follows its client's GID: %v\n%+v", err, server)
	}

	server, _ = l.pair("ibkit "+line, "ref "+line)
	l.want("a client that lacks -g", server, 1, "sent no GID", "give it -g")
}

func (l *pingpongLab) damagedData() {
	const line = "ibv_rc_pingpong -g 1 -en 9 -s 9000"
	client := l.against(l.richer+"DAMAGE=4 ref "+line, "ibkit "+line)
	l.want("a damaged answer", client, 1, "invalid data in page 2\n", "message 4 arrived damaged: 1 of its 9000 bytes", "offset 8997")

	_, waitForServer := l.serve("ibkit " + line)
	theirs, waitForClient := l.connect(l.richer + "DAMAGE=1 ref " + line)
	l.want("a damaged first message", waitForServer(), 1, "invalid data in page 2\n", "message 1 arrived damaged: 1 of")
	_ = theirs.Kill() // it waits for ever
	waitForClient()
}

func (l *pingpongLab) failures() {
	client := l.against("ref ibv_rc_pingpong -g 1 -e -s 100", "ibkit ibv_rc_pingpong -g 1 -e --json")
	l.want("a message that is too long", client, 1, `"name": "IBV_WC_REM_`, `"totals": null`, "the same -s")
	holdToSchema(l.T, "ibv_rc_pingpong", client)

	// These servers leave early.
	client = l.against("ref ibv_ud_pingpong -g 1 -en 5", "ibkit ibv_ud_pingpong -g 1 -e --timeout 10s")
	l.want("silence while sleeping", client, 1, "nothing arrived for 10s, after 5 of 1000 exchanges", "first lost packet")
	client = l.against("ref ibv_uc_pingpong -g 1 -en 5", "ibkit ibv_uc_pingpong -g 1 --timeout 10s")
	l.want("silence while polling", client, 1, "nothing arrived for 10s, after 5 of 1000 exchanges")

	client = l.against("ref ibv_rc_pingpong -g 1 -e", "ibkit ibv_srq_pingpong -g 1 -e")
	l.want("another test at the server", client, 1, "ibv_srq_pingpong too")

	server, waitForServer := l.serve("ibkit ibv_rc_pingpong -g 1")
	if err := server.Signal(syscall.SIGTERM); err != nil {
		l.T.Fatal(err)
	}
	l.want("an interrupt", waitForServer(), 130, "local address:")
	server, waitForServer = l.serve("ibkit ibv_rc_pingpong -g 1")
	_ = server.Kill()
	waitForServer()
	l.await("the companion to follow ibkit", func() bool { return l.Shell("grep -qx ibkit-verbs /proc/[0-9]*/comm").Status != 0 })
}

func (l *pingpongLab) refusals() {
	for line, text := range map[string]string{
		"ibv_rc_pingpong -d absent":                  "rxe0",
		"ibv_rc_pingpong -d rxe0 -i 2":               "cannot read port 2 of rxe0",
		"ibv_rc_pingpong -d rxe0 -j":                 "does not offer device memory",
		"ibv_ud_pingpong -d rxe0 -s 2048":            "give -s 1024 or less",
		"ibv_rc_pingpong -d rxe0 -g 1 127.0.0.1 -p9": "nothing listens on TCP port 9",
	} {
		ours, theirs := l.Expect(line, 1, text, "hint:"), l.Ref(line)
		if theirs.Status != 1 || labtest.Filtered(ours.Stdout, pingpongVaries) != labtest.Filtered(theirs.Stdout, pingpongVaries) {
			l.T.Errorf("%s: ours %+v, theirs %+v", line, ours, theirs)
		}
	}
	l.Expect("ibv_rc_pingpong -d rxe0 -U", 1, "cannot get unprotected memory")
	l.Expect("ibv_rc_pingpong -d rxe0 -g 99", 1, "no GID at index 99")
	l.Expect("ibv_rc_pingpong -d vhca0", 1, "no subnet manager has configured port 1 of vhca0")
	l.Expect("ibv_rc_pingpong -d rxe0 -g 1 --wait 100ms", 1, "no client came to TCP port 18515")
	const hidden = ": >$SCRATCH/libibverbs.so.1 && LD_LIBRARY_PATH=$SCRATCH ibkit ibv_rc_pingpong"
	l.want("no library", l.Shell(hidden), 1, "needs libibverbs", "libibverbs1")
}
