// Package snapshot captures a fabric and the local adapters, and keeps the capture in a file.
// docs/snapshots.md describes the format.
package snapshot

import (
	"bytes"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/cc"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// Version is the format that Encode writes.
const Version = 1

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

// layoutOf returns a blank layout for each attribute that can hold a key, a name or an identifier, and
// otherwise nil. Whatever is captured must be listed here if it can.
func layoutOf(kind mad.Kind) any {
	switch kind {
	case mad.NodeInfo{}.Kind():
		return new(mad.NodeInfo)
	case mad.NodeDescription{}.Kind():
		return new(mad.NodeDescription)
	case mad.PortInfo{}.Kind():
		return new(mad.PortInfo)
	case mad.GUIDInfo{}.Kind():
		return new(mad.GUIDInfo)
	case mad.SMInfo{}.Kind():
		return new(mad.SMInfo)
	case mad.NodeRecord{}.Kind():
		return new(mad.NodeRecord)
	case mad.PortInfoRecord{}.Kind():
		return new(mad.PortInfoRecord)
	case mad.SMInfoRecord{}.Kind():
		return new(mad.SMInfoRecord)
	case mad.GUIDInfoRecord{}.Kind():
		return new(mad.GUIDInfoRecord)
	case mad.PathRecord{}.Kind():
		return new(mad.PathRecord)
	case mad.MCMemberRecord{}.Kind():
		return new(mad.MCMemberRecord)
	case mad.ServiceRecord{}.Kind():
		return new(mad.ServiceRecord)
	case mad.InformInfoRecord{}.Kind():
		return new(mad.InformInfoRecord)
	case cc.KeyInfo{}.Kind():
		return new(cc.KeyInfo)
	}
	if kind.ID == mad.ClassPortInfoID {
		return new(mad.ClassPortInfo)
	}
	return nil
}
