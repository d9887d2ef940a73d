package fabrictest

import (
	"testing"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestEveryPortIsFoundRoutedAndCounted(t *testing.T) {
	tree := FatTree(Options{Hosts: 100, Samples: 2})
	ctx, client := t.Context(), tree.Client(t)
	f, err := fabric.Discover(ctx, client, fabric.DiscoverOptions{})
	if err != nil || len(f.Gaps) > 0 || len(f.Nodes) != len(tree.Fabric.Nodes) || len(tree.Cores) == 0 {
		t.Fatalf("discovered %+v, %v", f, err)
	}
	for _, host := range tree.Hosts {
		if info, err := umad.Get[mad.NodeInfo](ctx, client, umad.ByLID(host.Port(1).LID()), 0); err != nil || info.NodeGUID != host.GUID() {
			t.Errorf("the LID of %s leads to %s, %v", host, info.NodeGUID, err)
		}
	}
	var reader fabric.CounterReader
	first, _ := reader.Read(ctx, client, f.CabledPorts())
	if err := client.Wait(ctx, 0); err != nil {
		t.Fatal(err)
	}
	second, _ := reader.Read(ctx, client, f.CabledPorts())
	changes := second.Since(first)
	if len(changes) != len(f.CabledPorts()) || changes[0].Rises()[0].Rate != 32e9/8 {
		t.Errorf("%d changes; the first is %+v", len(changes), changes[0].Rises()[0])
	}
}

func BenchmarkLargestTree(b *testing.B) {
	for b.Loop() {
		FatTree(Options{Hosts: 44000, Radix: 64, Samples: 2})
	}
}
