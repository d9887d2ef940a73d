package vendstat

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/internal/attr/mlnx"
)

func TestParseWrite(t *testing.T) {
	for text, want := range map[string]mlnx.ConfigWord{
		"f0014,0X12": {Address: 0xf0014, Data: 0x12, Mask: 0xffffffff},
		"10,20,ff":   {Address: 0x10, Data: 0x20, Mask: 0xff},
		"10":         {}, "1,2,3,4": {}, "1,2z": {}, "1,": {}, "100000000,1": {}, "-1,1": {},
	} {
		if got, err := ParseWrite(text); (err == nil) != (want != mlnx.ConfigWord{}) || err == nil && got != want {
			t.Errorf("%q: got %x, %v", text, got, err)
		}
	}
}

func FuzzOptions(f *testing.F) {
	f.Add("f0014,1,ff")
	f.Add("2,8")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := ParseWrite(text); err == nil {
			if again, _ := ParseWrite(fmt.Sprintf("%x,%x,%x", r.Address, r.Data, r.Mask)); again != r {
				t.Errorf("%x became %x", r, again)
			}
		}
		if _, err := ParseSelection(text); err == nil && strings.Count(text, ",") != 1 {
			t.Error("accepted as two numbers")
		}
	})
}

func FuzzGeneral(f *testing.F) {
	f.Add([]byte(strings.Repeat("\x1b\n", 116)))
	f.Add([]byte(strings.Repeat("\x10", 90)))
	f.Fuzz(func(t *testing.T, data []byte) {
		g, err := mlnx.DecodeGeneral(data)
		if err != nil {
			return
		}
		var text strings.Builder
		writeGeneral(&text, g)
		if strings.Count(text.String(), "\n") != 9 || strings.Contains(text.String(), "\x1b") {
			t.Errorf("the PSID escaped its line: %q", &text)
		}
	})
}
