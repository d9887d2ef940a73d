package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
)

func TestAReportOfLinksKeepsPlanesAndDirectorsSound(t *testing.T) {
	for _, shape := range []fabrictest.Shape{fabrictest.Planes, fabrictest.RailsOfPlanes, fabrictest.Directors} {
		site := fabrictest.Generate(shape, 1)
		for _, line := range []string{"iblinkinfo", "iblinkinfo -l", "ibnetdiscover -p"} {
			report := fileWith(t, labtest.InProcess(site, line).Stdout)
			if r := labtest.InProcess(site, "diff "+report); r.Status != 0 {
				t.Errorf("%v, %s:\n%s%s", shape, line, r.Stdout, r.Stderr)
			}
			r := labtest.InProcess(site, "check --from "+report)
			if !strings.Contains(r.Stdout, "no fault found") {
				t.Errorf("%v, %s:\n%s%s", shape, line, r.Stdout, r.Stderr)
			}
		}
	}
}
