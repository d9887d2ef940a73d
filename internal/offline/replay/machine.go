package replay

import (
	"io/fs"
	"strings"
	"syscall"
	"testing/fstest"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Machine is the host on which a capture was taken. It is a [verbs.Source]. Snapshots store it as JSON.
type Machine struct {
	// Device and Port are the local port that the fabric was read through.
	Device string          `json:"device"`
	Port   mad.PortNum     `json:"port"`
	Files  Files           `json:"sysfs"`
	Verbs  verbs.Recording `json:"verbs"`

	LinksFailure     *Failure            `json:"links_failure,omitempty"`
	UverbsFailures   map[string]*Failure `json:"uverbs_failures,omitempty"` // by device
	ResourceFailures map[string]*Failure `json:"resource_failures,omitempty"`
}

// Links implements [verbs.Source].
func (m *Machine) Links() ([]verbs.Link, error) {
	links, err := m.Verbs.Links()
	return links, m.LinksFailure.or(err)
}

// Uverbs implements [verbs.Source].
func (m *Machine) Uverbs(device string) (verbs.Replies, error) {
	replies, err := m.Verbs.Uverbs(device)
	return replies, m.UverbsFailures[device].or(err)
}

// Resources implements [verbs.Source].
func (m *Machine) Resources(device string) (verbs.Resources, error) {
	resources, err := m.Verbs.Resources(device)
	return resources, m.ResourceFailures[device].or(err)
}

// Failure is a stored error.
type Failure struct {
	Kind    fault.Kind `json:"kind"`
	Message string     `json:"message"`
	Advice  string     `json:"advice,omitempty"`
}

// FailureOf stores an error. It returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	return &Failure{fault.KindOf(err), err.Error(), fault.AdviceOf(err)}
}

// or returns the stored error if there is one, and otherwise err.
func (f *Failure) or(err error) error {
	if f == nil {
		return err
	}
	return f.err()
}

func (f *Failure) err() error {
	if f == nil {
		return nil
	}
	return fault.New(f.Kind, "%w", systemMessage(f.Message)).Advise("%s", f.Advice)
}

// systemMessage matches the errno whose text it ends in, since the numbers differ between systems.
type systemMessage string

func (m systemMessage) Error() string { return string(m) }

func (m systemMessage) Is(target error) bool {
	errno, ok := target.(syscall.Errno)
	return ok && strings.HasSuffix(string(m), errno.Error())
}

// Files is a part of sysfs, by path.
type Files map[string]File

// File is what reading a file or directory gave.
type File struct {
	Data      []byte   `json:"data,omitempty"`
	Directory bool     `json:"directory,omitempty"`
	Failure   *Failure `json:"failure,omitempty"`
}

type filesFS struct {
	files Files
	tree  fstest.MapFS
}

func (files Files) tree() sysfs.Tree {
	tree := make(fstest.MapFS, len(files))
	for name, file := range files {
		tree[name] = &fstest.MapFile{Data: file.Data}
		if file.Directory {
			tree[name].Mode = fs.ModeDir
		}
	}
	return sysfs.Tree{FS: filesFS{files, tree}}
}

func (f filesFS) Open(name string) (fs.File, error) {
	if err := f.files[name].Failure.err(); err != nil {
		return nil, err
	}
	return f.tree.Open(name)
}
