package verbs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"syscall"

	"ibkit/internal/fault"
)

// request is one command of RDMA netlink's device client.
type request struct {
	command    uint16
	dump       bool
	attributes attributes
}

// messageHeader is struct nlmsghdr.
type messageHeader struct {
	Length       uint32
	Type, Flags  uint16
	Sequence, ID uint32
}

const (
	messageHeaderSize   = 16
	attributeHeaderSize = 4
	deviceClient        = 5 << 10
	typeError, typeDone = 2, 3
	flagRequest         = 0x001
	flagDump            = 0x300
)

func (r request) bytes() []byte {
	header := messageHeader{Length: uint32(messageHeaderSize + len(r.attributes)), Type: deviceClient | r.command, Flags: flagRequest}
	if r.dump {
		header.Flags |= flagDump
	}
	return append(pack(header), r.attributes...)
}

// deliver passes on the messages in one datagram, and reports whether the answer is complete.
func (r request) deliver(datagram []byte, each func(attributes)) (done bool, err error) {
	for len(datagram) > 0 {
		header := unpack[messageHeader](binary.NativeEndian, datagram)
		if header.Length < messageHeaderSize || uint64(header.Length) > uint64(len(datagram)) {
			return true, fault.New(fault.BadReply, "RDMA netlink sent a malformed message")
		}
		body := datagram[messageHeaderSize:header.Length]
		if header.Type == typeError || header.Type == typeDone {
			if code := unpack[int32](binary.NativeEndian, body); code < 0 {
				return true, fmt.Errorf("RDMA netlink: %w", syscall.Errno(-code))
			}
			return true, nil
		}
		each(body)
		datagram = datagram[min(aligned(int(header.Length)), len(datagram)):]
	}
	return !r.dump, nil
}

func aligned(length int) int { return (length + 3) &^ 3 }

// attributes is a run of netlink attributes. A malformed one ends the run.
type attributes []byte

func (a attributes) with(kind uint16, value []byte) attributes {
	length := attributeHeaderSize + len(value)
	return slices.Concat(a, pack([2]uint16{uint16(length), kind}), value, make([]byte, aligned(length)-length))
}

// every yields the value of each attribute of one kind.
func (a attributes) every(kind uint16) iter.Seq[attributes] {
	const kindMask = 1<<14 - 1 // the top bits are flags
	return func(yield func(attributes) bool) {
		for rest := a; len(rest) >= attributeHeaderSize; {
			length := int(binary.NativeEndian.Uint16(rest))
			if length < attributeHeaderSize || length > len(rest) {
				return
			}
			if binary.NativeEndian.Uint16(rest[2:])&kindMask == kind && !yield(rest[attributeHeaderSize:length]) {
				return
			}
			rest = rest[min(aligned(length), len(rest)):]
		}
	}
}

// get returns the first value of one kind, or nil.
func (a attributes) get(kind uint16) attributes {
	for value := range a.every(kind) {
		return value
	}
	return nil
}

func (a attributes) text(kind uint16) string {
	text, _, _ := bytes.Cut(a.get(kind), []byte{0})
	return string(text)
}

type unsigned interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64
}

// optional reads a number of any width, or gives nil if there is none.
func optional[T unsigned](a attributes, kind uint16) *T {
	switch value := a.get(kind); len(value) {
	case 1:
		return new(T(value[0]))
	case 4:
		return new(T(binary.NativeEndian.Uint32(value)))
	case 8:
		return new(T(binary.NativeEndian.Uint64(value)))
	}
	return nil
}

// number reads a number that the kernel always sends.
func number[T unsigned](a attributes, kind uint16) T {
	if value := optional[T](a, kind); value != nil {
		return *value
	}
	return 0
}
