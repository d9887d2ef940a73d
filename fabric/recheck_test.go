package fabric_test

import (
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Whenever a cable is pulled, the result has it either whole or down, and no node is called silent.
func TestCablePulledInMidSweepIsDown(t *testing.T) {
	for name, end := range map[string]struct {
		node string
		port mad.PortNum
	}{"the local port's": {"n1", 1}, "a host's": {"n4", 1}, "the first uplink": {"n9", 3}, "a far uplink": {"n11", 3}} {
		for moment := 1; moment < 75; moment++ {
			m := fatTree(3, 2, 2)
			m.before = func(*fabric.Node, mad.Header) bool {
				if p := named(&m.Fabric, end.node).Port(end.port); m.sent >= moment && p.Peer != nil {
					p.Peer.Peer, p.Peer = nil, nil
				}
				return false
			}
			f := m.discover(t, fabric.DiscoverOptions{})
			if len(f.Gaps) > 0 {
				t.Errorf("%s, pulled at request %d: gaps %v", name, moment, f.Gaps)
			}
			for p := range f.Ports() {
				if p.Info == nil || p.Node.Hops < 0 || p.Number > 0 && p.Up() != (p.Peer != nil) {
					t.Errorf("%s, pulled at request %d: %s is up %v, with the peer %v", name, moment, p, p.Up(), p.Peer != nil)
				}
			}
		}
	}
}

func TestNodeThatAnswersInTheEndIsNotSilent(t *testing.T) {
	// The host ignores its first request and the repeats; the leaf says who it is, and then ignores two requests.
	for name, lose := range map[string]struct{ from, to int }{"n4": {1, 3}, "n10": {3, 12}} {
		m := fatTree(3, 2, 2)
		asked := 0
		m.before = func(n *fabric.Node, _ mad.Header) bool {
			if n.Name() != name {
				return false
			}
			asked++
			return asked >= lose.from && asked <= lose.to
		}
		wantWhole(t, m.discover(t, fabric.DiscoverOptions{}), m)
	}
}

func TestSilentNodeIsAskedAgainOnlyOnce(t *testing.T) {
	m := fatTree(3, 2, 2)
	asked := 0
	m.before = func(n *fabric.Node, _ mad.Header) bool {
		if n.Name() == "n4" {
			asked++
		}
		return n.Name() == "n4"
	}
	f := m.discover(t, fabric.DiscoverOptions{})
	if asked != 6 || len(f.Gaps) != 1 || slices.ContainsFunc(f.Nodes, func(n *fabric.Node) bool { return n.Name() == "n4" }) {
		t.Errorf("asked %d times; gaps %v", asked, f.Gaps)
	}
}
