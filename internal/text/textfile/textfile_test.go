package textfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/internal/fault"
)

func TestSavedFormsReadAlike(t *testing.T) {
	const want = "a b\nc\n"
	for name, data := range map[string]string{
		"clean":          want,
		"CRLF and BOM":   "\ufeffa b\r\nc\r\n",
		"CR":             "a b\rc\r",
		"terminal log":   "\x1b[01;32ma\x1b[0m b\r\r\nc\r\r\n",
		"no-break space": "a\u00a0b\nc\n\x1a",
		"UTF-16LE":       "\xff\xfea\x00 \x00b\x00\n\x00c\x00\n\x00",
		"UTF-16BE":       "\xfe\xff\x00a\x00 \x00b\x00\n\x00c\x00\n",
	} {
		if got := Decode([]byte(data)); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := Read(path, 5); text != "12345" || err != nil {
		t.Errorf("at the limit: %q, %v", text, err)
	}
	for _, large := range []string{path, "/dev/zero"} {
		if _, err := Read(large, 4); !errors.Is(err, fault.BadInput) {
			t.Errorf("%s, past the limit: %v", large, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\ufeff# title\r\n \x1b[1mx\x1b[0m \r\n"))
	f.Add([]byte("\xff\xfea\x00\r\x00\x00\xd8"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text := Decode(data)
		if strings.Contains(text, "\r") || len(text) > 2*len(data) {
			t.Fatalf("%q became %q", data, text)
		}
		all := strings.Split(text, "\n")
		for number, line := range Lines(text) {
			if line != strings.TrimSpace(all[number-1]) {
				t.Errorf("line %d is %q, but was given as %q", number, all[number-1], line)
			}
		}
	})
}
