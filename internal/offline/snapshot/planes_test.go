package snapshot_test

import (
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/snapshot"
)

func TestCountersOfEveryPlaneAreKept(t *testing.T) {
	site := fabrictest.Generate(fabrictest.Planes, 1)
	capture, _, err := snapshot.Take(t.Context(), site, site.Client(t), snapshot.Options{})
	if err != nil {
		t.Fatal(err)
	}
	client, err := capture.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ports := capture.Fabric.CabledPorts()
	reading, err := new(fabric.CounterReader).Read(t.Context(), client, ports)
	if err != nil || len(reading.Samples) != len(site.Fabric.CabledPorts()) {
		t.Errorf("%d of %d ports were read: %v", len(reading.Samples), len(ports), err)
	}
}
