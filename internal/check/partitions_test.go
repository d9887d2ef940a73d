package check

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// managedRig has partitions, lanes and a broadcast group. Its routes stay as they are planted.
func managedRig() *rig {
	r := newRig(32)
	r.Manage()
	r.staleRoutes = true
	return r
}

// checkHosts checks the rig for a job.
func (r *rig) checkHosts(t *testing.T, hosts ...string) *report.Report {
	t.Helper()
	client, f := r.discover(t)
	o, err := Gather(t.Context(), client, f, r.scope)
	if err != nil {
		t.Fatal(err)
	}
	options := r.options
	if options.Job, err = FindJob(f, nil, hosts); err != nil {
		t.Fatal(err)
	}
	return withoutStandbyNote(Judge(o, options))
}

// plantInManaged checks that each case gives its one finding.
func plantInManaged(t *testing.T, cases []planted) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := managedRig()
			c.plant(r)
			if c.kind == "" {
				wantNothing(t, r.check(t))
			} else {
				wantOnly(t, r.check(t), c.severity, c.kind, c.text)
			}
		})
	}
}

const compute, storage, limited mad.PKey = 0x8001, 0x8002, mad.DefaultLimitedPKey

func TestPartitions(t *testing.T) {
	plantInManaged(t, []planted{
		{"the switch drops a partition", 0, func(r *rig) {
			r.SetPKeys(r.Hosts[6].Port(1), mad.DefaultPKey, compute)
		}, report.Error, "partition_mismatch", "drops the adapter's packets in partition 0x0001 (full)"},
		{"adapters lack a partition", 0, func(r *rig) {
			for _, host := range r.Hosts[4:20] {
				r.SetPKeys(host.Port(1).Peer, mad.DefaultPKey, compute)
			}
		}, report.Warning, "partition_mismatch", "the adapter lacks partition 0x0001 (full)"},
		{"a switch port that does not enforce", 0, func(r *rig) {
			port := r.Hosts[6].Port(1).Peer
			r.SetPKeys(port, compute)
			port.Info.PartitionEnforcementInbound, port.Info.PartitionEnforcementOutbound = false, false
		}, 0, "", ""},
		{"an adapter's table is empty", 0, func(r *rig) {
			r.SetPKeys(r.Hosts[6].Port(1))
		}, report.Error, "partition_mismatch", "no partition in which it can talk"},
		{"alone in a partition", 0, func(r *rig) {
			r.SetPartitions(r.Hosts[6].Port(1), compute)
		}, report.Error, "no_shared_partition", "node0007 HCA-1[1]: shares no partition"},
		{"violations rise", 0, func(r *rig) {
			r.CountViolations(r.Hosts[6].Port(1), 5, 50)
			r.CountViolations(r.Hosts[9].Port(1), 1, 10)
		}, report.Warning, "pkey_violations", "50 P_Key violations at node0007 HCA-1[1], 45 of them new"},
		{"old violations", 0, func(r *rig) {
			r.CountViolations(r.Hosts[6].Port(1), 500, 500)
		}, report.Info, "pkey_violations", "no new drops were seen"},
		{"one new violation", 0, func(r *rig) {
			r.CountViolations(r.Hosts[6].Port(1), 500, 501)
		}, report.Info, "pkey_violations", "only a few are new"},
		{"a full counter", 0, func(r *rig) {
			r.CountViolations(r.Hosts[6].Port(1), 65535, 65535)
		}, report.Info, "pkey_violations", "cannot show whether they still are"},
		{"violations of a mismatch", 0, func(r *rig) {
			r.SetPKeys(r.Hosts[6].Port(1).Peer, mad.DefaultPKey, compute)
			r.CountViolations(r.Hosts[6].Port(1), 5, 50)
		}, report.Warning, "partition_mismatch", "45 of them new"},
	})
}

