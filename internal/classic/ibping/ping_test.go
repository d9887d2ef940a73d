package ibping

import (
	"context"
	"strings"
	"testing"
	"unicode"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// server answers with text, except the requests that lose chooses, which count from 1.
func server(t *testing.T, text string, lose func(n int) bool) Target {
	n := 0
	client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		if n++; lose(n) {
			p.Err = umad.ErrTimeout
			return []umad.Packet{p}
		}
		h, _ := mad.Decode[mad.Header](p.MAD)
		h.Method = h.Method.Response()
		p.MAD = append(p.MAD[:h.Class.DataOffset()], text...)
		mad.Patch(p.MAD, h)
		return []umad.Packet{p}
	}), umad.LocalPort{}, umad.Config{})
	t.Cleanup(func() { _ = client.Close() })
	return Target{client, umad.ByLID(7), DefaultOUI}
}

func TestLossIsNotHiddenByRetries(t *testing.T) {
	target := server(t, "far\x1b[2J\x00junk", func(n int) bool { return n%3 == 0 })
	stats, err := target.Ping(t.Context(), 9, 0, func(Probe) error { return nil })
	var text strings.Builder
	stats.WriteText(&text, target.To)
	if want := "\n--- far [2J (Lid 7) ibping statistics ---\n9 packets transmitted, 6 received, 33% packet loss"; err != nil || !strings.HasPrefix(text.String(), want) {
		t.Errorf("got %q, %v", &text, err)
	}
	if *stats.MinRoundTrip > *stats.AvgRoundTrip || *stats.AvgRoundTrip > *stats.MaxRoundTrip {
		t.Errorf("the round trips are out of order: %s", &text)
	}
}

func TestInterruptionLosesNoProbe(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stats, err := server(t, "far", func(int) bool { return false }).Ping(ctx, 9, 0, func(Probe) error {
		cancel()
		return nil
	})
	if err != nil || stats.Transmitted != 1 || stats.Received != 1 {
		t.Errorf("got %+v, %v", stats, err)
	}
}

func TestCPUs(t *testing.T) {
	const x86, arm = "processor\t: 0\nmodel name\t: Xeon\ncpu MHz\t\t: 2000.5\n\n", "processor\t: 1\nBogoMIPS\t: 50.00\n\n"
	text := describeCPUs(x86 + arm)
	if want := "cpu 0: model  Xeon MHZ  2000.5\ncpu 1: model (null) MHZ (null)\n"; text != want {
		t.Errorf("got %q, want %q", text, want)
	}
	if cpus := parseCPUs(text); len(cpus) != 2 || *cpus[0].Model != "Xeon" || *cpus[0].MHz != 2000.5 || cpus[1] != (CPU{Number: 1}) {
		t.Errorf("got %+v", cpus)
	}
	if got := len(parseCPUs(describeCPUs(strings.Repeat(x86, 768)))); got != 768 {
		t.Errorf("%d of 768 processors are listed", got)
	}
	if text := describeCPUs(strings.Repeat(x86, 5000)); len(text) > maxCPUText+20 || !strings.HasSuffix(text, " more\n") {
		t.Errorf("a list that is too long has %d bytes and ends in %q", len(text), text[len(text)-40:])
	}
}

func FuzzSysstat(f *testing.F) {
	f.Add("cpu 0: model  Xeon MHZ  2000.5\ncpu 1: model \x1b[2J MHZ NaN\n")
	f.Add("model name\t: x\nprocessor\t: 0\n")
	f.Fuzz(func(t *testing.T, reply string) {
		parseCPUs(describeCPUs(reply))
		target := server(t, reply, func(int) bool { return false })
		for _, op := range operations {
			status, err := target.Sysstat(t.Context(), op)
			var text strings.Builder
			status.WriteText(&text)
			if err != nil || strings.ContainsFunc(text.String(), func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
				t.Errorf("%s: %q, %v", op, &text, err)
			}
		}
	})
}
