package ibcc

import (
	"errors"
	"io"
	"strings"
	"testing"

	"ibkit/format"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestASlipInANewKeyIsNotEchoed(t *testing.T) {
	op, _ := Find(Settable(), "ck")
	if _, err := op.Parse([]string{"0xfeedfacez", "0", "0", "0"}); err == nil || strings.Contains(err.Error(), "feedface") {
		t.Errorf("got %v", err)
	}
}

func TestABadBlockHidesNoOtherPort(t *testing.T) {
	client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		h, _ := mad.Decode[mad.Header](p.MAD)
		switch {
		case h.Class.SMP():
			mad.Patch(h.Class.Payload(p.MAD), mad.NodeInfo{NodeType: mad.NodeSwitch, NumPorts: 64})
		case h.Modifier == 1:
			h.Status = mad.StatusBadField
		}
		h.Method = mad.MethodGetResponse
		mad.Patch(p.MAD, h)
		return []umad.Packet{p}
	}), umad.LocalPort{}, umad.Config{})
	defer client.Close()
	op, _ := Find(Operations(), "SP")
	r, err := op.Read(t.Context(), client, umad.ByLID(3), 0)
	if _, refused := errors.AsType[*umad.StatusError](r.Err); err != nil || !refused || len(r.Ports) != 33 || r.Ports[32].Port != 64 {
		t.Errorf("got %d ports, %v and %v", len(r.Ports), r.Err, err)
	}
}

func FuzzOperands(f *testing.F) {
	for i, line := range []string{"1 1 2 3", "0x1f 0x1ff abc 15 8 0 1:2 1", "33 1 0 7 9 258", "0 3 150 1 0 0", "65 1 0:1 3:9"} {
		f.Add(uint8(i), line)
	}
	f.Fuzz(func(t *testing.T, n uint8, line string) {
		operations := Settable()
		change, err := operations[int(n)%len(operations)].Parse(strings.Fields(line))
		if err != nil {
			return
		}
		change.DryRun = true
		var text strings.Builder
		if change.WriteText(&text, format.Classic{}); !strings.Contains(text.String(), ":.") {
			t.Errorf("the dry run shows no value: %q", &text)
		}
	})
}

func FuzzLog(f *testing.F) {
	f.Add([]byte(strings.Repeat("\x01", 224)))
	f.Add([]byte(strings.Repeat("\x02", 224)))
	f.Add([]byte{1, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		var r Result
		if r.decodeLog(data) == nil && (r.SwitchLog == nil) == (r.AdapterLog == nil) {
			t.Errorf("got %+v, want one kind of log", r)
		}
		r.WriteText(io.Discard, format.Classic{})
	})
}
