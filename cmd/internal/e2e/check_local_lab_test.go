//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// The kernel has two adapters of 4x HDR, and without a subnet manager both stay in Init. They have no counters.
func TestLabCheckLocal(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
		wantOneFault(l, "--local -C vhca0", "link_stuck", "vhca0[1]", "Init")
		l.Must(`cd $SCRATCH && OSM_CACHE_DIR=. OSM_TMP_DIR=. timeout 200 opensm -o -t 2000 -f osm.log`)
		await(t, func() string { return l.Must("cat /sys/class/infiniband/vhca?/ports/1/state") }, "ACTIVE\n.*ACTIVE")
		wantOneFault(l, "--local -C vhca0 --expect 1x400", "link_degraded", "4x HDR (200 Gb/s), expected 400")
		wantOneFault(l, "--local --expect 3x200", "missing_adapter", "it has 2 ports, expected 3")
		out := l.Must(`setpriv --reuid 65534 --regid 65534 --clear-groups ibkit check --local --expect 2x200; [ $? = 3 ]`)
		if !strings.Contains(out, "no fault found") || !strings.Contains(out, "counters: sysfs has none for vhca0[1] and vhca1[1]") {
			t.Errorf("without root: %s", out)
		}
		l.SoftRoCE("rxe0")
		localRoCESetup(l)
		localRoCEHistory(l)
		localVerbsDevices(l)
	})
}

const localRoCE = "check --local --expect 1:roce --state $SCRATCH/state.json"

// localRoCESetup compares the MTU with rdma-core's.
func localRoCESetup(l *labtest.Lab) {
	for _, mtu := range []string{"1500", "2200", "4192"} {
		l.Must("ip link set v0 mtu " + mtu + " && ip link set v1 mtu " + mtu)
		theirs := strings.TrimSpace(l.Must(`ref ibv_devinfo -d rxe0 | awk '/active_mtu/ {print $2}'`))
		l.Expect(localRoCE+" --json", 0, `"mtu": `+theirs, `"address": "`+labtest.RoCEAddress+`"`, `"netdev": "v0"`)
	}
}

func localRoCEHistory(l *labtest.Lab) {
	// A UC queue pair drops the packets of an RC one. The client gets no answer, and rxe sends again without end.
	retries := strings.TrimSpace(l.Must(`counter=/sys/class/infiniband/rxe0/ports/1/hw_counters/completer_retry_err
		timeout 60 ref ibv_uc_pingpong -d rxe0 -g 1 -e >/dev/null & server=$!
		for try in $(seq 100); do grep -q ':4853 ' /proc/net/tcp* && break; sleep 0.1; done # port 18515
		timeout 60 ref ibv_rc_pingpong -d rxe0 -g 1 -e 127.0.0.1 >/dev/null & client=$!
		for try in $(seq 100); do [ $(cat $counter) -gt 1 ] && break; sleep 0.1; done
		kill $client $server; wait; sleep 0.2; cat $counter`))
	l.Expect(localRoCE, 0, "roce_retransmits", "completer_retry_err rose by "+retries+"\n")

	const flap = `ip link set v1 down && ip link set v1 up &&
		for try in $(seq 100); do grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state && break; sleep 0.1; done`
	l.Must(flap + " && " + flap)
	l.Expect(localRoCE, 0, "went down twice in the last 12 h")
	l.Must(flap + " && date -s '+3 days'")
	l.Expect(localRoCE, 1, "went down 3 times in the last 12 h")
	l.Must("date -s '-3 days' && truncate -s 100 $SCRATCH/state.json")
	l.Expect(localRoCE, 0, "is damaged")

	l.Must("ip address flush dev v0 scope global")
	await(l.T, func() string { return fmt.Sprint(strings.Contains(l.Must("ibkit gids rxe0"), labtest.RoCEAddress)) }, "false")
	l.Expect(localRoCE, 1, "no_usable_gid", "give v0 an IP address")
}

// localVerbsDevices takes a node out of the virtual machine's /dev, as a container may lack it.
func localVerbsDevices(l *labtest.Lab) {
	l.Must("rm /dev/infiniband/uverbs0")
	l.Expect("check --local -C vhca0", 1, "/dev/infiniband/uverbs0 is missing")
	l.Expect("check --local", 3, "1 port good")
}
