package resolve

import (
	"strings"
	"testing"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		text string
		mode Mode
		want Target
	}{
		{"010", ByLID, Target{address: umad.ByLID(8)}},
		{"0xbfff", ByLID, Target{address: umad.ByLID(0xbfff)}},
		{"0,1,200", ByPath, Target{address: umad.ByPath("\x01\xc8")}},
		{"6,0,12", ByLIDThenPath, Target{address: umad.ByLID(6).Then(12)}},
		{"0002:c903:0000:0011", ByGUID, Target{guid: 0x2c90300000011}},
		{"fe80::11", ByGID, Target{gid: mad.MakeGID(mad.DefaultPrefix, 0x11)}},
		{"0x0002c90300000011", ByLID, Target{name: "0x0002c90300000011"}},
		{"MF0;leaf01:MQM8700/U1", ByLID, Target{name: "MF0;leaf01:MQM8700/U1"}},
	} {
		if got, err := Parse(c.text, c.mode); got != c.want || err != nil {
			t.Errorf("%s: got %+v, %v", c.text, got, err)
		}
	}
	for text, advice := range map[string]string{"0": "from 1 to", "49152": "from 1 to", "0x1g": "hex", "": "decimal", "0,1": "-D"} {
		if _, err := Parse(text, ByLID); !strings.Contains(fault.AdviceOf(err), advice) {
			t.Errorf("%q: %v, advice %q", text, err, fault.AdviceOf(err))
		}
	}
}

func FuzzParse(f *testing.F) {
	for mode, text := range []string{"0x10", "0,1,13", "0002:c903:0000:0011", "fe80::1", "6,0,12"} {
		f.Add(text, uint8(mode))
	}
	f.Fuzz(func(t *testing.T, text string, mode uint8) {
		target, err := Parse(text, Mode(mode)%(ByLIDThenPath+1))
		if err != nil {
			return
		}
		to := target.address
		if again, err := mad.ParsePath(to.Path.String()); again != to.Path || err != nil || to.LID > mad.MaxUnicastLID {
			t.Fatalf("%q gave %v", text, to)
		}
	})
}
