package check

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/cables"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// checkJob does what 'check --hosts' does, and returns the ports whose counters it asked for.
func (r *rig) checkJob(t *testing.T, hosts ...string) (*report.Report, map[*fabric.Port]bool) {
	t.Helper()
	client, f := r.discover(t)
	job, err := FindJob(f, nil, hosts)
	if err != nil {
		t.Fatal(err)
	}
	asked := map[*fabric.Port]bool{}
	r.scope.Observe = func(_ *fabric.Node, q fabric.Question, _ umad.Reply, _ error) {
		if q.Request.Kind.Class == mad.ClassPerformance && q.Port.Peer != nil {
			asked[q.Port] = true
		}
	}
	r.scope.Job, r.options.Job, r.options.StaticRoutes, r.scope.Plan = job, job, r.scope.StaticRoutes, r.options.Plan
	o, err := Gather(t.Context(), client, f, r.scope)
	if err != nil {
		t.Fatal(err)
	}
	return withoutStandbyNote(Judge(o, r.options)), asked
}

func routedRig() *rig {
	r := newRig(32)
	r.Fabric.Index()
	fabrictest.Route(r.Fabric)
	return r
}

func TestAJobReadsOnlyTheCountersOnItsPaths(t *testing.T) {
	const all = 2 * (32 + 8*4)
	for name, c := range map[string]struct {
		other  string
		static bool
		cables int
	}{
		"on one leaf":                    {"node0002", false, 2},
		"on two leaves":                  {"node0005", false, 2 + 2*4},
		"on two leaves, by their tables": {"node0005", true, 2 + 2},
	} {
		r := routedRig()
		r.scope.StaticRoutes = c.static
		rep, asked := r.checkJob(t, "node0001", c.other)
		got, want := rep.Coverage, 2*c.cables
		if len(asked) != want || got.PortsRead != want || got.PortsKnown != want || got.PortsOffPaths != all-want {
			t.Errorf("%s: %d ports were asked, want %d; %+v", name, len(asked), want, got)
		}
		if text := textOf(rep); rep.Verdict != report.Healthy || !strings.Contains(text, "ports outside their paths") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestAJobFindsErrorsOnEachShortestPath(t *testing.T) {
	for spine := range 4 {
		r := routedRig()
		r.raise(func(c *counters) { c.SymbolErrorCounter = 5000 }, r.Spines[spine].Port(2), r.Spines[spine].Port(3))
		rep, _ := r.checkJob(t, "node0001", "node0005")
		if len(rep.Findings) != 1 || !strings.HasPrefix(rep.Findings[0].Subject, "leaf002") {
			t.Errorf("spine %d: %s", spine, ranking(rep))
		}
	}
}

func TestAJobComparesALinkThatWentDownWithLinksOffItsPaths(t *testing.T) {
	wentDown := func(c *counters) { c.LinkDownedCounter = 40 }
	for allLinks, want := range map[bool]report.Verdict{false: report.Faulty, true: report.Healthy} {
		r := routedRig()
		for _, spine := range r.Spines {
			r.always(wentDown, spine.Port(1))
			for p := range spine.Ports() {
				if allLinks && p.Peer != nil {
					r.always(wentDown, p)
				}
			}
			if !allLinks {
				break
			}
		}
		r.scope.StaticRoutes = allLinks
		if rep, _ := r.checkJob(t, "node0001", "node0005"); rep.Verdict != want {
			t.Errorf("all links went down: %t\n%s", allLinks, textOf(rep))
		}
	}
}

func TestAJobDoesNotReadCountersAtASharedLID(t *testing.T) {
	r := routedRig()
	r.Hosts[20].Port(1).Info.LID = r.Hosts[4].Port(1).LID()
	_, asked := r.checkJob(t, "node0001", "node0005")
	for p := range asked {
		if p.Node.GUID() == r.Hosts[4].GUID() {
			t.Error("its counters may be those of the other host")
		}
	}
	if len(asked) == 0 {
		t.Error("nothing was read")
	}
}

func TestAJobUnderstandsTheCageLabelsOfAPlan(t *testing.T) {
	const tellsItsLabels = 0xd2f4
	r := routedRig()
	withRegisters(tellsItsLabels, func(*rig) {})(r)
	r.options.Plan = planOf(r.Fabric)
	for i := range r.options.Plan {
		for _, end := range []*cables.End{&r.options.Plan[i].A, &r.options.Plan[i].B} {
			if strings.HasPrefix(end.Name, "leaf") {
				end.Cage, end.Port = fmt.Sprintf("%d/%d", (end.Port+1)/2, 2-end.Port%2), 0
			}
		}
	}
	if rep := r.check(t); rep.Verdict != report.Healthy {
		t.Fatalf("the whole fabric:\n%s", textOf(rep))
	}
	if rep, _ := r.checkJob(t, "node0001", "node0005"); rep.Verdict != report.Healthy {
		t.Error(textOf(rep))
	}
}

func TestAJobReadsThePortOfASilentHost(t *testing.T) {
	r := routedRig()
	r.raise(func(c *counters) { c.SymbolErrorCounter = 5000 }, r.Hosts[4].Port(1).Peer)
	r.Silence(r.Hosts[4])
	rep, _ := r.checkJob(t, "node0001", "node0005")
	if text := textOf(rep); !strings.Contains(text, "symbol errors") || !strings.Contains(text, "3 of 4 ports read") {
		t.Error(text)
	}
}

func TestAJobDoesNotBlameASwitchWhoseOtherPortsItLeftOut(t *testing.T) {
	r := routedRig()
	r.waitFor(0.5, r.Hosts[0].Port(1))
	r.waitFor(0.5, r.Leaves[0].Port(3))
	rep, _ := r.checkJob(t, "node0001", "node0002")
	wantOnly(t, rep, report.Info, "congestion", "without --hosts")
	if text := textOf(rep); strings.Contains(text, "receiver") {
		t.Error(text)
	}
}
