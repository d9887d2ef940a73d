//go:build lab

package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// The kernel has two adapters of 4x HDR, and without a subnet manager both stay in Init. They have no counters.
func TestLabCheckLocal(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
		wantOneFault(l, "--local -C vhca0", "link_stuck", "vhca0[1]", "Init")
		l.Must(`cd $SCRATCH && OSM_CACHE_DIR=. OSM_TMP_DIR=. timeout 200 opensm -o -f osm.log`)
		wantOneFault(l, "--local -C vhca0 --expect 1x400", "link_degraded", "4x HDR (200 Gb/s), expected 400")
		wantOneFault(l, "--local --expect 3x200", "missing_adapter", "it has 2 ports, expected 3")
		out := l.Must(`setpriv --reuid 65534 --regid 65534 --clear-groups ibkit check --local --expect 2x200; [ $? = 3 ]`)
		if !strings.Contains(out, "no fault found") || !strings.Contains(out, "counters: sysfs has none for vhca0[1] and vhca1[1]") {
			t.Errorf("without root: %s", out)
		}
	})
}
