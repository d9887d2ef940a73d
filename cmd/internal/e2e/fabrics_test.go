package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/labtest"
	"ibkit/internal/fabrictest"
	"ibkit/internal/hosttest"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// twoFabrics is a host with two ports on a compute fabric and one on a storage fabric. Both have the default prefix, and
// their subnet manager at LID 1.
type twoFabrics struct {
	compute, storage *fabrictest.Tree // nil: its adapter cannot be opened
	guids            []mad.GUID       // of the ports on compute, storage and compute again

	mu   sync.Mutex
	host *hosttest.Host
}

func newTwoFabrics() *twoFabrics {
	h := &twoFabrics{
		compute: fabrictest.FatTree(fabrictest.Options{Samples: 2}), storage: fabrictest.FatTree(fabrictest.Options{Hosts: 8, Samples: 2}),
	}
	for _, n := range h.storage.Fabric.Nodes {
		const apart = 0x1000000
		n.Info.NodeGUID, n.Info.PortGUID, n.Info.SystemImageGUID = n.Info.NodeGUID+apart, n.Info.PortGUID+apart, n.Info.SystemImageGUID+apart
		for p := range n.Ports() {
			p.GUID += apart
		}
	}
	h.storage.Fabric.Index()
	h.guids = []mad.GUID{h.compute.Hosts[0].Port(1).GUID, h.storage.Hosts[0].Port(1).GUID, h.compute.Hosts[1].Port(1).GUID}
	h.boot("mlx5_0", "mlx5_1", "mlx5_2")
	return h
}

func (h *twoFabrics) names() (compute, storage string) {
	return h.guids[0].String(), h.guids[1].String()
}

// boot names the adapters. The port of one whose name ends in "-" is down.
func (h *twoFabrics) boot(devices ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.host = hosttest.New()
	for i, guid := range h.guids {
		name, down := strings.CutSuffix(devices[i], "-")
		h.host.Adapter(name, guid-1, 1)
		if down {
			h.host.Set(name+"/ports/1", "state=1: DOWN", "phys_state=2: Polling")
		}
	}
}

func (h *twoFabrics) Sysfs() (sysfs.Tree, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.host.Sysfs()
}

func (h *twoFabrics) Connect(port umad.LocalPort) (umad.Transport, error) {
	tree := h.compute
	if port.GID.GUID() == h.guids[1] {
		tree = h.storage
	}
	if tree == nil {
		return nil, umad.ErrDeviceRemoved
	}
	return tree.Connect(port)
}

func (h *twoFabrics) expect(t *testing.T, line string, status int, texts ...string) labtest.Result {
	t.Helper()
	r := labtest.InProcess(h, line)
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			t.Errorf("%s: no %q in:\n%.1500s%s", line, text, r.Stdout, r.Stderr)
		}
	}
	if r.Status != status {
		t.Errorf("%s: exit status %d, want %d\n%.1500s%s", line, r.Status, status, r.Stdout, r.Stderr)
	}
	if strings.Contains(line, "--json") {
		holdToSchema(t, line, r)
	}
	return r
}

func TestCheckAllFabrics(t *testing.T) {
	const line = "check --all-fabrics --interval 1ms "
	h := newTwoFabrics()
	compute, storage := h.names()
	h.expect(t, "check --interval 1ms", 0, "on mlx5_1[1]; use --all-fabrics")
	h.expect(t, line, 0, "fabric "+compute+", on mlx5_0[1] and mlx5_2[1]", "fabric "+storage+", on mlx5_1[1]", "2 fabrics: 2 healthy")
	h.boot("mlx5_2", "mlx5_0", "mlx5_1")
	h.expect(t, line, 0, "fabric "+compute+", on mlx5_1[1] and mlx5_2[1]", "fabric "+storage+", on mlx5_0[1]")

	h.boot("mlx5_0", "mlx5_1", "mlx5_2-")
	fabrictest.Retrain(h.storage.Leaves[0].Port(2), mad.Width1x, mad.HDR)
	h.expect(t, line, 1, "1 healthy and 1 faulty; not checked because the link is down: mlx5_2[1]")
	h.compute = nil
	var got struct {
		Verdict string
		Fabrics []struct{ Report, Error any }
	}
	err := json.Unmarshal([]byte(h.expect(t, line+"--json", 1, "fabric "+compute+": ").Stdout), &got)
	if err != nil || got.Verdict != "faulty" || got.Fabrics[0].Error == nil || got.Fabrics[1].Report == nil {
		t.Errorf("got %.300v, %v", got, err)
	}
	for _, wrong := range []string{"-C mlx5_0", "--demo", "--local", "--keys /nonexistent"} {
		h.expect(t, line+wrong, 2)
	}
}

