package e2e

import (
	"regexp"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

const scraperLine = "ibqueryerrors --verbose --details --suppress-common --data --report-port --switch --ca"

// wantScraped fails for a line of standard error on which infiniband-exporter would fail its scrape.
func wantScraped(t *testing.T, stderr string) {
	t.Helper()
	known := regexp.MustCompile(`^(src/query_smp\.c:\d+; umad \(DR path .* Attr .*\) bad status \d+; |ibwarn: \[\d+\] (` +
		`_do_madrpc: recv failed: \w|mad_rpc: _do_madrpc failed; dport \(Lid \d+\)|` +
		`(query_and_dump|query_cap_mask|print_errors): \w+ query failed on .*, Lid \d+ port \d+))`)
	for line := range strings.Lines(stderr) {
		if !known.MatchString(line) {
			t.Errorf("the exporter does not know %q", line)
		}
	}
}

func TestTroubleInTheFabricFailsNoScrape(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 32, Samples: 1})
	for _, host := range tree.Hosts[8:] { // more than are listed for a person
		host.Port(1).Info.LID = 0
	}
	tree.Hosts[1].Port(1).Info.LID = tree.Hosts[2].Port(1).Info.LID
	tree.Hosts[3].Info.NodeGUID = tree.Hosts[4].GUID()
	tree.Silence(tree.Hosts[5])
	tree.Count(tree.Leaves[0].Port(5), 0, func(c *mad.PortCountersExtended) { c.PortRcvErrors = 3 })
	r := labtest.InProcess(tree, scraperLine)
	wantScraped(t, r.Stderr)
	for _, want := range []string{"on node0032 HCA-1, Lid 0 port 1", "on node0002 HCA-1, Lid 3 port 1", "warning; ", "bad status 110"} {
		if !strings.Contains(r.Stderr, want) {
			t.Errorf("no %q in:\n%s", want, r.Stderr)
		}
	}
	if !regexp.MustCompile(`PortRcvErrorDetails query failed on leaf001, Lid \d+ port 5`).MatchString(r.Stderr) {
		t.Errorf("the failed query for details is not named by its port:\n%s", r.Stderr)
	}
}
