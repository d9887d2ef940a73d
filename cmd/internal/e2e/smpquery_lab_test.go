//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// The lab's default fabric. Tests run on node0002, which hangs from port 2 of leaf001.
const (
	smpLeaf     = "-G 0x0002c903000000d0"
	smpNames    = " --node-name-map testdata/smpquery/names"
	smpConf     = " -z testdata/smpquery/ibdiag.conf"
	smpPatchNDR = "-patch 01:0015:20:0050c048 -patch 01:0015:60:04328f0f"
	smpPatchXDR = "-patch 01:0015:20:0050c048 -patch 01:0015:56:29 -patch 01:0015:60:1c328f0f"
)

// smpMisreadFEC drops the fields that libibmad reads from the wrong offsets.
var smpMisreadFEC = labtest.Drop(`[HN]DRFECMode`)

func smpExpectNoSets(l *labtest.Lab) {
	l.T.Helper()
	if sets := l.Sets(); len(sets) > 0 {
		l.T.Errorf("Sets were sent: %v", sets)
	}
}

func TestLabSmpquery(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		for _, op := range []string{"NodeInfo", "nd", "PI", "pie", "switchinfo", "pkeys", "SL2VL", "vlarb", "gi", "mepi"} {
			l.Same("smpquery " + op + " " + smpLeaf)
			l.Same("smpquery " + op + " -D 0,1 3")
			l.Same("smpquery -t 2000 " + op + " 1")
		}
		for _, args := range []string{
			"-C ibsim0 -P 1 NI -D 0,1", "-c ni 17 0,5", "--combined portinfo 17 0,3 1", "-c ni 17 0", "-L -s 1 -e -v -d -Y 0 NodeDesc 1",
			"-K pi 1", "--extended pi 17 1", "PKeyTable 17 9", "SL2VLTable 17 9", "pi 17 9", "VLArbitration 17 9", "GUIDInfo -D 0",
			"nd 17" + smpNames, "nd 7" + smpNames, "nd 1" + smpNames, "ni 1" + smpConf, "-t 50 ni 999", "ni", "nonsense 1", "ni 0", "-h", "-V",
		} {
			l.Same("smpquery " + args)
		}
		l.Trace()
		l.Must("ibkit smpquery -x pi 17 1")
		if sent := l.Trace(); len(sent) != 1 || sent[0].Modifier != "80000001" {
			t.Errorf("-x sent %v", sent)
		}
		l.Expect("smpquery pi 17 1x", 255, "not a number")
		l.Expect("smpquery -c pi 17", 255)
		l.Expect("smpquery pi 17 1 2", 2, "unexpected operand")
		if sent := l.Trace(); len(sent) > 0 {
			t.Errorf("bad command lines sent %v", sent)
		}
		l.Expect("smpquery nd 'node0003 HCA-1'", 0, "node0003")
		l.Expect("smpquery nd 'first leaf'"+smpNames, 0, "first leaf")
		l.Expect("smpquery nd twin"+smpNames, 255, "any of 2 ports", "0x0002c90300000041", "0x0002c90300000051")
		l.Expect("smpquery pi 1 --json", 0, `"mkey": "hidden"`, `"link_speed_ext_active": "HDR"`)
		l.Expect("smpquery vlarb 17 --json", 0, `"low": null`)
		l.Expect("smpquery -t 50 ni 999 --json", 255, `"kind":"timeout"`)
		smpExpectNoSets(l)
	})
}

