package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ibkit/internal/check/local/history"
	"ibkit/internal/check/report"
	"ibkit/internal/hosttest"
	"ibkit/umad"
)

// run is a prolog, and what has happened since the one before.
type run struct {
	after  time.Duration
	reboot bool
	step   time.Duration // of the time of day
	device string
	change func(*hosttest.Host)
	want   string
}

func TestTheStateJudgesWhatHappenedSinceEarlierRuns(t *testing.T) {
	const hour, day = time.Hour, 24 * time.Hour
	const fit, note, unfit = "4/4", "info link_flapping mlx5_3[1]; 4/4", "warning link_flapping mlx5_3[1]; 3/4"
	count := func(files ...string) func(*hosttest.Host) { return setOn("mlx5_3/ports/1/counters", files...) }
	downs := func(n int) func(*hosttest.Host) { return count(fmt.Sprint("link_downed=", n)) }
	carriers := func(losses ...int) func(*hosttest.Host) {
		return func(h *hosttest.Host) {
			for i, n := range losses {
				h.Put(fmt.Sprint("class/net/eth", i), fmt.Sprint("carrier_down_count=", n))
			}
		}
	}
	rename := func(h *hosttest.Host) {
		for name, file := range h.Files {
			if strings.Contains(name, "mlx5_3") {
				delete(h.Files, name)
				h.Files[strings.Replace(name, "mlx5_3", "ibp3s0", 1)] = file
			}
		}
	}
	for name, c := range map[string]struct {
		settings string
		first    func(*hosttest.Host)
		runs     []run
	}{
		"three in twelve hours": {runs: []run{
			{after: hour, change: downs(6), want: note}, {after: 5 * hour, change: downs(7), want: note},
			{after: 5 * hour, change: downs(8), want: unfit}, {after: time.Second, want: unfit},
			{after: 2 * hour, want: note}, {after: day, want: fit},
		}},
		"three in a week":                 {runs: []run{{after: 7 * day, change: downs(8), want: fit}}},
		"three in just over twelve hours": {runs: []run{{after: 12*hour + time.Minute, change: downs(8), want: unfit}}},
		"three in two days":               {runs: []run{{after: 2 * day, change: downs(8), want: note}}},
		"many in one long job":            {runs: []run{{after: 2 * day, change: downs(45), want: unfit}}},
		"the site's limit":                {settings: "threshold link_losses 1", runs: []run{{after: hour, change: downs(6), want: unfit}}},
		"the site's window":               {settings: "threshold link_loss_hours 200", runs: []run{{after: 7 * day, change: downs(8), want: unfit}}},
		"a clear":                         {runs: []run{{after: hour, change: downs(0), want: fit}, {after: hour, change: downs(3), want: unfit}}},
		"losses after a clear":            {runs: []run{{after: hour, change: downs(6), want: note}, {after: hour, change: downs(2), want: unfit}}},
		"a counter fills":                 {runs: []run{{after: hour, change: downs(255), want: unfit}, {after: day, want: "info counter_saturated mlx5_3[1]; 4/4"}}},
		"the driver restarts":             {runs: []run{{after: hour, change: count("link_downed=1", "port_rcv_packets=3"), want: fit}}},
		"reboots":                         {runs: []run{{after: hour, reboot: true, change: downs(1), want: fit}, {after: hour, reboot: true, change: downs(5), want: fit}}},
		"a reboot forgets none":           {runs: []run{{after: hour, change: downs(8), want: unfit}, {after: hour, reboot: true, change: downs(0), want: unfit}}},
		"flaps since a reboot":            {runs: []run{{after: hour, reboot: true, change: downs(40), want: unfit}}},
		"a new adapter":                   {runs: []run{{after: hour, change: all(downs(9), setOn("mlx5_3", "node_guid=0000:0000:0000:0900")), want: fit}}},
		"a new name":                      {runs: []run{{after: hour, change: all(downs(8), rename), want: "warning link_flapping ibp3s0[1]; 3/4"}}},
		"one adapter at a time":           {runs: []run{{after: hour, device: "mlx5_0", change: downs(8), want: "1/1"}, {after: hour, want: unfit}}},
		"the clock jumps on":              {runs: []run{{after: hour, step: 400 * day, change: downs(8), want: unfit}}},
		"the clock jumps back":            {runs: []run{{after: hour, change: downs(8), want: unfit}, {after: day, step: -9 * day, want: fit}}},
		"and across a reboot":             {runs: []run{{after: hour, change: downs(8), want: unfit}, {after: day, reboot: true, step: -9 * day, want: fit}}},
		"errors": {runs: []run{
			{after: hour, change: count("symbol_error=500"), want: "warning link_errors mlx5_3[1]; 3/4"},
			{after: hour, want: "info old_errors mlx5_3[1]; 4/4"},
		}},
		"errors of a reseated cable": {runs: []run{{after: hour, change: count("symbol_error=500", "link_downed=6"), want: note}}},
		"errors of a reboot":         {runs: []run{{after: hour, reboot: true, change: count("symbol_error=500"), want: "info old_errors mlx5_3[1]; 4/4"}}},
		"discards of a job":          {runs: []run{{after: hour, change: count("port_xmit_discards=9000"), want: "info packets_dropped mlx5_3[1]; 4/4"}}},
		"which the site minds": {
			settings: "threshold PortXmitDiscards 1000",
			runs:     []run{{after: hour, change: count("port_xmit_discards=9000"), want: "warning packets_dropped mlx5_3[1]; 3/4"}},
		},
		"new settings on every interface": {first: threeRoCE, runs: []run{
			{after: hour, change: carriers(5, 5, 6), want: "info link_flapping roce2[1]; info link_flapping roce0[1]; info link_flapping roce1[1]; 3/3"},
			{after: hour, change: carriers(5, 5, 8), want: "warning link_flapping roce2[1]; info link_flapping roce0[1]; info link_flapping roce1[1]; 2/3"},
		}},
		"a member of a bond": {
			first: all(threeRoCE, put("class/net/eth2", "bonding/slaves=p0"), put("class/net/p0", "operstate=up", "carrier_down_count=1")),
			runs:  []run{{after: hour, change: put("class/net/p0", "carrier_down_count=41"), want: "warning link_flapping roce2[1]; 2/3"}},
		},
		"the second port of a RoCE card": {
			first: all(threeRoCE, setOn("roce1", "sys_image_guid=0000:0000:0000:0900"), setOn("roce2", "sys_image_guid=0000:0000:0000:0900")),
			runs: []run{{
				after: hour, change: all(setOn("roce2/ports/1", "state=1: DOWN", "phys_state=3: Disabled"), carriers(1, 1, 2)),
				want: "error local_port_down roce2[1]; 2/3",
			}},
		},
		"RoCE": {first: threeRoCE, runs: []run{
			{after: hour, change: setOn("roce0/ports/1", "hw_counters/packet_seq_err=999"), want: "info roce_retransmits roce0[1]; 3/3"},
			{after: hour, change: put("class/net/eth1", "carrier_down_count=4"), want: "warning link_flapping roce1[1]; 2/3"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			h, path := gpuHost(), filepath.Join(t.TempDir(), "new", "state.json")
			count("link_downed=5", "port_rcv_packets=1000")(h)
			if c.first != nil {
				c.first(h)
			}
			clock := history.Clock{Host: "gpu1", Boot: "b", Uptime: 100 * day, Time: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
			prolog := func(device string) *Report {
				return check(t, h, Scope{Device: device, History: history.Open(path, func() history.Clock { return clock })}, "", c.settings)
			}
			if r := prolog(""); r.Verdict != report.Healthy {
				t.Fatalf("the first run gives %s", brief(r))
			}
			for i, r := range c.runs {
				clock.Uptime, clock.Time = clock.Uptime+r.after, clock.Time.Add(r.after+r.step)
				if r.reboot {
					clock.Boot, clock.Uptime = clock.Boot+"b", r.after
				}
				if r.change != nil {
					r.change(h)
				}
				if got := brief(prolog(r.device)); got != r.want {
					t.Errorf("run %d: got %q, want %q", i+2, got, r.want)
				}
			}
		})
	}
}

func TestAFullCounterIsNotShownAsNoLosses(t *testing.T) {
	h, path := gpuHost(), filepath.Join(t.TempDir(), "state.json")
	h.Set("mlx5_3/ports/1/counters", "link_downed=255")
	check(t, h, Scope{History: history.Open(path, history.Now)}, "", "")
	r := check(t, h, Scope{History: history.Open(path, history.Now)}, "", "")
	if sound, full := r.Ports[0].LinkLosses, r.Ports[3].LinkLosses; sound == nil || full != nil {
		t.Errorf("the losses are %v on a sound port, and %v with a full counter", sound, full)
	}
	if skip := r.Coverage.Skipped[len(r.Coverage.Skipped)-1]; skip.Check != topicState || !strings.HasSuffix(skip.Reason, " at mlx5_3[1]") {
		t.Errorf("the report does not name the port: %+v", skip)
	}
}

// BenchmarkEightAdapters is a whole run with --state, on real files: four PCIe switches with two adapters each.
func BenchmarkEightAdapters(b *testing.B) {
	for _, layer := range []string{"InfiniBand", "RoCE"} {
		b.Run(layer, func(b *testing.B) {
			dir := b.TempDir()
			if err := os.CopyFS(dir, eightAdapters(layer == "RoCE").Files); err != nil {
				b.Fatal(err)
			}
			b.Setenv("SYSFS_PATH", dir)
			for b.Loop() {
				file := history.Open(filepath.Join(dir, "state.json"), history.Now)
				r := check(b, umad.Kernel{}, Scope{History: file}, "8x400", "")
				var text strings.Builder
				r.WriteText(&text, report.Style{})
				if brief(r) != "8/8" || file.Problem != nil {
					b.Fatal(text.String())
				}
			}
		})
	}
}

func eightAdapters(roce bool) *hosttest.Host {
	h := hosttest.New()
	for i := range 8 {
		name := fmt.Sprint("mlx5_", i)
		if roce {
			name = fmt.Sprint("roce", i)
			addRoCE(h, i).CleanCounters(name + "/ports/1")
			for slot := 4; slot < 256; slot++ {
				h.Set(name, fmt.Sprint("ports/1/gids/", slot, "=::"))
			}
		} else {
			addAdapter(h, name, i)
		}
		for file := range strings.FieldsSeq("port_xmit_data port_rcv_data port_xmit_packets port_rcv_packets port_xmit_wait " +
			"unicast_xmit_packets unicast_rcv_packets multicast_xmit_packets multicast_rcv_packets") {
			h.Set(name+"/ports/1/counters", file+"=123456789")
		}
		h.Plug(name, fmt.Sprintf("0000:00:0%[1]d.0/0000:%[1]d1:00.0/0000:%[1]d2:0%[2]d.0/0000:%[1]d%[3]d:00.0", i/2, i%2, 3+i%2))
		h.Put(fmt.Sprint("class/infiniband_verbs/uverbs", i), "ibdev="+name)
	}
	return h
}
