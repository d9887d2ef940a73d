//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// The kernel has two adapters of 4x HDR, and without a subnet manager both stay in Init. They have no counters.
func TestLabCheckLocal(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
		wantOneFault(l, "--local -C vhca0", "link_stuck", "vhca0[1]", "Init")
		l.Must(`cd $SCRATCH && OSM_CACHE_DIR=. OSM_TMP_DIR=. timeout 200 opensm -o -f osm.log`)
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
	// The client is stopped while its server is killed, so that its next message gets no answer.
	l.Must(`pingpong="timeout 60 $LAB_CACHE/rdma-core/bin/ibv_rc_pingpong -d rxe0 -g 1 -n 100000000"
		await() { for try in $(seq 200); do eval "$1" && return; sleep 0.1; done; false; }
		$pingpong >/dev/null 2>&1 & server=$!
		await 'ss -ltn | grep -q :18515'
		$pingpong 127.0.0.1 >/dev/null 2>&1 & client=$!
		await '[ $(cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts) -gt 20 ]'
		kill -STOP -- -$client; sleep 1; kill $server; wait $server; kill -CONT -- -$client; wait $client; [ $? = 1 ]`)
	l.Expect(localRoCE, 0, "roce_retransmits", "retry_exceeded_err rose by 1")

	const flap = `ip link set v1 down && ip link set v1 up &&
		for try in $(seq 100); do grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state && break; sleep 0.1; done`
	l.Must(flap + " && " + flap)
	l.Expect(localRoCE, 0, "went down twice in the last 12 h")
	l.Must(flap + " && date -s '+3 days'")
	l.Expect(localRoCE, 1, "went down 3 times in the last 12 h")
	l.Must("date -s '-3 days' && truncate -s 100 $SCRATCH/state.json")
	l.Expect(localRoCE, 0, "is damaged")

	l.Must("ip address flush dev v0 scope global && sleep 1")
	l.Expect(localRoCE, 1, "no_usable_gid", "give v0 an IP address")
}

// localVerbsDevices hides the nodes of /dev, as a container does.
func localVerbsDevices(l *labtest.Lab) {
	out := l.Must(`unshare --mount sh -c 'mount -t tmpfs none /dev/infiniband && ibkit check --local -C vhca0'; [ $? = 1 ]`)
	if !strings.Contains(out, "/dev/infiniband/uverbs0 is missing") {
		l.T.Errorf("without its node: %s", out)
	}
}
