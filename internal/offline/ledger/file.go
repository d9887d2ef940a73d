package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"ibkit/internal/atomicfile"
	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
)

// DefaultPath is the ledger's place below the root of the file system.
const DefaultPath = "var/lib/ibkit/ledger.json"

const (
	version = 1
	maxSize = 64 << 20
)

// Load reads a ledger. An empty file is an empty ledger.
func Load(path string) (*Ledger, error) {
	text, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, err
	}
	l := new(Ledger)
	if text == "" {
		return l, nil
	}
	err = json.Unmarshal([]byte(text), l)
	if l.Version > version {
		return nil, fault.New(fault.Unsupported, "%s is a ledger of version %d, and this ibkit knows only %d", path, l.Version, version).
			Advise("use a newer ibkit")
	}
	if err == nil && (l.Version < 1 || slices.ContainsFunc(l.Entries, isDamaged)) {
		err = errors.New("it lacks its version, or an entry lacks its port or its time")
	}
	if err != nil {
		return nil, fault.New(fault.BadInput, "%s is damaged, or is not a ledger: %w", path, err).
			Advise("repair it or move it away, or name another with --ledger")
	}
	return l, nil
}

func isDamaged(e *Entry) bool {
	if e == nil || e.Port.Port == 0 {
		return true
	}
	lacksTime := func(a *Act) bool { return a != nil && a.Time.IsZero() }
	return e.Isolated == nil && e.Restored == nil || lacksTime(e.Isolated) || lacksTime(e.Restored)
}

// LoadIfThere is Load, but returns nil if there is no such file.
func LoadIfThere(path string) (*Ledger, error) {
	l, err := Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return l, err
}

// Writer is a ledger that no other process can change until it is closed. Readers need no lock, since the file is
// replaced whole.
type Writer struct {
	*Ledger
	path string
	lock *os.File
}

// Open waits for other writers, and reads the ledger. It calls waiting once if there is another.
func Open(ctx context.Context, path string, waiting func()) (*Writer, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if atomicfile.IsStream(path) {
		return nil, fault.New(fault.BadInput, "%s is not a file that can keep a ledger", path).Advise("name a regular file with --ledger")
	}
	if _, err := LoadIfThere(path); err != nil { // so that no lock is left beside a wrong file
		return nil, err
	}
	lock, err := openLock(path)
	if err != nil {
		return nil, fault.New(fault.KindOf(err), "cannot keep a ledger at %s: %w", path, err).
			Advise("run as root, or name another with --ledger")
	}
	w := &Writer{path: path, lock: lock}
	if err = acquire(ctx, lock, waiting); err == nil {
		w.Ledger, err = LoadIfThere(path)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	if w.Ledger == nil {
		w.Ledger = new(Ledger)
	}
	return w, nil
}

// openLock lets only those who may write open the lock, since any reader could hold it for ever.
func openLock(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|unix.O_NOFOLLOW, 0o620)
}

// acquire polls, so that it can be interrupted. The kernel drops the lock of a process that dies.
func acquire(ctx context.Context, lock *os.File, waiting func()) error {
	for first := true; ; first = false {
		err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Save returns once the ledger is on the disk.
func (w *Writer) Save() error {
	w.Version = version
	data, err := json.MarshalIndent(w.Ledger, "", "  ")
	if err != nil {
		return err
	}
	if len(data) >= maxSize {
		return fault.New(fault.BadInput, "%s would grow past the limit of %d MiB", w.path, maxSize>>20).Advise("remove its oldest entries")
	}
	err = atomicfile.Write(w.path, func(out io.Writer) error {
		_, err := out.Write(append(data, '\n'))
		return err
	})
	if err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(w.path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// Close lets the next writer in.
func (w *Writer) Close() error { return w.lock.Close() }
