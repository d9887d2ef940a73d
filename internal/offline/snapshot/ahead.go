package snapshot

import "io"

// The chunks are large and several, because waking another processor takes as long as unpacking tens of kilobytes.
const (
	chunkSize   = 256 << 10
	chunksAhead = 4
)

// readAhead reads a source on a processor of its own.
type readAhead struct {
	full, empty chan []byte
	err         error // why full was closed
	chunk       []byte
	unread      []byte // the end of chunk
}

func newReadAhead(source io.Reader) *readAhead {
	r := &readAhead{full: make(chan []byte, chunksAhead), empty: make(chan []byte, chunksAhead)}
	for range chunksAhead {
		r.empty <- nil
	}
	go r.fill(source)
	return r
}

func (r *readAhead) fill(source io.Reader) {
	defer close(r.full)
	for chunk := range r.empty {
		if chunk == nil {
			chunk = make([]byte, 0, chunkSize)
		}
		for chunk = chunk[:0]; len(chunk) < chunkSize && r.err == nil; {
			var n int
			n, r.err = source.Read(chunk[len(chunk):chunkSize])
			chunk = chunk[:len(chunk)+n]
		}
		if r.full <- chunk; r.err != nil {
			return
		}
	}
}

func (r *readAhead) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.chunk != nil {
			r.empty <- r.chunk
		}
		if r.chunk = <-r.full; r.chunk == nil {
			return 0, r.err
		}
		r.unread = r.chunk
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// stop returns when the source is no longer read.
func (r *readAhead) stop() {
	close(r.empty)
	for open := true; open; {
		_, open = <-r.full
	}
}
