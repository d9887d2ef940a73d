package snapshot

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func TestReadAheadGivesEveryByteBeforeAFailure(t *testing.T) {
	for _, size := range []int{0, 1, chunkSize, 2*chunksAhead*chunkSize + 7} {
		want := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		r := newReadAhead(io.MultiReader(iotest.HalfReader(bytes.NewReader(want)), iotest.ErrReader(io.ErrUnexpectedEOF)))
		got, err := io.ReadAll(r)
		r.stop()
		if !bytes.Equal(got, want) || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("of %d bytes, %d came, and then %v", size, len(got), err)
		}
	}
}

func TestReadAheadStopsOnAnEndlessSource(t *testing.T) {
	const plenty = 1 << 40
	source := &io.LimitedReader{R: rand.NewChaCha8([32]byte{}), N: plenty}
	r := newReadAhead(source)
	_, err := r.Read(make([]byte, 1))
	r.stop()
	if read := plenty - source.N; err != nil || read > chunksAhead*chunkSize {
		t.Errorf("it read %d bytes: %v", read, err)
	}
}
