package textfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ibkit/internal/fault"
)

func TestEachLineAgreesWithLines(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		text := strings.Repeat("one"+ending+ending+"# note"+ending+"\x1b[1mtwo\u00a0é\x1b[0m"+ending, 2000) + "last"
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, data := range []string{text, wide} {
			path := filepath.Join(t.TempDir(), "file")
			if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
				t.Fatal(err)
			}
			var got, want strings.Builder
			for number, line := range Lines(Decode([]byte(data))) {
				fmt.Fprintln(&want, number, line)
			}
			err := EachLine(path, 1<<20, func(number int, line string) error {
				_, err := fmt.Fprintln(&got, number, line)
				return err
			})
			if err != nil || got.String() != want.String() || !strings.HasSuffix(got.String(), "8000 two é\n8001 last\n") {
				t.Errorf("ending %q: %v, or other lines", ending, err)
			}
		}
	}
	if err := EachLine("/dev/zero", 2<<30, nil); !errors.Is(err, fault.BadInput) {
		t.Errorf("an endless line: %v", err)
	}
}

func TestAPipeIsReadWhole(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	want := strings.Repeat("0123456789\xe9", 10_000) // not UTF-8, and left as it is
	go func() {
		defer w.Close()
		fmt.Fprint(w, want)
	}()
	if got, err := Read(fmt.Sprint("/dev/fd/", r.Fd()), int64(len(want))); got != want {
		t.Errorf("read %d of %d bytes: %v", len(got), len(want), err)
	}
}
