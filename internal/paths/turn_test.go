package paths

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
)

func allPairs(ends []*fabric.Port) (pairs []Pair) {
	for _, from := range ends {
		for _, to := range ends {
			if from != to {
				pairs = append(pairs, Pair{from, to, to.LID()})
			}
		}
	}
	return pairs
}

func TestUsageAgreesWithFollowingEachPair(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	loops := 0
	for round := range 60 {
		f := damaged(random)
		if round%20 == 0 {
			f = fabrictest.Ring(5 + round/10).Fabric
		}
		usage := Use(f, Ends(f))
		want := map[Turn][]Pair{}
		for _, pair := range allPairs(Ends(f)) {
			turns, arrives := pair.Follow()
			end, _ := followPair(pair.From, pair.To)
			if arrives != (end == delivered) {
				t.Fatalf("round %d: a pair of fate %d arrives: %v", round, end, arrives)
			}
			for _, turn := range turns {
				if end != circling && (arrives || turn.Out.Peer != nil && turn.Out.Peer.Node.IsSwitch()) {
					want[turn] = append(want[turn], pair)
				}
			}
		}
		got := map[Turn]bool{}
		for _, n := range f.Switches() {
			for out := range n.Ports() {
				for _, in := range usage.Entries(out) {
					got[Turn{in, out}] = true
				}
			}
		}
		for turn := range want {
			if !got[turn] {
				t.Fatalf("round %d: the turn from %s to %s is missed", round, turn.In, turn.Out)
			}
		}
		for turn := range got {
			own, _ := turn.In.Node.Forward(turn.In.Peer.LID())
			sendsToItself := turn.In.Peer.Node.IsHost() && own == turn.Out.Number // its own route is wrong
			if want[turn] == nil && !sendsToItself {
				t.Fatalf("round %d: no pair turns from %s to %s", round, turn.In, turn.Out)
			}
		}
		for turn := range usage.Waits().LoopTurns() {
			loops++
			through := slices.Collect(usage.Through(turn))
			taking := slices.Collect(usage.Taking(func(other Turn) bool { return other == turn }))
			if !slices.Equal(through, taking) || !maps.Equal(lists.Set(through), lists.Set(want[turn])) {
				t.Fatalf("round %d: %d and %d pairs take a turn, want %d", round, len(through), len(taking), len(want[turn]))
			}
		}
	}
	if loops == 0 {
		t.Error("no fabric had a loop")
	}
}

// shortestPaths returns the ports of switches that lie on any shortest path, by trying all paths of each length.
func shortestPaths(from, to *fabric.Node) map[*fabric.Port]bool {
	met := map[*fabric.Port]bool{}
	var walk func(at *fabric.Node, left int) bool
	walk = func(at *fabric.Node, left int) bool {
		arrives := left == 0 && at == to
		for p := range at.Ports() {
			if left > 0 && p.Peer != nil && p.Peer.Node.IsSwitch() && walk(p.Peer.Node, left-1) {
				met[p], met[p.Peer], arrives = true, true, true
			}
		}
		met[at.Port(0)] = met[at.Port(0)] || arrives
		return arrives
	}
	for length := 0; !walk(from, length); {
		length++
	}
	return met
}

func TestCrossShortestAgreesWithTryingEachPath(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 20 {
		f := damaged(random)
		ends := lists.Filter(Ends(f), func(*fabric.Port) bool { return random.IntN(6) == 0 })
		ports := slices.Collect(f.Ports())
		places := make([][]*fabric.Port, 70)
		for i := range places {
			places[i] = []*fabric.Port{ports[random.IntN(len(ports))], ports[random.IntN(len(ports))]}
		}
		want := make([]int, len(places))
		for _, pair := range allPairs(ends) {
			met := shortestPaths(pair.From.Peer.Node, pair.To.Peer.Node)
			for i, place := range places {
				if met[place[0]] || met[place[1]] {
					want[i]++
				}
			}
		}
		if got := CrossShortest(f, ends, places); !slices.Equal(got, want) {
			t.Fatalf("round %d: %v pairs may cross the places, want %v", round, got, want)
		}
	}
}

func TestPlantedCreditLoopLosesNoPacket(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	f := tree.Fabric
	want := fabrictest.LoopCredits(tree.Leaves[0], tree.Leaves[1], tree.Leaves[2])
	got := lists.Map(Use(f, Ends(f)).Waits().Loop(), func(p *fabric.Port) *fabric.Node { return p.Node })
	if len(want) != 4 || !maps.Equal(lists.Set(got), lists.Set(want)) {
		t.Errorf("the loop is %v, want %v", got, want)
	}
	if audit := Inspect(f, f.Tiers(), Ends(f)); audit.Holes != nil || audit.Circles != nil {
		t.Errorf("%+v", audit)
	}
}

func TestEachPlaneHasItsOwnPairs(t *testing.T) {
	site := fabrictest.Generate(fabrictest.Planes, 1)
	f, hosts := site.Fabric, len(site.Hosts)
	site.Unplug(site.Hosts[2].Port(3))
	fabrictest.Route(f)
	audit := Inspect(f, f.Tiers(), Ends(f))
	if want := 3*hosts*(hosts-1) + (hosts-1)*(hosts-2); audit.Pairs != want || audit.Holes != nil || audit.DeadEnds != nil {
		t.Errorf("%+v, want %d sound pairs", audit, want)
	}
}
