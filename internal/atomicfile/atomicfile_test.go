package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFailureKeepsTheOldFileAndSuccessItsModeAndLinks(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink("file", link)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		failure error
		want    string
	}{{io.ErrUnexpectedEOF, "old"}, {nil, "new"}} {
		err := Write(link, func(w io.Writer) error {
			io.WriteString(w, "new")
			return c.failure
		})
		data, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, c.failure) || string(data) != c.want || info.Mode() != 0o600 || len(entries) != 2 {
			t.Errorf("error %v, contents %q, mode %s, files %v", err, data, info.Mode(), entries)
		}
	}
}
