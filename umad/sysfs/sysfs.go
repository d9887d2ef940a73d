// Package sysfs reads what Linux publishes about the local RDMA devices.
//
// Each value is read when it is asked for and has its own error, because any file may be missing or
// fail on read, and because reading one can cost a firmware command.
package sysfs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/internal/text/natural"
)

// maxFileSize is the largest page size, and so the most that a sysfs file holds.
const maxFileSize = 64 << 10

// Tree is a directory laid out like /sys.
type Tree struct{ FS fs.FS }

// System returns /sys, or the directory that SYSFS_PATH names.
func System() Tree { return Tree{os.DirFS(cmp.Or(os.Getenv("SYSFS_PATH"), "/sys"))} }

// Devices lists the RDMA devices in natural order. A machine without RDMA drivers has none.
func (t Tree) Devices() ([]Device, error) {
	names, err := t.Dir("class/infiniband").List(".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	devices := make([]Device, len(names))
	for i, name := range names {
		devices[i] = t.Device(name)
	}
	return devices, err
}

// NoDevices returns the error for a machine on which Devices finds none.
func NoDevices() error { return noDevices("; to work without one, use --from FILE or --demo") }

// NoRealDevices is NoDevices for work that a snapshot cannot stand in for.
func NoRealDevices() error { return noDevices("") }

func noDevices(otherwise string) error {
	if root := os.Getenv("SYSFS_PATH"); root != "" {
		return fault.New(fault.NoAdapter, "there is no RDMA adapter in %s", path.Join(root, "class/infiniband")).
			Advise("SYSFS_PATH is set; unset it to read /sys")
	}
	return fault.New(fault.NoAdapter, "this machine has no RDMA adapter").
		Advise("if it has one, load its driver (such as 'modprobe mlx5_ib')%s", otherwise)
}

// Device returns the device of that name, whether or not it exists.
func (t Tree) Device(name string) Device { return Device{t.Dir("class/infiniband", name), name} }

// Dir returns a directory of the tree, whether or not it exists.
func (t Tree) Dir(elements ...string) Dir { return Dir{t.FS, path.Join(elements...)} }

// Dir is one directory of a Tree.
type Dir struct {
	fsys fs.FS
	path string
}

// Text returns the contents of a file below d without the white space around them.
func (d Dir) Text(name string) (string, error) {
	file, err := d.fsys.Open(path.Join(d.path, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize))
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(data)), nil
}

// Has reports whether there is a file, a directory or a symbolic link of that name below d.
func (d Dir) Has(name string) bool {
	_, err := fs.Lstat(d.fsys, path.Join(d.path, name))
	return err == nil
}

// List returns the names in a directory below d, in natural order.
func (d Dir) List(name string) ([]string, error) {
	entries, err := fs.ReadDir(d.fsys, path.Join(d.path, name))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	slices.SortFunc(names, natural.Compare)
	return names, err
}

// parsed reads a file and converts it, naming the file in a failure.
func parsed[T any](d Dir, name string, parse func(string) (T, error)) (T, error) {
	var zero T
	text, err := d.Text(name)
	if err != nil {
		return zero, err
	}
	value, err := parse(text)
	if err != nil {
		return zero, fmt.Errorf("%s holds %.40q, which is not a valid value", path.Join(d.path, name), text)
	}
	return value, nil
}

// number reads a file that holds a number, alone or before a colon as in "4: ACTIVE".
func number[T cnum.Unsigned](d Dir, name string) (T, error) {
	return parsed(d, name, func(text string) (T, error) {
		digits, _, _ := strings.Cut(text, ":")
		return cnum.Parse[T](name, digits)
	})
}
