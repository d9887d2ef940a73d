//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// perlScripts lets rdma-core's scripts find their module.
func perlScripts(l *labtest.Lab) {
	l.T.Setenv("PERL5LIB", strings.TrimSpace(l.Must(`dirname "$(find "$LAB_CACHE/rdma-core" /usr/share/perl5 -name IBswcountlimits.pm | head -n 1)"`)))
}

func TestLabRouteScripts(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: []string{"--fattree", "-hosts 60 -radix 16"}}, func(l *labtest.Lab) {
		perlScripts(l)
		const leaf = "0x0002c903000003d0"
		for _, args := range []string{leaf + " 9", leaf + " 1", "2C903000003D0 12"} {
			l.SameLive("ibfindnodesusing.pl -R " + args)
		}
		l.Expect("ibfindnodesusing leaf001 9", 0, `("leaf001" base)  ==>>`, "spine001")
		l.Expect("ibfindnodesusing leaf008 8", 1, "no cable")
		l.Expect("ibfindnodesusing 0x1234 1", 1, "no port has")
		l.SameLive("ibidsverify.pl -R")

		l.Must("ref dump_lfts.sh >$SCRATCH/tables && ref ibnetdiscover --cache $SCRATCH/cache")
		for _, flags := range []string{"", "-v", "-e", "-ev"} {
			want := l.SameLive("check_lft_balance.pl -l $SCRATCH/tables -i $SCRATCH/cache " + flags).Stdout
			if got := l.Ours("check_lft_balance " + flags).Stdout; len(got) != len(want) || flags == "" && !strings.Contains(got, "Unbalanced") {
				t.Errorf("live, %s gives\n%s\nbut from files\n%s", flags, got, want)
			}
		}
	})
}

func TestLabRouteScriptsWithFaults(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: []string{"--opensm", "-s 0"}}, func(l *labtest.Lab) {
		perlScripts(l)
		silent := "Error " + sweepID('H', 12)
		l.Console(silent + " 100")
		l.SameLive("ibidsverify.pl -R")
		l.SameLive("ibfindnodesusing.pl -R " + routesLeaf + " 8")
		if r := l.Expect("check_lft_balance -v", 0, `the node behind "leaf003"`); strings.Contains(r.Stdout, "Port 004: 0") {
			t.Errorf("the port of a silent host counts as an unused one:\n%s", r.Stdout)
		}

		// Routes still lead into the cable that is pulled.
		l.Must("kill -STOP $(cat $LAB_RUN/opensm.pid)")
		l.Console(silent+" 0", "Unlink "+sweepID('S', 14)+"[8]")
		l.Must("ref dump_lfts.sh >$SCRATCH/tables && ref ibnetdiscover --cache $SCRATCH/cache")
		l.SameLive("check_lft_balance.pl -v -l $SCRATCH/tables -i $SCRATCH/cache")
	})
}

func TestLabIbidsverify(t *testing.T) {
	for name, options := range map[string]labtest.Options{
		"none":  {Flags: []string{"--no-sm"}},
		"equal": {Wire: "-patch 01:0015:16:0007"},
	} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, options, func(l *labtest.Lab) {
				perlScripts(l)
				// Which port keeps a shared LID depends on the order of nodes.
				const tidy = ` | sed '/already/s/0x.*//' | sort; exit ${PIPESTATUS[0]}`
				if r := l.SameLive("ibidsverify.pl -R" + tidy); r.Status != 1 || strings.Count(r.Stdout, "\n") < 18 {
					t.Errorf("rdma-core gave %+v", r)
				}
			})
		})
	}
}