func TestSnapshotAllFabrics(t *testing.T) {
	h, dir := newTwoFabrics(), t.TempDir()
	compute, storage := h.names()
	h.expect(t, "snapshot --all-fabrics --json "+dir+"/monday.ibsnap", 0)
	h.expect(t, "snapshot --all-fabrics --anonymize "+dir+"/report.ibsnap", 0, "report.1.ibsnap", "report.2.ibsnap")
	for name, hosts := range map[string]int{compute: 12, storage: 8} {
		if r := h.expect(t, "ibhosts --from "+dir+"/monday."+name+".ibsnap", 0); strings.Count(r.Stdout, "\n") != hosts {
			t.Errorf("fabric %s:\n%s", name, r.Stdout)
		}
	}
	since := "check --all-fabrics --interval 1ms --since " + dir + "/monday.ibsnap --html " + dir + "/page.html"
	h.expect(t, since, 3, "the snapshot is not older", "2 fabrics") // these fabrics' clocks stand still
	if !strings.Contains(textOf(dir+"/page."+storage+".html"), "<html") {
		t.Error("the storage fabric has no page")
	}
	if err := os.WriteFile(dir+"/monday."+compute+".ibsnap", []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	h.expect(t, since, 2, "not checked: cannot read", "32 of 32 ports read")
	h.expect(t, "snapshot --all-fabrics "+dir+"/monday.ibsnap", 1, "monday."+storage+".ibsnap: ", "1 of 2 fabrics could not be saved")
	h.expect(t, "snapshot --all-fabrics -", 2)
}

func TestExporterAllFabricsOnce(t *testing.T) {
	h := newTwoFabrics()
	compute, storage := h.names()
	page := h.expect(t, "exporter --once --all-fabrics", 0).Stdout
	var families []string
	series := map[string][]string{}
	for line := range strings.Lines(page) {
		if name, isHeader := strings.CutPrefix(line, "# TYPE "); isHeader {
			families = append(families, strings.Fields(name)[0])
		} else if line[0] != '#' {
			name, rest, _ := strings.Cut(line, `{fabric="`)
			if name != families[len(families)-1] {
				t.Fatalf("under %s: %s", families[len(families)-1], line)
			}
			series[rest[:len(compute)]] = append(series[rest[:len(compute)]], name)
		}
	}
	if slices.Sort(families); len(slices.Compact(slices.Clone(families))) != len(families) {
		t.Errorf("a metric has two headers: %v", families)
	}
	for name, device := range map[string]string{compute: "mlx5_0", storage: "mlx5_1"} {
		alone := h.expect(t, "exporter --once -C "+device, 0).Stdout
		if want := strings.Count(alone, "\ninfiniband_"); len(series[name]) != want || strings.Contains(alone, "fabric=") {
			t.Errorf("fabric %s has %d series, and alone %d", name, len(series[name]), want)
		}
	}
	h.expect(t, "exporter --once --all-fabrics --json", 0, `"fabric":"`+storage)
}

// stepper is a standard output that takes the next step after each line, and ends the command after the last.
type stepper struct {
	steps []func(line string) (done bool)
	stop  context.CancelFunc
}

func (s *stepper) Write(line []byte) (int, error) {
	if len(s.steps) > 0 && s.steps[0](string(line)) {
		s.steps = s.steps[1:]
	}
	if len(s.steps) == 0 {
		s.stop()
	}
	return len(line), nil
}

// export runs the exporter until its sweeps have passed all steps, and returns its log and its last page.
func (h *twoFabrics) export(t *testing.T, options string, steps ...func(line string) bool) (log, page string) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var stderr strings.Builder
	path := filepath.Join(t.TempDir(), "ib.prom")
	argv := strings.Fields("ibkit exporter --json --no-physical --interval 5ms --rediscover 1ns --textfile " + path + " " + options)
	system := app.System{Stdout: &stepper{steps, stop}, Stderr: &stderr, Root: "testdata/root", LiveHost: h}
	if status := commands.For(argv).Main(ctx, system, argv); status != 0 {
		t.Fatalf("exit status %d\n%s", status, &stderr)
	}
	return stderr.String(), textOf(path)
}

// once returns a step that waits for a line with the text, and then boots the host with those adapters.
func (h *twoFabrics) once(text string, devices ...string) func(string) bool {
	return func(line string) bool {
		found := strings.Contains(line, text)
		if found && devices != nil {
			h.boot(devices...)
		}
		return found
	}
}

func TestExporterFindsFabricsThatComeUp(t *testing.T) {
	h := newTwoFabrics()
	compute, storage := h.names()
	h.boot("mlx5_0-", "mlx5_1-", "mlx5_2-")
	log, page := h.export(t, "--all-fabrics", h.once(`"port_down"`, "mlx5_0", "mlx5_1-", "mlx5_2-"),
		h.once(compute, "mlx5_0", "mlx5_1", "mlx5_2"), h.once(storage))
	for _, name := range []string{compute, storage} {
		if !strings.Contains(page, fmt.Sprintf("infiniband_sweep_success{fabric=%q} 1", name)) || strings.Count(log, "watching fabric") != 2 {
			t.Errorf("fabric %s:\n%s%.1500s", name, log, page)
		}
	}
}

func TestExporterKeepsToItsFabric(t *testing.T) {
	h := newTwoFabrics()
	log, page := h.export(t, "", h.once("", "mlx5_1", "mlx5_0", "mlx5_2"), h.once(""), h.once(""))
	kept := strings.Contains(page, `device="mlx5_1"`) && strings.Contains(page, `infiniband_nodes{type="adapter"} 12`)
	if !kept || !strings.Contains(log, "watching the fabric of mlx5_0 port 1; this host also has") {
		t.Errorf("after the adapters were renamed:\n%s%.2500s", log, page)
	}
	moveCable := func(string) bool {
		h.compute = h.storage
		return true
	}
	if log, _ = h.export(t, "-C mlx5_1", moveCable, h.once("")); !strings.Contains(log, "mlx5_1 port 1 now leads to another fabric") {
		t.Errorf("after the cable was moved:\n%s", log)
	}
	h = newTwoFabrics()
	h.boot("mlx5_0-", "mlx5_1", "mlx5_2")
	h.expect(t, "exporter --once", 0, "warning: watching the fabric of mlx5_1 port 1; "+
		"after a restart, the exporter may choose mlx5_0 port 1")
}