func TestLabSmpqueryNoise(t *testing.T) {
	for name, c := range map[string]struct {
		wire  string
		lines []string
	}{
		"attributes": {
			"-noise 01:0010 -noise 01:0011 -noise 01:0012 -noise 01:0015 -noise 01:ff90",
			[]string{"ni 17", "ni 7", "si 17", "si 18", "mepi 17 1", "nd 17", "nd 7", "nd 8", "-K pi 17", "pi 17 1", "pi 17 2", "pi 17 3"},
		},
		"tables": {
			"-noise 01:0014 -noise 01:0016 -noise 01:0017 -noise 01:0018 -patch 01:0011:28:0029 -patch 01:0015:39:2540 -patch 01:0015:50:0b",
			[]string{"gi 7", "pkeys 7", "pkeys 17 1", "sl2vl 17 2", "sl2vl 7 1", "vlarb 17 1", "vlarb 7"},
		},
		"long": {"-patch 01:0010:0:" + strings.Repeat("41220a7e", 16), []string{"nd 7"}},
		"NDR":  {smpPatchNDR + " -noise 01:0033", []string{"pi 7", "-x pi 17 1", "pie 7", "PortInfoExtended 17 2"}},
		"XDR":  {smpPatchXDR, []string{"pi 7", "pi 17 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Wire: c.wire}, func(l *labtest.Lab) {
				for _, line := range c.lines {
					l.Same("smpquery "+line, smpMisreadFEC)
				}
				for port := 4; name == "attributes" && port < 100; port++ {
					l.SameLive(fmt.Sprint("smpquery pi 17 ", port))
				}
			})
		})
	}
}

func TestLabSminfo(t *testing.T) {
	activity := labtest.Filter{Pattern: `activity count \d+`}
	t.Run("plain", func(t *testing.T) {
		labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
			for _, args := range []string{"", "1", "1 0", "-D 0,1,1", "-G 0x0002c90300000011", "-s 3 -p 4 -a 5", "-t 50 17", "-K", "-h"} {
				l.Same("sminfo "+args, activity)
			}
			l.Expect("sminfo --json", 0, `"state": "Master"`, `"sm_key": "hidden"`)
			l.Expect("sminfo --dry-run -p 7 1 5", 0, "SMINFO_MASTER", "would send the order Discover (5)", "priority 7")
			l.Expect("sminfo 1 6", 255, "out of range")
			l.Expect("sminfo -p 16 1 5", 255, "out of range")
			smpExpectNoSets(l)
			l.SameLive("sminfo -s 1 -p 9 -a 77 1 5", activity)
			if sets := l.Sets(); len(sets) != 2 || sets[0] != sets[1] {
				t.Errorf("the Sets of ibkit and of rdma-core are %v", sets)
			}
		})
	})
	t.Run("noise", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Wire: "-noise 01:0020"}, func(l *labtest.Lab) {
			for _, lid := range []string{"1", "7", "8", "17"} {
				l.Same("sminfo " + lid)
			}
		})
	})
}

func TestLabSmpdump(t *testing.T) {
	returning := labtest.Filter{Pattern: `^SMP status: 0x8000\n`}
	labtest.Run(t, labtest.Options{Wire: "-noise 01:0019 -patch 01:0015:0:0123456789abcdef"}, func(l *labtest.Lab) {
		for _, args := range []string{"17 0x19 3", "-L 0x11 17", "-s 17 16", "--string -D 0,1 0x10", "-D 0,1,5 0x19", "17 0x11 -t 500 -y 1 -e", "17", "-G 1 1", "-h"} {
			l.Same("smpdump "+args, returning)
		}
		l.Same("smpdump 17 0x15 99", labtest.Filter{Pattern: `\A.{19}`})
		if got, want := l.Ours("smpdump -K 7 0x15").Stdout, l.Ref("smpdump 7 0x15").Stdout; got != want || !strings.HasPrefix(got, "0123 4567") {
			t.Errorf("with -K: %s", labtest.Diff(got, want))
		}
		l.Expect("smpdump 7 0x15", 0, "0000 0000 0000 0000 fe80", "-K shows it")
		l.Expect("smpdump 7 0x15 --json", 0, `"data": "0000000000000000fe80`, `"key_hidden": true`)
		l.Expect("smpdump -t 50 999 0x11", 255, "no answer")
		l.Expect("smpdump 7 0x10000", 255, "out of range")
		smpExpectNoSets(l)
	})
}
