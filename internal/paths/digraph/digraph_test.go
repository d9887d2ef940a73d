package digraph

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAgreesWithTheTransitiveClosure(t *testing.T) {
	const size = 9
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		next := make([][]int32, size)
		var reaches [size][size]bool
		for range random.IntN(16) {
			a, b := random.IntN(size), random.IntN(size)
			next[a], reaches[a][b] = append(next[a], int32(b)), true
		}
		for i := range size * size * size {
			via, a, b := i/size/size, i/size%size, i%size
			reaches[a][b] = reaches[a][b] || reaches[a][via] && reaches[via][b]
		}
		labels, cycle, cyclic := FromLists(next).Components(), FromLists(next).Cycle(), false
		for i := range size * size {
			a, b := i/size, i%size
			cyclic = cyclic || reaches[a][a]
			if together := a == b || reaches[a][b] && reaches[b][a]; together != (labels[a] == labels[b]) {
				t.Fatalf("round %d: %v has the components %v", round, next, labels)
			}
		}
		if cyclic != (cycle != nil) {
			t.Fatalf("round %d: %v has the cycle %v", round, next, cycle)
		}
		for i, vertex := range cycle {
			if !slices.Contains(next[vertex], cycle[(i+1)%len(cycle)]) {
				t.Fatalf("round %d: %v is no cycle of %v", round, cycle, next)
			}
		}
	}
}
