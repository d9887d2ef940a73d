//go:build lab

package e2e

import (
	"encoding/hex"
	"regexp"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/umad/mad"
)

func TestLabIbportstateQuery(t *testing.T) {
	for name, c := range map[string]struct {
		wire  string
		lines []string
	}{
		"plain": {"", []string{
			"17 5", "17 3 query", "17 0", "-D 0,1 6", "-D 0 1", "7 0 -K", smpLeaf + " 1", "2 8", "17 5" + smpConf, "-L -s 1 -y 1 -Y 0 -e 7 1 on",
			"17", "17 1 nonsense", "17 1 speed", "17 1 speed 16", "17 1 width 32", "17 1 vls 0", "17 1 mtu 6", "17 1 lid 0xc000", "17 1 smlid 0",
			"17 1 lmc 8", "17 1 fdr10 2", "7 1 mkeylease 65536", "7 1 mkeyprot 4", "17 1 mkey 1", "17 1 enable disable", "-t 50 999 1", "-h",
		}},
		"noise": {"-noise 01:0015 -noise 01:ff90 -patch 01:0015:32:74", []string{"17 5", "17 3", "18 6", "-K 7 1", "19 0"}},
		"NDR":   {smpPatchNDR, []string{"17 5", "7 1"}},
		"XDR":   {smpPatchXDR, []string{"17 5", "7 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Wire: c.wire}, func(l *labtest.Lab) {
				for _, line := range c.lines {
					l.Same("ibportstate " + line)
				}
				if r := l.Ours("ibportstate 17 5"); name != "noise" && r.Stderr != "" {
					t.Errorf("a healthy link gives %s", r.Stderr)
				}
				smpExpectNoSets(l)
			})
		})
	}
	t.Run("slow", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Wire: smpPatchXDR + " -patch 01:0015:56:09 -patch 01:0015:31:01"}, func(l *labtest.Lab) {
			l.Expect("ibportstate 17 5", 0, "width 1x, but both ends have 4x", "speed NDR, but both ends have XDR")
			l.Console(`Error "H-0002c90300000030" 100`)
			l.Expect("ibportstate 17 3 --json", 255, `"peer": null`, `"speed": "NDR"`, `"kind": "timeout"`)
		})
	})
}

func ibportstateSent(t *testing.T, set labtest.Traced) (mad.PortInfo, []byte) {
	t.Helper()
	data := make([]byte, mad.SMPDataSize)
	_, err := hex.Decode(data, []byte(set.Payload))
	info, _ := mad.Decode[mad.PortInfo](data)
	if err != nil {
		t.Fatal(err)
	}
	return info, data
}

// ibportstateSameSets checks that both tools send the same Sets, but for the differences that
// docs/compatibility.md lists.
func ibportstateSameSets(l *labtest.Lab, args string) {
	l.T.Helper()
	l.Trace()
	l.SameLive("ibportstate " + args)
	sets := l.Sets()
	if len(sets) == 0 || len(sets)%2 != 0 {
		l.T.Fatalf("%s: Sets %v", args, sets)
	}
	for i, want := range sets[:len(sets)/2] {
		if want.Attribute == "0015" {
			info, data := ibportstateSent(l.T, want)
			info.LinkDownDefaultState, info.ClientReregister = 0, false
			if !strings.Contains(args, "vls") {
				info.OperationalVLs = 0
			}
			mad.Patch(data, info)
			want.Payload = regexp.MustCompile(`(00)*$`).ReplaceAllString(hex.EncodeToString(data), "")
		}
		if got := sets[len(sets)/2+i]; got != want {
			l.T.Errorf("%s:\n got %v\nwant %v", args, got, want)
		}
	}
}

