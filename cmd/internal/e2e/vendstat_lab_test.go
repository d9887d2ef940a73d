//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// vendstatWire gives noise, but for a device ID and a PSID that ends, and three counter groups.
func vendstatWire(device string) string {
	return noiseOn("0a", "01 17 50 90 91") + " -patch 0a:17:10:" + device + " -patch 0a:17:56:4d545f3030363300 -patch 0a:90:11:0300000000"
}

func TestLabVendstat(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: vendstatWire("b924")}, func(l *labtest.Lab) {
		for _, args := range []string{
			"-N", "-N 3", "-w 3", "--N --w " + perfLeaf, "-i", "-i 3 5", "-R f0014 3", "-R 0x10,ff00 --Read 20 3", "-N 3 -L -P 1 -t 500 -Y 0 -e -s 1",
			"3", "-R zz 3", "-W 1 3", "-c 1 3", "-t 50 -N 999", "-h", "-V",
		} {
			l.Same("vendstat " + args)
		}
		l.Expect("vendstat -Nw 3 --json", 0, `"psid": "MT_0063"`, `"port_xmit_wait"`)
		l.Expect("vendstat -W 10,2 3 --dry-run", 0, "Would write config space record at 0x10: 0x2 under mask 0xffffffff")
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("queries sent Sets: %v", sets)
		}
		sameSets(l, "0a", "vendstat -c 2,8 3 12", "")
		sameSets(l, "0a", "vendstat -W f0014,1234 -W 0x20,ab,ff 3", " --force")
		l.Same("vendstat -c 0,1 3 1")
		if got, want := l.Ours("vendstat --force -R 5 -W 1,2 3").Stdout, l.Ref("vendstat -R 5 -W 1,2 3").Stdout; got != want {
			t.Errorf("-W: %s", labtest.Diff(got, want))
		}
		refusedUnsent(l, 255, "vendstat -W 1,2 3", "vendstat -i -c 0,1 3", "vendstat -i 3 1x")
		refusedUnsent(l, 2, "vendstat --force -W 1,2z 3", "vendstat -c 0,256 3", "vendstat 3"+strings.Repeat(" -R 1", 19))
	})
}

func TestLabVendstatFirmware(t *testing.T) {
	const version = " -patch 0a:17:76:0000001b000007da000017d6"
	t.Run("quantum", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Wire: vendstatWire("d2f0") + version}, func(l *labtest.Lab) {
			l.Same("vendstat -N 3")
			l.Same("vendstat -N -w 3")
		})
	})
	t.Run("quantum2", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Wire: vendstatWire("d2f2") + version}, func(l *labtest.Lab) {
			l.Expect("vendstat -N 3", 0, "fw_version:  27.2010.6102\n")
		})
	})
}

func TestLabVendstatUnanswered(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		for _, args := range []string{"-i", "-c 0,1", "-R 1", "--force -W 1,2"} {
			if r := l.Expect("vendstat -t 50 999 "+args, 255, "no answer"); r.Stdout != "" {
				t.Errorf("%s printed %q", args, r.Stdout)
			}
		}
	})
}
