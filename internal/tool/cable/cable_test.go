package cable

import (
	"encoding/csv"
	"math"
	"strings"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// twinPortTree has switches with two ports in each cage.
func twinPortTree(samples int) *fabrictest.Tree {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: samples})
	for _, n := range tree.Fabric.Switches() {
		n.Info.DeviceID = 0xd2f2
	}
	fabrictest.PlantRegisters(tree.Capture)
	return tree
}

// readerOf also returns the port that is p in the discovered graph.
func readerOf(t *testing.T, tree *fabrictest.Tree, p *fabric.Port) (*Reader, *fabric.Port) {
	client := tree.Client(t)
	f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return &Reader{Client: client, Fabric: f, Interval: time.Second}, f.Node(p.Node.GUID()).Port(p.Number)
}

func screenOf(t *testing.T, r *Reader, p *fabric.Port, want ...string) {
	t.Helper()
	result, err := r.One(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	result.WriteScreen(&text, report.Style{}, true)
	for _, part := range want {
		if !strings.Contains(text.String(), part) {
			t.Errorf("no %q in:\n%s", part, &text)
		}
	}
}

func TestOneCableAsksOnlyItsEnds(t *testing.T) {
	tree := twinPortTree(2)
	weak := tree.Leaves[1].Port(6)
	fabrictest.PlantSignal(tree.Capture, weak, register.MakeBERCode(2, 5), register.MakeBERCode(3, 11))
	fabrictest.PlantSignal(tree.Capture, tree.Leaves[2].Port(6), register.MakeBERCode(2, 5), register.MakeBERCode(7, 11))
	fabrictest.ChangePort(tree.Capture, weak, register.ModuleOf, func(m *register.Module) { m.Temperature = 95 * 256 })
	fabrictest.Plant(tree.Capture, weak, register.LinkDownOf(fabrictest.LocalPort(weak)), register.LinkDown{Blame: register.BlameRemote, RemoteReason: 2})
	r, p := readerOf(t, tree, weak)
	r.Sweep.Observe = func(n *fabric.Node, q fabric.Question, _ umad.Reply, _ error) {
		if n != p.Node && n != p.Peer.Node {
			t.Errorf("%s was asked: %s", n, q.Request)
		}
	}
	screenOf(t, r, p, "leaf002[6], cage 3/2", "3e-11", "95!", "port 5 (3/1), which leads to spine001[2]",
		"reports that the other end was the cause; reason there: high BER", "the signal is weak", "codewords received by leaf002[6]")
}

func TestDownPortAndNoRegisters(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	tree.Unplug(tree.Leaves[1].Port(6))
	r, p := readerOf(t, tree, tree.Leaves[1].Port(6))
	screenOf(t, r, p, "Down", "the physical layer of leaf002[6], because", "missing_uplinks", "no FEC histogram")
	if _, err := r.WithSerial(t.Context(), Sockets(r.Fabric), "x"); fault.KindOf(err) != fault.Unsupported {
		t.Error(err)
	}
}

func TestListIsWorstFirstAndSerialsStayText(t *testing.T) {
	tree := twinPortTree(2)
	weak, worn := tree.Leaves[2].Port(2), tree.Leaves[1].Port(3)
	fabrictest.PlantSignal(tree.Capture, weak, register.MakeBERCode(2, 5), register.MakeBERCode(3, 11))
	fabrictest.PlantSignal(tree.Capture, worn.Peer, register.MakeBERCode(2, 6), register.MakeBERCode(3, 14))
	fabrictest.ChangePort(tree.Capture, weak, register.ModuleOf, func(m *register.Module) { fabrictest.SetText(m.Serial[:], "=cmd|\"x\",\x1b[2J") })
	r, p := readerOf(t, tree, weak)
	result, err := r.List(t.Context(), Sockets(r.Fabric))
	if err != nil || len(result.Cables) != 24 {
		t.Fatal(result, err)
	}
	var text strings.Builder
	result.WriteCSV(&text)
	rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil || rows[1][0] != "leaf003" || rows[2][0] != "leaf002" || !strings.HasPrefix(rows[1][7], `'=cmd|"x",`) {
		t.Errorf("%v\n%s", err, &text)
	}
	if result.WriteTable(&text, report.Style{}); strings.Contains(text.String(), "\x1b") {
		t.Error("a serial number reached the terminal as an escape sequence")
	}
	if found, err := r.WithSerial(t.Context(), Sockets(r.Fabric), "CMD|"); len(found) != 1 || found[0] != p {
		t.Error(found, err)
	}
}

func TestSoak(t *testing.T) {
	const samples = 4
	type counters = mad.PortCountersExtended
	for name, c := range map[string]struct {
		count   func(c *counters, sample uint64)
		asked   int // intervals
		want    Outcome
		watched int
	}{
		"old errors":  {func(c *counters, _ uint64) { c.SymbolErrorCounter, c.LinkDownedCounter = 900, 40 }, 3, Passed, 3},
		"new errors":  {func(c *counters, i uint64) { c.SymbolErrorCounter = 50 * i }, 3, Failed, 1},
		"a late flap": {func(c *counters, i uint64) { c.LinkDownedCounter = i / 2 }, 3, Failed, 2},
		"one error":   {func(c *counters, i uint64) { c.SymbolErrorCounter = min(i, 1) }, 3, Unsure, 3},
		"a clear":     {func(c *counters, i uint64) { c.SymbolErrorCounter = 9 * (1 - i/2) }, 3, Unsure, 2},
		"discards":    {func(c *counters, i uint64) { c.PortXmitDiscards = 5000 * i }, 3, Passed, 3},
		"saturated":   {func(c *counters, _ uint64) { c.SymbolErrorCounter = math.MaxUint64 }, 3, Unsure, 0},
		"short file":  {func(*counters, uint64) {}, 9, Unsure, 3},
	} {
		tree := twinPortTree(samples)
		link := tree.Leaves[1].Port(6)
		fabrictest.PlantSignal(tree.Capture, link, register.MakeBERCode(2, 5), register.MakeBERCode(3, 11)) // from before the repair
		for i := range samples {
			tree.Count(link.Peer, i, func(wide *counters) { c.count(wide, uint64(i)) })
		}
		r, p := readerOf(t, tree, link)
		s, err := r.Soak(t.Context(), p, time.Duration(c.asked)*fabrictest.Interval, func(*Soak) {})
		if err != nil || s.Verdict != c.want || s.Watched != time.Duration(c.watched)*fabrictest.Interval {
			t.Errorf("%s: %s after %s: %s, %v", name, s.Verdict, s.Watched, text(s.Reason), err)
		}
		if c.want == Passed && math.Abs(*s.BERBound*200e9*s.Watched.Seconds()-3) > 0.01 {
			t.Errorf("%s: the bound is %g", name, *s.BERBound)
		}
	}
}

func TestASoakDoesNotFailACableThatItCannotRead(t *testing.T) {
	for want, plant := range map[Outcome]func(*fabrictest.Tree, *fabric.Port){
		Failed: (*fabrictest.Tree).Unplug,
		Unsure: func(tree *fabrictest.Tree, p *fabric.Port) { tree.Silence(p.Peer.Node) },
	} {
		tree := twinPortTree(2)
		link := tree.Leaves[1].Port(2)
		plant(tree, link)
		r, p := readerOf(t, tree, link)
		if s, err := r.Soak(t.Context(), p, fabrictest.Interval, func(*Soak) {}); err != nil || s.Verdict != want {
			t.Errorf("got %s, want %s: %s, %v", s.Verdict, want, text(s.Reason), err)
		}
	}
}

func TestBoundIsNeverBelowTheExactOne(t *testing.T) {
	for count, exact := range map[uint64]float64{0: 2.996, 1: 4.744, 2: 6.296, 10: 16.962, 100: 118.08} {
		if got := mostExpected(count); got < exact || got > 1.01*exact {
			t.Errorf("%d errors: %g, want %g", count, got, exact)
		}
	}
}

func TestSignalBetweenCoversOnlyThatTime(t *testing.T) {
	before := &physical.Signal{Period: time.Hour, EffectiveErrors: 1e6, RawErrors: []uint64{5, 5}}
	now := &physical.Signal{Period: time.Hour + 10*time.Second, EffectiveErrors: 1e6 + 400, RawErrors: []uint64{1005, 3005}}
	if s := signalBetween(before, now, 400); *s.EffectiveBER != 1e-10 || *s.RawBER != 1e-9 || *s.SymbolBER != 0 {
		t.Errorf("%+v", s)
	}
	if signalBetween(now, before, 400) != nil {
		t.Error("a clear went unnoticed")
	}
}
