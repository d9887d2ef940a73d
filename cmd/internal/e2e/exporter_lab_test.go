//go:build lab

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
)

// daemon is a program that runs beside a test.
type daemon struct {
	l   *labtest.Lab
	cmd *exec.Cmd
	log string
}

func startDaemon(l *labtest.Lab, name, line string) *daemon {
	d := &daemon{l: l, log: filepath.Join(l.Dir, name+".log")}
	d.cmd = l.Command(fmt.Sprintf("exec %s >%s 2>&1", line, d.log))
	if err := d.cmd.Start(); err != nil {
		l.T.Fatal(err)
	}
	l.T.Cleanup(func() {
		_, _ = d.cmd.Process.Kill(), d.cmd.Wait()
		if l.T.Failed() {
			l.T.Logf("%s:\n%s", name, d.output())
		}
	})
	return d
}

func (d *daemon) output() string {
	data, _ := os.ReadFile(d.log)
	return string(data)
}

// terminate sends SIGTERM and expects a clean end.
func (d *daemon) terminate() {
	d.l.T.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = d.cmd.Process.Kill() }).Stop()
	_ = d.cmd.Process.Signal(syscall.SIGTERM)
	if err := d.cmd.Wait(); err != nil {
		d.l.T.Errorf("after SIGTERM: %v", err)
	}
}

// await polls until what look returns matches pattern, and returns the submatches.
func await(t *testing.T, look func() string, pattern string) []string {
	t.Helper()
	wanted := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		text := look()
		if match := wanted.FindStringSubmatch(text); match != nil {
			return match
		}
		if time.Now().After(deadline) {
			t.Fatalf("no %s in:\n%.9000s", pattern, text)
		}
	}
}

