package smpquery

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"

	"ibkit/format"
	"ibkit/internal/names/namemap"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// query asks a node that puts data in every reply, and falls silent after so many.
func query(t *testing.T, data []byte, answers int) Query {
	client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		h, _ := mad.Decode[mad.Header](p.MAD)
		if answers--; answers < 0 {
			p.Err = umad.ErrTimeout
			return []umad.Packet{p}
		}
		h.Method = h.Method.Response()
		mad.Patch(p.MAD, h)
		p.MAD = append(p.MAD[:h.Class.DataOffset()], data...)
		return []umad.Packet{p}
	}), umad.LocalPort{}, umad.Config{})
	t.Cleanup(func() { _ = client.Close() })
	return Query{Client: client, To: umad.ByLID(1), Names: func() namemap.Map { return nil }}
}

func TestFind(t *testing.T) {
	for name, want := range map[string]string{"ni": "NodeInfo", "PORTINFO": "PortInfo", "pie": "PortInfoExtended", "port": "", "": ""} {
		if op, err := Find(name); op.Name != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", name, op.Name, err)
		}
	}
}

func TestATableThatBreaksOffKeepsWhatWasRead(t *testing.T) {
	data := make([]byte, mad.SMPDataSize)
	mad.Patch(data, mad.NodeInfo{NodeType: mad.NodeCA, NumPorts: 1, PartitionCap: 100})
	op, _ := Find("pkeys")
	result, err := op.Run(t.Context(), query(t, data, 3))
	table, _ := result.(PKeys)
	var text strings.Builder
	table.WriteText(&text, format.Classic{})
	if !errors.Is(err, umad.ErrTimeout) || table.Error == nil || len(table.PKeys) != 64 || strings.Contains(text.String(), "capacity") {
		t.Errorf("got %v and:\n%s", err, &text)
	}
}

func FuzzReplies(f *testing.F) {
	for _, fill := range []byte{0, 2, 0x1b, 0xff} {
		f.Add(bytes.Repeat([]byte{fill}, mad.SMPDataSize), uint8(1), uint8(200))
	}
	f.Add([]byte{1, 1, 2}, uint8(0), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, port, answers uint8) {
		for _, op := range Operations() {
			q := query(t, data, int(answers))
			q.Port = mad.PortNum(port)
			result, err := op.Run(t.Context(), q)
			if result == nil {
				if err == nil {
					t.Errorf("%s gave neither a result nor an error", op.Name)
				}
				continue
			}
			var text, document bytes.Buffer
			result.WriteText(&text, format.Classic{})
			if bytes.ContainsFunc(text.Bytes(), func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Errorf("%s printed %q", op.Name, &text)
			}
			if err := (format.JSON{}).Write(&document, result); err != nil || !json.Valid(document.Bytes()) {
				t.Errorf("%s: %v in %s", op.Name, err, &document)
			}
		}
	})
}
