package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func writeText(t *testing.T, path, text string) {
	t.Helper()
	err := Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, want %q (%v)", path, got, want, err)
	}
}

func TestAReplacedFileKeepsItsOwnerAndGroup(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	writeText(t, path, "old")
	if err := errors.Join(os.Chown(path, 1234, 5678), os.Chmod(path, 0o640)); err != nil {
		t.Skip("only root can give a file away")
	}
	writeText(t, path, "new")
	info, _ := os.Stat(path)
	if ids := info.Sys().(*syscall.Stat_t); ids.Uid != 1234 || ids.Gid != 5678 || info.Mode() != 0o640 {
		t.Errorf("owner %d, group %d, mode %s", ids.Uid, ids.Gid, info.Mode())
	}
}

func TestOverwritingInPlace(t *testing.T) {
	for _, text := range []string{"", "x", "longer than before"} {
		path, finished := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "finished")
		writeText(t, path, "before")
		writeText(t, finished, text)
		target, _ := resolve(path)
		file, _ := os.Open(finished)
		if err := errors.Join(target.overwriteWith(file), file.Close()); err != nil {
			t.Fatal(err)
		}
		wantText(t, path, text)
	}
}

func TestAnOpenFileIsWrittenWhereItStands(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if err := os.Symlink(fmt.Sprint("/dev/fd/", log.Fd()), path+".link"); err != nil {
		t.Fatal(err)
	}
	io.WriteString(log, "first ")
	writeText(t, path+".link", "second ")
	io.WriteString(log, "third")
	wantText(t, path, "first second third")
	if !IsStdout("/dev/stdout") || IsStdout(path+".link") || IsStream(path) || !IsStream(os.DevNull) {
		t.Error("a stream is taken for a file, or the reverse")
	}
}

func TestLinksStayLinks(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(os.Symlink("later", at("link")), os.Symlink("loop", at("loop"))); err != nil {
		t.Fatal(err)
	}
	if !Replaces(at("link"), at("later")) || Replaces(at("link"), at("other")) {
		t.Error("wrong about a file that does not exist yet")
	}
	writeText(t, at("link"), "new")
	wantText(t, at("later"), "new")
	if !errors.Is(Check(at("loop")), syscall.ELOOP) || !errors.Is(Check(dir), syscall.EISDIR) {
		t.Error("a loop of links or a directory passes for a file")
	}
}
