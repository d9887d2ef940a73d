package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"ibkit/internal/fault"
)

// target is where a path leads.
type target struct {
	path       string      // absolute, and without symbolic links
	old        fs.FileInfo // nil if nothing is there
	descriptor bool        // path is one of a process's open files, such as /proc/self/fd/1
}

// resolve follows symbolic links, also to a file that does not exist yet. It stops at an open file, since
// /dev/stdout means the stream and not the log that the stream happens to go to.
func resolve(path string) (target, error) {
	const maxLinks = 40
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := realDirectory(dir)
		if err != nil {
			return target{}, err
		}
		t := target{path: filepath.Join(dir, name), descriptor: holdsDescriptors(dir)}
		t.old, err = os.Lstat(t.path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && !t.descriptor:
			return t, nil
		case err != nil:
			return target{}, err
		case t.old.IsDir():
			return target{}, syscall.EISDIR
		case t.old.Mode().Type() == fs.ModeDevice:
			return target{}, fault.New(fault.Refused, "it is a disk").Advise("give the name of a file")
		case t.descriptor || t.old.Mode().Type() != fs.ModeSymlink:
			return t, nil
		}
		// The kernel may forbid a link, as it does with one that another user has left in /tmp.
		if _, err := os.Stat(t.path); errors.Is(err, fs.ErrPermission) {
			return target{}, err
		}
		path, err = os.Readlink(t.path)
		if err != nil {
			return target{}, err
		}
		if !filepath.IsAbs(path) {
			path = dir + "/" + path // not cleaned: ".." may follow a link
		}
	}
	return target{}, syscall.ELOOP
}

func realDirectory(dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		working, err := os.Getwd()
		if err != nil {
			return "", err
		}
		dir = working + "/" + dir
	}
	return filepath.EvalSymlinks(dir)
}

func holdsDescriptors(dir string) bool {
	return dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") && filepath.Base(dir) == "fd"
}

func (t target) isStream() bool { return t.descriptor || t.old != nil && !t.old.Mode().IsRegular() }

// ownDescriptor returns the number of the target if it is an open file of this process.
func (t target) ownDescriptor() (int, bool) {
	own, _ := realDirectory("/proc/self/fd") // other systems have only /dev/fd
	dir := filepath.Dir(t.path)
	number, err := strconv.Atoi(filepath.Base(t.path))
	return number, err == nil && (dir == own || dir == "/dev/fd")
}

// openStream shares the position of an open file with whoever else writes to it.
func (t target) openStream() (*os.File, error) {
	number, own := t.ownDescriptor()
	if !own {
		return os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	duplicate, err := unix.Dup(number)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(duplicate), t.path), nil
}

// passOwnerTo gives file the target's owner and group.
func (t target) passOwnerTo(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	has, want := info.Sys().(*syscall.Stat_t), t.old.Sys().(*syscall.Stat_t)
	if has.Uid == want.Uid && has.Gid == want.Gid {
		return nil
	}
	return file.Chown(int(want.Uid), int(want.Gid))
}

// passAccessTo gives file the target's mode, and its access list and security label where the file system has them.
func (t target) passAccessTo(file *os.File) error {
	value := make([]byte, 64<<10)
	for _, name := range []string{"system.posix_acl_access", "security.selinux"} {
		if size, err := unix.Getxattr(t.path, name, value); err == nil {
			_ = unix.Fsetxattr(int(file.Fd()), name, value[:size], 0) // a policy may insist on the directory's label
		}
	}
	return file.Chmod(t.old.Mode().Perm())
}

// IsStream reports whether path is a pipe, a terminal or an open file such as /dev/stdout. Writing to a stream
// replaces nothing.
func IsStream(path string) bool {
	t, err := resolve(path)
	return err == nil && t.isStream()
}

// IsStdout reports whether path is a name for standard output, such as /dev/stdout.
func IsStdout(path string) bool {
	t, _ := resolve(path) // a bad path is no descriptor
	number, own := t.ownDescriptor()
	return own && number == 1
}

// Replaces reports whether writing to path would replace other, by whatever links the two are reached. Neither
// need exist yet.
func Replaces(path, other string) bool {
	t, err := resolve(path)
	if err != nil || t.isStream() {
		return false
	}
	if info, err := os.Stat(other); err == nil {
		return os.SameFile(t.old, info)
	}
	otherTarget, err := resolve(other)
	return err == nil && otherTarget.path == t.path
}
