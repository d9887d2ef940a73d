package paths

import (
	"slices"

	"ibkit/fabric"
)

// Shortest finds the shortest paths between two switches. Under adaptive routing a packet may take any of them.
type Shortest struct {
	net       *network
	distances map[int32][]int32 // by the switch that they are measured from
}

// NewShortest needs only the cables of f.
func NewShortest(f *fabric.Fabric) *Shortest {
	return &Shortest{net: newNetwork(f, nil), distances: map[int32][]int32{}}
}

// Between returns the ports by which those paths leave each switch. It is empty if no cables join the two.
func (s *Shortest) Between(from, to *fabric.Node) (exits []*fabric.Port) {
	home := s.net.index[to]
	distance := s.distances[home]
	if distance == nil {
		distance = make([]int32, len(s.net.switches))
		s.net.measure(home, distance)
		s.distances[home] = distance
	}
	for tier := []int32{s.net.index[from]}; len(tier) > 0; {
		var next []int32
		for _, at := range tier {
			for _, c := range s.net.channelsOf(at) {
				if c.to != none && distance[c.to] == distance[at]-1 {
					exits, next = append(exits, c.port), append(next, c.to)
				}
			}
		}
		slices.Sort(next)
		tier = slices.Compact(next)
	}
	return exits
}