// tenants gives eight hosts a rail for computing and one for storage. The first host serves the storage.
func tenants() (*rig, []string) {
	r := managedRig()
	var names []string
	r.SetPartitions(r.Hosts[0].Port(1), mad.DefaultPKey, storage)
	for i := range 8 {
		names = append(names, fmt.Sprint("gpu", i))
		rename(r.Hosts[8+i], names[i]+" mlx5_0")
		rename(r.Hosts[16+i], names[i]+" mlx5_1")
		r.SetPartitions(r.Hosts[8+i].Port(1), limited, compute)
		r.SetPartitions(r.Hosts[16+i].Port(1), limited, storage.Partition())
	}
	return r, names
}

func TestPartitionsOfAJob(t *testing.T) {
	r, job := tenants()
	wantNothing(t, r.checkHosts(t, job...))

	r.SetPartitions(r.Hosts[11].Port(1), limited)
	wantNothing(t, r.check(t))
	wantNothing(t, r.checkHosts(t, job[:3]...))
	wantOnly(t, r.checkHosts(t, job...), report.Error, "no_shared_partition",
		"gpu3: shares no partition with the other hosts", "gpu[0-2,4-7]: 0x0001 (full)", r.Hosts[11].Port(1).GUID.String())

	// Now its other adapter can talk to the hosts, but the rail is still broken.
	r.SetPartitions(r.Hosts[19].Port(1), limited, storage)
	wantOnly(t, r.checkHosts(t, job...), report.Error, "no_shared_partition", "gpu3 mlx5_0: shares no partition with mlx5_0 of the other hosts")
	wantOnly(t, r.checkHosts(t, "gpu2", "gpu3"), report.Error, "no_shared_partition", "gpu3 mlx5_0: shares no partition")
}

// live hides that its answers are recorded.
type live struct{ umad.Transport }

func TestALimitedMemberAsksOnlyThoseThatCanAnswer(t *testing.T) {
	r := managedRig()
	deaf := map[*fabric.Node]bool{}
	for _, host := range r.Hosts[:10] {
		r.SetPartitions(host.Port(1), limited)
		deaf[host] = host != r.Hosts[0]
		if deaf[host] {
			r.Put(host, replay.KeyOf(host.Port(1), mad.Kind{Class: mad.ClassPerformance, ID: mad.ClassPortInfoID}, 0, nil, 0), replay.Answer{Silent: true})
		}
	}
	recorded, f := r.discover(t)
	transport, err := r.Connect(recorded.Port())
	if err != nil {
		t.Fatal(err)
	}
	client := umad.NewClient(live{transport}, recorded.Port(), umad.Config{})
	defer client.Close()
	for _, client := range []*umad.Client{client, recorded} {
		scope := Scope{Options: fabric.Options{Observe: func(n *fabric.Node, q fabric.Question, _ umad.Reply, _ error) {
			class := q.Request.Kind.Class
			if deaf[r.Fabric.Node(n.GUID())] && !class.SMP() && !client.Recorded() {
				t.Errorf("%s was asked in class %#x", n, class)
			}
		}}}
		o, err := Gather(t.Context(), client, f, scope)
		if err != nil {
			t.Fatal(err)
		}
		got := withoutStandbyNote(Judge(o, Options{}))
		wantNothing(t, got)
		text := textOf(got)
		if got.Verdict != report.Unsure || len(got.Coverage.Gaps) > 0 || strings.Count(text, "limited member") != 1 || !strings.Contains(text, "9 nodes") {
			t.Error(text)
		}
	}
}

func TestManagedSitesAreSound(t *testing.T) {
	for shape := range fabrictest.Shapes {
		site := fabrictest.Generate(shape, 1)
		site.Manage()
		got := (&rig{Tree: site.Tree, staleRoutes: true}).check(t)
		for _, skip := range got.Coverage.Skipped {
			if skip.Check == topicPartitions || skip.Check == topicMulticast || skip.Check == levelsRule.Topic {
				t.Errorf("%s: %+v", shape, skip)
			}
		}
		if got.Verdict != report.Healthy {
			t.Errorf("%s:\n%s", shape, textOf(got))
		}
	}
}
