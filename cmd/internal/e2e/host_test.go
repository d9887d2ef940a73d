package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/hosttest"
	"ibkit/umad/verbs"
)

// hostCase is a command line and what it must print. Runs of white space count as one space, and a
// text that starts with ! must not appear.
type hostCase struct {
	line   string
	status int
	texts  []string
}

func checkOnHost(t *testing.T, host *hosttest.Host, cases []hostCase) {
	t.Helper()
	for _, c := range cases {
		r := labtest.InProcess(host, c.line)
		if r.Status != c.status || strings.Contains(r.Stdout+r.Stderr, "\x1b") {
			t.Errorf("%s: exit status %d, want %d: %q", c.line, r.Status, c.status, r.Stdout+r.Stderr)
		}
		if strings.Contains(c.line, "--json") && !json.Valid([]byte(r.Stdout)) {
			t.Errorf("%s: not JSON: %s", c.line, r.Stdout)
		}
		output := strings.Join(strings.Fields(r.Stdout+r.Stderr), " ")
		for _, text := range c.texts {
			if text, absent := strings.CutPrefix(text, "!"); strings.Contains(output, text) == absent {
				t.Errorf("%s: want %q to be there: %t\n%s%s", c.line, text, !absent, r.Stdout, r.Stderr)
			}
		}
	}
}

func TestDevicesOfEveryKind(t *testing.T) {
	checkOnHost(t, hosttest.Mixed(), []hostCase{
		{"devinfo", 1, []string{
			"efa_0 transport: unspecified (4)", "link_layer: Unspecified", "irdma0 transport: iWARP (1)", "hca_id: hfi1_0",
			"limits and MTUs are missing", "!max_mtu", "!vendor_id:",
		}},
		{"devinfo -v -d mlx5_2", 1, []string{"active_width: 4X (2) active_speed: 200.0 Gbps (256)", "GID[ 0]: fe80:0000"}},
		{"devinfo -v -d efa_0", 1, []string{"!active_width", "!phys_state", "!board_id"}},
		{"devinfo -i 2", 5, []string{"hca_id: mlx4_0", "!hca_id: mlx5_2", "mlx5_2 has no port 2"}},
		{"devinfo -d mlx5_2 --json", 1, []string{`"attributes": null`, `"speed": "XDR"`, `"kind": "not_captured"`}},
		{"devinfo -l", 0, []string{"7 HCAs found:", "mlx4_0 mlx5_2 mlx5_10"}},
		{"devinfo --table", 1, []string{"mlx4_0 2 Down - - - 12 InfiniBand"}},
		{"ibv_devices --table", 0, []string{"hfi1_0 CA opa 0x0000000000000100"}},
		{"ibv_devices --json", 0, []string{`"node_type": "RNIC"`}},
		{"ibstat --table", 0, []string{"mlx5_10 1 Init LinkUp 200 2x NDR 65535 0", "mlx4_0 2 Down Polling - -", "!irdma0"}},
		{"ibstat -s --table", 0, []string{"mlx4_0 CA MT4129 2 28.39.1002"}},
		{"ibstat -p --json", 0, []string{`"port_guid": "0x0000000000000402"`}},
		{"ibstat -l --json", 0, []string{`"mlx5_10", "mlx5_2"`}},
		{"ibstat mlx4_0 3 --json", 0, []string{`"kind": "not_found"`, "its ports are 1 to 2"}},
		{"ibstat irdma0", 255, []string{"ibkit devinfo -d irdma0"}},
		{"ibstat mlx4_0 1x", 255, []string{"not a number"}},
		{"ibstatus none mlx5_2 --json", 255, []string{`"gid": "fe80::201"`, `"kind": "no_adapter"`}},
		{"ibstatus :1", 255, []string{"names no device"}},
	})
}

func TestOddSysfsFilesCostOneValueEach(t *testing.T) {
	host := hosttest.New().Adapter("a", 0x10, 12).Adapter("b", 0x20, 1).
		Set("a", "node_guid=N/A", "fw_ver=1\x1b[2J", "board_id=\x1b]0;x", "ports/1/lid", "ports/1/rate=fast\x1b[m", "ports/2/gids/0")
	checkOnHost(t, host, []hostCase{
		{"ibstat", 0, []string{"Node GUID: unknown", "Rate: unknown Base lid: unknown LMC: 0", "Port 12: State: Active", "CA 'b'", "a port 2: sysfs has no gids/0"}},
		{"ibstat a 1 --json", 0, []string{`"lid": null`, `"rate": null`, `"sm_lid": 1`}},
		{"ibstat -p a", 0, []string{"0x0000000000000011 0x0000000000000013", "a port 2"}},
		{"ibstatus a:1", 0, []string{"base lid: unknown sm lid: 0x1"}},
		{"ibv_devices", 0, []string{"a unknown b 0000000000000020"}},
		{"devinfo -d a -i 1", 1, []string{"sm_lid: 1 port_lmc", "!node_guid:"}},
		{"gids", 1, []string{"a 2 Active - -", "b 1 Active 0 IB fe80::21 - - yes"}},
	})
}

