package paths

import (
	"slices"

	"ibkit/fabric"
)

// Taken returns the ports by which switches send the packets among ends, which are out of [Ends], according to their
// tables. known is false if a route could not be followed to its end.
func Taken(f *fabric.Fabric, ends []*fabric.Port) (exits []*fabric.Port, known bool) {
	net := newNetwork(f, ends)
	taken := make([]bool, len(net.channels))
	known = true
	for t := range net.trees() {
		for _, at := range t.used {
			h := t.hops[at]
			known = known && h.fate != unknown
			if h.out != none {
				taken[h.out] = true
			}
		}
	}
	return net.portsOf(taken), known
}

// TakenShortest is [Taken] for every shortest path among the ends, whatever the tables say. It leaves out the last hop.
func TakenShortest(f *fabric.Fabric, ends []*fabric.Port) []*fabric.Port {
	net := newNetwork(f, ends)
	taken := make([]bool, len(net.channels))
	distance, passed := make([]int32, len(net.switches)), make([]bool, len(net.switches))
	for _, home := range net.homes {
		clear(passed)
		for _, at := range slices.Backward(net.measure(home, distance)) {
			if !passed[at] && net.senders(at, home) == 0 {
				continue
			}
			for number, c := range net.channelsOf(at) {
				if c.to != none && distance[c.to] < distance[at] {
					taken[net.switches[at].first+int32(number)], passed[c.to] = true, true
				}
			}
		}
	}
	return net.portsOf(taken)
}

func (net *network) portsOf(chosen []bool) (ports []*fabric.Port) {
	for i, c := range net.channels {
		if chosen[i] {
			ports = append(ports, c.port)
		}
	}
	return ports
}
