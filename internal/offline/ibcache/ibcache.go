// Package ibcache reads and writes the files of rdma-core's ibnetdiscover --cache.
//
// A file is a header, all nodes and then all ports. Numbers are little-endian, and attributes are kept
// as they came off the wire. It has no room for FDR10, and keys are neither read from it nor written to it.
package ibcache

import (
	"encoding/binary"

	"ibkit/umad/mad"
)

// MaxSize is the size of the largest file to read. That of a full subnet is about 40 MB.
const MaxSize = 256 << 20

const (
	magic   = 0x8fe7832b
	version = 1
)

type attribute [64]byte

type header struct {
	Magic, Version uint32
	Nodes, Ports   uint32
	Start          mad.GUID
	MaxHops        uint32
}

// nodeRecord is followed by a portKey for each of its StoredPorts.
type nodeRecord struct {
	LID           mad.LID
	LMC           mad.LMC
	EnhancedPort0 bool
	SwitchInfo    attribute
	GUID          mad.GUID
	Type          mad.NodeType
	NumPorts      mad.PortNum
	NodeInfo      attribute
	Description   mad.Text
	StoredPorts   uint8
}

type portKey struct {
	GUID   mad.GUID
	Number mad.PortNum
}

type portRecord struct {
	Key      portKey
	External uint8 // its number on a chassis, which every reader works out anew
	LID      mad.LID
	LMC      mad.LMC
	PortInfo attribute
	Node     mad.GUID
	Cabled   bool
	Peer     portKey
}

// Detect reports whether data starts like a cache file.
func Detect(data []byte) bool { return len(data) >= 4 && binary.LittleEndian.Uint32(data) == magic }
