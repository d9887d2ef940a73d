package check

import (
	"fmt"
	"testing"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

// twoDomains has gpu01.east and gpu01.west on different leaves.
func twoDomains() *rig {
	r := newRig(32)
	rename(r.Hosts[5], "gpu01.east.example HCA-1")
	rename(r.Hosts[9], "gpu01.west.example HCA-1")
	return r
}

func TestFaultsOfHostsOfTwoDomainsAreNotFolded(t *testing.T) {
	r := twoDomains()
	setRate(r.Hosts[5].Port(1), mad.Width1x, mad.HDR)
	setRate(r.Hosts[9].Port(1), mad.Width1x, mad.HDR)
	if got := r.check(t); len(got.Findings) != 2 {
		t.Error(textOf(got))
	}
}

func TestHostsOfTwoDomainsDoNotPoolTheirPorts(t *testing.T) {
	got := Judge(&Observations{Fabric: twoDomains().Fabric}, Options{Expected: &Expectation{Ports: 2}})
	short := 0
	for _, f := range got.Findings {
		if f.Kind == report.MissingAdapter {
			short++
		}
	}
	if short != 32 {
		t.Error(textOf(got))
	}
}

func TestAJobTellsHostsOfTwoDomainsApart(t *testing.T) {
	r := twoDomains()
	rename(r.Hosts[12], "gpu02.east.example HCA-1")
	for list, want := range map[string]string{
		"gpu01.east.example": "1 1 []", "GPU01.west": "1 1 []", "gpu01": "2 2 []", "gpu01,gpu01.east": "2 2 []",
		"gpu01.east.example,gpu01.west.example": "2 2 []", "gpu01.north,node0001": "1 1 [gpu01.north]",
		"gpu02.ib": "1 1 []", "gpu02.east,gpu02.west": "1 1 [gpu02.west]",
	} {
		got := judgeJob(t, &Observations{Fabric: r.Fabric}, list)
		var missing []string
		for _, f := range got.Findings {
			if f.Kind == MissingHost {
				missing = append(missing, f.Subject)
			}
		}
		if got := fmt.Sprint(got.Focus.Hosts, got.Focus.Ports, missing); got != want {
			t.Errorf("%s: got %s, want %s", list, got, want)
		}
	}
}

func TestAHostThatTheNameMapRenamesLacksItsAdapterOnce(t *testing.T) {
	r := newRig(32)
	r.rail()
	r.options.Names = namemap.Map{}
	for _, n := range r.Hosts {
		r.options.Names[n.GUID()] = "rack1-" + n.Name()
	}
	r.powerOff(r.Hosts[21])
	if got := r.check(t); lists.Count(got.Findings, func(f *report.Finding) bool { return f.Kind == report.MissingAdapter }) != 1 {
		t.Error(textOf(got))
	}
}
