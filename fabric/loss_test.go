package fabric_test

import (
	"math/rand/v2"
	"testing"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

func TestOneRequestInFiveLostLeavesNoGap(t *testing.T) {
	for seed := range uint64(30) {
		m, random := fatTree(4, 3, 3), rand.New(rand.NewPCG(seed, 2))
		m.before = func(_ *fabric.Node, h mad.Header) bool {
			local := h.Class == mad.ClassSubnetDirected && h.HopCount == 0
			return !local && random.IntN(5) == 0
		}
		f := m.discover(t, fabric.DiscoverOptions{})
		wantWhole(t, f, m)
		// A sweep of one question knows of the loss only from discovery.
		for _, p := range f.CabledPorts()[:12] {
			reading, err := new(fabric.CounterReader).Read(t.Context(), m.client(t), []*fabric.Port{p})
			if err != nil || len(reading.Gaps) > 0 {
				t.Fatalf("seed %d, at a loss of %.2f: %v, %v", seed, f.Loss, reading, err)
			}
		}
	}
}
