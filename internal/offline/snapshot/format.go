// Package snapshot captures a fabric and the local adapters, and keeps the capture in a file.
// docs/reference/snapshot-format.md describes the format.
package snapshot

import (
	"bytes"
	"time"

	"ibkit/fabric"
	"ibkit/internal/offline/replay"
)

// Version is the format that Encode writes.
const Version = 2

// HeaderSize is the length of what comes before the compressed body.
const HeaderSize = 20

// magic does not survive a transfer as text.
const magic = "\x89IBSNAP\n"

type header struct {
	Magic    [len(magic)]byte
	Version  uint32
	BodySize uint64 // before compression
}

// The limits. A subnet that uses every LID takes about 400 MiB and 5 million answers.
const (
	maxBody     = 2 << 30
	maxManifest = 64 << 20
	maxNodes    = 100_000
	maxAnswers  = 32_000_000
	maxTable    = 512 << 20
	maxStride   = 8 << 16
)

// manifest is the JSON at the start of the body.
type manifest struct {
	Time      time.Time       `json:"time,omitzero"`
	Anonymous bool            `json:"anonymous,omitempty"`
	Unknown   fabric.Unknown  `json:"unknown,omitempty"`
	Answers   uint64          `json:"answers"`
	Machine   *replay.Machine `json:"machine,omitempty"`
}

// silent is stored in place of a status where no answer came.
const silent = 1 << 16

// Detect reports whether data starts like a snapshot, even one that was transferred as text.
func Detect(data []byte) bool { return bytes.HasPrefix(data, []byte(magic[:len(magic)-1])) }
