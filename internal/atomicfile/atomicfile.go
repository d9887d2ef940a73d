// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// Write gives path the bytes that fill writes; if anything fails, what was there stays. An existing file keeps
// its owner, group, mode and access list, and a symbolic link its target. Other hard links keep the old contents.
// A stream is written directly; see [IsStream]. Errors of the writer that fill ignores are still reported.
func Write(path string, fill func(io.Writer) error) error { return WriteMode(path, 0o666, fill) }

// WriteMode is Write with the mode, before the umask, that a new file gets.
func WriteMode(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	t, err := resolve(path)
	switch {
	case err != nil:
	case t.isStream():
		err = t.stream(fill)
	default:
		err = t.replace(mode, fill)
	}
	return naming(path, err)
}

func naming(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is that of the temporary file
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

func (t target) stream(fill func(io.Writer) error) error {
	file, err := t.openStream()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := buffered(file, fill); err != nil {
		return err
	}
	return file.Close()
}

// unfinished holds the names of the temporary files, for Abandon.
var unfinished sync.Map

// committing is held while a file takes its new contents.
var committing sync.Mutex

// Abandon removes the temporary files of the writes under way, and keeps them from ever ending. It comes just
// before an exit that runs no deferred calls.
func Abandon() {
	committing.Lock()
	for name := range unfinished.Range {
		_ = os.Remove(name.(string)) // it may not exist yet
	}
}

func (t target) replace(mode fs.FileMode, fill func(io.Writer) error) error {
	if t.old != nil {
		if err := unix.Access(t.path, unix.W_OK); err != nil {
			return err // renaming would get round the file's own protection
		}
		mode = 0o600 // until it has the old file's
	}
	temporary := filepath.Join(filepath.Dir(t.path), fmt.Sprintf(".ibkit-%016x.tmp", rand.Uint64()))
	unfinished.Store(temporary, true)
	defer unfinished.Delete(temporary)
	file, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	defer file.Close()
	if err := buffered(file, fill); err != nil {
		return err
	}
	return t.commit(file)
}

// commit puts a finished temporary file in the target's place.
func (t target) commit(file *os.File) error {
	committing.Lock()
	defer committing.Unlock()
	if t.old != nil {
		if err := t.passOwnerTo(file); err != nil {
			return t.overwriteWith(file) // only root can give a file away
		}
		if err := t.passAccessTo(file); err != nil {
			return err
		}
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(file.Name(), t.path)
}

// overwriteWith copies a finished file into the target. What lies past the target's end goes first, so that a
// full disk leaves the old contents whole.
func (t target) overwriteWith(finished *os.File) error {
	size, err := finished.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(t.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	copyRange := func(start, end int64) error {
		_, err := io.Copy(io.NewOffsetWriter(file, start), io.NewSectionReader(finished, start, end-start))
		return err
	}
	shared := min(size, t.old.Size())
	if err := copyRange(shared, size); err != nil {
		return errors.Join(err, file.Truncate(t.old.Size()))
	}
	if err := copyRange(0, shared); err != nil {
		return err
	}
	if err := file.Truncate(size); err != nil {
		return err
	}
	return file.Sync()
}

func buffered(file *os.File, fill func(io.Writer) error) error {
	w := bufio.NewWriter(file)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}

// Check reports early that Write could not create path, before its contents cost a sweep. It changes nothing.
func Check(path string) error {
	if IsStream(path) {
		return nil // opening a pipe would be noticed
	}
	abandon := errors.New("only a trial")
	if err := Write(path, func(io.Writer) error { return abandon }); !errors.Is(err, abandon) {
		return err
	}
	return nil
}
