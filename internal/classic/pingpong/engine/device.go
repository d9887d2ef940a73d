// Package engine carries out one end of any of the four ping-pongs, on a Device that the companion program supplies.
// The other end may be rdma-core's.
package engine

import (
	"ibkit/internal/classic/pingpong"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Device is an open port of an RDMA device. What is made on it lasts until the process ends.
type Device interface {
	Port() Port
	GID(index uint8) (mad.GID, error)
	GIDs() ([]sysfs.GIDEntry, error)
	// Create makes the queue pairs and a buffer for them. It may warn of what it goes on without.
	Create(options pingpong.Options, layout Layout, warn func(error)) (Queues, error)
}

// Port is the condition of a Device.
type Port struct {
	Device     string
	State      mad.PortState
	LID        mad.LID
	MTU        mad.MTU
	MaxMessage uint32
	RoCE       bool
	NeedsGID   bool // as on RoCE, and on some virtual InfiniBand ports
}

// Queues is the queue pairs of a test, with their completion queue and their buffer. The methods from Receive on are
// called for each message, and allocate nothing.
type Queues interface {
	Numbers() []uint32
	Buffer() []byte
	Connect(pair int, path Path) error

	Receive(slot int) error
	Send(pair int) error
	// Poll returns the completions that are ready. They are valid until the next call.
	Poll() ([]Completion, error)
	// Sleep waits for a completion that came after the last Poll. It may also return without one.
	Sleep() error
	// Load and Store copy a part of Buffer from and to the adapter's own memory, if that is in use.
	Load(offset, length int) error
	Store(offset, length int) error
}

// Path is what a queue pair needs to reach its counterpart.
type Path struct {
	Local, Remote pingpong.Address
	GIDIndex      uint8
}

// Completion is the end of a send or a receive.
type Completion struct {
	IsSend      bool
	Index       int // the queue pair of a send, or the slot of a receive
	QPN         uint32
	Status      uint32
	VendorError uint32
	Length      uint32 // with the header, if there is one
	Timestamp   uint64 // in cycles of a clock that does not wrap before 64 bits
}