func TestHostWithoutAdapters(t *testing.T) {
	none := []string{"no RDMA adapter", "modprobe"}
	checkOnHost(t, hosttest.New(), []hostCase{
		{"ibstat", 0, []string{"no InfiniBand or RoCE adapter"}}, {"ibstat --json", 0, []string{`"devices": []`}},
		{"ibstatus", 255, none}, {"ibv_devices", 1, none}, {"devinfo -l --json", 255, none}, {"gids", 1, none}, {"resources", 1, none},
	})
}

func TestPreferredGID(t *testing.T) {
	host := hosttest.New().Adapter("d", 0x10, 1).Set("d/ports/1", "link_layer=Ethernet")
	for index, entry := range map[string][3]string{
		"0": {"fe80::1", "IB/RoCE v1", "eth0"}, "1": {"fe80::1", "RoCE v2", "eth0"}, "2": {"2001:db8::1", "RoCE v2", "eth0"},
		"3": {"::ffff:10.0.0.1", "IB/RoCE v1", "eth0"}, "10": {"::ffff:10.0.0.1", "RoCE v2", "eth0"},
		"11": {"::ffff:169.254.0.1", "RoCE v2", "eth0.7"}, "12": {"2001:db8::7", "RoCE v2", "eth0.7"},
		"13": {"fe80::9", "IB/RoCE v1", "eth0.9"}, "14": {"fe80::9", "RoCE v2", "eth0.9"},
	} {
		host.Set("d/ports/1", "gids/"+index+"="+entry[0], "gid_attrs/types/"+index+"="+entry[1], "gid_attrs/ndevs/"+index+"="+entry[2])
	}
	checkOnHost(t, host, []hostCase{
		{"gids -p", 0, []string{"PREFERRED d 1 Active 10 RoCE v2 ::ffff:10.0.0.1 10.0.0.1 eth0 yes d 1 Active 12 RoCE v2 2001:db8::7 2001:db8::7 eth0.7 yes d 1 Active 14 "}},
		{"gids d 1", 0, []string{"3 RoCE v1 ::ffff:10.0.0.1 10.0.0.1 eth0 no"}},
		{"gids --json", 0, []string{`"netdev": "eth0.7", "ip_address": "2001:db8::7", "preferred": true`}},
		{"gids d 2", 1, []string{"its only port is 1"}},
	})
}

func TestResourcesByProcess(t *testing.T) {
	job, pd := verbs.Owner{PID: 42, Name: "job\x1b"}, new(uint32(3))
	host := hosttest.New().Adapter("a", 0x10, 1).Adapter("b", 0x20, 1).Adapter("c", 0x30, 1)
	host.Recording.ResourcesByDevice = map[string]verbs.Resources{
		"a": {
			{Owner: verbs.Owner{Name: "ib_core", Kernel: true}, Objects: verbs.Objects{QPs: []verbs.QP{{Number: 1, Type: 1, State: 3}}}},
			{Objects: verbs.Objects{PDs: []verbs.PD{{Users: 1}}}},
			{Owner: job, Objects: verbs.Objects{MRs: []verbs.MR{{Number: pd, Bytes: 1 << 63, PD: pd}, {Bytes: 1<<64 - 1}}}},
		},
		"b": {{Owner: job, Objects: verbs.Objects{QPs: []verbs.QP{{Number: 17, Type: verbs.QPReliable, State: 6, PD: pd}}}}},
	}
	checkOnHost(t, host, []hostCase{
		{"resources", 1, []string{"pid 42 on b qp 17 RC ERR, pd 3 (unknown process) on a pd - users 1 [ib_core] on a qp 1 GSI RTS", "c: the resources"}},
		{"resources -C a qp --table", 0, []string{"- [ib_core] a qp 1 GSI RTS", "!job"}},
		{"resources -C a -p 42 -s", 0, []string{"42 job a 0 0 0 2 18446744073709551615 0", "!ib_core"}},
		{"resources -C b --json", 0, []string{`"pid": 42`, `"type": "RC", "state": "ERR", "remote_number": null`}},
		{"resources -C b cq", 0, []string{"no such resource"}},
		{"resources -C c --json", 1, []string{`"exit_status":1`}},
		{"resources srq", 2, []string{"the kinds are"}},
	})
}
