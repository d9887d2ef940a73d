package mad

import (
	"fmt"
	"testing"
)

func TestParseServiceID(t *testing.T) {
	for text, want := range map[string]ServiceID{"tcp:4420": 0x01061144, "UDP:1": 0x01110001, "ib:0": 0x013f0000, "ipoib:0x10": 0x20010, "0x7": 7} {
		if got, err := ParseServiceID(text); got != want || err != nil {
			t.Errorf("%s is %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "tcp", "tcp:", "tcp:65536", "sctp:1", ":1", "tcp:1:2"} {
		if got, err := ParseServiceID(text); err == nil {
			t.Errorf("%q is %s, want an error", text, got)
		}
	}
	if _, _, ok := ServiceID(0x1000000001061144).Port(); ok {
		t.Error("an id with high bits set has a port")
	}
}

func FuzzParseServiceID(f *testing.F) {
	f.Add("tcp:4420")
	f.Add("0x1061144")
	f.Fuzz(func(t *testing.T, text string) {
		id, err := ParseServiceID(text)
		if err != nil {
			return
		}
		text = id.String()
		if space, port, ok := id.Port(); ok {
			text = fmt.Sprintf("%s:%d", space, port)
		}
		if again, err := ParseServiceID(text); again != id || err != nil {
			t.Errorf("%s came back as %s, %v", id, again, err)
		}
	})
}
