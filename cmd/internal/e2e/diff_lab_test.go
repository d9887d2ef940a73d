//go:build lab

package e2e

import (
	"maps"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// diffSummary checks what diff counts, leaving out the switches that OpenSM chose to reroute.
func diffSummary(l *labtest.Lab, operands string, want map[string]int) {
	l.T.Helper()
	var result struct{ Summary map[string]int }
	r := l.JSON("diff "+operands, &result)
	delete(result.Summary, "routes_changed")
	if !maps.Equal(result.Summary, want) || r.Status != min(len(want), 1) {
		l.T.Errorf("diff %s: exit status %d, want %v:\n%s", operands, r.Status, want, l.Ours("diff "+operands).Stdout)
	}
}

func TestLabDiffLive(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-timeout 5ms"}, func(l *labtest.Lab) {
		l.Must(`cd $SCRATCH; ibkit snapshot old; ref ibnetdiscover --cache cache >listing; ref ibnetdiscover -g >grouped; ref ibnetdiscover -p >ports; gzip -k listing`)
		files := []string{"old", "cache", "listing", "grouped", "ports", "listing.gz"}
		for _, old := range files {
			l.Expect("diff $SCRATCH/"+old, 0, "No differences")
			for _, now := range files {
				diffSummary(l, "$SCRATCH/"+old+" $SCRATCH/"+now, nil)
			}
		}

		l.Console(`Unlink "S-0002c903000000e0"[6]`, `Unlink "S-0002c903000000f0"[4]`, `Unlink "S-0002c903000000f0"[1]`,
			`Link "S-0002c903000000f0"[4] "H-0002c90300000090"[1]`)
		l.Must(`for i in $(seq 100); do kill -HUP $(cat $LAB_RUN/opensm.pid); sleep .2; ref ibtracert 1 13 | grep -q '^.4. -> ca' && ! ref iblinkinfo | grep -q 'Init\|Armed' && exit; done; exit 1`)
		for _, old := range files[1:] {
			diffSummary(l, "$SCRATCH/"+old, map[string]int{"link_lost": 1, "node_gone": 1, "link_moved": 1})
		}
		l.Expect("diff $SCRATCH/old", 1, "leaf002[6] - spine002[2]", "node0012 HCA-1 at leaf003[4]", "node0009 HCA-1[1]: from leaf003[1] to leaf003[4]", "switches rerouted")

		l.Must(`kill -STOP $(cat $LAB_RUN/opensm.pid); ibkit snapshot -t 300 $SCRATCH/middle`)
		l.Console(`PerformanceSet "S-0002c903000000d0"[3] PortCounters.SymbolErrorCounter=7`, `Error "H-0002c90300000060" 100`)
		l.Expect("diff -t 300 $SCRATCH/middle", 1, "leaf001[3] (to node0003 HCA-1[1]): SymbolErrorCounter +7", "1 node silent", "node0006 HCA-1 at leaf002[2]")
		l.Expect("diff $SCRATCH/middle $SCRATCH/old", 1, "1 node added", "1 link gained", "since OLD was taken after NEW")

		l.Expect("diff $SCRATCH/missing", 2, "no such file")
		l.Console(`Unlink "S-0002c903000000d0"[2]`)
		l.Expect("diff -t 300 $SCRATCH/old", 2, "is down")
	})
}

// A second fabric, brought up from an edited listing, stands for the first after a repair.
func TestLabDiffRebuilt(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		l.Must(`cd $SCRATCH; ibkit snapshot old
			labd fattree | sed -e 's/2c9030000005/2c903000f005/g; s/node0006/renamed/' -e '/"H-0002c90300000070"\[1\]\|"S-0002c903000000e0"\[3\]/s/4xHDR/1xHDR/' >edited
			` + labtest.Path(t, "lab/run") + ` --topology edited --opensm '--lmc 1' -- ibkit snapshot new`)
		text := l.Expect("diff -v $SCRATCH/old $SCRATCH/new", 1, "node0005 HCA-1 at leaf002[1]: GUID 0x0002c90300000050 -> 0x0002c903000f0050",
			`"node0006 HCA-1" -> "renamed HCA-1"`, "node0007 HCA-1[1] - leaf002[3]: 4x HDR -> 1x HDR", "node0001 HCA-1[1]: LID 1 -> 2-3").Stdout
		if !strings.HasPrefix(text, "1 node replaced, 1 node renamed, 1 link slowed, ") {
			t.Errorf("got\n%s", text)
		}
	})
}
