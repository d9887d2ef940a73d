package fabrictest_test

import (
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
)

func TestSitesAreDiscoveredWholeAndInTheirTiers(t *testing.T) {
	for shape := range fabrictest.Shapes {
		for seed := range uint64(3) {
			site := fabrictest.Generate(shape, seed)
			client := site.Client(t)
			f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
			if err != nil || len(f.Gaps) > 0 || fabrictest.Outline(f) != fabrictest.Outline(site.Fabric) {
				t.Fatalf("%s, seed %d: not discovered as it was built: %v", shape, seed, err)
			}
			tiers := f.Tiers()
			for i, built := range [][]*fabric.Node{site.Leaves, site.Spines, site.Cores} {
				if tier := fabric.Leaf + fabric.Tier(i); len(tiers.Switches(tier)) != len(built) {
					t.Errorf("%s, seed %d: %d %s switches, want %d", shape, seed, len(tiers.Switches(tier)), tier, len(built))
				}
			}
			reading, err := new(fabric.CounterReader).Read(t.Context(), client, f.CabledPorts())
			if err != nil || len(reading.Gaps) > 0 {
				t.Errorf("%s, seed %d: counters: %v, gaps %v", shape, seed, err, reading.Gaps)
			}
		}
	}
}
