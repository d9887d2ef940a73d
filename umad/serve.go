package umad

import (
	"context"
	"errors"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// vendorHeader is the header of a class that has an OUI, placed within the whole MAD. Such a class can
// carry more than one packet's data by RMPP; a sender sets these three fields, and the kernel the rest.
type vendorHeader struct {
	RMPPVersion uint8   `mad:"192,8"`
	RMPPType    uint8   `mad:"200,8"`
	RMPPActive  bool    `mad:"215,1"`
	OUI         mad.OUI `mad:"296,24,hex"`
}

// listener is a Transport that can receive the Gets of a vendor's class.
type listener interface {
	listen(class mad.Class, oui mad.OUI) error
}

func listen(t Transport, class mad.Class, oui mad.OUI) error {
	l, ok := t.(listener)
	if !ok {
		return fault.New(fault.Unsupported, "only a real adapter can receive requests").
			Advise("run the server on a host with an InfiniBand port")
	}
	return l.listen(class, oui)
}

// Serve answers the Gets of a class that has an OUI, one at a time, until ctx ends or the client fails.
// handle returns the reply's data, which may be longer than a packet, or a failure status. A client serves
// once, and only through the kernel.
func (c *Client) Serve(
	ctx context.Context, class mad.Class, oui mad.OUI, handle func(from mad.LID, request mad.Header) ([]byte, mad.Status),
) error {
	if !class.HasOUI() {
		return fault.New(fault.BadInput, "class %#x has no OUI", uint8(class))
	}
	requests := make(chan Packet, maxInFlight)
	c.mu.Lock()
	c.served = requests
	c.mu.Unlock()
	if err := listen(c.transport, class, oui); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.received:
			return c.Err()
		case p := <-requests:
			// A reply that cannot be sent is a lost packet to one client, and no reason to fail the rest.
			if err := c.transport.Send(replyTo(p, oui, handle)); errors.Is(err, ErrDeviceRemoved) {
				return err
			}
		}
	}
}

// incoming passes a request to Serve, or drops it as a busy agent would.
func (c *Client) incoming(p Packet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.served <- p:
	default:
	}
}

// replyTo keeps the request's envelope, so that the reply goes back to its sender in its partition.
func replyTo(p Packet, oui mad.OUI, handle func(mad.LID, mad.Header) ([]byte, mad.Status)) Packet {
	const rmppVersion, rmppData = 1, 1
	h, _ := mad.Decode[mad.Header](p.MAD) // it was decoded on arrival
	data, status := handle(p.LID, h)
	h.Method, h.Status = h.Method.Response(), status
	p.MAD = append(make([]byte, h.Class.DataOffset()), data...)
	vendor := vendorHeader{OUI: oui}
	if len(p.MAD) > mad.PacketSize {
		vendor.RMPPVersion, vendor.RMPPType, vendor.RMPPActive = rmppVersion, rmppData, true
	}
	mad.Patch(p.MAD, &h)
	mad.Patch(p.MAD, &vendor)
	return p
}
