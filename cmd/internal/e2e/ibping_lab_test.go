//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ibkit/cmd/internal/labtest"
)

var ibpingTimes = labtest.Filter{Pattern: `(time|max =) [0-9./]+ ms`, Replacement: "$1 T ms"}

// ibpingServe starts servers on OpenSM's port, the only one that ibsim hands requests to. The function
// that it returns interrupts them and gives their exit statuses.
func ibpingServe(l *labtest.Lab, tool string) (stop func() []int) {
	var wait []func() int
	for _, args := range []string{"ibping", "ibping -o 0x123456", "ibsysstat", "ibsysstat --oui 0x123456"} {
		server := l.Command("exec " + tool + " " + args + " --Server -C vhca1 -P 1")
		if err := server.Start(); err != nil {
			l.T.Fatal(err)
		}
		wait = append(wait, func() int {
			_ = server.Process.Signal(syscall.SIGTERM) // Wait tells how it ended
			_ = server.Wait()
			return server.ProcessState.ExitCode()
		})
	}
	l.Must(`for client in 'ibping -c1' 'ibping -c1 -o 0x123456' ibsysstat 'ibsysstat -o 0x123456'; do
		timeout 60 sh -c "until ibkit $client 1; do :; done" || exit; done`)
	return func() (statuses []int) {
		for _, w := range wait {
			statuses = append(statuses, w())
		}
		return statuses
	}
}

// ibpingManyCPUs gives the virtual machine a list of processors that takes many packets.
func ibpingManyCPUs(l *labtest.Lab, count int) {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "processor\t: %d\nmodel name\t: Lab CPU %d @ 2.00GHz\ncpu MHz\t\t: 2%03d.125\n\n", i, i, i)
	}
	if err := os.WriteFile(filepath.Join(l.Dir, "cpuinfo"), []byte(text.String()), 0o644); err != nil {
		l.T.Fatal(err)
	}
	l.Must("mount --bind $SCRATCH/cpuinfo /proc/cpuinfo")
	l.T.Cleanup(func() { l.Shell("umount /proc/cpuinfo") })
}

func TestLabIbping(t *testing.T) {
	const cpus = 40
	lines := []string{
		"ibping -c 2 1", "ibping --flood --count 50 -t 5000 -L 1", "ibping -c1 -o 0x123456 -G 0x0002c90300000011 -s 1 -t 3000 -Y 0 -e -v",
		"ibsysstat 1", "ibsysstat 1 host -o 0x123456", "ibsysstat -G 0x0002c90300000011 cpu -t 5000",
	}
	labtest.Run(t, labtest.Options{Kernel: true}, func(l *labtest.Lab) {
		ibpingManyCPUs(l, cpus)

		l.Expect("ibping -c1 1", 1, "100% packet loss", "ibping -S")
		l.Expect("ibsysstat 1", 255, "not supported", "ibsysstat -S")
		l.Expect("ibping -c1 -t 100 999", 1, "1 packets transmitted, 0 received", "no answer")

		stop := ibpingServe(l, "ref")
		for _, line := range lines {
			l.Same(line, ibpingTimes)
		}
		for _, line := range []string{"ibping", "ibping -c0 1", "ibsysstat 1 disk"} {
			l.Same(line, ibpingTimes)
		}
		want := l.Must("ref ibsysstat 1 host; ref ibsysstat 1 cpu -t 5000; ref ibping -c1 1 | grep -e ---")
		l.Expect("ibping -S -C vhca1", 255, "another program")
		stop()

		stop = ibpingServe(l, "ibkit")
		for _, line := range lines {
			l.SameLive(line, ibpingTimes)
		}
		if got := l.Must("ref ibsysstat 1 host; ref ibsysstat 1 cpu -t 5000; ref ibping -c1 1 | grep -e ---"); got != want {
			t.Errorf("our servers answer unlike rdma-core's: %s", labtest.Diff(got, want))
		}
		var status struct{ CPUs []struct{ MHz float64 } }
		if l.JSON("ibsysstat 1 cpu -t 5000", &status); len(status.CPUs) != cpus || status.CPUs[1].MHz != 2001.125 {
			t.Errorf("the processors in JSON: %+v", status)
		}
		l.Expect("ibping -c1 'node0001 HCA-1' --json", 0, `"sequence":1`, `"received":1`)
		interrupted := l.Must(`ibkit ibping 1 >$SCRATCH/out & until grep -q Pong $SCRATCH/out; do sleep .1; done; kill $!; wait $! && cat $SCRATCH/out`)
		if !strings.Contains(interrupted, " 0% packet loss") {
			t.Errorf("after a signal:\n%s", interrupted)
		}
		if statuses := stop(); fmt.Sprint(statuses) != "[0 0 0 0]" {
			t.Errorf("the servers ended with %v", statuses)
		}
	})
}
