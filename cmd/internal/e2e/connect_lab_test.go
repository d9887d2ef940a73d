//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestLabConnect(t *testing.T) {
	options := labtest.Options{Kernel: true, Flags: []string{"--share", labtest.Path(t, "docs/schema")}}
	labtest.Run(t, options, func(l *labtest.Lab) {
		l.SoftRoCE("rxe0")
		l.Must(`ip address add 192.0.2.2/24 dev v0 && ip address add 198.51.100.1/24 dev v1 && ip address add fe80::1/64 dev v0 nodad &&
			ip neigh add 192.0.2.8 lladdr 02:00:00:00:00:08 dev v0 && ip neigh add 198.51.100.8 lladdr 02:00:00:00:00:08 dev v1 &&
			printf '192.0.2.1 store\n2001:db8::1 store\n' >/run/hosts && mount --bind /run/hosts /etc/hosts`)
		connectStops(l)
		connectToRping(l)
		connectListens(l)
		connectToStorage(l)
		connectOnInfiniBand(l)
		connectWithoutDevice(l)
	})
}

// patiently begins a test that must get its answer, however slow the emulation is.
const patiently = "connect --timeout 2m "

func connectStops(l *labtest.Lab) {
	l.Expect(patiently+"192.0.2.1:nvme", 1, "rxe0 port 1, from 192.0.2.1", "index 1, RoCE v2 on v0", "MTU 1024", "nothing is listening")
	l.Expect(patiently+"203.0.113.1:nvme", 1, "there is no IP route")
	l.Expect(patiently+"198.51.100.8:nvme", 1, "uses v1, which has no RDMA device")
	l.Expect(patiently+"--source 192.0.2.77 192.0.2.1:nvme", 1, "not an address of this host")
	l.Expect(patiently+"--source 198.51.100.1 192.0.2.1:nvme", 1, "no RDMA device leads from")
	l.Expect("connect --timeout 1 192.0.2.9:nvme", 1, "no answer", "ARP")
	l.Expect("connect --timeout 3 192.0.2.8:nvme", 1, "no answer: the request was sent")
}

func awaitIdentifiers(l *labtest.Lab, pattern string) {
	l.T.Helper()
	await(l.T, func() string { return l.Must("rdma res show cm_id") }, pattern)
}

// onlyListeners matches if no connection is left, whole or half open.
const onlyListeners = `\A(.* state LISTEN .*\n)+\z`

func connectToRping(l *labtest.Lab) {
	server := startDaemon(l, "rping", "ref rping -s -P -a 192.0.2.1")
	awaitIdentifiers(l, onlyListeners)
	l.Expect(patiently+"--source 192.0.2.2 192.0.2.1:rping", 0, "from 192.0.2.2", "accepted the connection")
	await(l.T, server.output, "server DISCONNECT EVENT")
	awaitIdentifiers(l, onlyListeners)
	l.Expect(patiently+"192.0.2.2:rping", 3, "refused without a reason") // by the kernel: rping has another address

	l.Must("chmod 600 /dev/infiniband/rdma_cm")
	if r := l.Shell(labtest.Nobody + "ibkit connect store:rping"); r.Status != 1 || !strings.Contains(r.Stderr, "permission denied") {
		l.T.Errorf("with the device closed to others: %+v", r)
	}
	r := l.Shell("chmod 666 /dev/infiniband/rdma_cm && " + labtest.Nobody + "ibkit " + patiently + "--json store:rping")
	if holdToSchema(l.T, "connect", r); r.Status != 0 || !strings.Contains(r.Stdout, `"outcome": "accepted"`) {
		l.T.Errorf("without privilege: %+v", r)
	}
	awaitIdentifiers(l, onlyListeners)
	if out := l.Must("timeout 120 ref rping -c -C 1 -v -a 192.0.2.1"); !strings.Contains(out, "ping data") {
		l.T.Errorf("rping's server no longer serves: %s", out)
	}
	_ = server.cmd.Process.Kill()
	awaitIdentifiers(l, `\A\z`)
}

