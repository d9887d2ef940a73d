package namemap

import (
	"maps"
	"strings"
	"testing"
	"unicode"

	"ibkit/internal/text/textfile"
)

const sample = "Our switches\n# comment\n0x10 \"leaf #1\"\n 0x10 \"again\"\n17\tplain name # note\n0x12 \"red\x1b[31m\aalert\"\n0x13\n"

func TestEveryWayToSaveAMapReadsAlike(t *testing.T) {
	var utf16 []byte
	for _, r := range "\ufeff" + sample {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	for name, data := range map[string]string{
		"plain": sample, "windows": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "old mac": strings.ReplaceAll(sample, "\n", "\r"),
		"web": strings.ReplaceAll(sample, " ", "\u00a0"), "utf-16": string(utf16),
	} {
		got, err := Parse(textfile.Decode([]byte(data)))
		if want := (Map{0x10: "leaf #1", 17: "plain name", 0x12: "red alert"}); !maps.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
		if err == nil || !strings.Contains(err.Error(), `line 1, "Our switches"`) {
			t.Errorf("%s: the skipped line is reported as %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("\xff\xfe1\x00 \x00a\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, _ := Parse(textfile.Decode(data))
		for guid, name := range m {
			if guid == 0 || name == "" || strings.ContainsFunc(name, unicode.IsControl) {
				t.Fatalf("%s is named %q", guid, name)
			}
		}
	})
}
