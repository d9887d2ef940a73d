package fabric_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func wantWhole(t *testing.T, got *fabric.Fabric, m *model) {
	t.Helper()
	if len(got.Nodes) != len(m.Nodes) || len(got.Gaps) > 0 || !slices.Equal(cables(got), cables(&m.Fabric)) {
		t.Fatalf("found %d of %d nodes, with gaps %v\n got %v\nwant %v", len(got.Nodes), len(m.Nodes), got.Gaps, cables(got), cables(&m.Fabric))
	}
}

// tangle is a connected subnet with rings, parallel cables, loopbacks, routers and dual-port adapters.
func tangle(random *rand.Rand) *model {
	m := newModel()
	switches := []*fabric.Node{m.add(mad.NodeSwitch, 254)}
	pick := func() *fabric.Node { return switches[random.IntN(len(switches))] }
	for range random.IntN(10) {
		n := m.add(mad.NodeSwitch, 40)
		cable(n, pick())
		switches = append(switches, n)
	}
	for range random.IntN(15) {
		cable(pick(), pick())
		n := m.add([]mad.NodeType{mad.NodeCA, mad.NodeRouter}[random.IntN(2)], 2)
		for range 1 + random.IntN(2) {
			cable(n, pick())
		}
	}
	host := m.add(mad.NodeCA, 1).Port(1)
	fabric.Connect(host, switches[0].Port(200))
	if random.IntN(2) == 0 {
		m.Start = host
	}
	return m
}

func TestDiscoverFindsAnyShapeDespiteLoss(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := tangle(random)
		m.before = func(*fabric.Node, mad.Header) bool { return m.sent%23 == 0 }
		f := m.discover(t, fabric.DiscoverOptions{})
		wantWhole(t, f, m)
		m.Index()
		for i, n := range f.Nodes {
			if want := m.Nodes[i]; n.Name() != want.Name() || n.Route.Path != want.Route.Path || n.Hops != len(n.Route.Path) {
				t.Fatalf("seed %d: node %d is %s at %s, want %s at %s", seed, i, n, n.Route, want, want.Route)
			}
		}
		for p := range f.EndPorts() {
			if f.PortByGUID(p.GUID) != p || f.PortByLID(p.LID()) != p || p.Info.MKey != 0 {
				t.Fatalf("seed %d: %s is not indexed, or has its key", seed, p)
			}
		}
	}
}

func TestDiscoverAsksNothingTwice(t *testing.T) {
	m := fatTree(12, 6, 6)
	f := m.discover(t, fabric.DiscoverOptions{})
	want := 1 + len(f.Nodes) + len(f.Switches()) + len(slices.Collect(f.Ports())) + len(cables(f))/2
	if m.sent != want {
		t.Errorf("%d requests, want %d", m.sent, want)
	}
}

func TestEachNodeIsReadAlongItsFinalRoute(t *testing.T) {
	m := fatTree(12, 6, 6)
	var routes []mad.Path
	client := umad.NewClient(umad.TransportFunc(m.answer), umad.LocalPort{}, umad.Config{Trace: func(r umad.Request, _ time.Duration, _ error) {
		if r.Name == "NodeDescription" {
			routes = append(routes, r.To.Path)
		}
	}})
	defer client.Close()
	f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range f.Nodes {
		if !slices.Contains(routes, n.Route.Path) {
			t.Errorf("%s was not read along %s", n, n.Route)
		}
	}
}

func TestDiscoverWithinHops(t *testing.T) {
	for seed := range uint64(50) {
		m := tangle(rand.New(rand.NewPCG(seed, 1)))
		f := m.discover(t, fabric.DiscoverOptions{MaxHops: 2})
		m.Index()
		if want := slices.DeleteFunc(m.Nodes, func(n *fabric.Node) bool { return n.Hops > 2 }); len(f.Nodes) != len(want) || len(f.Gaps) > 0 {
			t.Errorf("seed %d: %d nodes, want %d; gaps %v", seed, len(f.Nodes), len(want), f.Gaps)
		}
	}
}

func TestDiscoverFromElsewhere(t *testing.T) {
	m := fatTree(3, 2, 2)
	remoteHost := umad.ByPath("\x01\x03\x02\x02")
	for _, from := range []umad.Address{remoteHost, umad.ByPath("\x01\x03"), umad.ByLID(named(&m.Fabric, "n10").Port(0).LID())} {
		wantWhole(t, m.discover(t, fabric.DiscoverOptions{From: from}), m)
	}
	if got := cables(m.discover(t, fabric.DiscoverOptions{From: remoteHost, MaxHops: 1})); !slices.Equal(got, []string{"n10/2-n4/1", "n4/1-n10/2"}) {
		t.Errorf("one hop from a remote host: %v", got)
	}
}

func TestDuplicateGUIDsAreKeptApart(t *testing.T) {
	for name, twins := range map[string][]string{
		"hosts": {"n3", "n8"}, "the local host": {"n1", "n8"}, "three hosts": {"n2", "n5", "n8"},
		"spines": {"n9", "n11"}, "leaves": {"n13", "n15"}, "the local leaf": {"n12", "n14"}, "all leaves": {"n12", "n13", "n14", "n15"},
		"a leaf and a spine": {"n9", "n14"}, "a host and a switch": {"n4", "n10"},
	} {
		t.Run(name, func(t *testing.T) {
			m := fatTree(4, 3, 2)
			guid := named(&m.Fabric, twins[0]).GUID()
			for _, name := range twins {
				named(&m.Fabric, name).Info.NodeGUID = guid
			}
			f := m.discover(t, fabric.DiscoverOptions{})
			wantWhole(t, f, m)
			if d := f.Duplicates(); len(d) != 1 || d[0].GUID != guid || len(d[0].Nodes) != len(twins) {
				t.Errorf("duplicates: %v", d)
			}
		})
	}
}

