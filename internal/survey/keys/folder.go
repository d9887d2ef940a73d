package keys

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ibkit/internal/fault"
)

// folder is a subnet manager's files as they were when they last made sense.
type folder struct {
	*files
	path  string
	stamp []os.FileInfo // of the files that were last read; nil for one that was missing
}

func openFolder(path string) (*folder, error) {
	f := &folder{path: path}
	f.stamp = f.look()
	var err error
	f.files, err = readFiles(path)
	return f, err
}

func (f *folder) look() []os.FileInfo {
	names := []string{neighborsFile, lidsFile}
	for _, k := range kinds {
		names = append(names, k.file)
	}
	stamp := make([]os.FileInfo, len(names))
	for i, name := range names {
		stamp[i], _ = os.Stat(filepath.Join(f.path, name)) // reading the file tells what is wrong with it
	}
	return stamp
}

func sameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

// refresh reads the files again if one has been written, and reports whether they now say something else. If they
// cannot be read, the old keys stay, and the error is returned only this once.
func (f *folder) refresh() (changed bool, err error) {
	stamp := f.look()
	if slices.EqualFunc(stamp, f.stamp, sameVersion) {
		return false, nil
	}
	f.stamp = stamp
	now, err := readFiles(f.path)
	for _, k := range kinds {
		if err == nil && f.isEmptied(k, now) {
			err = fault.New(fault.BadInput, "%s is empty now", filepath.Join(f.path, k.file))
		}
	}
	if err != nil {
		return false, fmt.Errorf("going on with the keys that were read before: %w", err)
	}
	changed = !now.equal(f.files) // a subnet manager writes them after each of its sweeps
	f.files = now
	return changed, nil
}

// isEmptied reports whether a file that had keys is there but has none, as it is while it is being copied.
func (f *folder) isEmptied(k kind, now *files) bool {
	_, err := os.Stat(filepath.Join(f.path, k.file))
	return err == nil && f.keys[k] != nil && now.keys[k] == nil
}
