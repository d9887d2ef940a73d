package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// reader reads the numbers and strings of a body. It remembers its first failure, and returns zeros after it.
type reader struct {
	source io.Reader
	ended  error // why source has no more
	buffer []byte
	unread []byte // the end of what is in buffer
	err    error
}

func newReader(source io.Reader) reader { return reader{source: source, buffer: make([]byte, 64<<10)} }

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// fill reads until size bytes are unread, and reports whether the source had that many.
func (r *reader) fill(size int) bool {
	if len(r.unread) < size && r.ended == nil {
		kept := copy(r.buffer, r.unread)
		for kept < size && r.ended == nil {
			var n int
			n, r.ended = r.source.Read(r.buffer[kept:])
			kept += n
		}
		r.unread = r.buffer[:kept]
	}
	return len(r.unread) >= size
}

// number reads a number of at most limit.
func number[T ~int | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](r *reader, what string, limit T) T {
	return T(r.number(what, uint64(limit)))
}

func (r *reader) number(what string, limit uint64) uint64 {
	if r.err != nil {
		return 0
	}
	if unread := r.unread; len(unread) > 0 && uint64(unread[0]) <= min(limit, 0x7f) { // most take one byte
		r.unread = unread[1:]
		return uint64(unread[0])
	}
	if len(r.unread) < binary.MaxVarintLen64 {
		r.fill(binary.MaxVarintLen64)
	}
	value, size := binary.Uvarint(r.unread)
	switch {
	case size == 0 && len(r.unread) < binary.MaxVarintLen64:
		r.err = r.ended
	case size <= 0:
		r.fail("%s has more than 64 bits", what)
	case value > limit:
		r.fail("%s is %d, above the limit of %d", what, value, limit)
	default:
		r.unread = r.unread[size:]
		return value
	}
	return 0
}

// bytes reads a string of at most limit bytes, which is valid until the next read. Memory follows what is there, not
// what is announced.
func (r *reader) bytes(what string, limit int) []byte {
	size := number(r, what, limit)
	if size == 0 {
		return nil
	}
	if size <= len(r.buffer) {
		return r.take(size)
	}
	var data bytes.Buffer
	for data.Len() < size && r.err == nil {
		data.Write(r.take(min(size-data.Len(), len(r.buffer))))
	}
	return data.Bytes()
}

func (r *reader) take(size int) []byte {
	if !r.fill(size) {
		r.err = r.ended
		return nil
	}
	data := r.unread[:size]
	r.unread = r.unread[size:]
	return data
}

// end fails unless the source ends here.
func (r *reader) end() {
	if r.fill(1) {
		r.fail("something follows its end")
	} else if r.err == nil && !errors.Is(r.ended, io.EOF) {
		r.err = r.ended
	}
}
