//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
	"ibkit/umad"
	"ibkit/umad/mad"
)

const (
	saqueryFirstGID  = "fe80::2:c903:0:11" // LID 1, where OpenSM runs
	saqueryOwnGID    = "fe80::2:c903:0:21"
	saqueryBroadcast = "ff12:401b:ffff::ffff:ffff"
	saqueryNameMap   = " --node-name-map testdata/saquery.map"
)

// The differences in docs/compatibility.md that random bytes bring out, and a count that keeps rising.
var (
	saqueryActivity = labtest.Drop(`ActCount`)
	saqueryLongName = labtest.Filter{Pattern: `^(\t\tNodeDescription\.{9}.{63}).$`, Replacement: "$1"}
	saqueryRawName  = labtest.Filter{Pattern: `^\t\tServiceName(?s:.*?)^(\t\tServiceData8\.1\.)`, Replacement: "$1"}
)

// Without the kernel, rdma-core reads garbage in a packet's last 32 bytes. These leave them out.
var (
	saqueryLastWord = labtest.Drop(`ServiceData64\.2`)
	saqueryFirstTwo = labtest.Filter{Pattern: `\A((?:(?:Path|Link)Record dump:\n(?:\t.*\n)+){2})(?s:.*)`, Replacement: "$1"}
)

// saquerySeed gives the lab's SA what a quiet fabric lacks: a service, a subscription and a member of
// the broadcast group, all for the port that host has.
func saquerySeed(l *labtest.Lab, host umad.Host, device string) {
	client, err := umad.Open(host, umad.Config{Device: device, Writable: true, SMKey: 1, Timeout: 20 * time.Second})
	if err != nil {
		l.T.Fatal(err)
	}
	defer client.Close()
	sa, _ := client.SA()
	set := func(r umad.Request, mask mad.ComponentMask) {
		r.Method, r.Mask = mad.MethodSet, mask
		if _, err := client.Do(l.T.Context(), r); err != nil {
			l.T.Fatal(err)
		}
	}
	own := client.Port().GID
	service := mad.ServiceRecord{
		ServiceID: mad.MakeServiceID(mad.PortSpaceTCP, 4420+uint16(client.Port().LID)), GID: own, PKey: mad.DefaultPKey,
		Lease: 0xffffffff, Key: [16]byte{0xab, 15: 0xcd}, Name: mad.MakeText("storage"), Data64: [2]uint64{7, 0x0123456789abcdef},
	}
	set(umad.NewRequest(sa, service, 0), mad.Components(service, "ServiceID", "GID", "PKey", "Lease", "Key", "Name", "Data64"))
	subscription := mad.InformInfo{LIDRangeBegin: mad.PermissiveLID, IsGeneric: 1, Subscribe: 1, Type: 0xffff, TrapNumber: 300, QPN: 1, ProducerType: 4}
	set(umad.Request{To: sa, Kind: mad.Kind{Class: mad.ClassSA, ID: 0x03}, Data: mad.Encode(subscription)}, 0)
	group, _ := mad.ParseGID(saqueryBroadcast)
	member := mad.MCMemberRecord{MGID: group, PortGID: own, JoinState: 1}
	set(umad.NewRequest(sa, member, 0), mad.Components(member, "MGID", "PortGID", "JoinState"))
}

// saquerySeedTwo seeds two ports, since a group of one has no routes, and waits for those.
func saquerySeedTwo(l *labtest.Lab) {
	saquerySeed(l, umad.DefaultHost(), "")
	if l.Kernel {
		saquerySeed(l, umad.DefaultHost(), "vhca1")
	} else {
		saquerySeed(l, umad.Simulator{Socket: os.Getenv("IBSIM_SOCKNAME"), Node: "H-0002c90300000090"}, "")
	}
	l.Must(`for i in $(seq 50); do ref saquery MFTR | grep -q dump && exit; sleep .1; done; exit 1`)
	l.Trace()
}

func saqueryRequests(l *labtest.Lab) (requests []string) {
	for _, r := range l.Trace() {
		if r.Class == "03" {
			requests = append(requests, fmt.Sprintf("method %s attribute %s modifier %s mask %s payload %s", r.Method, r.Attribute, r.Modifier, r.Mask, r.Payload))
		}
	}
	return requests
}

