// Package rdmacm speaks to Linux's RDMA connection manager through /dev/infiniband/rdma_cm. It needs neither
// librdmacm nor privilege. It has no queue pairs, so it can ask for a connection and end it, but moves no data.
package rdmacm

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"syscall"
)

// File is the open device. Tests supply their own.
type File interface {
	// Memory returns a buffer of at least 512 bytes, and the address by which a command names it.
	Memory() (buffer []byte, address uint64)
	// Write gives the kernel one command.
	Write(message []byte) error
	// Await is Write for the command that takes an event. It waits until there is one, or ctx ends.
	Await(ctx context.Context, message []byte) error
	Close() error
}

// Channel holds identifiers and receives their events. Only the goroutine that opened it may use it.
type Channel struct {
	file    File
	memory  []byte
	address uint64
}

// NewChannel returns a channel on an open device.
func NewChannel(file File) *Channel {
	memory, address := file.Memory()
	return &Channel{file, memory, address}
}

// Close destroys the channel's identifiers. The kernel withdraws their requests and ends their connections.
func (c *Channel) Close() error { return c.file.Close() }

func (c *Channel) send(number command, request any) error {
	return c.file.Write(pack(pack(nil, header{Command: number, In: uint16(binary.Size(request))}), request))
}

// ask sends a request whose reply goes to c.address. What the kernel does not fill in stays as it is in reply.
func (c *Channel) ask(write func([]byte) error, number command, request, reply any) error {
	size := copy(c.memory, pack(nil, reply))
	if err := write(pack(pack(nil, header{number, uint16(binary.Size(request)), uint16(size)}), request)); err != nil {
		return err
	}
	_, err := binary.Decode(c.memory, binary.NativeEndian, reply)
	return err
}

// EventKind is enum rdma_cm_event_type.
type EventKind uint32

// The kinds of event.
const (
	AddressResolved EventKind = iota
	AddressError
	RouteResolved
	RouteError
	ConnectRequest
	ConnectResponse // the peer accepted; see [ID.Establish]
	ConnectError
	Unreachable
	Rejected
	Established
	Disconnected
	DeviceRemoval
	_
	_
	AddressChange
	TimewaitExit
)

// Event is something that happened to an identifier.
type Event struct {
	ID     ID // a new one for a ConnectRequest, which the receiver destroys
	Kind   EventKind
	Err    error  // the errno of an event that is a failure, other than a peer's rejection
	Reason Reason // why the peer rejected the request
	Data   []byte // the peer's private data, which the transport pads with zeros
}

// Next waits for an event.
func (c *Channel) Next(ctx context.Context) (Event, error) {
	var reply eventReply
	await := func(message []byte) error { return c.file.Await(ctx, message) }
	if err := c.ask(await, commandGetEvent, c.address, &reply); err != nil {
		return Event{}, err
	}
	event := Event{ID: ID{c, reply.ID}, Kind: reply.Kind, Data: slices.Clone(reply.Param.Data[:reply.Param.DataLength])}
	switch {
	case reply.Status < 0:
		event.Err = syscall.Errno(-reply.Status)
	case reply.Kind == Rejected:
		event.Reason = Reason(reply.Status)
	}
	return event, nil
}

// Reason is the code in a rejection, on InfiniBand and RoCE alike.
type Reason uint16

// The reasons that Linux gives by itself.
const (
	InvalidServiceID Reason = 8  // nothing listens on that port of that adapter
	StaleConnection  Reason = 10 // the peer has a connection with the same queue pair of this adapter
	InvalidGID       Reason = 12 // the peer found no path back
	ConsumerDefined  Reason = 28 // from the service, or from a kernel that would not hand the request to it
)

var reasonNames = [...]string{
	1: "no queue pair available", "no EE context available", "no resources available", "timeout", "unsupported request",
	"invalid communication ID", "invalid communication instance", "invalid service ID", "invalid transport type",
	"stale connection", "RDC does not exist", "invalid GID", "invalid LID", "invalid SL", "invalid traffic class",
	"invalid hop limit", "invalid packet rate", "invalid alternate GID", "invalid alternate LID", "invalid alternate SL",
	"invalid alternate traffic class", "invalid alternate hop limit", "invalid alternate packet rate", "port and CM redirection",
	"port redirection", "invalid path MTU", "insufficient responder resources", "consumer defined", "invalid RNR retry count",
	"duplicate local communication ID", "unsupported class version", "invalid flow label", "invalid alternate flow label",
	35: "vendor option not supported",
}

func (r Reason) String() string {
	if int(r) < len(reasonNames) && reasonNames[r] != "" {
		return reasonNames[r]
	}
	return fmt.Sprintf("unknown(%d)", uint16(r))
}
