package e2e

import (
	"runtime"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
)

// A recording is read and judged by all processors at once.
func TestTheNumberOfProcessorsChangesNoResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, line := range []string{"check -v --demo", "ibqueryerrors --data --demo", "dump_fts --demo", "iblinkinfo --demo"} {
		runtime.GOMAXPROCS(1)
		want := labtest.InProcess(fabrictest.FatTree(fabrictest.Options{}), line)
		for _, processors := range []int{2, 7} {
			runtime.GOMAXPROCS(processors)
			if got := labtest.InProcess(fabrictest.FatTree(fabrictest.Options{}), line); got != want || got.Stdout == "" {
				t.Errorf("%s on %d processors gives\n%v\nand on one\n%v", line, processors, got, want)
			}
		}
	}
}
