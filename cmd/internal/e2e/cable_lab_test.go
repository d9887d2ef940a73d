//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestLabCable(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-registers " + labtest.Path(t, "lab/example.regs")}, func(l *labtest.Lab) {
		l.Expect("cable leaf001 2 --interval 10ms -t 5000", 0, "MT2117FT01234", "node0002", "Bad signal integrity",
			"reports that its own end was the cause")
		asked := map[string]bool{}
		for _, r := range l.Trace() {
			if r.Method == "02" {
				t.Errorf("sent %+v", r)
			}
			if r.Class == "04" || r.Class == "0a" {
				asked[r.To] = true
			}
		}
		if len(asked) != 2 {
			t.Errorf("counters or registers were read at %v", asked)
		}
		l.Expect("inventory --summary -t 5000", 0, "0000000063", "27.2012.1010")
		blinksAsMstregDoes(l)
	})
}

func blinksAsMstregDoes(l *labtest.Lab) {
	leaf := await(l.T, func() string { return l.Ours("cable leaf001 2 --interval 1ms -t 5000").Stdout }, `^address +LID (\d+)`)[1]
	l.Must(fmt.Sprintf("timeout 300 mst mstreg -d lid-%s -a %s --reg_name MLCR --indexes local_port=11,led_type=0,lp_msb=0,els_led_num=0 "+
		"--set beacon_duration=300 --yes", leaf, fewLayouts(l)))
	theirs := slices.DeleteFunc(l.Sets(), func(r labtest.Traced) bool { return r.Attribute != "ff52" })
	write := theirs[len(theirs)-1]

	l.Expect("cable 'leaf001[2]' --blink 5m --dry-run -t 5000", 0, "would blink for 300 s", write.Payload)
	l.Expect("cable leaf001 --blink 5m -t 5000", 3, "stands for 8 ports")
	if sets := l.Sets(); len(sets) > 0 {
		l.T.Errorf("sent %v", sets)
	}
	l.Expect("cable 'leaf001[2]' --blink 5m -t 5000", 0, "will blink for 300 s")
	if ours := l.Sets(); len(ours) != 1 || ours[0] != write {
		l.T.Errorf("we sent %v, mstreg %v", ours, write)
	}
}

func TestLabSoak(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		const counter = "PerformanceSet " + watchedLeaf + "[5] PortCounters.SymbolErrorCounter="
		l.Console(counter + "500")
		l.Expect("cable leaf001 5 --soak 1s -t 5000", 0, "passed", "symbol errors: 0, so the BER is below")

		failsOn := func(command, want string) {
			soak := startDaemon(l, "soak", "ibkit cable leaf001 5 --soak 1h -t 5000")
			await(t, soak.output, "soaking")
			l.Console(command)
			await(t, soak.output, "^failed .*"+want)
			if _ = soak.cmd.Wait(); soak.cmd.ProcessState.ExitCode() != 1 {
				t.Error(soak.cmd.ProcessState)
			}
			l.Must("rm " + soak.log)
		}
		failsOn(counter+"9000", "has errors")
		failsOn("Unlink "+watchedLeaf+"[5]", "went down")
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("sent %v", sets)
		}
	})
}
