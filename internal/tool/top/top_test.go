package top

import (
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/uniseg"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/survey/watch"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// frames returns a function that makes the next frame. Unless recorded, it discovers the tree again each time.
func frames(tb testing.TB, tree *fabrictest.Tree, recorded bool) func() *Frame {
	return framesOf(tb, tree.Open, recorded)
}

func framesOf(tb testing.TB, open func() (*umad.Client, error), recorded bool) func() *Frame {
	source := watch.Source{Open: open, Recorded: recorded, Discover: func(ctx context.Context, c *umad.Client) (*fabric.Fabric, error) {
		return fabric.Discover(ctx, c, fabric.DiscoverOptions{})
	}}
	next, stop := iter.Pull(watch.Rounds(tb.Context(), source, watch.Schedule{Rediscover: 1}))
	tb.Cleanup(stop)
	var tracker Tracker
	return func() *Frame {
		round, _ := next()
		return tracker.Frame(tb.Context(), round)
	}
}

func expectRows(t *testing.T, f *Frame, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, l := range f.Links {
		cells := l.cells()
		got[cells[0]] = strings.TrimSpace(strings.Join(cells[1:], " "))
	}
	for port, text := range want {
		if got[port] != text {
			t.Errorf("%s: got %q, want %q", port, got[port], text)
		}
	}
}

type wide = mad.PortCountersExtended

func TestRates(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 3})
	leaf := tree.Leaves[0]
	both := func(p *fabric.Port, change func(*wide)) {
		tree.Count(p, 1, change)
		tree.Count(p, 2, change)
	}
	tree.Count(leaf.Port(1), 1, func(c *wide) { c.PortXmitData += 4 * fabrictest.WordsPerSample; c.PortXmitWait = 7_812_500_000 })
	tree.Set(leaf.Port(1), mad.PortSamplesControl{PortSelect: 1, Tick: 7}, 0)
	both(leaf.Port(2), func(c *wide) { c.SymbolErrorCounter, c.PortXmitWait = 7, 31_000_000 })
	both(leaf.Port(2).Peer, func(c *wide) { c.LinkDownedCounter = 1 })
	for sample := range 3 {
		tree.Count(leaf.Port(3), sample, func(c *wide) { c.PortXmitData, c.PortRcvErrors = math.MaxUint64, math.MaxUint64 })
	}
	for _, p := range []*fabric.Port{leaf.Port(4), leaf.Port(4).Peer} {
		tree.Count(p, 1, func(c *wide) { c.PortXmitData, c.PortRcvData = 1e9, 1e9 })
	}
	tree.Silence(tree.Hosts[4])

	next := frames(t, tree, true)
	expectRows(t, next(), map[string]string{"leaf001[1]": "node0001 HCA-1[1] 4x HDR - - - - -"})
	second := next()
	expectRows(t, second, map[string]string{
		"leaf001[1]": "node0001 HCA-1[1] 4x HDR 160.00 32.00 80% 25% out 0",
		"leaf001[2]": "node0002 HCA-1[1] 4x HDR 32.00 32.00 16% 3.1M/s out 8 SymbolError, LinkDowned",
		"leaf001[3]": "node0003 HCA-1[1] 4x HDR 32.00 32.00 16% 0% >0 RcvErrors saturated",
		"leaf001[4]": "node0004 HCA-1[1] 4x HDR >3.20 >3.20 >2% 0% 0",
		"leaf002[1]": "- 4x HDR 32.00 32.00 16% >0% >0 peer is silent",
	})
	if len(second.Links) != 24 || second.PortsRead != 47 || *second.Elapsed != fabrictest.Interval {
		t.Errorf("%d links: %s", len(second.Links), second.summary())
	}
	if got := next().Links[1].A.Errors[0]; got.Delta != 0 || got.SinceStart != 7 || second.Links[1].A.Errors[0].Delta != 7 {
		t.Errorf("an interval later: %+v", got)
	}
	for order, want := range map[Order]int{ByLoad: 1, ByTraffic: 1, ByStall: 1, ByErrors: 2, ByName: 1} {
		if got := (View{Order: order}).Select(second)[0].A; got.Name != "leaf001" || got.Port != want {
			t.Errorf("by %s: %s", order, got.label())
		}
	}
}

func TestLostLinkStays(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	next := frames(t, tree, false)
	next()
	tree.Unplug(tree.Leaves[1].Port(2))
	next()
	expectRows(t, next(), map[string]string{"leaf002[2]": "node0006 HCA-1[1] - - - - - - gone"})
}

func TestUnknownIsNoZero(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 3})
	leaf := tree.Leaves[0]
	tree.Count(leaf.Port(1), 0, func(c *wide) { c.SymbolErrorCounter = 9 })
	for sample := range 3 {
		tree.Count(leaf.Port(2), sample, func(c *wide) { c.PortXmitWait = math.MaxUint64 })
	}
	next := frames(t, tree, true)
	next()
	next()
	expectRows(t, next(), map[string]string{
		"leaf001[1]": "node0001 HCA-1[1] 4x HDR 32.00 32.00 16% 0% >0",
		"leaf001[2]": "node0002 HCA-1[1] 4x HDR 32.00 32.00 16% >0% 0",
	})
}

