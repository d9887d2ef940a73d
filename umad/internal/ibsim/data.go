package ibsim

import (
	"errors"
	"os"
	"syscall"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// envelope precedes each MAD on the data socket.
type envelope struct {
	DLID   mad.LID `mad:"0,16"`
	SLID   mad.LID `mad:"32,16"` // the simulator fills in a zero
	DQP    uint32  `mad:"64,32"`
	SQP    uint32  `mad:"96,32"`
	Status uint32  `mad:"128,32"`
	Length uint64  `mad:"192,64"`
}

const envelopeSize = 32

// Datagram is a MAD and its far end.
type Datagram struct {
	LID     mad.LID
	QP      uint32
	MAD     []byte
	Dropped bool // MAD is our own request, which the simulator could not deliver
}

// frame returns a request as the simulator reads it.
func (d Datagram) frame() []byte {
	e := envelope{DLID: d.LID, DQP: d.destinationQP(), SQP: min(d.QP, 1), Length: mad.PacketSize}
	if d.LID == mad.PermissiveLID {
		e.SLID = d.LID
	}
	buffer := make([]byte, envelopeSize+mad.PacketSize)
	mad.Patch(buffer, &e)
	copy(buffer[envelopeSize:], d.MAD)
	return buffer
}

// unownedQP is a queue pair that no client of the simulator has.
const unownedQP = 0xfffffe

// destinationQP keeps a request away from a subnet manager that would crash on it.
//
// ibsim passes whatever it cannot answer itself to the subnet manager of the port that was asked, if the request is
// for QP 0 or 1. OpenSM then crashes in libumad2sim, unless it has registered the class. ibsim answers the attributes
// that it knows on any queue pair, and hands the rest back as lost, as it does at every other port. The classes with an
// OUI are left alone, since an ibping server gets its requests only by posing as a subnet manager.
func (d Datagram) destinationQP() uint32 {
	h, whole := mad.ReadHeader(d.MAD)
	if !whole || d.QP != 1 {
		return d.QP
	}
	if h.Class == mad.ClassSA || h.Class.HasOUI() {
		return d.QP
	}
	return unownedQP
}

// unframe reads what the simulator wrote. It fails for a message that is too short to be its own.
func unframe(message []byte) (Datagram, bool) {
	e, err := mad.Decode[envelope](message)
	if err != nil {
		return Datagram{}, false
	}
	if e.SQP == unownedQP {
		e.SQP = 1
	}
	datagram := message[envelopeSize:]
	return Datagram{LID: e.SLID, QP: e.SQP, MAD: datagram[:min(uint64(len(datagram)), e.Length)], Dropped: e.Status != 0}, true
}

// Send never blocks: the simulator stops reading while a reply of its own does not fit, so a sender
// that waited on the receiving goroutine would wait for ever.
func (c *Conn) Send(d Datagram) error {
	buffer := d.frame()
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.backlog) == 0 {
		if err := c.tryWrite(buffer); !errors.Is(err, syscall.EAGAIN) {
			return c.explain(err)
		}
		go c.flush()
	}
	c.backlog = append(c.backlog, buffer)
	return nil
}

// flush writes the backlog, waiting for room. A datagram stays in it until written, which keeps Send
// away from the socket meanwhile.
func (c *Conn) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.backlog) > 0 {
		buffer := c.backlog[0]
		c.mu.Unlock()
		_, _ = c.data.Write(buffer) // a failure shows as a timeout, and then in the next Send
		c.mu.Lock()
		c.backlog = c.backlog[1:]
	}
}

// Receive waits for the next datagram.
func (c *Conn) Receive() (Datagram, error) {
	buffer := make([]byte, envelopeSize+mad.PacketSize)
	for {
		n, err := c.data.Read(buffer)
		if err != nil {
			return Datagram{}, c.explain(err)
		}
		if d, whole := unframe(buffer[:n]); whole {
			return d, nil
		}
	}
}

func (c *Conn) explain(err error) error {
	if err == nil || errors.Is(err, os.ErrClosed) {
		return err
	}
	return fault.New(fault.DeviceRemoved, "ibsim at %s has gone: %w", c.address, err).Advise("start it again")
}
