//go:build lab

package e2e

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/hosttest"
	"ibkit/umad/verbs"
)

func TestLabIbstat(t *testing.T) {
	for name, flags := range map[string][]string{"adapter": nil, "switch": {"--at", "S-0002c903000000d0"}, "unconfigured": {"--no-sm"}} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Flags: flags}, func(l *labtest.Lab) {
				for _, args := range []string{
					"", "-l", "-s", "-p", "-lp", "--short ibsim0", "--list_of_cas ibsim0", "--port ibsim0", "ibsim0", "ibsim0 0", "ibsim0 1",
					"ibsim0 2", "ibsim0 2 -s", "-v -d -Y 1 -z /dev/null", "none", "-l none", "-C ibsim0", "-h", "-V",
				} {
					l.Same("ibstat " + args)
				}
				l.Expect("ibstatus", 0, "Infiniband device 'ibsim0'", "link_layer:\t IB")
				l.Expect("devinfo", 1, "hca_id:\tibsim0", "neither uverbs nor RDMA netlink")
			})
		})
	}
}

// TestLabDevinfoOnRandomReplies covers what only hardware has: see testdata/fakeverbs.c.
func TestLabDevinfoOnRandomReplies(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		l.Must(`kernel=$(ls -d /usr/src/linux-headers-*-common | sort -V | tail -n 1) && mkdir $SCRATCH/rdma &&
			cp $kernel/include/uapi/rdma/ib_user_ioctl_verbs.h $SCRATCH/rdma &&
			gcc -shared -fPIC -I$SCRATCH -I$LAB_CACHE/rdma-core/include -o $SCRATCH/fake.so testdata/fakeverbs.c`)
		for seed := range uint64(12) {
			r := randomReplies(seed)
			tape := &labtest.Tape{
				Sysfs: map[string]string{"class/infiniband/mlx5_0/node_type": "1: CA\n", "class/infiniband/mlx5_0/ports/1/gids/": ""},
				Verbs: verbs.Recording{RepliesByDevice: map[string]verbs.Replies{"mlx5_0": r}},
			}
			l.SameOnTape(tape, fmt.Sprintf("LAB_PRELOAD=$SCRATCH/fake.so DEVICE=%x DRIVER=%x COUNTERS=%x PORT=%x SPEED=%x",
				r.Device, r.DriverData, r.Counters, r.Ports[0].Port, r.Ports[0].Speed), "ibv_devinfo -v")
		}
	})
}

// randomReplies makes up an mlx5 device. Many words are zero, since the text then takes another turn.
func randomReplies(seed uint64) verbs.Replies {
	random, order := rand.New(rand.NewPCG(seed, 0)), binary.LittleEndian
	noise := func(size int) (data []byte) {
		for len(data) < size {
			data = order.AppendUint64(data, random.Uint64()*min(random.Uint64N(3), 1))
		}
		return data
	}
	device, port := noise(304), noise(48)
	order.PutUint64(device, 28<<32|39<<16|2)      // fw_ver
	order.PutUint32(device[108:], uint32(seed%4)) // atomic_cap
	order.PutUint32(device[180:], 304)            // response_length
	copy(device[224:228], device[60:])            // both replies hold the low flags
	order.PutUint32(port[16:], random.Uint32N(9)) // gid_tbl_len
	for _, code := range []int{26, 27, 28, 30} {  // state, MTUs, VLs
		port[code] = byte(random.IntN(6))
	}
	port[34], port[35], port[36], port[37] = 1<<(seed%6), byte(min(1<<seed, 128)), byte(seed), byte(seed%3) // width, speed, physical state, layer
	order.PutUint32(port[44:], uint32(1<<seed&^0x0f))                                                       // active_speed_ex
	r := verbs.Replies{Driver: 1, Context: []byte{4: 63, 7: 0}, Device: device, DriverData: noise(104), Ports: []verbs.PortReplies{{Number: 1, Port: port}}}
	if seed%2 == 0 {
		r.Counters, r.Ports[0].Speed = noise(8), order.AppendUint64(nil, random.Uint64N(16000))
	}
	return r
}

// nobody runs a command as a user who can open nothing in /dev/infiniband.
const nobody = labtest.Nobody + "$SCRATCH/ibkit "

func TestLabHostOnKernel(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true}, func(l *labtest.Lab) {
		l.SoftRoCE("a_rxe")
		l.Must("chmod 600 /dev/infiniband/uverbs* && chmod 755 $SCRATCH $SCRATCH/.. && cp $(command -v ibkit) $SCRATCH")
		classicHostCommands(l)
		gidsOnRoCE(l)
		resourcesOfRping(l)
		withoutPrivilege(l)
		madeUpSysfs(l)
		withoutAdapters(l)
	})
}

