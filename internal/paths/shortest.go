package paths

import (
	"math/bits"

	"ibkit/fabric"
)

// CrossShortest counts, for each place, the pairs among ends that cross it on one of their shortest paths. Under
// adaptive routing a packet may take any of those, whatever the tables say. The arguments are those of [Cross], but
// the ends' own cables are not counted, and no table is needed.
func CrossShortest(f *fabric.Fabric, ends []*fabric.Port, places [][]*fabric.Port) []int {
	net := newNetwork(f, ends)
	marks := net.mark(places)
	ahead := make([]placeSet, len(net.switches)) // the places between each switch and the receivers
	for i := range ahead {
		ahead[i] = make(placeSet, (len(places)+63)/64)
	}
	pairs := make([]int, len(places))
	distance := make([]int32, len(net.switches))
	for _, home := range net.homes {
		for _, at := range net.measure(home, distance) {
			here, first := ahead[at], net.switches[at].first
			clear(here)
			here.add(marks[first])
			for number, c := range net.channelsOf(at) {
				if c.to != none && distance[c.to] < distance[at] {
					here.add(marks[first+int32(number)])
					here.join(ahead[c.to])
				}
			}
			here.count(pairs, net.senders(at, home)*len(net.switches[home].ends))
		}
	}
	return pairs
}

// measure fills in how many switches lie between each switch and home, both included, or 0 if no cables lead there.
// It returns the switches that are reached, the nearest first.
func (net *network) measure(home int32, distance []int32) []int32 {
	clear(distance)
	distance[home] = 1
	reached := append(make([]int32, 0, len(net.switches)), home)
	for i := 0; i < len(reached); i++ {
		for _, c := range net.channelsOf(reached[i]) {
			if c.to != none && distance[c.to] == 0 {
				distance[c.to] = distance[reached[i]] + 1
				reached = append(reached, c.to)
			}
		}
	}
	return reached
}

// placeSet has a bit for each place.
type placeSet []uint64

func (s placeSet) add(places []int) {
	for _, place := range places {
		s[place/64] |= 1 << (place % 64)
	}
}

func (s placeSet) join(other placeSet) {
	for i, word := range other {
		s[i] |= word
	}
}

// count adds some pairs to the total of each place in s.
func (s placeSet) count(totals []int, pairs int) {
	for i, word := range s {
		for ; word != 0 && pairs > 0; word &= word - 1 {
			totals[64*i+bits.TrailingZeros64(word)] += pairs
		}
	}
}
