package replay_test

import (
	"errors"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/demo"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func open(t testing.TB, c *replay.Capture, config umad.Config) *umad.Client {
	t.Helper()
	client, err := umad.Open(c, c.Configure(config))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestDiscoveryFindsTheGraphThatAnswers(t *testing.T) {
	for seed := range uint64(100) {
		want := fabrictest.Random(seed)
		for p := range want.Ports() {
			if p.Info == nil {
				p.Info = &mad.PortInfo{PortState: mad.PortDown}
			}
		}
		got, err := fabric.Discover(t.Context(), open(t, replay.New(want), umad.Config{}), fabric.DiscoverOptions{})
		if err != nil || len(got.Gaps) > 0 {
			t.Fatalf("seed %d: %v, %v", seed, err, got)
		}
		for _, n := range want.Nodes {
			if found := got.Node(n.GUID()); found == nil || found.Route != n.Route || found.Name() != n.Name() {
				t.Fatalf("seed %d: %s was found as %s", seed, n, found)
			}
		}
	}
}

func TestRoutes(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	leaf, host, cut := tree.Leaves[0], tree.Hosts[6], tree.Hosts[7].Port(1)
	exit, _ := leaf.Forward(cut.LID())
	tree.Unplug(leaf.Port(exit))
	client := tree.Client(t)
	for to, want := range map[umad.Address]*fabric.Node{
		umad.ByPath(""): tree.Hosts[0], umad.ByPath("\x01"): leaf, umad.ByPath("\x01\x00"): leaf, umad.ByLID(host.Port(1).LID()): host,
		umad.ByLID(leaf.Port(0).LID()).Then(2): tree.Hosts[1],
		umad.ByPath("\x01\x02\x01"):            nil, // an adapter forwards nothing
		umad.ByPath("\x01\x63"):                nil, umad.ByPath("\x01").Then(exit): nil,
		umad.ByLID(cut.LID()): nil, umad.ByLID(999): nil,
	} {
		got, err := umad.Get[mad.NodeInfo](t.Context(), client, to, 0)
		if want == nil && !errors.Is(err, umad.ErrTimeout) || want != nil && (err != nil || got.NodeGUID != want.GUID()) {
			t.Errorf("%s: %v, %v; want %v", to, got, err, want)
		}
	}
}

func TestForwardingLoopEnds(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	lid := tree.Hosts[6].Port(1).LID()
	exit, _ := tree.Leaves[0].Forward(lid)
	back := tree.Leaves[0].Port(exit).Peer
	back.Node.Unicast.Block(0).Ports[lid] = back.Number
	if _, err := umad.Get[mad.NodeInfo](t.Context(), tree.Client(t), umad.ByLID(lid), 0); !errors.Is(err, umad.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestPathTakesTheNarrowestLink(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	from, to := tree.Hosts[1].Port(1), tree.Hosts[6].Port(1)
	exit, _ := tree.Leaves[0].Forward(to.LID())
	narrow := tree.Leaves[0].Port(exit)
	narrow.Info.LinkWidthActive, narrow.Peer.Info.MTUCap = mad.Width2x, 3
	ask := mad.PathRecord{SLID: from.LID(), DLID: to.LID()}
	paths, err := umad.Records(t.Context(), tree.Client(t), ask, mad.Components(ask, "SLID", "DLID"))
	if err != nil || len(paths) != 1 || paths[0].Rate.Gbps() != 100 || paths[0].MTU != 3 || paths[0].DGID.GUID() != to.GUID {
		t.Errorf("got %+v, %v", paths, err)
	}
	tree.Unplug(narrow)
	if paths, err := umad.Records(t.Context(), tree.Client(t), ask, mad.Components(ask, "SLID", "DLID")); err != nil || len(paths) > 0 {
		t.Errorf("through an unplugged cable: %+v, %v", paths, err)
	}
}

func TestWhatIsNotHeldIsNotInvented(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Unrouted: true})
	tree.Fabric.Unknown, tree.Exact = fabric.UnknownSettings, true
	client, leaf := tree.Client(t), umad.ByLID(tree.Leaves[0].Port(0).LID())
	for _, attribute := range []mad.Attribute{
		mad.NodeInfo{}, mad.PortInfo{}, mad.SwitchInfo{}, mad.MlnxExtPortInfo{}, mad.LinearForwardingTable{}, mad.PKeyTable{}, mad.PortCounters{},
	} {
		if _, err := client.Do(t.Context(), umad.NewRequest(leaf, attribute, 0)); !errors.Is(err, umad.ErrNotCaptured) {
			t.Errorf("%T: %v", attribute, err)
		}
	}
	sa, _ := client.SA()
	for _, record := range []mad.Attribute{mad.PortInfoRecord{}, mad.PathRecord{}, mad.LFTRecord{}, mad.MCMemberRecord{}, mad.PKeyTableRecord{}, mad.ServiceRecord{}} {
		r := umad.NewRequest(sa, record, 0)
		r.Method = mad.MethodGetTable
		if _, err := client.Do(t.Context(), r); !errors.Is(err, umad.ErrNotCaptured) {
			t.Errorf("%T: %v", record, err)
		}
	}
}

func TestTableThatWasTooMuchForTheSA(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	tree.Tables = map[mad.AttributeID]replay.Table{mad.NodeRecord{}.Kind().ID: {Answer: replay.Answer{Silent: true}}}
	client, ask := tree.Client(t), mad.NodeRecord{LID: 7}
	if _, err := umad.Records(t.Context(), client, ask, 0); !errors.Is(err, umad.ErrTimeout) {
		t.Errorf("all of it: %v", err)
	}
	if got, err := umad.Records(t.Context(), client, ask, mad.Components(ask, "LID")); err != nil || len(got) != 1 || got[0].NodeInfo.NodeGUID != tree.Hosts[6].GUID() {
		t.Errorf("one record: %v, %v", got, err)
	}
}

func TestSetIsRefused(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	r := umad.NewRequest(umad.ByPath("\x01"), mad.PortInfo{PortState: mad.PortDown}, 3)
	r.Method = mad.MethodSet
	if _, err := open(t, tree.Capture, umad.Config{Writable: true}).Do(t.Context(), r); !errors.Is(err, umad.ErrRefused) || !strings.Contains(err.Error(), "a file") {
		t.Errorf("got %v", err)
	}
}

func FuzzRequest(f *testing.F) {
	captured, err := demo.Load()
	if err != nil {
		f.Fatal(err)
	}
	var clients []*umad.Client
	for _, c := range []*replay.Capture{captured, fabrictest.FatTree(fabrictest.Options{Samples: 1}).Capture, replay.New(fabrictest.Random(1))} {
		clients = append(clients, open(f, c, umad.Config{}), open(f, c, umad.Config{SMKey: 1}))
	}
	for _, a := range []mad.Attribute{mad.PortInfo{}, mad.PortCounters{}, mad.PathRecord{SLID: 2, DLID: 3}, mad.MCMemberRecord{}, mad.MFTRecord{}, mad.NodeRecord{}} {
		f.Add(uint8(a.Kind().Class), uint16(a.Kind().ID), uint32(0), uint64(0x30), uint16(1), "", mad.Encode(a))
	}
	f.Fuzz(func(t *testing.T, class uint8, id uint16, modifier uint32, mask uint64, lid uint16, path string, data []byte) {
		r := umad.Request{
			To: umad.Address{LID: mad.LID(lid), Directed: path != "", Path: mad.Path(path)}, Kind: mad.Kind{Class: mad.Class(class), ID: mad.AttributeID(id)},
			Modifier: modifier, Mask: mad.ComponentMask(mask), Data: data,
		}
		if r.Kind.Class == mad.ClassSA && modifier&1 == 0 {
			r.Method = mad.MethodGetTable
		}
		for _, client := range clients {
			first, err1 := client.Do(t.Context(), r)
			second, err2 := client.Do(t.Context(), r)
			if string(first.Data) != string(second.Data) || (err1 == nil) != (err2 == nil) {
				t.Errorf("two answers differ: %v, %v", err1, err2)
			}
		}
	})
}
