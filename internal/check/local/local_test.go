package local

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/hosttest"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// gpuHost has four adapters of 400 Gb/s, mlx5_0 to mlx5_3.
func gpuHost() *hosttest.Host {
	h := hosttest.New()
	for i := range 4 {
		name := fmt.Sprint("mlx5_", i)
		h.Adapter(name, mad.GUID(0x100*(i+1)), 1).
			Set(name+"/device", "current_link_speed=32.0 GT/s PCIe", "current_link_width=16", "max_link_speed=32.0 GT/s PCIe", "max_link_width=16").
			CleanCounters(name + "/ports/1")
	}
	return h
}

func setOn(dir string, files ...string) func(*hosttest.Host) {
	return func(h *hosttest.Host) { h.Set(dir, files...) }
}

func withStorage(then func(*hosttest.Host)) func(*hosttest.Host) {
	return func(h *hosttest.Host) {
		h.Adapter("mlx5_8", 0x800, 2).Set("mlx5_8", "board_id=storage", "ports/1/rate=200 Gb/sec (4X HDR)", "ports/2/state=1: DOWN").CleanCounters("mlx5_8/ports/1")
		then(h)
	}
}

// scene is a change to gpuHost, and the findings that it should give.
type scene struct {
	expect, settings string
	scope            Scope
	before, between  func(*hosttest.Host)
	want             string
}