func TestLabSaqueryNoise(t *testing.T) {
	wire := "-noise 03:0001"
	for _, attribute := range strings.Fields("11 12 13 14 15 17 18 20 30 31 33 35 36 38 f3") {
		wire += " -noise 03:" + attribute
	}
	const secondPKeyBlock = " -patch 03:33:2:0100"                                                           // as OpenSM sends it
	for name, flags := range map[string]string{"first": "-seed 1", "second": "-seed 2 -patch 03:f3:46:00"} { // a vendor's trap
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Wire: wire + secondPKeyBlock + " " + flags}, func(l *labtest.Lab) {
				saquerySeedTwo(l)
				for _, args := range []string{
					"CPI", "NR", "PIR", "SL2VL 17/1", "PKTR", "VLAR", "IIR", "LR 17", "SR", "PR --src-to-dst 5:1", "MCMR",
					"LFTR", "MFTR", "GIR", "SWIR 17", "SMIR", "-s", "-g", "-m",
				} {
					line := "saquery -K --smkey 1 " + args
					l.Same(line, saqueryLongName, saqueryRawName, saqueryLastWord)
					var result struct{ Records []map[string]any }
					l.JSON(line, &result)
					rows := strings.Count(l.Expect(line+" --table", 0).Stdout, "\n") - 1
					if len(result.Records) == 0 || rows < len(result.Records) {
						t.Errorf("%s: %d records in JSON and %d rows", line, len(result.Records), rows)
					}
				}
				for _, args := range []string{"PIR", "SR", "IIR"} {
					l.Same("saquery "+args, saqueryRawName, saqueryLastWord)
				}
				l.Expect("saquery SMIR", 0, "SM_Key................<not displayed>")
			})
		})
	}
}

func TestLabSaqueryRequests(t *testing.T) {
	const shared = " --pkey 0xffff --sl 3 -M 0x84 -R 0x43 --pkt_lifetime 0xd2 -T 9 -F 0x7e -H 200"
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		saquerySeedTwo(l)
		for _, args := range []string{
			"", "NR 5", "noderecord 0x11", "7", "-N", "-D", "--list", "-c", "CPI", "-s", "-g", "-m", "-m 0xc000", "-m 0xc005", "-S", "-I", "-x", "-p",
			"PIR 17/3", "PIR 17/0/128", "PIR 1//0", "SL2VL 17/1/2", "SL2VL 17//2", "PKTR 17/1/0 --smkey 1", "PKTR 1/1/1 --smkey 1", "PKTR 5", "VLAR 17/1/3",
			"LR 17/1", "LR 17/5 2/1", "-x 5", "LFTR 17/0", "LFTR 17/300", "MFTR 17/0/0", "MFTR 17/2/300", "GIR 5/0", "SWIR 17", "NR 999",
			"SMIR -C ibsim0 -P 1 1", "IIR " + saqueryOwnGID, "-I " + saqueryFirstGID, "MCMR --smkey 1 --gid " + saqueryOwnGID,
			"--src-to-dst 5:1", "PR --src-to-dst 5:0x11", "--src-to-dst :1", "--sgid-to-dgid " + saqueryOwnGID + "-" + saqueryFirstGID,
			"PR --slid 5 --dlid 1 -r 1 -n 2 -Q 0x123 --service_id 0x1061144", "PR --slid 5 --dlid 1 -r 0 --sl 0 -H 0",
			"PR --sgid " + saqueryOwnGID + " --dgid " + saqueryFirstGID + shared,
			"MCMR --mgid " + saqueryBroadcast + " --mlid 0xc000 -q 0xb1b --scope 2 -J 1 -X 1" + shared, "MCMR --mlid 0xc000 -X 0",
			"NR 5 --slid 3", "NR 5 -t 500 -Y 0 -e -v -z /dev/null", "-L 'node0001 HCA-1'", "-l 'node0001 HCA-1'", "-G manager" + saqueryNameMap,
			"-N manager" + saqueryNameMap, "NR 1" + saqueryNameMap, "-L nobody",
		} {
			line := "saquery " + args
			l.Ref(line)
			want := saqueryRequests(l)
			l.Ours(line)
			if got := saqueryRequests(l); !slices.Equal(got, want) || len(got) == 0 {
				t.Errorf("%s sent\n%q, want\n%q", line, got, want)
			}
			l.Same(line, saqueryActivity, saqueryLastWord, saqueryFirstTwo)
			if sets := l.Sets(); len(sets) > 0 {
				t.Errorf("%s sent Sets: %v", line, sets)
			}
		}
	})
}

