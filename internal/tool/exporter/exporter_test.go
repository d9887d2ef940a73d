package exporter

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/fabrictest"
	"ibkit/internal/names/namemap"
	"ibkit/internal/survey/watch"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// lastRound returns the tree's last sample, with its client open.
func lastRound(tb testing.TB, tree *fabrictest.Tree) *watch.Round {
	source := watch.Source{Open: tree.Open, Recorded: true, Discover: func(ctx context.Context, c *umad.Client) (*fabric.Fabric, error) {
		return fabric.Discover(ctx, c, fabric.DiscoverOptions{})
	}}
	var last watch.Round
	for round := range watch.Rounds(tb.Context(), source, watch.Schedule{}) {
		last = *round
	}
	last.Client = tree.Client(tb)
	return &last
}

// parse returns the value of each series, and fails if one is repeated or stands apart from its family.
func parse(t *testing.T, text string) map[string]string {
	t.Helper()
	series, headed, current := map[string]string{}, map[string]bool{}, ""
	for line := range strings.Lines(text) {
		cut := strings.LastIndexByte(line, ' ')
		switch name, _, _ := strings.Cut(line[:cut], "{"); {
		case strings.HasPrefix(line, "# HELP "):
		case strings.HasPrefix(line, "# TYPE "):
			if current = strings.Fields(line)[2]; headed[current] {
				t.Errorf("%s is in two places", current)
			}
			headed[current] = true
		case name != current || series[line[:cut]] != "":
			t.Errorf("repeated or misplaced: %s", line)
		default:
			series[line[:cut]] = strings.TrimSpace(line[cut:])
		}
	}
	return series
}

func seriesOf(t *testing.T, x *Exporter, round *watch.Round) map[string]string {
	page, _ := x.Page(t.Context(), round)
	var text strings.Builder
	page.WriteText(&text)
	return parse(t, text.String())
}

func at(metric string, p *fabric.Port, more ...string) string {
	return fmt.Sprintf(`infiniband_port_%s{guid="%s",port="%d"%s}`, metric, p.Node.GUID(), p.Number, strings.Join(more, ""))
}

func expect(t *testing.T, got, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s is %q, want %q", name, got[name], value)
		}
	}
}

func TestCountersAreInTheOrderOfPackageMAD(t *testing.T) {
	list := mad.WidestCounters(0, nil, nil)
	for i, c := range portCounters {
		if len(list) != len(portCounters) || list[i].Name != c.label || !strings.Contains(c.help, "("+c.label) {
			t.Fatalf("%d: %+v", i, c)
		}
	}
}

func TestPage(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	p, silent := tree.Leaves[0].Port(2), tree.Hosts[7].Port(1)
	tree.Count(p, 1, func(c *mad.PortCountersExtended) {
		c.PortXmitData, c.PortRcvData, c.SymbolErrorCounter, c.PortXmitWait = 1<<60+1, 1<<63, 7, 5
		c.PortRcvErrors, c.PortXmitPkts = math.MaxUint64, math.MaxUint64
	})
	tree.Set(p, mad.PortSamplesControl{PortSelect: 2, Tick: 7}, 0)
	tree.Silence(silent.Node)
	tree.Leaves[1].Port(1).Info.PortState = mad.PortInit
	round := lastRound(t, tree)
	got := seriesOf(t, &Exporter{Check: check.Options{Names: namemap.Map{p.Node.GUID(): "a\"} 1\n\\"}}}, round)
	info := fmt.Sprintf(`,name="a\"} 1 \\",type="switch",width="4x",speed="HDR",peer_guid="%s",peer_port="1",peer_name="node0002 HCA-1",peer_type="adapter"`, p.Peer.Node.GUID())
	expect(t, got, map[string]string{
		at("info", p, info): "1", at("state", p): "4", at("rate_bytes_per_second", p): "2.5e+10",
		at("transmit_bytes_total", p): "4611686018427387908", at("receive_bytes_total", p): "3.6893488147419103e+19",
		at("symbol_errors_total", p): "7", at("symbol_errors_total", p.Peer): "0", at("symbol_errors_total", silent): "",
		at("transmit_wait_tick_seconds", p): "3.2e-10", at("transmit_wait_tick_seconds", p.Peer): "",
		at("receive_errors_total", p): "18446744073709551615", at("saturated_info", p, `,counter="PortRcvErrors"`): "1",
		at("transmit_packets_total", p): "", at("saturated_info", p, `,counter="PortXmitPkts"`): "1",
		"infiniband_sweep_ports": "48", "infiniband_sweep_read_ports": "47",
		`infiniband_check_findings{kind="duplicate_lid",severity="error"}`: "0",
		`infiniband_check_findings{kind="link_stuck",severity="error"}`:    "1",
		`infiniband_check_findings{kind="credit_loop",severity="error"}`:   "",
	})
}

// Only the counters of ports without a link tell a switch that is off from empty cages.
func TestFindingsAreThoseOfCheck(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Samples: 2})
	for p := range tree.Leaves[2].Ports() {
		if p.Peer != nil && p.Peer.Node.IsSwitch() {
			tree.Unplug(p)
		}
	}
	expect(t, seriesOf(t, new(Exporter), lastRound(t, tree)), map[string]string{
		`infiniband_check_findings{kind="missing_switch",severity="warning"}`: "1",
		`infiniband_check_findings{kind="missing_host",severity="error"}`:     "",
		`infiniband_check_findings{kind="pcie_degraded",severity="warning"}`:  "",
	})
}