func TestLabIbportstateSet(t *testing.T) {
	// Noise makes the port look the same before each Set, and shows a bit that is not written back.
	const wire = "-noise 01:0015 -noise 01:ff90 -patch 01:0015:16:00070001 -patch 01:0015:33:32 "
	t.Run("payload", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Wire: wire + "-patch 01:0015:20:00504048", Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
			for _, change := range []string{
				"enable", "reset", "on", "disable", "off", "down", "arm", "active", "speed 3", "speed 15", "espeed 6", "espeed 30", "width 19", "width 255",
				"fdr10 1", "fdr10 0 reset", "vls 2", "mtu 3", "lid 0x321", "smlid 9", "lmc 2", "query mtu 4", "lid 0x1234 arm width 1 speed 1",
			} {
				ibportstateSameSets(l, "-D 0,1 5 "+change)
			}
			ibportstateSameSets(l, "-D 0 1 -K mkey 0xfedcba9876543210 mkeylease 60 mkeyprot 2")
			l.Same("ibportstate -D 0,1 5 disable")
			l.Same("ibportstate -D 0,1 5 fdr10 1 mtu 4")
			l.Expect("ibportstate -D 0,1 5 espeed 32", 255, "does not know XDR")
		})
	})
	t.Run("XDR", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Wire: smpPatchXDR + " -patch 01:0015:56:28"}, func(l *labtest.Lab) {
			l.Expect("ibportstate --dry-run 17 5 espeed 36", 0, "Enabled2:............0 -> 212.5 Gbps", "106.25 Gbps -> 53.125 Gbps")
			smpExpectNoSets(l)
			l.Expect("ibportstate 17 5 espeed 36", 0, "After PortInfo set")
			if sent, _ := ibportstateSent(t, l.Sets()[0]); sent.LinkSpeedExtEnabled != 4 || sent.LinkSpeedExtEnabled2 != 1 {
				t.Errorf("espeed 36 sent %+v", sent)
			}
		})
	})
	t.Run("unconfigured", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
			l.Ours("ibportstate -D 0,1,3 1 mtu 2")
			if sent, _ := ibportstateSent(t, l.Sets()[0]); sent.LID != 0 || sent.MasterSMLID != 0 {
				t.Errorf("the port was given addresses: %+v", sent)
			}
			l.Expect("ibportstate -D 0,1,3 1 lid 33 smlid 1 arm", 0)
			l.Expect("smpquery -D pi 0,1,3 --json", 0, `"lid": 33`, `"port_state": "Armed"`)
		})
	})
}

func TestLabIbportstateGuards(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		const command = "ibkit ibportstate -C ibsim0 -P 1 -D "
		for _, args := range []string{"17 5x disable", "17 256 disable", "17 5 disable speed 1x", "17 5 mtu 1 mtu 2", "17 5 espeed 64", "0,1 5 disable"} {
			l.Expect("ibportstate "+args, 255)
		}
		if sent := l.Trace(); len(sent) > 0 {
			t.Errorf("bad command lines sent %v", sent)
		}
		l.Expect("ibportstate 17 9 disable", 255, "its last port is 8")
		l.Expect("ibportstate 7 1 disable", 255, "only way", "leaf001", command+"0,1 3 disable")
		l.Expect("ibportstate 7 0 off --json", 255, `"kind":"refused"`)
		l.Expect("ibportstate 17 2 disable", 255, "node0002", command+"0 1 disable")
		l.Expect("ibportstate -D 0,1,5,1 2 disable", 255, "only way")
		l.Expect("ibportstate 17 0 disable", 255, "management port")
		l.Expect("ibportstate 7 1 width 8", 255, "no width or no speed in common")

		l.Expect("ibportstate --dry-run 7 1 disable", 0, "would be refused", "Hosts cut off: 1", "not possible")
		l.Expect("ibportstate --dry-run 17 3 disable", 0, "LinkUp -> Disabled", "Hosts cut off: 1\n  \"node0003 HCA-1\"", command+"0,1 3 enable")
		l.Expect("ibportstate --dry-run -D 0,1,5 1 disable"+smpNames, 0, "Hosts cut off: 0", `3 of 4 on "first leaf"`, command+"0,1,6,2,5 1 enable")
		l.Expect("ibportstate --dry-run 17 5 disable --json", 0, `"remaining": 3`, `"old": "LinkUp"`, `"new": "Disabled"`, `"after": null`)
		l.Expect("ibportstate --dry-run 7 1 width 255 mtu 2 smlid 3 --json", 0, `"master_sm_lid"`, `"new": 512`, `"12x"`)
		if r := l.Expect("ibportstate --dry-run 7 1 mkey 0xabcdef", 0, "Mkey:"); strings.Contains(r.Stdout+l.Ours("ibportstate --dry-run 7 1 mkey 0xabcdef --json").Stdout, "abcdef") {
			t.Error("a dry run shows the key")
		}
		smpExpectNoSets(l)

		l.Expect("ibportstate 17 4 disable", 0, "Disabled")
		if sent := l.Trace(); len(sent) != 8 {
			t.Errorf("disabling a near end took %d requests, so it swept the fabric", len(sent))
		}
		l.Expect("ibportstate 17 4 on", 0, "After PortInfo set")
		l.Expect("ibportstate -D 0,1,5 1 disable", 0, "After PortInfo set", command+"0,1,6,2,5 1 enable")
		l.Expect("smpquery -D pi 0,1,6,2,5 1 --json", 0, `"phys_state": "Disabled"`)

		l.Console(`Unlink "S-0002c903000000f0"[5]`, `Unlink "S-0002c903000000f0"[6]`, `Unlink "S-0002c903000000f0"[7]`)
		l.Expect("ibportstate --dry-run -D 0,1,8 3 disable", 0, "Hosts cut off: 4", "node0012", "0 of 1")
		l.Expect("ibportstate -D 0,1,8,3 8 disable", 255, "spine004", command+"0,1,8 3 disable")
		l.Expect("ibportstate -D 0,1,8,3 8 disable --force", 255, "Disable may be irreversible", "the change may have been made")
	})
}
