package source

import (
	"bytes"
	"errors"
	"testing"

	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/offline/snapshot"
	"ibkit/umad/mad"
)

func TestEveryKindGivesItsGraph(t *testing.T) {
	kinds := map[string]Kind{"snapshot": Snapshot, "cache": Cache, "listing": Listing, "report": Listing}
	for name, data := range everyKind(t) {
		file, err := Read(bytes.NewReader(data), name)
		if err != nil || file.Kind != kinds[name] {
			t.Fatalf("%s: %+v, %v", name, file, err)
		}
		graph, err := file.Graph(t.Context(), false)
		if err != nil || len(graph.Nodes) != len(file.Fabric.Nodes) || graph.Unknown != file.Unknown() {
			t.Errorf("%s: %v, %v", name, graph, err)
		}
		if warned := len(file.Warnings()) > 0; warned != (name == "report") {
			t.Errorf("%s: warnings %q", name, file.Warnings())
		}
		if _, _, err := file.LastCounters(t.Context(), false); !errors.Is(err, fault.NotCaptured) {
			t.Errorf("the counters of a %s without any: %v", name, err)
		}
	}
}

func TestLastCountersAreThoseOfTheLastSample(t *testing.T) {
	for samples := 1; samples <= 2; samples++ {
		tree := fabrictest.FatTree(fabrictest.Options{Hosts: 2, Radix: 4, Samples: samples})
		tree.Count(tree.Hosts[1].Port(1), samples-1, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter = 7 })
		var packed bytes.Buffer
		if err := snapshot.Encode(&packed, tree.Capture); err != nil {
			t.Fatal(err)
		}
		file, err := Read(&packed, "snapshot")
		if err != nil {
			t.Fatal(err)
		}
		_, reading, err := file.LastCounters(t.Context(), false)
		if err != nil {
			t.Fatal(err)
		}
		var errorCount uint64
		for _, s := range reading.Samples {
			errorCount += s.Counters().Named("SymbolErrorCounter").Value
		}
		if errorCount != 7 {
			t.Errorf("with %d samples: %d symbol errors", samples, errorCount)
		}
	}
}
