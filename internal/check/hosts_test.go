package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

func judgeJob(t *testing.T, o *Observations, list string) *report.Report {
	t.Helper()
	hosts, err := hostlist.Expand(list)
	if err != nil {
		t.Fatal(err)
	}
	job, err := FindJob(o.Fabric, nil, hosts)
	if err != nil {
		t.Fatal(err)
	}
	return Judge(o, Options{Job: job})
}

func holdInInit(ports ...*fabric.Port) {
	for _, p := range ports {
		p.Info.PortState, p.Peer.Info.PortState = mad.PortInit, mad.PortInit
	}
}

func ranking(r *report.Report) string {
	return strings.Join(lists.Map(r.Findings, func(f *report.Finding) string {
		if f.Pairs == nil {
			return fmt.Sprint(f.Kind.Name, " ", f.Subject)
		}
		return fmt.Sprint(f.Kind.Name, " ", f.Subject, " ", *f.Pairs)
	}), "; ")
}

func TestAJobSeesALostLinkThatItsRoutesLeadInto(t *testing.T) {
	tree := routedTree()
	tree.Unplug(tree.Leaves[0].Port(5))
	o := &Observations{Fabric: tree.Fabric, Routed: true}
	if got := ranking(judgeJob(t, o, "node[0001,0005]")); got != "missing_uplinks leaf001 2" {
		t.Error(got)
	}
}

func TestAJobSeesItsOwnFindingsByPairs(t *testing.T) {
	tree := routedTree()
	holdInInit(tree.Leaves[0].Port(5), tree.Leaves[5].Port(5), tree.Leaves[1].Port(1), tree.Leaves[6].Port(1))
	setRoute(tree.Leaves[0], tree.Hosts[5], mad.NoRoute)
	setRoute(tree.Leaves[0], tree.Hosts[30], mad.NoRoute)
	rep := judgeJob(t, &Observations{Fabric: tree.Fabric, Routed: true}, "node[0001-0008]")
	want := "link_stuck leaf002[1] - node0005 HCA-1[1] 14; link_stuck leaf001[5] - spine001[1] 7; unreachable leaf001 4"
	if got := ranking(rep); got != want || rep.Focus.Pairs != 56 || rep.Focus.Elsewhere != 2 {
		t.Errorf("got %s, among %v\nwant %s", got, rep.Focus, want)
	}
}

func TestAJobOfOneHostSeesItsOwnCable(t *testing.T) {
	tree := routedTree()
	holdInInit(tree.Leaves[1].Port(1), tree.Leaves[1].Port(2))
	if got := ranking(judgeJob(t, &Observations{Fabric: tree.Fabric, Routed: true}, "NODE0005.example.org")); got != "link_stuck leaf002[1] - node0005 HCA-1[1]" {
		t.Error(got)
	}
}

func TestWithoutTablesAJobSeesEveryLinkBetweenSwitches(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 32, Unrouted: true})
	holdInInit(tree.Leaves[5].Port(5), tree.Leaves[6].Port(1))
	if got := ranking(judgeJob(t, &Observations{Fabric: tree.Fabric}, "node[0001-0008]")); got != "link_stuck leaf006[5] - spine001[6]" {
		t.Error(got)
	}
}

func TestAJobMissesHostsAndAdapters(t *testing.T) {
	tree := routedTree()
	names := namemap.Map{}
	for i, n := range tree.Hosts[:7] {
		names[n.GUID()] = fmt.Sprintf("gpu%d mlx5_%d", i/2, i%2)
	}
	for list, want := range map[string]string{"gpu[0-2]": "", "gpu[0-3]": "missing_adapter gpu3 12", "gpu[0-1,8-9]": "missing_host gpu[8-9]"} {
		hosts, _ := hostlist.Expand(list)
		job, err := FindJob(tree.Fabric, names, hosts)
		if err != nil {
			t.Fatal(err)
		}
		if got := ranking(Judge(&Observations{Fabric: tree.Fabric, Routed: true}, Options{Names: names, Job: job})); got != want {
			t.Errorf("%s: %s", list, got)
		}
	}
	_, err := FindJob(tree.Fabric, nil, slices.Repeat([]string{"gpu1"}, 2))
	if !errors.Is(err, fault.NotFound) || !strings.Contains(fault.AdviceOf(err), "node0001") {
		t.Errorf("no host at all: %v", err)
	}
}

func TestAJobFeelsAMissingUplinkOfItsLeaves(t *testing.T) {
	tree := routedTree()
	tree.Unplug(tree.Leaves[0].Port(5))
	fabrictest.Route(tree.Fabric)
	for list, want := range map[string]string{"node[0001-0008]": "missing_uplinks leaf001 32", "node[0001-0004]": "", "node[0005-0032]": ""} {
		if got := ranking(judgeJob(t, &Observations{Fabric: tree.Fabric, Routed: true}, list)); got != want {
			t.Errorf("%s: %s", list, got)
		}
	}
}

func TestAJobFeelsOnlyTheLossesOfItsOwnLeaves(t *testing.T) {
	for name, c := range map[string]struct {
		lose func(*rig)
		want string
	}{
		"its uplink":            {func(r *rig) { r.Unplug(r.Leaves[0].Port(5)) }, "missing_cable leaf001[5] - spine001[1] 32"},
		"another leaf's uplink": {func(r *rig) { r.Unplug(r.Leaves[5].Port(5)) }, ""},
		"its uplink, disabled":  {func(r *rig) { r.disable(r.Spines[0].Port(1)) }, "port_disabled spine001[1] 32"},
		"another's, disabled":   {func(r *rig) { r.disable(r.Spines[0].Port(6)) }, ""},
		"a spine":               {func(r *rig) { r.powerOff(r.Spines[3]) }, "missing_node spine004 32"},
		"a leaf of other hosts": {func(r *rig) { r.powerOff(r.Leaves[5]) }, ""},
	} {
		r := newRig(32)
		r.snapshot(t)
		c.lose(r)
		fabrictest.Route(r.Fabric)
		client, f := r.discover(t)
		o, err := Gather(t.Context(), client, f, r.scope)
		if err != nil {
			t.Fatal(err)
		}
		if got := ranking(judgeJob(t, o, "node[0001-0008]")); got != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestAJobIsToldWhyItIsUnsureOrHasNoHost(t *testing.T) {
	r := newRig(32)
	r.Silence(r.Hosts[30])
	rename(r.Hosts[9], "gpu010 mlx5_0")
	var seen *Observations
	r.amend = func(o *Observations) { seen = o }
	if text := textOf(r.check(t)); strings.Contains(text, "unread") {
		t.Errorf("the finding already tells of it:\n%s", text)
	}
	r.options.Settings = mustParse(t, "silence silent_node")
	if rep := r.check(t); rep.Verdict != report.Unsure || !strings.Contains(textOf(rep), "unread   NodeInfo of the node behind leaf008[3]: no answer") {
		t.Error(textOf(rep))
	}
	if text := textOf(judgeJob(t, seen, "gpu[1-4]")); !strings.Contains(text, "names such as gpu010") {
		t.Error(text)
	}
}
