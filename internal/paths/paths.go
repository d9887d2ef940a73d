// Package paths follows the forwarding tables between host adapters, and tells what becomes of their
// packets. The routes to one LID form a tree, so it works by destination: the time grows with adapters times
// switches, and the memory with ports.
//
// A pair is ordered, a sender and a receiver. With an LMC, each LID of the receiver makes a pair. In a fabric of
// several planes, each plane has its own pairs.
package paths

import (
	"iter"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Reroute is the advice for tables that do not fit the cabling.
const Reroute = "make the subnet manager calculate the routes again (for OpenSM: pkill -HUP opensm)"

// Ends returns the ports of hosts and routers that can take traffic: those that are active, are cabled to
// a switch, and have a LID to themselves. Any other has a fault that is not one of routing.
func Ends(f *fabric.Fabric) (ends []*fabric.Port) {
	shared := map[*fabric.Port]bool{}
	for p := range f.EndPorts() {
		for lid := range lidsOf(p) {
			if first := f.PortByLID(lid); !p.SharesAddress(first) {
				shared[p.FirstPlane()], shared[first.FirstPlane()] = true, true
			}
		}
	}
	for p := range f.EndPorts() {
		if isAdapter(p) && p.LID().Unicast() && !shared[p.FirstPlane()] {
			ends = append(ends, p)
		}
	}
	return ends
}

// isAdapter reports whether p is a port of a host or router, with a live cable to a switch.
func isAdapter(p *fabric.Port) bool {
	return !p.Node.IsSwitch() && !p.Node.IsAggregationNode() && Carries(p) && p.Peer.Node.IsSwitch()
}

// PlaneOf numbers the plane of an adapter's port from 1. An ordinary port counts as the first.
func PlaneOf(p *fabric.Port) mad.PortNum {
	if len(p.Planes()) > 1 {
		return p.Number
	}
	return 1
}

func lidsOf(p *fabric.Port) iter.Seq[mad.LID] {
	return func(yield func(mad.LID) bool) {
		for i := range mad.LID(p.LMC().Count()) {
			if lid := p.LID() + i; !lid.Unicast() || !yield(lid) {
				return
			}
		}
	}
}

// Carries reports whether p has a cable, of which neither end is known to be short of Active.
func Carries(p *fabric.Port) bool {
	idle := func(p *fabric.Port) bool {
		return p.Info != nil && p.Info.PortState >= mad.PortDown && p.Info.PortState < mad.PortActive
	}
	return p.Peer != nil && !idle(p) && !idle(p.Peer)
}

// none stands for no switch, or no channel.
const none = -1

// network is the switches in arrays, since the walks are too many for maps.
type network struct {
	switches []station
	channels []channel
	index    map[*fabric.Node]int32
	homes    []int32             // the switches that have ends
	inPlane  map[mad.PortNum]int // how many ends each plane has
}

// station is a switch.
type station struct {
	node  *fabric.Node
	first int32          // the channel of its port 0, which the others follow
	ends  []*fabric.Port // those cabled to it
	plane mad.PortNum    // of those ends
}

// channel is the sending side of a switch's port.
type channel struct {
	port    *fabric.Port
	to      int32       // the switch that it carries traffic to, or none
	farPort mad.PortNum // of that switch
	toEnd   bool        // one of the ends is cabled to it
}

func newNetwork(f *fabric.Fabric, ends []*fabric.Port) *network {
	net := &network{index: map[*fabric.Node]int32{}, inPlane: map[mad.PortNum]int{}}
	for i, n := range f.Switches() {
		net.index[n] = int32(i)
		net.switches = append(net.switches, station{node: n})
	}
	for i := range net.switches {
		s := &net.switches[i]
		s.first = int32(len(net.channels))
		for p := range s.node.Ports() {
			c := channel{port: p, to: none}
			if Carries(p) && p.Peer.Node.IsSwitch() {
				c.to, c.farPort = net.index[p.Peer.Node], p.Peer.Number
			}
			net.channels = append(net.channels, c)
		}
	}
	for _, p := range ends {
		home := net.index[p.Peer.Node]
		s := &net.switches[home]
		if s.ends == nil {
			net.homes = append(net.homes, home)
		}
		s.ends, s.plane = append(s.ends, p), max(s.plane, PlaneOf(p))
		net.channels[net.channelOf(p.Peer)].toEnd = true
	}
	slices.Sort(net.homes)
	for _, s := range net.switches {
		net.inPlane[s.plane] += len(s.ends)
	}
	return net
}

// senders counts the ends of a switch that send to one end of home.
func (net *network) senders(at, home int32) int {
	switch s := &net.switches[at]; {
	case at == home:
		return len(s.ends) - 1
	case s.plane == net.switches[home].plane:
		return len(s.ends)
	}
	return 0
}

// channelsOf returns the channels of a switch, by port number.
func (net *network) channelsOf(at int32) []channel {
	s := &net.switches[at]
	return net.channels[s.first : s.first+int32(s.node.Info.NumPorts)+1]
}

// channelOf returns the channel of a switch's port.
func (net *network) channelOf(p *fabric.Port) int32 {
	return net.switches[net.index[p.Node]].first + int32(p.Number)
}
