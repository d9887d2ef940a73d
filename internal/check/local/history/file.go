package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ibkit/internal/atomicfile"
	"ibkit/internal/guard/replace"
	"ibkit/internal/text/textfile"
)

const (
	version = 1
	maxSize = 8 << 20
)

// envelope is a file. Its first key is what [replace.HostState] knows it by.
type envelope struct {
	Version int `json:"ibkit_host_state"`
	// CRC32 covers State without white space, since one wrong digit could pass for many losses of link.
	CRC32 uint32          `json:"crc32"`
	State json.RawMessage `json:"state"`
}

var errNewer = errors.New("a newer ibkit wrote it")

// File is a state file. Whatever is wrong with it, a run goes on as if it were the first.
//
// Runs need no lock. Each reads the file before the counters and replaces it whole, so the counters and the losses
// in a file always belong together, and are older than the sample that they are compared with.
type File struct {
	// Problem says why the earlier runs could not be used. It is nil if the file is sound or new.
	Problem error

	path     string
	now      func() Clock
	state    state
	writable bool
}

// Open reads a state file, and makes its folder if need be. It must come before the counters are read.
func Open(path string, now func() Clock) *File {
	f := &File{path: path, now: now}
	if f.Problem = checkPlace(path); f.Problem != nil {
		return f
	}
	s, err := load(path)
	f.writable = !errors.Is(err, errNewer)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, errNewer):
		f.Problem = fmt.Errorf("%s is left as it is: %w; remove it, or give --state another name", path, err)
	case err != nil:
		f.Problem = fmt.Errorf("%s is damaged, and starts again: %w", path, err)
	case len(s.Ports) > 0 && !now().sameHost(s.Written):
		f.Problem = fmt.Errorf("%s was that of the host %.80q, and starts again; give each host a file of its own", path, s.Written.Host)
	default:
		f.state = s
	}
	return f
}

func checkPlace(path string) error {
	if atomicfile.IsStream(path) {
		return fmt.Errorf("%s is not a regular file, so it can keep no state", path)
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // the trial write names any failure
	if err := replace.Check(path, replace.HostState); err != nil {
		return fmt.Errorf("%w; give --state another name", err)
	}
	return nil
}

func load(path string) (state, error) {
	text, err := textfile.Read(path, maxSize)
	if err != nil || text == "" {
		return state{}, err
	}
	return decode([]byte(text))
}

func decode(data []byte) (state, error) {
	var e envelope
	err := json.Unmarshal(data, &e)
	if e.Version > version {
		return state{}, errNewer
	}
	if err != nil {
		return state{}, err
	}
	var body bytes.Buffer
	if err := json.Compact(&body, e.State); err != nil || e.Version != version || crc32.ChecksumIEEE(body.Bytes()) != e.CRC32 {
		return state{}, errors.New("its version or its checksum is wrong")
	}
	var s state
	if err := json.Unmarshal(body.Bytes(), &s); err != nil || !s.valid() {
		return state{}, errors.New("it holds impossible values")
	}
	return s, nil
}

// Record saves the samples of this run, and returns the past of the ports that have one. A file that cannot be
// written gives none, since every later run would be judged by the same old sample.
func (f *File) Record(samples map[string]Sample) map[string]*Past {
	if !f.writable {
		return nil
	}
	pasts := f.state.record(f.now(), samples)
	if err := atomicfile.Write(f.path, f.state.encode); err != nil {
		f.Problem = err
		return nil
	}
	return pasts
}

func (s *state) encode(w io.Writer) error {
	body, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(envelope{version, crc32.ChecksumIEEE(body), body})
}
