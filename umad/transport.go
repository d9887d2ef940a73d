package umad

import (
	"context"
	"fmt"
	"time"

	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Host is a machine with adapters.
type Host interface {
	// Sysfs describes the adapters.
	Sysfs() (sysfs.Tree, error)
	// Connect opens one of their ports.
	Connect(port LocalPort) (Transport, error)
}

// Transport carries MADs through one local port.
type Transport interface {
	// Send queues a packet without blocking and does not keep its bytes. It is called concurrently.
	Send(Packet) error
	// Receive waits for the next packet. One goroutine calls it, and its first error is final.
	Receive() (Packet, error)
	// Close ends a waiting Receive.
	Close() error
}

// Waiter is a Transport with a clock of its own, such as a recording. See [Client.Wait].
type Waiter interface {
	Wait(ctx context.Context, d time.Duration) error
}

// Responder is a Transport that knows each answer at once, such as a recording. A client calls Respond in place of
// Send and Receive, which saves passing every packet between goroutines.
type Responder interface {
	// Respond returns what Receive would for the request, and may use its bytes to do so. It is called concurrently.
	// The request has no transaction ID and no Timeout.
	Respond(request Packet) Packet
}

// Packet is a MAD and the envelope that it travels in.
type Packet struct {
	// MAD is the whole datagram. A received table has one header, then all of its records.
	MAD []byte
	// LID, QP, SL and GID are the far end's. A zero GID means no global route header.
	LID       mad.LID
	QP        uint32
	SL        mad.SL
	GID       mad.GID
	PKeyIndex uint16
	// Timeout is how long to wait for the reply to a request that is sent.
	Timeout time.Duration

	// Err is set when the transport hands back a request instead of its reply: ErrTimeout if it was
	// lost, or the reason why it cannot be answered. MAD then holds at least the request's header.
	Err error
	// Cut is set on a table whose later records the transport may have dropped.
	Cut bool
	// Time is when the packet arrived; zero means now.
	Time time.Time
}

// Address is where a request goes: to a LID, along a directed route, or to a LID and from there along
// a directed route. Only subnet management has directed routes.
type Address struct {
	LID      mad.LID
	Directed bool
	Path     mad.Path
	SL       mad.SL  // unused by subnet management
	GID      mad.GID // if not zero, a global route header is sent; unused by subnet management
}

// ByLID addresses a port by its LID.
func ByLID(lid mad.LID) Address { return Address{LID: lid} }

// ByPath addresses a node by a directed route from the local port.
func ByPath(path mad.Path) Address { return Address{Directed: true, Path: path} }

// Then addresses the node that is cabled to a port of the node at a.
func (a Address) Then(port mad.PortNum) Address {
	return Address{LID: a.LID, Directed: true, Path: a.Path.Then(port)}
}

func (a Address) String() string {
	switch {
	case !a.Directed:
		return fmt.Sprintf("LID %d", a.LID)
	case a.LID == 0:
		return "route " + a.Path.String()
	}
	return fmt.Sprintf("route %s from LID %d", a.Path, a.LID)
}
