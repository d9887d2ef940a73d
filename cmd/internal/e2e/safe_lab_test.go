//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestLabSafeChanges(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		for _, change := range []string{"17 1 disable", "17 1 down", "17 1 reset", "17 1 width 8", "1 1 off", "1 1 lid 200"} {
			l.Expect("ibportstate "+change, 255, "only subnet manager")
		}
		l.Expect("ibportstate 7 1 lid 17", 255, "LID 17 is in use", "leaf001")
		l.Expect("ibportstate 17 0 lmc 1", 255, "is in use")
		smpExpectNoSets(l)
		_, undo, _ := strings.Cut(l.Expect("ibportstate 17 3 disable", 0).Stderr, "to undo: ")
		l.Must(undo)
		l.Expect("smpquery pi 17 3 --json", 0, `"phys_state": "Polling"`)
	})
}

func TestLabSafeClearingReadsBack(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-patch 04:001d:16:0000ff"}, func(l *labtest.Lab) {
		l.Expect("perfquery -R -x 17 3", 0, "port 3: PortRcvData did not clear")
		l.Expect("ibqueryerrors -K --counters --switch", 0, "did not clear: PortRcvData")
		l.Console(`PerformanceSet "S-0002c903000000d0"[3] PortCounters.SymbolErrorCounter=7`)
		for _, line := range []string{"perfquery -R 17 3", "perfquery -R -x 17 3 1", "perfquery -r -a -l 17", "ibqueryerrors -k -s PortXmitWait"} {
			if r := l.Ours(line); r.Stderr != "" {
				t.Errorf("%s warns: %s", line, r.Stderr)
			}
		}
	})
}

func TestLabSafeScrapeOfFailedDetails(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		l.Must("kill -STOP $(cat $LAB_RUN/opensm.pid) && ibkit ibportstate --force -D 0,1,5,2,1 1 lid 7")
		l.Console(`PerformanceSet "S-0002c903000000d0"[3] PortCounters.PortXmitDiscards=9`, `Error "S-0002c903000000d0" 100 22`)
		r := l.Expect(scraperLine, 1, "PortXmitDiscardDetails query failed on leaf001, Lid 17 port 3", "Lid 7 port 1")
		wantScraped(t, r.Stderr)
		if strings.Contains(r.Stderr, "port 0") {
			t.Errorf("port 0 stands for another:\n%s", r.Stderr)
		}
	})
}

func TestLabSafeProcess(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		log := l.Must("cd $SCRATCH; echo first >log; { ibkit topology --output /dev/stdout; echo last; } >>log; cat log")
		if !strings.HasPrefix(log, "first\nSwitchName=") || !strings.HasSuffix(log, "\nlast\n") {
			t.Errorf("the log holds %q", log)
		}
		l.Must("ibkit snapshot /dev/stdout | ibkit ibhosts --from -")
		for _, line := range []string{
			"check --plan", "check --from", "check --since", "check --settings", "ibhosts", "iblinkinfo --load-cache", "iblinkinfo --diff",
			"check_lft_balance -l", "ibtracert --ports-file", "ibqueryerrors --threshold-file", "smpquery ni 1 -z", "ibhosts --node-name-map",
		} {
			r := l.Shell("ulimit -v 2000000; ibkit " + line + " /dev/zero")
			if !strings.Contains(r.Stderr, "/dev/zero") || strings.Contains(r.Stderr, "goroutine") {
				t.Errorf("%s /dev/zero: %.300s", line, r.Stderr)
			}
		}
		for _, line := range []string{
			"yes vendid=0x2c9 | ibkit check --from -", "yes | ibkit check --plan /dev/stdin", "ibkit check --plan $SCRATCH/large",
		} {
			r := l.Shell("truncate -s 250M $SCRATCH/large; ulimit -v 2000000; " + line)
			if !strings.Contains(r.Stderr, "larger than the limit") {
				t.Errorf("%s: %.300s", line, r.Stderr)
			}
		}
		// The writer's open returns once ibkit is reading, and so has set up its signals.
		r := l.Shell("cd $SCRATCH; mkfifo pipe; ibkit check --json --plan pipe & exec 3>pipe; kill $!; wait $!")
		if r.Status != 130 || !strings.Contains(r.Stdout, `"interrupted"`) {
			t.Errorf("after SIGTERM: %+v", r)
		}
	})
}
