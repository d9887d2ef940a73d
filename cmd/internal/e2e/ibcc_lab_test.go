//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

var (
	ibccNoise = noiseOn("21", "01 11 12 13 14 15 16 17 18")
	ibccKey   = labtest.Drop(`^CC_Key:`)
)

func TestLabIbccquery(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: ibccNoise + " -patch 21:17:0:0042 -patch 21:13:0:02"}, func(l *labtest.Lab) {
		for _, args := range []string{
			"CP 3", "ci 3", "congestioninfo " + perfAdapter, "CK 3", "SS 3", "SP 3", "SP 3 0", "SP 3 8", "CS 7", "CT 7", "TI 3",
			"TI 3 -c 0x1234 -L -P 1 -t 500 -y 0 -Y 0 -e -s 1", "SP 7", "XX 3", "CI", "-t 50 CI 999", "-h", "-V",
		} {
			l.Same("ibccquery "+args, ibccKey)
		}
		// Without the kernel, rdma-core's tools lose the end of a MAD, and so the last two events.
		l.Same("ibccquery CL 7", labtest.Filter{Pattern: `\A((?:(?:.+\n)+\n){12})(?s:.*)`, Replacement: "$1"})

		shown := l.Ref("ibccquery CK 3").Stdout
		if got := l.Expect("ibccquery -K CK 3", 0).Stdout; got != shown {
			t.Errorf("with -K: %s", labtest.Diff(got, shown))
		}
		l.Expect("ibccquery CK 3", 0, "CC_Key:..........................<not displayed>")
		l.Expect("ibccquery CK 3 --json", 0, `"key": "hidden"`)
		l.Expect("ibccquery CL 7 --json", 0, `"log_type": 2`, `"remote_qp"`)
		l.Expect("ibccquery SP 3 9", 255, "has no port 9")
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("queries sent Sets: %v", sets)
		}
		refusedUnsent(l, 255, "ibccquery SP 3 1x")
		refusedUnsent(l, 2, "ibccquery CI 3 1")
	})
}

func TestLabIbccconfig(t *testing.T) {
	options := labtest.Options{Wire: ibccNoise + " -patch 21:15:128:" + strings.Repeat("00", 64), Flags: []string{"--fattree", "-hosts 4 -radix 40"}}
	labtest.Run(t, options, func(l *labtest.Lab) {
		leaf := strings.Fields(l.Must("ref ibswitches"))[2]
		for _, args := range []string{
			"CK 1 0x1122334455667788 1 300 1", "SS 1 0x1F 0x1FFFFFFFFF abc 0xF 8 3 2:77 513", "cs 1 1 0x8005 150 1 2 3",
			"CT 1 2 0 0:0 1:300 3:16383", "CT 1 65 1 1:2 2:3", "CT 1 0 0", "-c 5 CongestionKeyInfo 1 0 0 0 0",
		} {
			sameSets(l, "21", "ibccconfig "+args, "")
			l.Same("ibccconfig " + args)
		}

		const block = len("lid1 0015 00000000 ") + 2*128
		line := "ibccconfig -G SP " + leaf + " %d 1 1 7 9 258"
		want, got := setsOf(l, "21", l.Ref, fmt.Sprintf(line, 31)), setsOf(l, "21", l.Ours, fmt.Sprintf(line, 31))
		if len(got) != 1 || got[0][:block] != want[0][:block] {
			t.Errorf("port 31:\n got %q\nwant %q", got, want)
		}
		// Port 33 is the second entry of block 1, where rdma-core writes block 0.
		set := strings.Fields(setsOf(l, "21", l.Ours, fmt.Sprintf(line, 33))[0])
		if entry := set[3][8:16]; set[2] != "00000001" || entry[0] < 'c' || entry[1:] != "7090102" {
			t.Errorf("port 33: sent %q", set)
		}
		l.Expect("ibccquery -G SP "+leaf, 0, "Port:............................40\n")
		l.Expect(fmt.Sprintf(line, 33)+" --dry-run", 0, "# Would set SwitchPortCongestionSetting", "Port:............................33\n")
		l.Expect(fmt.Sprintf(line, 41), 255, "has no port 41")
		l.Expect("ibccconfig --dry-run CK 1 0x77 0 0 1", 0, "<not displayed>")
		l.Expect("ibccconfig --dry-run -K CK 1 0x77 0 0 1", 0, "0x0000000000000077")
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("sent %v", sets)
		}
		refusedUnsent(l, 255, "ibccconfig CI 1", "ibccconfig CK 1 1 2 0 0", "ibccconfig CK 1 1", "ibccconfig SS 1 0 0 0 16 0 0 0:0 0",
			"ibccconfig CT 1 1 0 0:0", "ibccconfig CT 1 0 0 4:0", "ibccconfig CS 1 0 0x10000 0 0 0 0")
	})
}

// TestLabIbccqueryKernel covers the bytes that rdma-core's tools only see through the kernel.
func TestLabIbccqueryKernel(t *testing.T) {
	wire := ibccNoise + noiseOn("0a", "50") + " -patch 21:13:0:01 -patch 21:13:52:" + strings.Repeat("00", 12)
	labtest.Run(t, labtest.Options{Kernel: true, Wire: wire}, func(l *labtest.Lab) {
		l.Same("ibccquery CL 3")
		l.Same("vendstat 3" + strings.Repeat(" -R 1", 18))
	})
}
