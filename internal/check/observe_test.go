package check

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// observeLive checks a tree as if it were live. before sees each request, may change the tree, and says whether the
// request is lost. It returns the warnings and errors, and how many requests were sent.
func observeLive(t *testing.T, tree *fabrictest.Tree, before func(sent int, h mad.Header) (lost bool)) (kinds []string, sent int) {
	t.Helper()
	local := tree.Client(t).Port()
	recorded, err := tree.Connect(local)
	if err != nil {
		t.Fatal(err)
	}
	defer recorded.Close()
	client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		sent++
		h, _ := mad.Decode[mad.Header](p.MAD)
		// A recording answers by LID whatever became of the way there.
		cutOff := func() bool { return h.Class != mad.ClassSubnetDirected && tree.Fabric.Start.Peer == nil }
		if before(sent, h) || cutOff() || recorded.Send(p) != nil {
			p.Err = umad.ErrTimeout
			return []umad.Packet{p}
		}
		reply, _ := recorded.Receive()
		return []umad.Packet{reply}
	}), local, umad.Config{})
	defer client.Close()
	discover := func() (*fabric.Fabric, *Job, error) {
		f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
		return f, nil, err
	}
	o, err := Observe(t.Context(), client, discover, Scope{})
	if err != nil {
		t.Fatal(err)
	}
	faults := lists.Filter(Judge(o, Options{}).Findings, (*report.Finding).IsFault)
	return lists.Map(faults, func(f *report.Finding) string { return f.Kind.Name }), sent
}

func managedTree() *rig {
	r := newRig(12)
	r.Manage()
	return r
}

func TestHeavyLossIsNoFault(t *testing.T) {
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		kinds, _ := observeLive(t, managedTree().Tree, func(_ int, h mad.Header) bool {
			local := h.Class == mad.ClassSubnetDirected && h.HopCount == 0
			return !local && random.IntN(5) == 0
		})
		if len(kinds) > 0 {
			t.Errorf("seed %d: %v", seed, kinds)
		}
	}
}

func TestCablePulledDuringTheCheckIsDown(t *testing.T) {
	_, total := observeLive(t, managedTree().Tree, func(int, mad.Header) bool { return false })
	for want, port := range map[string]func(*rig) *fabric.Port{
		"local_port_down": func(r *rig) *fabric.Port { return r.Fabric.Start },
		"missing_uplinks": func(r *rig) *fabric.Port { return r.Leaves[0].Port(5) },
	} {
		found := 0
		for moment := 1; moment < total-10; moment += total / 12 {
			r := managedTree()
			kinds, _ := observeLive(t, r.Tree, func(sent int, _ mad.Header) bool {
				if sent == moment {
					r.Unplug(port(r))
				}
				return false
			})
			// Once nothing more is asked along the cable, the report is that of the fabric as it was.
			if len(kinds) > 0 && !slices.Equal(kinds, []string{want}) {
				t.Errorf("pulled at request %d of %d: %v, want %s", moment, total, kinds, want)
			}
			found += len(kinds)
		}
		if found < 6 {
			t.Errorf("%s was found only %d times", want, found)
		}
	}
}
