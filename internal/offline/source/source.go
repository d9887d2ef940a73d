// Package source opens the files that can stand in for a fabric, telling their kinds apart by content.
package source

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/ibcache"
	"ibkit/internal/offline/listing"
	"ibkit/internal/offline/replay"
	"ibkit/internal/offline/snapshot"
	"ibkit/internal/text/textfile"
)

// Load reads a snapshot, a listing of any [listing.Kind], or a cache file of rdma-core. Any of them may be compressed
// with gzip, or come from a pipe. It also reads a folder of OpenSM's dumps, or of ibdiagnet's output.
func Load(path string) (*File, error) {
	load := loadFile
	if isFolder(path) {
		load = loadFolder
	}
	file, err := load(path)
	return named(path, file, err)
}

// Read is Load for a file that is open already.
func Read(r io.Reader, name string) (*File, error) {
	file, err := read(r, 0)
	return named(name, file, err)
}

// withoutPath is for a message that names the file itself.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func named(name string, file *File, err error) (*File, error) {
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, withoutPath(err))
	}
	file.Name = name
	return file, nil
}

func loadFile(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	return read(file, size)
}

const (
	maxSize   = max(listing.MaxSize, ibcache.MaxSize) // of all but a snapshot, which has limits of its own
	gzipMagic = "\x1f\x8b"
)

// read is told the size of the file if that is known, and otherwise 0.
func read(file io.Reader, size int64) (*File, error) {
	r := bufio.NewReader(file)
	if magic, _ := r.Peek(len(gzipMagic)); string(magic) == gzipMagic {
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return nil, explain(err)
		}
		r, size = bufio.NewReader(unpacked), 0
	}
	if head, _ := r.Peek(snapshot.HeaderSize); snapshot.Detect(head) {
		capture, err := snapshot.Decode(r)
		if err != nil {
			return nil, err
		}
		return &File{Capture: capture, Kind: Snapshot}, nil
	}
	data, err := readAll(r, size)
	if err != nil {
		return nil, err
	}
	f, err := parse(data)
	if err != nil {
		return nil, err
	}
	if ibcache.Detect(data) {
		return &File{Capture: replay.New(f), Kind: Cache}, nil
	}
	return &File{Capture: replay.New(f), Kind: Listing}, nil
}

// readAll stops early at what it would not parse, so that a large file of another kind costs little.
func readAll(r io.Reader, size int64) ([]byte, error) {
	const head = 16 << 20
	limit := textfile.LimitInMemory(maxSize)
	if size > limit.Bytes {
		return nil, limit.Exceeded("it is no snapshot, and")
	}
	var data bytes.Buffer
	data.Grow(int(size) + bytes.MinRead)
	_, err := data.ReadFrom(io.LimitReader(r, head))
	if err == nil && data.Len() == head && parserOf(data.Bytes()) != nil {
		rest := limit.Bytes + 1 - head
		if size == 0 { // at once, since doubling would touch four times the memory
			data.Grow(int(rest) + bytes.MinRead)
		}
		_, err = data.ReadFrom(io.LimitReader(r, rest))
	}
	if err != nil {
		return nil, explain(err)
	}
	if int64(data.Len()) > limit.Bytes {
		return nil, limit.Exceeded("it is no snapshot, and")
	}
	return data.Bytes(), nil
}

// explain words the failures of gzip; those of the file itself speak for themselves.
func explain(err error) error {
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		return err
	}
	return fault.New(fault.BadInput, "its compressed data is damaged or cut short: %w", err).Advise("copy the file again")
}

func parserOf(data []byte) func([]byte) (*fabric.Fabric, error) {
	switch {
	case ibcache.Detect(data):
		return ibcache.Parse
	case listing.Detect(data) != listing.None:
		return listing.Parse
	}
	return nil
}

func parse(data []byte) (*fabric.Fabric, error) {
	if len(data) == 0 {
		return nil, fault.New(fault.BadInput, "it is empty").Advise(makeOne)
	}
	if parser := parserOf(data); parser != nil {
		return parser(data)
	}
	return nil, refuse(data)
}
