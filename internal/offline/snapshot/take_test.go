package snapshot

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/cc"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// take captures a tree, and returns it as it comes back from a file.
func take(t *testing.T, tree *fabrictest.Tree, options Options) (*replay.Capture, Trouble) {
	t.Helper()
	c, trouble, err := Take(t.Context(), tree, tree.Client(t), options)
	if err != nil {
		t.Fatal(err)
	}
	return decode(t, encode(t, c)), trouble
}

func open(t *testing.T, c *replay.Capture) *umad.Client {
	t.Helper()
	client, err := c.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestSilenceAndSamplesAreKept(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	tree.Silence(tree.Hosts[6])
	tree.Count(tree.Leaves[0].Port(3), 1, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter = 7 })
	c, trouble := take(t, tree, Options{Interval: time.Second})
	if c.Samples != 2 || len(trouble.Gaps) == 0 || !errors.Is(trouble.Gaps[0].Err, umad.ErrTimeout) {
		t.Fatalf("%d samples, gaps %v", c.Samples, trouble.Gaps)
	}
	client := open(t, c)
	f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
	if err != nil || len(f.Gaps) != 1 || !errors.Is(f.Gaps[0].Err, umad.ErrTimeout) || f.Node(tree.Hosts[6].GUID()) != nil {
		t.Fatalf("%v, %v", f, err)
	}
	for sample, want := range []uint16{0, 7} {
		got, err := umad.Query(t.Context(), client, umad.ByLID(tree.Leaves[0].Port(0).LID()), 0, mad.PortCounters{PortSelect: 3})
		if err != nil || got.SymbolErrorCounter != want {
			t.Errorf("sample %d: %+v, %v", sample, got, err)
		}
		if err := client.Wait(t.Context(), time.Hour); errors.Is(err, umad.ErrNotCaptured) != (sample == 1) {
			t.Errorf("waiting after sample %d: %v", sample, err)
		}
	}
}

func TestNoKeyIsWritten(t *testing.T) {
	const key = 0x5ec2e75ec2e75ec2
	tree := fabrictest.FatTree(fabrictest.Options{})
	for p := range tree.Fabric.Ports() {
		p.Info.MKey = key
	}
	if bytes.Contains(bodyOf(t, encode(t, tree.Capture)), binary.BigEndian.AppendUint64(nil, key)) {
		t.Error("a graph's M_Key was written")
	}
	tree.Set(tree.Hosts[0].Port(1), mad.SMInfo{GUID: 1, SMKey: key}, 0)
	c, _ := take(t, tree, Options{})
	if len(c.Tables[mad.SMInfoRecord{}.Kind().ID].Data) == 0 || bytes.Contains(bodyOf(t, encode(t, c)), binary.BigEndian.AppendUint64(nil, key)) {
		t.Error("the SM is missing, or a key was captured")
	}
}

func TestCongestionControlIsAskedGently(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	greeting := mad.Kind{Class: mad.ClassCongestion, ID: mad.ClassPortInfoID}
	for p := range tree.Fabric.EndPorts() {
		tree.Put(p.Node, replay.KeyOf(p, greeting, 0, nil, 0), replay.Answer{Silent: !p.Node.IsSwitch()})
		tree.Set(p, cc.KeyInfo{Key: 7, LeasePeriod: 9}, 0)
	}
	c, _ := take(t, tree, Options{Full: true})
	client, silent := open(t, c), 0
	for p := range c.Fabric.EndPorts() {
		got, err := umad.Get[cc.KeyInfo](t.Context(), client, umad.ByLID(p.LID()), 0)
		if errors.Is(err, umad.ErrTimeout) {
			silent++
		}
		if (err == nil) != p.Node.IsSwitch() || err == nil && got != (cc.KeyInfo{LeasePeriod: 9}) {
			t.Errorf("%s: %+v, %v", p, got, err)
		}
	}
	if silent != 4 {
		t.Errorf("%d silent adapters were asked", silent)
	}
}

func TestInterruptedCaptureGivesNothing(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if c, _, err := Take(ctx, tree, tree.Client(t), Options{}); c != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", c, err)
	}
}
