package engine

import (
	"bytes"
	"math/rand/v2"

	"ibkit/internal/classic/pingpong"
)

// rdma-core's ends send from the buffer that they receive into, so they return what they were sent. Every message of
// a test is therefore a copy of the client's first, and that is known:
//
//   - rdma-core's client sends one byte value throughout. With -c, the first byte of each of its pages is 0.
//   - ibkit's client sends a fixed random pattern. The first byte of each page is 0, as rdma-core's server wants under -c.
const (
	smallestPage = 4096
	// stale marks a slot before each receive, so that an earlier message cannot pass for one that never arrived.
	stale = 0xa5

	maxInvalidPages = 1000
)

func writePattern(message []byte) {
	random := rand.NewPCG(1, 2)
	var bits uint64
	for i := range message {
		if i%8 == 0 {
			bits = random.Uint64()
		}
		b := byte(bits >> (i % 8 * 8))
		if b == stale || i%smallestPage == 0 {
			b = 0
		}
		message[i] = b
	}
}

// adoptFirst makes want, which holds ibkit's pattern, what the client meant to send as its first message. If that
// message is damaged, the nearer of the two possibilities counts.
func adoptFirst(want, first []byte, kind pingpong.Kind) {
	if bytes.Equal(want, first) {
		return
	}
	fill := byte(0x7b)
	if kind == pingpong.SRQ {
		fill = 0
	}
	likeOurs := 0
	for i, b := range first {
		if b == want[i] {
			likeOurs++
		}
	}
	if likeOurs > bytes.Count(first, []byte{fill}) {
		return
	}
	for i := range want {
		want[i] = fill
		if i%smallestPage == 0 && first[i] == 0 {
			want[i] = 0
		}
	}
}

func markStale(message []byte) {
	for i := 0; i < len(message); i += cacheLine {
		message[i] = stale
	}
}

// damage is how a message differs from what was sent.
type damage struct {
	bytes, first int
	pages        []int
}

func compare(got, want []byte, pageSize int) damage {
	var d damage
	for i := range got {
		if got[i] == want[i] {
			continue
		}
		if d.bytes == 0 {
			d.first = i
		}
		d.bytes++
		page := i / pageSize
		isNew := len(d.pages) == 0 || d.pages[len(d.pages)-1] != page
		if isNew && len(d.pages) < maxInvalidPages {
			d.pages = append(d.pages, page)
		}
	}
	return d
}