func TestDuplicatePortGUID(t *testing.T) {
	m := fatTree(2, 1, 2)
	m.Nodes[2].Port(1).GUID = m.Nodes[1].Port(1).GUID
	if d := m.discover(t, fabric.DiscoverOptions{}).Duplicates(); len(d) != 1 || !strings.Contains(d[0].String(), `"n3" behind "n7"`) {
		t.Errorf("duplicates: %v", d)
	}
}

// A cable that moves at any moment of the sweep must not invent a node.
func TestMovedCableIsNoDuplicate(t *testing.T) {
	for moment := 2; moment < 100; moment++ {
		m := fatTree(3, 2, 2)
		m.before = func(*fabric.Node, mad.Header) bool {
			if m.sent == moment {
				fabric.Connect(named(&m.Fabric, "n2").Port(1), named(&m.Fabric, "n11").Port(5))
			}
			return false
		}
		f := m.discover(t, fabric.DiscoverOptions{})
		if len(f.Duplicates()) > 0 || len(f.Nodes) < len(m.Nodes)-1 {
			t.Errorf("moved at request %d: %d nodes, duplicates %v", moment, len(f.Nodes), f.Duplicates())
		}
	}
}

func TestDiscoverGoesRoundASpineThatDies(t *testing.T) {
	for moment := 1; moment < 130; moment++ {
		m := fatTree(4, 3, 3)
		m.before = func(*fabric.Node, mad.Header) bool {
			for p := range named(&m.Fabric, "n13").Ports() {
				if m.sent >= moment && p.Peer != nil {
					p.Peer.Peer, p.Peer = nil, nil
				}
			}
			return false
		}
		f := m.discover(t, fabric.DiscoverOptions{})
		read := slices.DeleteFunc(slices.Clone(f.Nodes), func(n *fabric.Node) bool { return !n.IsHost() || n.Name() == "" || n.Port(1).Info == nil })
		if len(read) != 12 || len(f.Duplicates()) > 0 {
			t.Errorf("died at request %d: %d hosts were read; duplicates %v, gaps %v", moment, len(read), f.Duplicates(), f.Gaps)
		}
	}
}

func TestGapsNameTheSwitchPort(t *testing.T) {
	m := fatTree(3, 2, 2)
	m.before = func(n *fabric.Node, h mad.Header) bool {
		return n.Name() == "n4" || n.Name() == "n11" && h.Attribute != (mad.NodeInfo{}).Kind().ID ||
			n.Name() == "n2" && h.Attribute == (mad.PortInfo{}).Kind().ID
	}
	f := m.discover(t, fabric.DiscoverOptions{})
	if len(f.Gaps) != 3 {
		t.Fatalf("gaps: %v", f.Gaps)
	}
	for i, want := range []string{
		`"n2" (0x0000000000000200) port 1, behind "n9" (0x0000000000000900) port 2: PortInfo`,
		`the node behind "n10" (0x0000000000000a00) port 2: NodeInfo`,
		`0x0000000000000b00, behind "n7" (0x0000000000000700) port 3: `,
	} {
		if g := f.Gaps[i]; !strings.HasPrefix(g.String(), want) || !errors.Is(g.Err, umad.ErrTimeout) {
			t.Errorf("gap %d is %s, want %s", i, g, want)
		}
	}
	if mute := f.Gaps[2]; mute.Skipped != 7 || mute.Node.Switch != nil || mute.Node.Description != nil || named(f, "n2").Port(1).Info != nil {
		t.Errorf("what was not read is not nil, or was not counted: %v", mute)
	}
}

func TestDiscoverFailsWithoutAFirstNode(t *testing.T) {
	m := fatTree(1, 1, 1)
	m.before = func(*fabric.Node, mad.Header) bool { return true }
	if _, err := fabric.Discover(t.Context(), m.client(t), fabric.DiscoverOptions{}); !errors.Is(err, umad.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

// FuzzDiscover lets the input overwrite the first replies of a small fabric.
func FuzzDiscover(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte{0, 0, 0, 0, 3, 255, 36, 0, 2, 2, 36, 9, 18, 9, 33, 0x50, 18, 1, 2, 1})
	f.Fuzz(func(t *testing.T, edits []byte) {
		m := fatTree(3, 2, 2)
		edits = edits[:min(len(edits), 400)]
		client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
			replies := m.answer(p)
			if len(edits) >= 2 {
				mad.ClassSubnet.Payload(p.MAD)[int(edits[0])%mad.SMPDataSize] ^= edits[1]
				edits = edits[2:]
			}
			return replies
		}), umad.LocalPort{}, umad.Config{})
		defer client.Close()
		found, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
		if err != nil {
			return
		}
		for a, b := range found.Links() {
			if a.Peer != b || b.Peer != a {
				t.Errorf("%s and %s disagree about their cable", a, b)
			}
		}
		_ = found.Duplicates()
	})
}

func TestNeighboursAreReadWhileTheFirstSwitchStillIs(t *testing.T) {
	m := fatTree(3, 24, 2)
	var first, last int // of the requests to the spines, and of those to the leaf
	m.before = func(n *fabric.Node, h mad.Header) bool {
		switch {
		case h.Attribute != (mad.PortInfo{}).Kind().ID || !n.IsSwitch():
		case h.HopCount == 1:
			last = m.sent
		case first == 0:
			first = m.sent
		}
		return false
	}
	if wantWhole(t, m.discover(t, fabric.DiscoverOptions{}), m); first > last {
		t.Errorf("the first spine was asked in request %d, after the leaf's last port in %d", first, last)
	}
}
