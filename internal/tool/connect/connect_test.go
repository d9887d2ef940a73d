package connect

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/rdmacm"
)

func (k *kernel) probe(t *testing.T, host, source string) Result {
	t.Helper()
	from, _ := netip.ParseAddr(source)
	result, err := k.host(t).Probe(t.Context(), Query{Target{host, 4420}, from, time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func textOf(r Result) string {
	var text strings.Builder
	r.WriteText(&text)
	return regexp.MustCompile(`[0-9.]+ ms`).ReplaceAllString(text.String(), "T")
}

func TestWhereItStops(t *testing.T) {
	for _, c := range []struct {
		transport, command string
		event              event
		outcome            Outcome
		last               StepName
		says               string
	}{
		{"roce", "address", failure(rdmacm.AddressError, syscall.ENODEV), NoRoute, "address", "uses eno1, which has no RDMA device"},
		{"roce", "address", failure(rdmacm.AddressError, syscall.ENETUNREACH), NoRoute, "address", "ip route get 192.0.2.7"},
		{"roce", "address", failure(rdmacm.AddressError, syscall.ETIMEDOUT), NoAnswer, "address", "ARP"},
		{"roce", "address", silence, NoAnswer, "address", "ARP"},
		{"roce", "address", event{refuse: syscall.ENOMEM}, Failed, "address", "allocate memory"},
		{"ib", "route", event{refuse: syscall.EAGAIN}, NoRoute, "route", "knows no subnet manager"},
		{"ib", "route", failure(rdmacm.RouteError, syscall.ETIMEDOUT), NoRoute, "route", "subnet manager did not answer"},
		{"ib", "route", failure(rdmacm.RouteError, syscall.EINVAL), NoRoute, "route", "no path between"},
		{"ib", "route", event{kind: rdmacm.DeviceRemoval}, Failed, "route", "removed"},
		{"iw", "connect", silence, Unsupported, "route", "iWARP"},
		{"ib", "connect", failure(rdmacm.Unreachable, syscall.ETIMEDOUT), NoAnswer, "request", "partitions"},
		{"roce", "connect", silence, NoAnswer, "request", "UDP port 4791"},
		{"ib", "connect", rejection(8, ""), NotListening, "request", "a port of type rdma"},
		{"roce", "connect", rejection(8, "junk"), NotListening, "request", "nothing is listening"},
		{"ib", "connect", rejection(12, ""), Rejected, "request", "no path back"},
		{"ib", "connect", rejection(26, ""), Rejected, "request", "invalid path MTU (reason 26)"},
		{"ib", "connect", rejection(999, "x"), Rejected, "request", "unknown(999)"},
		{"ib", "connect", rejection(28, ""), Unclear, "request", "ip route get 192.0.2.1"},
		{"ib", "connect", rejection(28, "\x00\x00\x02\x00"), Refused, "request", "NVMe-oF target"},
		{"ib", "connect", rejection(28, "\x91\x1b\xe9\x0b\x12\x00\x03"), Refused, "request", "by Lustre"},
		{"roce", "connect", rejection(28, "\x1b[2J"), Refused, "request", "by the service"},
		{"roce", "connect", rejection(28, "ibkit"), Answered, "request", "--listen"},
		{"roce", "disconnect", silence, Accepted, "disconnect", "did not confirm"},
	} {
		k := kernel{transport: c.transport, script: map[string][]event{c.command: {c.event}}}
		r := k.probe(t, "192.0.2.7", "")
		a, text := r.Attempts[0], textOf(r)
		if a.Outcome != c.outcome || a.Steps[len(a.Steps)-1].Name != c.last || !strings.Contains(text, c.says) || a.Advice == "" {
			t.Errorf("%+v: got %s\n%s", c, a.Outcome, text)
		}
		if r.Reached != strings.HasPrefix(a.Message, "reached") || r.Unsure() != (c.outcome == Unclear || c.outcome == Unsupported) {
			t.Errorf("%+v: reached is %v, and unsure %v", c, r.Reached, r.Unsure())
		}
	}
}

func TestAnUnknownServiceMayRefuseWithoutData(t *testing.T) {
	k := kernel{script: map[string][]event{"connect": {rejection(28, "")}}}
	r, err := k.host(t).Probe(t.Context(), Query{Target: Target{"192.0.2.7", 7471}, Timeout: time.Hour})
	if err != nil || !r.Reached || r.Unsure() || r.Attempts[0].Outcome != Refused || !strings.Contains(r.Attempts[0].Advice, "another address") {
		t.Errorf("%v\n%s", err, textOf(r))
	}
}

func TestText(t *testing.T) {
	const end = `  steps   address T, route T, request T, disconnect T
  result  reached: the service accepted the connection, which was closed again
  next    ` + moveData + "\n"
	for transport, want := range map[string]string{
		"ib": `  GID     fe80::202 (index 0, IB)
  path    to GID fe80::777, LID 12 to 258, SL 3, P_Key 0x8012, MTU 4096, 100 Gb/s
`,
		"roce": `  GID     ::ffff:192.0.2.1 (index 1, RoCE v1 on eth2; or index 2, RoCE v2 on eth2)
  path    to GID ::ffff:192.0.2.7, MTU 4096, traffic class 106, hop limit 64
`,
	} {
		want = "192.0.2.7 port 4420 (NVMe-oF)\n  device  mlx5_1 port 2, from 192.0.2.1\n" + want + end
		for _, old := range []bool{false, true} {
			k := kernel{transport: transport, old: old}
			if got := textOf(k.probe(t, "192.0.2.7", "")); got != want {
				t.Errorf("old kernel %v: got\n%swant\n%s", old, got, want)
			}
		}
	}
}

func TestItIsGentle(t *testing.T) {
	var k kernel
	k.probe(t, "192.0.2.7", "")
	if got := strings.Join(k.commands, " "); got != "create address route connect accept disconnect destroy" {
		t.Errorf("the commands were: %s", got)
	}
	request := k.bodies["connect"]
	if qp := native.Uint32(request); qp != 0xffffff {
		t.Errorf("queue pair %#x could be that of a live connection", qp)
	}
	if data := request[8:][:request[264]]; !bytes.Equal(data, []byte{0x45, 0x72, 0x69, 0x63}) {
		t.Errorf("the private data is %x", data)
	}
}

func TestISERIsNotLeftWaitingForALogin(t *testing.T) {
	for port, reply := range map[uint16]string{3260: "", 3261: "\xc0"} {
		k := kernel{script: map[string][]event{"connect": {{kind: rdmacm.ConnectResponse, data: reply}}}}
		r, err := k.host(t).Probe(t.Context(), Query{Target: Target{"192.0.2.7", port}, Timeout: time.Hour})
		if got := strings.Join(k.commands, " "); err != nil || !r.Reached || got != "create address route connect reject destroy" {
			t.Errorf("port %d: %v after %s", port, err, got)
		}
	}
}

func TestItWaitsForAnotherTest(t *testing.T) {
	k := kernel{script: map[string][]event{"connect": {rejection(10, ""), rejection(10, "")}}}
	if r := k.probe(t, "192.0.2.7", ""); !r.Reached || len(r.Attempts) != 1 || len(k.script["connect"]) > 0 {
		t.Errorf("after %v:\n%s", k.commands, textOf(r))
	}
	k = kernel{script: map[string][]event{"connect": slices.Repeat([]event{rejection(10, "")}, 100)}}
	r, err := k.host(t).Probe(t.Context(), Query{Target: Target{"192.0.2.7", 1}, Timeout: time.Millisecond})
	if err != nil || r.Attempts[0].Outcome != Rejected || !strings.Contains(textOf(r), "another test") {
		t.Errorf("%v\n%s", err, textOf(r))
	}
}

func TestSeveralAddresses(t *testing.T) {
	tried := func(r Result) (text string) {
		for _, a := range r.Attempts {
			text += a.Address + " " + string(a.Outcome) + "; "
		}
		return text
	}
	k := kernel{script: map[string][]event{"connect": {rejection(8, "")}}}
	if r := k.probe(t, "store", ""); tried(r) != "2001:db8::7 not_listening; 192.0.2.7 accepted; " || !r.Reached || r.LookupTime == nil {
		t.Errorf("got %+v", r)
	}
	k = kernel{script: map[string][]event{"connect": {silence, rejection(8, "")}}}
	if r := k.probe(t, "store", "192.0.2.1"); tried(r) != "192.0.2.7 no_answer; 192.0.2.8 not_listening; " || r.Reached {
		t.Errorf("with a source: %+v", r)
	}
	if body := k.bodies["address"]; !bytes.Equal(body[2:8], []byte{0, 0, 192, 0, 2, 1}) || !bytes.Equal(body[30:36], []byte{0x11, 0x44, 192, 0, 2, 8}) {
		t.Errorf("the addresses were %x", body)
	}
}

func TestLinkLocalAddress(t *testing.T) {
	var k kernel
	k.probe(t, "fe80::7%5", "")
	if to := k.bodies["address"][28:]; native.Uint16(to) != 10 || to[8] != 0xfe || to[23] != 7 || native.Uint32(to[24:]) != 5 {
		t.Errorf("the address was %x", to)
	}
}

func TestNothingIsSentToABadAddress(t *testing.T) {
	for host, want := range map[string]string{
		"fe80::7": "names no interface", "0.0.0.0": "one host", "224.0.0.1": "one host", "nowhere": "cannot find", "2001:db8::7": "IP version",
		"blocked": "one host",
	} {
		var k kernel
		q := Query{Target: Target{host, 1}, Timeout: time.Hour}
		if want == "IP version" {
			q.Source = netip.MustParseAddr("192.0.2.1")
		}
		if _, err := k.host(t).Probe(t.Context(), q); err == nil || !strings.Contains(err.Error(), want) || len(k.commands) > 0 {
			t.Errorf("%s: %v, after %v", host, err, k.commands)
		}
	}
}

func TestAnInterruptionIsNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := new(kernel).host(t).Probe(ctx, Query{Target: Target{"store", 1}, Timeout: time.Hour}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestParseTarget(t *testing.T) {
	for line, want := range map[string]Target{
		"a:nvme": {"a", 4420}, "a NFS": {"a", 20049}, "[2001:db8::7]:lustre": {"2001:db8::7", 987}, "2001:db8::7 iser": {"2001:db8::7", 3260},
		"[fe80::7%ib0] 010": {"fe80::7%ib0", 10}, "65535": {"", 65535}, ":rping": {"", 7174},
		"a": {}, "a:": {}, "a:0": {}, "a:65536": {}, "a:-1": {}, "a:http": {}, "2001:db8::7": {},
	} {
		if got, err := ParseTarget(strings.Fields(line)); got != want || errors.Is(err, fault.Usage) != (want == Target{}) {
			t.Errorf("%s: got %v, %v; want %v", line, got, err, want)
		}
	}
}

func TestAMissingPortIsToldFromABadOne(t *testing.T) {
	for operand, want := range map[string]string{
		"node07": `"node07" names no port`, "node07:": `"node07:" names no port`, "node07:http": `"http" is not a port`, "65536": `"65536" is not a port`,
	} {
		if _, err := ParseTarget([]string{operand}); err == nil || err.Error() != want {
			t.Errorf("%s: %v", operand, err)
		}
	}
}

func TestListener(t *testing.T) {
	k := kernel{transport: "ib", pending: []event{{kind: rdmacm.AddressChange}, {kind: rdmacm.ConnectRequest}, {kind: rdmacm.DeviceRemoval}}}
	listener, err := k.host(t).Listen(t.Context(), Target{Port: 7471})
	if err != nil {
		t.Fatal(err)
	}
	request, err := listener.Answer(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	request.WriteText(&text)
	if want := "request from 192.0.2.7 to 192.0.2.1 on mlx5_1 port 2; path back to GID fe80::777, LID 12 to 258"; !strings.HasPrefix(text.String(), want) {
		t.Errorf("got %s", &text)
	}
	refusal := k.bodies["reject"]
	if got := strings.Join(k.commands, " "); got != "create option bind listen reject destroy" || string(refusal[8:][:refusal[4]]) != "ibkit" {
		t.Errorf("the commands were %s, and the refusal %x", got, refusal)
	}
	if _, err := listener.Answer(t.Context()); !errors.Is(err, fault.DeviceRemoved) {
		t.Errorf("after the adapter has gone: %v", err)
	}
}

func TestWhyItCannotListen(t *testing.T) {
	for errno, want := range map[syscall.Errno]string{
		syscall.EADDRINUSE: "by whom", syscall.EADDRNOTAVAIL: "by whom", syscall.EACCES: "needs root", syscall.ENODEV: "only the port",
	} {
		k := kernel{script: map[string][]event{"bind": {{refuse: errno}}}}
		if _, err := k.host(t).Listen(t.Context(), Target{"192.0.2.1", 987}); !strings.Contains(fault.AdviceOf(err), want) {
			t.Errorf("%v: got %v", errno, err)
		}
	}
}