// fetch returns a page of a server that the test started, or else the error.
func fetch(address string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	response, err := client.Get("http://" + address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return string(body)
}

func startExporter(l *labtest.Lab, options string) (d *daemon, address string, page func() string) {
	d = startDaemon(l, "exporter", "ibkit exporter --listen 127.0.0.1:0 "+options)
	address = await(l.T, d.output, `serving http://(\S+)/metrics`)[1]
	return d, address, func() string { return fetch(address + "/metrics") }
}

// startPrometheus has Debian's Prometheus scrape target with our rules, and returns a way to call its API.
func startPrometheus(l *labtest.Lab, target string) func(call string) string {
	config := fmt.Sprintf("global: {scrape_interval: 1s, evaluation_interval: 1s}\nrule_files: [%s]\n"+
		"scrape_configs: [{job_name: infiniband, static_configs: [{targets: [%q]}]}]\n", labtest.Path(l.T, "packaging/prometheus/ibkit.rules.yml"), target)
	if err := os.WriteFile(filepath.Join(l.Dir, "prometheus.yml"), []byte(config), 0o600); err != nil {
		l.T.Fatal(err)
	}
	d := startDaemon(l, "prometheus", "prometheus --config.file $SCRATCH/prometheus.yml --storage.tsdb.path $SCRATCH/tsdb --web.listen-address 127.0.0.1:0")
	address := await(l.T, d.output, `msg="Listening on" address=(\S+)`)[1]
	return func(call string) string { return fetch(address + "/api/v1/" + call) }
}

const (
	watchedLeaf = `"S-0002c903000000d0"`
	watchedPort = `\{guid="0x0002c903000000d0",port="5"\}`
)

// wornRegisters returns a file for the wire in which links are sound, but not free of errors. Every panel then has data.
func wornRegisters(t *testing.T) string {
	sound, err := os.ReadFile(labtest.Path(t, "lab/sound.regs"))
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "worn.regs")
	if err := os.WriteFile(path, append(sound, "* 5008 3:16 = 6c:00000f02\n"...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLabExporter(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: noiseOn("04", "10") + " -registers " + wornRegisters(t)}, func(l *labtest.Lab) {
		l.Must("promtool check rules " + labtest.Path(t, "packaging/prometheus/ibkit.rules.yml"))
		l.Must("promtool test rules " + labtest.Path(t, "packaging/prometheus/ibkit.rules_test.yml"))
		scrapesAreFree(l)

		l.Must("touch $SCRATCH/settings && ibkit topology --format csv --output $SCRATCH/plan")
		exporter, address, page := startExporter(l, "--interval 500ms --rediscover 2s -t 100 --textfile $SCRATCH/ib.prom --plan $SCRATCH/plan --settings $SCRATCH/settings")
		api := startPrometheus(l, address)
		query := func(text string) string { return api("query?query=" + url.QueryEscape(text)) }
		await(t, func() string { return query(`count_over_time(infiniband_sweep_success[1m]) > 2`) }, `"value"`)
		l.Console("PerformanceSet "+watchedLeaf+"[5] PortCounters.SymbolErrorCounter=7777", "PerformanceSet "+watchedLeaf+"[5] PortCounters.LinkErrorRecoveryCounter=255")
		await(t, func() string {
			return query(`(infiniband_port_symbol_errors_total > 0) * on (guid, port) group_left (name, peer_name) infiniband_port_info`)
		}, `"result":\[\{"metric":\{"guid":"0x0002c903000000d0",[^{}]*"name":"leaf001","peer_name":"spine001","port":"5"\},"value":\[[\d.]+,"7777"\]\}\]`)
		await(t, func() string { return query(`ALERTS{alertstate="firing"}`) }, `InfinibandSymbolErrors`)
		await(t, page, `^infiniband_port_saturated_info\{guid="0x0002c903000000d0",port="5",counter="LinkErrorRecoveryCounter"\} 1$`)
		await(t, page, `^infiniband_subnet_manager_info\{.*state="master"`)
		dashboardQueries(l, api, address)

		lint := l.Command("promtool check metrics && promtool check metrics <$SCRATCH/ib.prom")
		lint.Stdin = strings.NewReader(page())
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("promtool: %v\n%s", err, out)
		}

		const victim = `infiniband_port_symbol_errors_total{guid="0x0002c90300000030"`
		await(t, page, regexp.QuoteMeta(victim))
		l.Console(`Error "H-0002c90300000030" 100`)
		if text := await(t, page, `(?s).*infiniband_sweep_coverage_ratio 0\.9.*`)[0]; strings.Contains(text, victim) {
			t.Error("a silent adapter still has counters")
		}
		l.Console(`Error "H-0002c90300000030" 0`)
		await(t, page, `^infiniband_sweep_coverage_ratio 1$`)

		l.Console(`Unlink "H-0002c90300000070"[1]`)
		await(t, page, `^infiniband_check_finding_info\{kind="missing_node",.*node0007`)
		l.Must("echo silence missing_node >$SCRATCH/settings")
		await(t, page, `^infiniband_check_findings\{kind="missing_node",severity="warning"\} 0$`)

		l.Expect("exporter --listen "+address, 1, "address already in use")
		idle, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		defer idle.Close()
		exporter.terminate()
		if files := l.Must("ls -A $SCRATCH"); strings.Contains(files, ".tmp") {
			t.Errorf("left behind:\n%s", files)
		}
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("it sent Sets: %+v", sets)
		}
	})
}

func scrapesAreFree(l *labtest.Lab) {
	exporter, _, page := startExporter(l, "--interval 1h")
	await(l.T, page, `^infiniband_sweep_coverage_ratio 1$`)
	l.Trace()
	await(l.T, page, `^infiniband_sweep_age_seconds [1-9]\d*(\.\d+)?$`)
	if requests := l.Trace(); len(requests) > 0 {
		l.T.Errorf("scrapes cost %d requests", len(requests))
	}
	exporter.terminate()
	l.Must("rm " + exporter.log)
}