func TestErrorsOutliveAnAbsence(t *testing.T) {
	var tree *fabrictest.Tree
	open := func() (*umad.Client, error) { return tree.Open() }
	next := framesOf(t, open, false)
	step := func(errors uint64, change func(far *fabric.Port)) *Frame {
		tree = fabrictest.FatTree(fabrictest.Options{Samples: 1})
		far := tree.Leaves[1].Port(2).Peer
		tree.Count(far, 0, func(c *wide) { c.LinkDownedCounter = errors })
		if change != nil {
			change(far)
		}
		return next()
	}
	step(10, nil)
	step(11, nil)
	step(11, func(far *fabric.Port) { tree.Silence(far.Node) })
	step(11, func(far *fabric.Port) { tree.Unplug(far) })
	expectRows(t, step(13, nil), map[string]string{"leaf002[2]": "node0006 HCA-1[1] 4x HDR - - - - 3 LinkDowned"})
	expectRows(t, step(13, nil), map[string]string{"leaf002[2]": "node0006 HCA-1[1] 4x HDR 0.00 0.00 0% 0% 3 LinkDowned"})
}

func TestFindSwitch(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 1})
	tree.Leaves[2].Description = tree.Leaves[1].Description
	f := frames(t, tree, true)()
	for name, want := range map[string]error{"SPINE001": nil, tree.Leaves[2].GUID().String(): nil, "leaf002": fault.Ambiguous, "node0001 HCA-1": fault.NotFound} {
		if _, err := f.FindSwitch(name); !errors.Is(err, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLocal(t *testing.T) {
	files := fstest.MapFS{}
	put := func(dir string, pairs ...string) {
		for i := 0; i < len(pairs); i += 2 {
			files["class/"+dir+"/"+pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1] + "\n")}
		}
	}
	const ib, bnxt, rxe = "infiniband/mlx5_0/ports/1", "infiniband/bnxt_re0/ports/1", "infiniband/rxe0/ports/1"
	put(ib, "state", "4: ACTIVE", "rate", "400 Gb/sec (4X NDR)", "link_layer", "InfiniBand")
	put("infiniband/mlx5_1/ports/1", "state", "1: DOWN", "rate", "10 Gb/sec (4X SDR)")
	for _, dir := range []string{bnxt, rxe} {
		put(dir, "state", "4: ACTIVE", "rate", "100 Gb/sec (4X EDR)", "link_layer", "Ethernet")
	}
	put("infiniband/rxe0", "parent", "eth0")
	count := func(big, small string) {
		put(ib+"/counters", "port_xmit_data", big, "port_rcv_data", "0", "unicast_xmit_packets", "0", "symbol_error", small, "port_xmit_wait", small)
		put(bnxt+"/hw_counters", "tx_bytes", "0", "rx_bytes", big, "to_retransmits", small, "tx_pkts", big)
		put("net/eth0/statistics", "tx_bytes", big, "rx_bytes", big)
	}
	host, now := Local{Tree: sysfs.Tree{FS: files}}, time.Now()
	clock := func() time.Time { return now }
	count("0", "0")
	host.Frame(clock)
	count("12500000000", "6")
	now = now.Add(2 * time.Second)
	expectRows(t, host.Frame(clock), map[string]string{
		"mlx5_0[1]":   "- 4x NDR 200.00 0.00 50% 3/s 6 SymbolError",
		"mlx5_1[1]":   "- - - - - - - down, port not read",
		"bnxt_re0[1]": "- 100 GbE 0.00 50.00 50% - 6 to_retransmits",
		"rxe0[1]":     "- 100 GbE 50.00 50.00 50% - - all traffic of eth0",
	})
	maps.DeleteFunc(files, func(path string, _ *fstest.MapFile) bool { return strings.Contains(path, "mlx5_0") })
	for range 2 {
		if !slices.ContainsFunc(host.Frame(clock).Links, func(l *Link) bool { return l.A.Name == "mlx5_0" && l.State == Gone }) {
			t.Error("an adapter that was taken out is not shown as gone")
		}
	}
	if host.Device = "mlx5_9"; !errors.Is(host.Frame(clock).Error, fault.NotFound) {
		t.Error("an adapter that is not there was found")
	}
}

func TestFit(t *testing.T) {
	if got := fit("a-long-name mlx5_3[1]", 15, true); got != "a-lo~ mlx5_3[1]" {
		t.Errorf("got %q", got)
	}
	for width := 1; width < 30; width++ {
		if got := fit("交换机交换机交换机[12]", width, true); uniseg.StringWidth(got) > width {
			t.Errorf("%q is wider than %d", got, width)
		}
	}
}

// No keys, at any size and with frames that fail in between, may panic or lose the cursor.
func FuzzKeys(f *testing.F) {
	frame := frames(f, fabrictest.FatTree(fabrictest.Options{Samples: 1}), true)()
	f.Add("jjj\r\r\r\x1b/leaf 9\x7f\rer \xff \x1b\x1b\x1b", uint8(80), uint8(24))
	f.Add("/nothing\r\rjk\xffj\r", uint8(1), uint8(0))
	f.Fuzz(func(t *testing.T, keys string, width, height uint8) {
		terminal := tcell.NewSimulationScreen("")
		if err := terminal.Init(); err != nil {
			t.Fatal(err)
		}
		terminal.SetSize(int(width), int(height%40))
		s := Screen{terminal: terminal}
		defer s.Close()
		s.start(View{Order: ByLoad}, frame)
		for _, key := range []byte(keys[:min(len(keys), 40)]) {
			switch key {
			case 0xff:
				s.show(&Frame{Error: umad.ErrNoAdapter})
			case 0xfe:
				s.show(frame)
			default:
				s.handle(tcell.NewEventKey(tcell.KeyRune, rune(key), 0))
			}
			if s.draw(); s.cursor < 0 || s.cursor >= max(len(s.links), 1) {
				t.Fatalf("the cursor is at %d of %d", s.cursor, len(s.links))
			}
		}
	})
}