func classicHostCommands(l *labtest.Lab) {
	for _, line := range []string{
		"ibstat", "ibstat -l", "ibstat -p vhca1", "ibstat --short vhca0", "ibstat a_rxe 1",
		"ibstatus", "ibstatus vhca1 a_rxe:1", "ibstatus vhca0:2", "ibv_devices",
		"ibv_devinfo", "ibv_devinfo -v", "ibv_devinfo -l", "ibv_devinfo -d vhca1", "ibv_devinfo --ver --ib-dev=vhca0 --ib-port 1",
		"ibv_devinfo -i 2", "ibv_devinfo -d none", "ibv_devinfo --list -d vhca0", "ibv_devinfo vhca1",
	} {
		l.Same(line)
	}
	everything := labtest.Filter{Pattern: `(?s).*`} // rdma-core prints these errors on standard output
	for _, line := range []string{"ibstatus none", "ibstatus -h", "ibv_devinfo -i 0", "ibv_devinfo -h", "ibv_devinfo -x"} {
		l.Same(line, everything)
	}
	l.Expect("ibaddr", 0, "GID fe80::2:c903:0:21") // not a_rxe, which sorts first
	l.Expect("ibaddr -C a_rxe", 255, "a_rxe port 1 is Ethernet")
	l.Expect("devinfo -d a_rxe --json", 0, `"protocol": "roce"`, `"active_mtu": 1024`, `"SYS_IMAGE_GUID"`)
}

func gidsOnRoCE(l *labtest.Lab) {
	var table struct {
		Ports []struct {
			GIDs []struct {
				Index             int
				GID, Type, Netdev string
				IP                string `json:"ip_address"`
				Preferred         bool
			}
		}
	}
	l.JSON("gids a_rxe 1", &table)
	reference, entries := l.Ref("ibv_devinfo -v -d a_rxe").Stdout, table.Ports[0].GIDs
	if want := strings.Count(reference, "GID["); len(entries) != want || want < 3 {
		l.T.Errorf("gids lists %d entries, want %d", len(entries), want)
	}
	for _, e := range entries {
		if !strings.Contains(reference, fmt.Sprintf("GID[%3d]:\t\t%s, %s\n", e.Index, e.GID, e.Type)) || e.Netdev != "v0" || e.Preferred != (e.IP == "192.0.2.1") {
			l.T.Errorf("gids lists %+v beside:\n%s", e, reference)
		}
	}
}

func withoutPrivilege(l *labtest.Lab) {
	asRoot, r := l.Ours("devinfo -v").Stdout, l.Shell(nobody+"devinfo -v")
	if r.Status != 1 || !strings.Contains(r.Stderr, "limits and MTUs are missing") || !strings.Contains(r.Stderr, "permission denied") {
		l.T.Errorf("devinfo without uverbs: exit status %d\n%s", r.Status, r.Stderr)
	}
	for line := range strings.Lines(r.Stdout) {
		if !strings.Contains(asRoot, line) && !strings.Contains(line, "port_cap_flags") { // uverbs adds a flag on RoCE
			l.T.Errorf("devinfo without uverbs prints %q, and not with it", line)
		}
	}
	if got := strings.Count(r.Stdout, "PORT_ACTIVE"); got != 3 {
		l.T.Errorf("devinfo without uverbs shows %d active ports, want 3", got)
	}
	for _, line := range []string{"ibstat", "ibstatus", "ibv_devices", "gids"} {
		if problem := labtest.Diff(l.Must(nobody+line), l.Ours(line).Stdout); problem != "" {
			l.T.Errorf("%s without privilege: %s", line, problem)
		}
	}
	if r := l.Shell(nobody + "ibaddr --json"); r.Status != 255 || !strings.Contains(r.Stdout, `"permission"`) || !strings.Contains(r.Stderr, "run as root") {
		l.T.Errorf("ibaddr without privilege: %+v", r)
	}
}

// madeUpSysfs shows rdma-core adapters that the lab lacks, by mounting a tree over the guest's own.
func madeUpSysfs(l *labtest.Lab) {
	if err := os.CopyFS(l.Dir+"/sys", hosttest.Mixed().Files); err != nil {
		l.T.Fatal(err)
	}
	l.Must("mount --bind $SCRATCH/sys/class/infiniband /sys/class/infiniband")
	defer l.Must("umount /sys/class/infiniband")
	for _, line := range []string{"ibstat", "ibstat -l", "ibstat -p", "ibstat mlx4_0 2", "ibstat irdma0", "ibstatus", "ibstatus mlx4_0:2 efa_0"} {
		l.Same(line)
	}
}

func withoutAdapters(l *labtest.Lab) {
	l.Must("kill $(cat $LAB_RUN/opensm.pid) && for try in $(seq 100); do rmmod ib_umad && exit; sleep 0.2; done; false")
	l.Expect("ibaddr", 255, "ib_umad is not loaded", "modprobe ib_umad")
	l.Must("kill $(cat $LAB_RUN/vhca?.pid) && while ls /sys/class/infiniband | grep -q vhca; do sleep 0.2; done")
	l.Expect("ibaddr", 255, "no InfiniBand port: a_rxe port 1 is Ethernet")
	l.Must("rdma link delete a_rxe")
	l.Expect("ibaddr", 255, "no RDMA adapter")
	for _, line := range []string{"ibstat", "ibstat -l", "ibv_devices", "ibv_devinfo", "ibv_devinfo -l"} {
		l.Same(line)
	}
	l.Same("ibstatus", labtest.Drop("Fatal error"))
}