func play(t *testing.T, scenes map[string]scene) {
	for name, c := range scenes {
		t.Run(name, func(t *testing.T) {
			h := gpuHost()
			if c.before != nil {
				c.before(h)
			}
			c.scope.Wait = func(context.Context) error {
				if c.between != nil {
					c.between(h)
				}
				return nil
			}
			if got := brief(check(t, h, c.scope, c.expect, c.settings)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func check(t testing.TB, h umad.Host, scope Scope, expect, lines string) *Report {
	t.Helper()
	seen, err := Read(t.Context(), h, scope)
	if err != nil {
		t.Fatal(err)
	}
	var expected *Expectation
	if expect != "" {
		e, err := ParseExpectation(expect)
		if err != nil {
			t.Fatal(err)
		}
		expected = &e
	}
	s, err := settings.Vocabulary{Kinds: Kinds(), Thresholds: append(Thresholds(), counts.Thresholds()...)}.Parse(lines, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return Judge(seen, expected, s)
}

func brief(r *Report) string {
	text := strings.Join(lists.Map(r.Findings, func(f *report.Finding) string { return fmt.Sprintf("%s %s %s; ", f.Severity, f.Kind.Name, f.Subject) }), "")
	text += fmt.Sprintf("%d/%d", r.Good, r.Wanted)
	if !r.Coverage.Complete {
		text += " incomplete"
	}
	return text
}

func all(changes ...func(*hosttest.Host)) func(*hosttest.Host) {
	return func(h *hosttest.Host) {
		for _, change := range changes {
			change(h)
		}
	}
}

func put(dir string, files ...string) func(*hosttest.Host) {
	return func(h *hosttest.Host) { h.Put(dir, files...) }
}

func empty(h *hosttest.Host) { clear(h.Files) }

func TestEachFaultOfAHostIsOneFinding(t *testing.T) {
	const port, counters = "mlx5_3/ports/1", "mlx5_3/ports/1/counters"
	down, narrow := setOn(port, "state=1: DOWN", "phys_state=2: Polling"), setOn(port, "rate=200 Gb/sec (2X NDR)")
	play(t, map[string]scene{
		"healthy":                  {expect: "4x400", want: "4/4"},
		"better than asked":        {expect: "2x200", want: "4/4"},
		"down":                     {before: down, want: "error local_port_down mlx5_3[1]; 3/4"},
		"down but spare":           {expect: "3", before: down, want: "3/3"},
		"down and silenced":        {settings: "silence local_port_down mlx5_3", before: down, want: "4/4"},
		"goes down meanwhile":      {between: setOn(port, "state=1: DOWN", "counters/link_downed=1"), want: "error local_port_down mlx5_3[1]; 3/4"},
		"init":                     {before: setOn(port, "state=2: INIT"), want: "error link_stuck mlx5_3[1]; 3/4"},
		"slower than asked":        {expect: "4x400", before: narrow, want: "warning link_degraded mlx5_3[1]; 3/4"},
		"slower than its like":     {before: narrow, want: "warning link_degraded mlx5_3[1]; 3/4"},
		"one lane":                 {before: setOn("mlx5_3", "board_id=other", "ports/1/rate=100 Gb/sec (1X NDR)"), want: "warning link_degraded mlx5_3[1]; 3/4"},
		"an adapter is gone":       {expect: "5x400", want: "error missing_adapter this host; 4/5"},
		"turned to Ethernet":       {expect: "4x400", before: setOn(port, "link_layer=Ethernet"), want: "error missing_adapter this host; 3/4"},
		"no adapter":               {before: empty, want: "error missing_adapter this host; 0/0"},
		"storage, empty cage":      {before: withStorage(func(*hosttest.Host) {}), want: "5/5"},
		"storage is not blamed":    {expect: "4x400", before: withStorage(down), want: "error local_port_down mlx5_3[1]; 3/4"},
		"narrow slot":              {before: setOn("mlx5_3/device", "current_link_width=8"), want: "warning pcie_degraded mlx5_3; 3/4"},
		"slow slot":                {before: setOn("mlx5_3/device", "current_link_speed=16.0 GT/s PCIe"), want: "warning pcie_degraded mlx5_3; 3/4"},
		"slot fast enough":         {before: setOn("mlx5_3/device", "max_link_speed=64.0 GT/s PCIe"), want: "info pcie_degraded mlx5_3; 4/4"},
		"errors":                   {between: setOn(counters, "symbol_error=60000"), want: "error link_errors mlx5_3[1]; 3/4"},
		"a flap":                   {between: setOn(counters, "link_downed=1"), want: "warning link_flapping mlx5_3[1]; 3/4"},
		"discards":                 {between: setOn(counters, "port_xmit_discards=9"), want: "warning packets_dropped mlx5_3[1]; 3/4"},
		"harmless drops":           {between: setOn(counters, "VL15_dropped=9"), want: "4/4"},
		"old errors":               {before: setOn(counters, "symbol_error=5"), want: "info old_errors mlx5_3[1]; 4/4"},
		"saturated":                {before: setOn(counters, "symbol_error=65535"), want: "warning counter_saturated mlx5_3[1]; 3/4"},
		"a narrow counter is full": {before: setOn(counters, "link_downed=255"), want: "info counter_saturated mlx5_3[1]; 4/4"},
		"discards are full":        {before: setOn(counters, "port_xmit_discards=65535"), want: "info counter_saturated mlx5_3[1]; 4/4"},
		"and so are errors":        {before: setOn(counters, "port_xmit_discards=65535", "port_rcv_errors=65535"), want: "warning counter_saturated mlx5_3[1]; 3/4"},
		"an unreadable counter":    {before: setOn(counters, "symbol_error=N/A (no PMA)"), want: "3/4 incomplete"},
		"a harmless one":           {before: setOn(counters, "VL15_dropped=?"), want: "4/4"},
		"no counters":              {before: func(h *hosttest.Host) { h.Adapter("mlx5_4", 0x500, 1) }, want: "4/5 incomplete"},
		"RoCE without counters": {before: func(h *hosttest.Host) {
			clear(h.Files)
			h.Adapter("rxe0", 0x100, 1).Set("rxe0/ports/1", "link_layer=Ethernet", "gids/1="+routable)
		}, want: "1/1"},
		"unreadable": {expect: "4x400", before: setOn(port, "rate=?"), want: "3/4 incomplete"},
	})
}

func FuzzParseExpectation(f *testing.F) {
	for _, text := range []string{"8x400", "8", " 2 X 2.5 Gb/s", "0x400", "8x0", "8x", "x400", "-1", "8xNaN", "2x200:RoCE, 8x400:ib", "8,", "8,2x1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := ParseExpectation(text)
		if err != nil {
			return
		}
		if again, err := ParseExpectation(e.String()); err != nil || again.String() != e.String() || e.Ports < 1 || e.Gbps != nil && *e.Gbps <= 0 {
			t.Errorf("%q is %v, and then %v, %v", text, e, again, err)
		}
	})
}
