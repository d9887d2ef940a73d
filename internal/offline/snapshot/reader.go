package snapshot

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
)

// reader reads the numbers and strings of a body. It remembers its first failure, and returns zeros after it.
type reader struct {
	r    *bufio.Reader
	err  error
	slab []byte // short strings are cut from it, since there are millions
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// number reads a number of at most limit.
func number[T ~int | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](r *reader, what string, limit T) T {
	if r.err != nil {
		return 0
	}
	value, err := binary.ReadUvarint(r.r)
	r.err = err
	if err == nil && value > uint64(limit) {
		r.fail("%s is %d, above the limit of %d", what, value, uint64(limit))
	}
	if r.err != nil {
		return 0
	}
	return T(value)
}

// bytes reads a string of at most limit bytes. Memory follows what is there, not what is announced.
func (r *reader) bytes(what string, limit int) []byte {
	const slabSize = 64 << 10
	size := number(r, what, limit)
	switch {
	case size == 0:
		return nil
	case size > slabSize:
		var data bytes.Buffer
		_, r.err = io.CopyN(&data, r.r, int64(size))
		return data.Bytes()
	case size > len(r.slab):
		r.slab = make([]byte, slabSize)
	}
	data := r.slab[:size:size]
	r.slab = r.slab[size:]
	_, r.err = io.ReadFull(r.r, data)
	return data
}