func TestHostFollowsTheNameMap(t *testing.T) {
	p := fabrictest.FatTree(fabrictest.Options{}).Hosts[3].Port(1)
	var row portRow
	names := namemap.Map{p.Node.GUID(): "oss07 mlx5_1"}
	row.describe(p, names, names.Hosts())
	if !strings.Contains(row.info, `host="oss07"`) {
		t.Error(row.info)
	}
}

func TestNarrowCountersDoNotStandInForWideOnes(t *testing.T) {
	round := lastRound(t, fabrictest.FatTree(fabrictest.Options{Samples: 1}))
	lost, old := &round.Reading.Samples[0], &round.Reading.Samples[1]
	for s, caps := range map[*fabric.Sample]mad.PerfCaps{lost: mad.PerfExtended, old: 0} {
		s.Caps, s.Extended, s.Basic = caps, nil, &mad.PortCounters{PortXmitData: 3, SymbolErrorCounter: 2}
	}
	expect(t, seriesOf(t, new(Exporter), round), map[string]string{
		at("transmit_bytes_total", lost.Port): "", at("symbol_errors_total", lost.Port): "2",
		at("transmit_bytes_total", old.Port): "12", at("transmit_wait_ticks_total", old.Port): "",
		`infiniband_check_findings{kind="link_errors",severity="error"}`: "",
	})
}

func TestDuplicateGUIDsGiveNoDuplicateSeries(t *testing.T) {
	round := lastRound(t, fabrictest.FatTree(fabrictest.Options{Samples: 1}))
	a, b := round.Ports[2], round.Ports[3]
	b.Node.Info.NodeGUID = a.Node.GUID()
	expect(t, seriesOf(t, new(Exporter), round), map[string]string{
		at("symbol_errors_total", a): "", "infiniband_sweep_read_ports": strconv.Itoa(len(round.Ports) - 2),
	})
}

func TestFailedSweepListsNoPort(t *testing.T) {
	var x Exporter
	before := seriesOf(t, &x, lastRound(t, fabrictest.FatTree(fabrictest.Options{Samples: 1})))
	got := seriesOf(t, &x, &watch.Round{Err: umad.ErrNoAdapter})
	expect(t, got, map[string]string{
		"infiniband_sweep_success": "0", `infiniband_sweep_error_info{kind="no_adapter"}`: "1", "infiniband_sweep_failures_total": "1",
		"infiniband_sweep_timestamp_seconds": before["infiniband_sweep_timestamp_seconds"],
	})
	for name := range got {
		if strings.HasPrefix(name, "infiniband_port") || strings.HasPrefix(name, "infiniband_check") {
			t.Errorf("%s outlived its sweep", name)
		}
	}
}

func TestGzipHoldsThePageAndItsAge(t *testing.T) {
	site := NewSite()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	early := httptest.NewRecorder()
	site.ServeHTTP(early, httptest.NewRequestWithContext(ended, "GET", "/metrics", nil))
	if early.Code != http.StatusServiceUnavailable {
		t.Errorf("before any sweep: %d", early.Code)
	}
	page, _ := new(Exporter).Page(t.Context(), lastRound(t, fabrictest.FatTree(fabrictest.Options{Samples: 1})))
	site.Publish(page)
	request, packed := httptest.NewRequest("GET", "/metrics", nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", "gzip")
	site.ServeHTTP(packed, request)
	var want bytes.Buffer
	page.WriteText(&want)
	reader, err := gzip.NewReader(packed.Body)
	if err != nil {
		t.Fatal(err)
	}
	reader.Multistream(false)
	text, err := io.ReadAll(reader)
	if rest, ok := bytes.CutPrefix(text, want.Bytes()); err != nil || !ok || parse(t, string(rest))["infiniband_sweep_age_seconds"] == "" {
		t.Errorf("%v; the page ends in %q", err, text[max(len(text)-200, 0):])
	}
}

// The manual lists every metric, and the rules and the dashboard use no other.
func TestNamesInOtherFiles(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	manual, declared := read("../../../docs/reference/metrics.md"), map[string]bool{}
	for _, match := range regexp.MustCompile(`family\{"(\w+)"`).FindAllStringSubmatch(read("metrics.go"), -1) {
		if declared[prefix+match[1]] = true; !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("the manual lacks %s", match[1])
		}
	}
	others := manual + read("../../../docs/monitoring.md") +
		read("../../../packaging/prometheus/ibkit.rules.yml") + read("../../../packaging/grafana/ibkit-fabric.json")
	for _, name := range regexp.MustCompile(`\binfiniband_\w+`).FindAllString(others, -1) {
		if !declared[name] {
			t.Errorf("there is no %s", name)
		}
	}
}

func FuzzLabels(f *testing.F) {
	f.Add("a\"\\\n\xff")
	f.Fuzz(func(t *testing.T, value string) {
		if text := labels("name", value); value != "" {
			if _, err := strconv.Unquote(strings.TrimPrefix(text, "name=")); err != nil || strings.ToValidUTF8(text, "") != text {
				t.Errorf("got %q", text)
			}
		}
	})
}

func BenchmarkPage(b *testing.B) {
	round := lastRound(b, fabrictest.FatTree(fabrictest.Options{Hosts: 4200, Radix: 40, Samples: 2}))
	var x Exporter
	site := NewSite()
	for b.Loop() {
		page, _ := x.Page(b.Context(), round)
		site.Publish(page)
	}
}