// dashboardQueries puts each of the dashboard's questions to Prometheus, in the form that Grafana would.
// Each must find something, with the labels that its legend names.
func dashboardQueries(l *labtest.Lab, api func(call string) string, instance string) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Targets []struct {
				Expr, LegendFormat string
				Instant            bool
			}
		}
	}
	if err := json.Unmarshal([]byte(l.Must("cat "+labtest.Path(l.T, "packaging/grafana/ibkit-fabric.json"))), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		l.T.Fatal("the dashboard has no panels: ", err)
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			metric, label, _ := strings.Cut(strings.Trim(strings.TrimPrefix(variable.Query, "label_values"), "()"), ", ")
			await(l.T, func() string { return api("label/" + label + "/values?match[]=" + metric) }, `"data":\["`+instance+`"\]`)
		}
	}
	for _, counter := range []string{"PortXmitWait", "PortXmitDiscards", "PortRcvErrors", "LinkDownedCounter"} {
		l.Console("PerformanceSet " + watchedLeaf + "[5] PortCounters." + counter + "=9")
	}
	variables := strings.NewReplacer("$instance", instance, "$node", "leaf.*", "$__rate_interval", "2m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			answer := await(l.T, func() string {
				call, now := "query?", time.Now().Unix()
				if !target.Instant {
					call = fmt.Sprintf("query_range?start=%d&end=%d&step=1&", now-60, now)
				}
				return target.Expr + "\n" + api(call+"query="+url.QueryEscape(variables.Replace(target.Expr)))
			}, `.*"values?":.*`)[0]
			for _, label := range regexp.MustCompile(`\{\{(\w+)\}\}`).FindAllStringSubmatch(target.LegendFormat, -1) {
				if !strings.Contains(answer, `"`+label[1]+`":`) {
					l.T.Errorf("%s has no %s: %.500s", target.Expr, label[0], answer)
				}
			}
		}
	}
}

func TestLabExporterOutlivesFailover(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
		startDaemon(l, "standby", "env -C $SCRATCH SIM_HOST=H-0002c90300000050 OSM_CACHE_DIR=. OSM_TMP_DIR=. ref opensm -F /dev/stdin -f standby.osm --dump_files_dir . "+
			`<<<$'sminfo_polling_timeout 1000\npolling_retry_number 2'`)
		await(t, func() string { return l.Ours("sminfo -t 200 -G 0x0002c90300000051").Stdout }, "SMINFO_STANDBY")
		exporter, _, page := startExporter(l, "--interval 300ms -t 200")
		await(t, page, `^infiniband_subnet_manager_info\{guid="0x0002c90300000050".*state="standby"`)
		l.Must("kill $(cat $LAB_RUN/opensm.pid)")
		await(t, page, `^infiniband_subnet_manager_info\{guid="0x0002c90300000050".*state="master"`)
		l.Console("PerformanceSet " + watchedLeaf + "[5] PortCounters.PortRcvErrors=42")
		await(t, page, `(?s)^infiniband_sweep_coverage_ratio 1$.*^infiniband_port_receive_errors_total`+watchedPort+` 42$`)
		exporter.terminate()
	})
}

func TestLabMonitorsOnTheKernel(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true}, func(l *labtest.Lab) {
		l.Must("busybox ip link set lo up")
		exporter, _, page := startExporter(l, "--interval 1s")
		own := await(t, page, `^infiniband_local_port_info.*device="vhca0".*`)[0]
		bridge := l.Must(`tr '\0' ' ' </proc/$(cat $LAB_RUN/vhca0.pid)/cmdline`)

		l.Must("kill $(cat $LAB_RUN/vhca0.pid)")
		if text := await(t, page, `(?s).*^infiniband_sweep_success 0$.*`)[0]; strings.Contains(text, "infiniband_port_") {
			t.Errorf("without an adapter:\n%.2000s", text)
		}
		l.Must("while [ -e /sys/class/infiniband/vhca0 ]; do sleep 0.2; done")
		l.Console("PerformanceSet " + watchedLeaf + "[5] PortCounters.PortRcvErrors=42")
		startDaemon(l, "bridge", bridge)
		await(t, page, `(?s)^infiniband_sweep_coverage_ratio 1$.*`+regexp.QuoteMeta(own)+`.*^infiniband_port_receive_errors_total`+watchedPort+` 42$`)
		await(t, exporter.output, `(?s)warning: .*every port that still has a link answers`)
		exporter.terminate()

		topOfThisHost(l)
	})
}
