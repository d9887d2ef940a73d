// Package symlinks gives a program further names.
package symlinks

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ibkit/internal/fault"
)

// Result is what was done for each command name.
type Result struct {
	// Target is the program to which the links lead.
	Target string
	// DryRun is true if nothing was changed, because of --dry-run.
	DryRun bool
	// Links has one entry for each name.
	Links []Link
}

// Action is what was done about a name.
type Action string

// The actions.
const (
	Created Action = "created"
	Removed Action = "removed"
	Kept    Action = "kept"    // it was already as wanted
	Skipped Action = "skipped" // see the Error
)

// Link is one name.
type Link struct {
	// Path is the path of the link.
	Path string
	// Action is one of "created", "removed", "kept" (it was already correct) and "skipped" (see Error).
	Action Action
	// Error says why the name was skipped, and is nil otherwise.
	Error error
}

// Order says which names to make or remove.
type Order struct {
	Dir, Target    string
	Names          []string
	Remove, DryRun bool
}

// Apply carries out the order. It never replaces or removes anything but a link to the target.
func (o Order) Apply() (Result, error) {
	result := Result{Target: o.Target, DryRun: o.DryRun}
	target, err := os.Stat(o.Target)
	if err == nil && !o.Remove && !o.DryRun {
		err = os.MkdirAll(o.Dir, 0o755)
	}
	if err != nil {
		return result, err
	}
	for _, name := range o.Names {
		link := Link{Path: filepath.Join(o.Dir, name)}
		link.Action, link.Error = o.apply(link.Path, target)
		if link.Error != nil {
			link.Action = Skipped
		}
		result.Links = append(result.Links, link)
	}
	return result, nil
}

func (o Order) apply(path string, target fs.FileInfo) (Action, error) {
	entry, err := os.Lstat(path)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return Skipped, err
	}
	followed, _ := os.Stat(path) // a link that leads nowhere is not ours
	ours := !absent && entry.Mode()&fs.ModeSymlink != 0 && os.SameFile(followed, target)
	switch {
	case o.Remove != ours: // nothing of ours to remove, or nothing left to make
		return Kept, nil
	case o.Remove && o.DryRun:
		return Removed, nil
	case o.Remove:
		return Removed, os.Remove(path)
	case !absent:
		return Skipped, fault.New(fault.Refused, "%s exists, and is not a link to ibkit", path).
			Advise("remove it, or choose a directory that comes earlier in PATH")
	case o.DryRun:
		return Created, nil
	}
	return Created, os.Symlink(o.Target, path)
}

// WriteText prints a line for each change.
func (r Result) WriteText(w io.Writer) {
	for _, link := range r.Links {
		switch {
		case link.Action != Created && link.Action != Removed:
		case r.DryRun:
			fmt.Fprintf(w, "would be %s: %s\n", link.Action, link.Path)
		default:
			fmt.Fprintf(w, "%s: %s\n", link.Action, link.Path)
		}
	}
}