func TestLabSaqueryOperands(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		saquerySeedTwo(l)
		for _, args := range []string{
			"-O 999", "-U 0x1234", "nobody", "--src-to-dst nobody:1",
			"NR 0", "NR 70000", "NR 0x0002c90300000011", "IIR x", "-L", "-l", "-G", "-O", "-U", "-O 0", "--src-to-dst 5", "--sgid x",
			"--sgid-to-dgid ::1", "--sgid-to-dgid ::1-x", "-C none", "-P 9", "-y 1", "-h", "-V", "--smkey 2 -t 20 NR 1",
		} {
			l.Same("saquery " + args)
		}

		l.Expect("saquery NR", 0, "NodeRecord dump", "only the first packet")
		l.Expect("saquery PIR leaf001/3", 0, "EndPortLid..............17", "PortNum.................3")
		l.Expect("saquery PIR leaf001/3 --table", 0, "HDR")
		l.Expect("saquery --src-to-dst 'node0002 HCA-1:manager'"+saqueryNameMap, 0, "dlid....................1\n", "slid....................5\n")
		l.Expect("saquery NR twin"+saqueryNameMap, 22, "any of 2 ports", "LID 7,", "LID 8,")
		l.Expect("saquery -O 17", 0, "leaf001")
		l.Expect("saquery PIR 17/x", 22, "Port")
		l.Expect("saquery NR 1 2", 2, "unexpected operand")
		l.Expect("saquery PR --sl 16", 22, "--sl")
		l.Expect("saquery PKTR 5", 5, "--smkey")
		l.Expect("saquery NR 5 --slid 3", 0, "ignores --slid")
		l.Expect("saquery SR --service_id tcp:4425", 0, "0x0000000001061149 (tcp:4425)")
		l.Expect("saquery SR --service_id TCP:4425 --table", 0, "tcp:4425", "storage")
		l.Expect("saquery SR --service_id tcp:4425 --json", 0, `"port_space": "TCP"`, `"port": 4425`, `"key": "hidden"`)

		l.Trace()
		l.Ours("saquery PR --slid 5 -F 0xabcde -T 0")
		l.Ours("saquery LR /0")
		want := []string{
			"method 12 attribute 0035 modifier 00000000 mask 520 payload " + strings.Repeat("0", 84) + "00050abcde",
			"method 12 attribute 0020 modifier 00000000 mask 2 payload ",
		}
		if got := saqueryRequests(l); !slices.Equal(got, want) {
			t.Errorf("a wide flow label, a zero filter and an empty LID sent\n%q, want\n%q", got, want)
		}
	})
}

func TestLabSaqueryKernel(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Flags: []string{"--opensm", "--lmc 1"}}, func(l *labtest.Lab) {
		saquerySeedTwo(l)
		for _, alias := range []string{"PIR", "SL2VL", "PKTR", "VLAR", "PR", "LFTR", "MFTR", "GIR", "SWIR", "SR -K", "IIR -K"} {
			l.SameLive("saquery -t 20000 --smkey 1 " + alias)
		}
		for _, args := range []string{
			"NR", "LR", "-D", "-s", "MCMR --smkey 1", "-m --smkey 1" + saqueryNameMap, "-m 0xc000 --smkey 1", "-g",
			"-L twin" + saqueryNameMap, "-l twin" + saqueryNameMap, "-G leaf002", "-O 3", "-O 2" + saqueryNameMap, "'node0007 HCA-1'", "-N leaf001",
			"-U 0x0002c903000000e0", "PIR leaf002/1",
		} {
			l.Same("saquery -t 20000 " + args)
		}
		l.Expect("saquery NR --smkey 2 -t 50", 110, "wrong SM_Key")
		if got, want := l.Ours("saquery NR --sa-dgid "+saqueryFirstGID), l.Ours("saquery NR"); got != want {
			t.Errorf("with a global route header: %s\n%s", labtest.Diff(got.Stdout, want.Stdout), got.Stderr)
		}
		l.Expect("perfquery -a --dgid fe80::2:c903:0:31", 0, "Gid fe80::2:c903:0:31", "PortXmitData")
		l.Must("dmesg >$SCRATCH/log; grep -q 'GRH to " + saqueryFirstGID + "$' $SCRATCH/log && grep -q 'GRH to fe80::2:c903:0:31$' $SCRATCH/log")
	})
}

// rdma-core's saquery gives up at the first loss, so it is asked until it is lucky.
func TestLabSaqueryLoss(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Wire: "-loss 0.05"}, func(l *labtest.Lab) {
		for _, alias := range []string{"NR", "LR", "PIR"} {
			want := l.Must(`for i in $(seq 20); do ref saquery -t 20000 ` + alias + ` >$SCRATCH/want && exec cat $SCRATCH/want; done; exit 1`)
			if got := l.Ours("saquery " + alias); got.Status != 0 || got.Stdout != want {
				t.Errorf("%s: exit status %d, %s\n%s", alias, got.Status, labtest.Diff(got.Stdout, want), got.Stderr)
			}
		}
		if !slices.ContainsFunc(l.Trace(), func(r labtest.Traced) bool { return r.Lost }) {
			t.Error("nothing was lost")
		}
	})
}

// LAB_TOPOLOGIES is a directory of listings of real clusters.
func TestLabSaqueryCluster(t *testing.T) {
	flags := []string{"--fattree", "-hosts 128 -radix 16"}
	if dir := os.Getenv("LAB_TOPOLOGIES"); dir != "" {
		flags = []string{"--topology", filepath.Join(dir, "dgx-ndr-2025.topo")}
	}
	labtest.Run(t, labtest.Options{Kernel: true, Flags: flags}, func(l *labtest.Lab) {
		for _, alias := range []string{"NR", "LR", "PIR"} {
			want := l.SameLive("saquery -t 60000 " + alias)
			records := strings.Count(want.Stdout, "Record dump:")
			if t.Logf("%s: %d records", alias, records); records < 128 {
				t.Errorf("%s: too few records: %s", alias, want.Stderr)
			}
		}
	})
}
