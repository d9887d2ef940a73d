package paths

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// followPair is the slow way: one pair, hop by hop. It returns the ports that the packets leave by.
func followPair(from, to *fabric.Port) (fate, []*fabric.Port) {
	exits := []*fabric.Port{from}
	for n := from.Peer.Node; ; {
		number, known := n.Forward(to.LID())
		out := n.Port(number)
		switch {
		case !known:
			return unknown, exits
		case number == 0 || out == nil:
			return dropped, exits
		case slices.Contains(exits, out):
			return circling, exits
		}
		switch exits = append(exits, out); {
		case out.Peer == nil:
			return deadEnd, exits
		case out.Peer == to:
			return delivered, exits
		case !out.Peer.Node.IsSwitch():
			return dropped, exits
		}
		n = out.Peer.Node
	}
}

// damaged returns a tree of two or three tiers with random entries in its tables.
func damaged(random *rand.Rand) *fabric.Fabric {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 5 + random.IntN(40)})
	switches := tree.Fabric.Switches()
	for range random.IntN(60) {
		n, lid := switches[random.IntN(len(switches))], tree.Hosts[random.IntN(len(tree.Hosts))].Port(1).LID()
		n.Unicast.Block(int(lid) / 64).Ports[lid%64] = mad.PortNum(random.IntN(10))
	}
	if random.IntN(3) == 0 {
		switches[random.IntN(len(switches))].Unicast = nil
	}
	if random.IntN(3) == 0 {
		tree.Unplug(tree.Leaves[0].Port(6))
	}
	return tree.Fabric
}

func TestInspectAgreesWithFollowingEachPair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	total := map[fate]int{}
	for round := range 200 {
		f := damaged(random)
		ends := Ends(f)
		var want, got [unknown + 1]int
		for _, from := range ends {
			for _, to := range ends {
				if from != to {
					end, _ := followPair(from, to)
					want[end]++
					total[end]++
				}
			}
		}
		audit := Inspect(f, f.Tiers(), ends)
		for _, b := range audit.Holes {
			got[dropped] += b.Pairs
			if end, _ := followPair(b.Example.From, b.Example.To); end != dropped {
				t.Fatalf("round %d: the example of a hole has fate %d", round, end)
			}
		}
		for _, b := range audit.Circles {
			got[circling] += b.Pairs
		}
		for _, d := range audit.DeadEnds {
			got[deadEnd] += d.Pairs
		}
		got[unknown] = audit.Unknown
		got[delivered] = audit.Pairs - got[dropped] - got[circling] - got[deadEnd] - got[unknown]
		if got != want {
			t.Fatalf("round %d: pairs by fate are %v, want %v", round, got, want)
		}
		loop := Use(f, ends).Waits().Loop()
		for i, p := range loop {
			if next := loop[(i+1)%len(loop)]; p.Peer.Node != next.Node {
				t.Fatalf("round %d: in the credit loop, %v does not lead to %v", round, p, next)
			}
		}
	}
	if len(total) != 5 {
		t.Errorf("not every fate was met: %v", total)
	}
}

func TestCrossAgreesWithFollowingEachPair(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 200 {
		f := damaged(random)
		ends := slices.DeleteFunc(Ends(f), func(*fabric.Port) bool { return random.IntN(3) == 0 })
		ports := slices.Collect(f.Ports())
		places := make([][]*fabric.Port, 8)
		for i := range places {
			for range 1 + random.IntN(3) {
				places[i] = append(places[i], ports[random.IntN(len(ports))])
			}
		}
		want := make([]int, len(places))
		for _, from := range ends {
			for _, to := range ends {
				end, exits := followPair(from, to)
				met := []*fabric.Port{to, to.Peer}
				for i, p := range exits {
					if met = append(met, p, p.Peer); p.Peer != nil && (i < len(exits)-1 || end != deadEnd) {
						met = append(met, p.Peer.Node.Port(0))
					}
				}
				for i, place := range places {
					if from != to && slices.ContainsFunc(place, func(p *fabric.Port) bool { return slices.Contains(met, p) }) {
						want[i]++
					}
				}
			}
		}
		if got := Cross(f, ends, places); !slices.Equal(got.At, want) {
			t.Fatalf("round %d: %v pairs cross %v, want %v", round, got.At, places, want)
		}
	}
}

func BenchmarkInspect(b *testing.B) {
	for name, options := range map[string]fabrictest.Options{"5000": {Hosts: 5000, Radix: 40}, "44000": {Hosts: 44000, Radix: 64}} {
		b.Run(name, func(b *testing.B) {
			f := fabrictest.FatTree(options).Fabric
			tiers := f.Tiers()
			for b.Loop() {
				Inspect(f, tiers, Ends(f))
			}
		})
	}
}
