package fabrictest

import (
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// These plant faults in the unicast tables. [Route] undoes them.

// SetRoute makes a switch send the packets for an adapter's port out of the port with that number. [mad.NoRoute]
// leaves a hole in the table.
func SetRoute(n *fabric.Node, to *fabric.Port, out mad.PortNum) {
	lid := int(to.LID())
	n.Unicast.Block(lid / blockSize).Ports[lid%blockSize] = out
}

// switchLinks returns the ports by which n is cabled to other switches of its plane.
func switchLinks(n *fabric.Node) []*fabric.Port {
	return slices.DeleteFunc(slices.Collect(n.Ports()), func(p *fabric.Port) bool {
		return !active(p) || !p.Peer.Node.IsSwitch() || p.JoinsPlanes()
	})
}

func portTo(from, to *fabric.Node) *fabric.Port {
	for _, p := range switchLinks(from) {
		if p.Peer.Node == to {
			return p
		}
	}
	return nil
}

// hostOn returns the port of the first host of a leaf, or nil.
func hostOn(leaf *fabric.Node) *fabric.Port {
	for p := range leaf.Ports() {
		if active(p) && p.Peer.Node.IsHost() {
			return p.Peer
		}
	}
	return nil
}

// LoopRoutes makes the leaf of an adapter's port send its packets up again, so that they circle.
func LoopRoutes(to *fabric.Port) {
	leaf := to.Peer.Node
	SetRoute(leaf, to, switchLinks(leaf)[0].Number)
}

// CrowdUplink sends all that a leaf sends up through one of its uplinks.
func CrowdUplink(f *fabric.Fabric, uplink *fabric.Port) {
	leaf := uplink.Node
	for to := range f.EndPorts() {
		number, _ := leaf.Forward(to.LID())
		out := leaf.Port(number)
		if to.Node.IsHost() && out != nil && slices.Contains(switchLinks(leaf), out) {
			SetRoute(leaf, to, uplink.Number)
		}
	}
}

// LoopCredits closes a credit loop of four links with two routes that go down and up again. All packets still arrive.
// It takes three leaves with hosts, and returns the switches of the loop, or nil if the leaves share no two spines.
func LoopCredits(a, b, sender *fabric.Node) []*fabric.Node {
	var spines []*fabric.Node
	for _, p := range switchLinks(a) {
		spine := p.Peer.Node
		if portTo(b, spine) != nil && portTo(sender, spine) != nil && !slices.Contains(spines, spine) {
			spines = append(spines, spine)
		}
	}
	if len(spines) < 2 || slices.Contains([]*fabric.Port{hostOn(a), hostOn(b), hostOn(sender)}, nil) {
		return nil
	}
	for _, route := range [][]*fabric.Node{{sender, spines[0], a, spines[1], b}, {sender, spines[1], b, spines[0], a}} {
		to := hostOn(route[len(route)-1])
		for i, n := range route[:len(route)-1] {
			SetRoute(n, to, portTo(n, route[i+1]).Number)
		}
	}
	return []*fabric.Node{spines[0], a, spines[1], b}
}

// Ring builds a ring of switches with one host each. They are its Leaves. Each route goes the shorter way round, so from
// five switches up the routes make a credit loop, unless lanes keep them apart.
func Ring(size int) *Tree {
	const host, forward, backward = 1, 2, 3
	t := &Tree{Capture: replay.New(new(fabric.Fabric))}
	t.Time = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	t.Hosts = t.add(size, "node%04d HCA-1", mad.NodeCA, 1)
	t.Leaves = t.add(size, "ring%03d", mad.NodeSwitch, backward)
	for i, n := range t.Leaves {
		cable(t.Hosts[i], 0, n, host-1)
		cable(n, forward-1, t.Leaves[(i+1)%size], backward-1)
	}
	t.finish(Options{Samples: 2})
	for i, n := range t.Leaves {
		for ahead := 1; ahead < size; ahead++ {
			out := mad.PortNum(forward)
			if 2*ahead > size {
				out = backward
			}
			SetRoute(n, t.Hosts[(i+ahead)%size].Port(1), out)
		}
	}
	return t
}