func connectListens(l *labtest.Lab) {
	listener := startDaemon(l, "listener", labtest.Nobody+"ibkit connect --listen 7471")
	await(l.T, listener.output, "listening on port 7471")
	if r := l.Shell("timeout 120 ref rping -c -I 192.0.2.2 -a 192.0.2.1 -p 7471"); !strings.Contains(r.Stderr, "REJECTED, error 28") {
		l.T.Errorf("rping's client: %+v", r)
	}
	await(l.T, listener.output, "request from 192.0.2.2 to 192.0.2.1 on rxe0 port 1")
	l.Expect(patiently+"[2001:db8::1]:7471", 0, "--listen' answered")
	l.Expect(patiently+"[fe80::1%v0]:7471", 0, "--listen' answered")
	l.Must("for n in 1 2 3; do ibkit " + patiently + "192.0.2.1:7471 & all+=($!); done; for p in ${all[@]}; do wait $p || exit; done")
	l.Expect("connect --listen 7471", 1, "port 7471 is in use")
	l.Expect("connect --listen 192.0.2.1:7471", 1, "port 7471 is in use")
	l.Expect("connect --listen 192.0.2.77:7471", 1, "no RDMA device of this host has that address")
	awaitIdentifiers(l, onlyListeners)
	listener.terminate()

	once := startDaemon(l, "once", "ibkit connect --listen --count 1 --json 192.0.2.1:7471")
	await(l.T, once.output, "listening on 192.0.2.1 port 7471")
	l.Expect(patiently+"192.0.2.2:7471", 0, "refused without a reason", "another address") // by the kernel, so it is not counted
	l.Expect(patiently+"192.0.2.1 7471", 0)
	if err := once.cmd.Wait(); err != nil {
		l.T.Errorf("after one request: %v", err)
	}
	holdToSchema(l.T, "connect", labtest.Result{Stdout: await(l.T, once.output, `^\{.*"from":"192.0.2.1".*`)[0]})
	l.Expect("connect --listen --timeout 1 7471", 1, "0 of 1 requests")
	l.Expect("connect --listen 198.51.100.1:7471", 1, "no RDMA device of this host has that address")
	if r := l.Shell(labtest.Nobody + "ibkit connect --listen lustre"); r.Status != 1 || !strings.Contains(r.Stderr, "needs root") {
		l.T.Errorf("on a low port: %+v", r)
	}
}

// connectToStorage tests against the kernel's own servers.
func connectToStorage(l *labtest.Lab) {
	l.Must(`set -e; modprobe -a nvmet-rdma nfsd rpcrdma ib_isert; mount -t configfs none /sys/kernel/config
		cd /sys/kernel/config/nvmet; mkdir subsystems/test ports/1; cd ports/1
		echo rdma >addr_trtype; echo ipv4 >addr_adrfam; echo 192.0.2.1 >addr_traddr; echo 4420 >addr_trsvcid
		ln -s /sys/kernel/config/nvmet/subsystems/test subsystems/test
		mount -t nfsd none /proc/fs/nfsd; cd /proc/fs/nfsd; echo -3 >versions; echo rdma 20049 >portlist; echo 1 >threads
		cd /sys/kernel/config/target; mkdir -p iscsi/iqn.2026-01.test:t/tpgt_1/np/192.0.2.1:326{0,1}; cd iscsi/iqn*/tpgt_1
		for portal in np/*; do echo 1 >$portal/iser; done; echo 1 >enable`)
	l.Expect(patiently+"192.0.2.1:nvme", 0, "refused by an NVMe-oF target")
	l.Expect(patiently+"192.0.2.2:nvme", 3, "refused without a reason")
	l.Expect(patiently+"192.0.2.1:nfs", 0, "accepted the connection")
	for _, port := range []string{"iser", "iser", "3261", "3261"} {
		l.Expect(patiently+"192.0.2.1:"+port, 0, "accepted the connection, which was closed")
	}
	awaitIdentifiers(l, onlyListeners)
	if log := l.Must("dmesg"); strings.Contains(log, "Login") || strings.Contains(log, "WARNING") {
		l.T.Errorf("the servers were disturbed:\n%s", log)
	}
}

// connectOnInfiniBand has no IPoIB, but the kernel gives a loopback address to the first active adapter. The
// simulator hands requests only to the subnet manager's, which is the first once the other has gone.
func connectOnInfiniBand(l *labtest.Lab) {
	l.Must("kill $(cat $LAB_RUN/vhca0.pid) && while [ -e /sys/class/infiniband/vhca0 ]; do sleep 0.2; done")
	l.Expect(patiently+"127.0.0.1:7471", 1, "vhca1 port 1", "(index 0, IB)", "LID 1 to 1, SL 0, P_Key 0xffff, MTU 2048, 200 Gb/s", "nothing is listening")
}

func connectWithoutDevice(l *labtest.Lab) {
	l.Must("rm /dev/infiniband/rdma_cm")
	l.Expect("connect store:nvme", 1, "/dev/infiniband/rdma_cm is missing")
	l.Must("rmmod rdma_ucm")
	l.Expect("connect store:nvme", 1, "modprobe rdma_ucm")
}
