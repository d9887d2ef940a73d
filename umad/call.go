package umad

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

const (
	// grace lets the transport report a timeout first. The client keeps a timer as well, because a
	// send that fails in the adapter is never reported.
	grace = 100 * time.Millisecond

	firstBusyPause = 20 * time.Millisecond // doubled each time
	maxBusy        = 6
	maxRedirects   = 4
)

// call is a request on its way. Each attempt takes a fresh transaction ID. Between attempts the call
// belongs to the goroutine that retired the last one.
type call struct {
	// turn is odd while the call is open. A call that was answered is used again, so its owner cancels it by its turn.
	turn atomic.Uint64
	errand
}

// errand is one use of a call.
type errand struct {
	client  *Client
	request Request
	done    func(Reply, error)

	packet                Packet
	header                mad.Header
	sent                  time.Duration // on the client's clock
	deadline              time.Duration
	lost, busy, redirects int
	datagram              [mad.PacketSize]byte // the room for packet.MAD
}

var spareCalls = sync.Pool{New: func() any { return new(call) }}

func (k *call) finished() bool { return k.turn.Load()%2 == 0 }

func (k *call) send() {
	c := k.client
	p := k.packet
	p.MAD = make([]byte, len(k.packet.MAD))
	copy(p.MAD, k.packet.MAD) // an earlier attempt may still be inside Send
	if err := c.gate.Admit(&k.request, p.MAD); err != nil {
		k.finish(Reply{}, err)
		return
	}
	if c.responder != nil {
		k.consult(p)
		return
	}
	c.mu.Lock()
	if err := c.Err(); err != nil {
		c.mu.Unlock()
		k.finish(Reply{}, err)
		return
	}
	if len(c.pending) >= maxInFlight {
		c.waiting = append(c.waiting, k)
		c.mu.Unlock()
		return
	}
	c.lastID++
	id := c.lastID
	p.Timeout = cmp.Or(k.request.Timeout, c.config.Timeout)
	if k.header.Method == mad.MethodGetTable {
		p.Timeout <<= min(k.lost+1, 4) // the timeout covers the whole transfer, whose size is unknown
	}
	k.header.TransactionID, k.sent = id, c.clock()
	k.deadline = k.sent + p.Timeout + grace
	mad.WriteHeader(p.MAD, k.header)
	c.pending[id] = k
	c.wakeBy(k.deadline)
	c.mu.Unlock()

	if k.finished() {
		c.retire(id) // cancelled while it waited
	} else if err := c.transport.Send(p); err != nil {
		c.handBack(id, err)
	}
}

// consult makes an attempt that a Responder ends at once. It is never pending, and so needs no ID and no deadline.
func (k *call) consult(p Packet) {
	c := k.client
	if err := c.Err(); err != nil || k.finished() {
		k.finish(Reply{}, err)
		return
	}
	if c.config.Trace != nil {
		k.sent = c.clock()
	}
	mad.WriteHeader(p.MAD, k.header)
	p = c.responder.Respond(p)
	h, _ := mad.ReadHeader(p.MAD) // a blank header fails the checks
	k.answered(p, h)
}

func (c *Client) handBack(id uint32, err error) {
	if k := c.retire(id); k != nil {
		k.answered(Packet{Err: err}, mad.Header{})
	}
}

// answered deals with the end of an attempt.
func (k *call) answered(p Packet, h mad.Header) {
	reply, err := k.validate(p, h)
	if trace := k.client.config.Trace; trace != nil {
		trace(k.request, k.client.clock()-k.sent, err)
	}
	verdict := k.client.gate.Ended(&k.request, reply, err)
	switch status := reply.Header.Status; {
	case k.finished():
	case verdict != nil:
		err = verdict
	case err == nil:
	case errors.Is(err, ErrTimeout):
		k.lost++
		if k.lost < cmp.Or(k.request.Attempts, k.client.config.Attempts) {
			k.send()
			return
		}
		err = k.client.silence(&k.request, k.lost)
	case errors.Is(err, ErrDeviceRemoved):
		k.client.breakDown(err)
	case status&mad.StatusBusy != 0 && k.busy < maxBusy:
		pause := firstBusyPause << k.busy
		k.busy++
		time.AfterFunc(pause, k.send)
		return
	case status&mad.StatusRedirect != 0 && k.redirects < maxRedirects && k.redirect(reply):
		k.redirects++
		k.send()
		return
	}
	if k.finish(reply, err) {
		k.errand = errand{}
		spareCalls.Put(k)
	}
}

// validate checks what the kernel does not: that the reply is to this question.
func (k *call) validate(p Packet, h mad.Header) (Reply, error) {
	if p.Err != nil {
		return Reply{}, p.Err
	}
	if h.Class == mad.ClassSubnetDirected {
		h.Status &^= mad.StatusReturning
	}
	reply := Reply{Header: h, Data: h.Class.Payload(p.MAD), MAD: p.MAD, Cut: p.Cut, Time: p.Time}
	if reply.Time.IsZero() {
		reply.Time = time.Now()
	}
	want := &k.header
	switch {
	case h.Class != want.Class:
		return Reply{}, fault.New(fault.BadReply, "the reply is of class %#x", uint8(h.Class))
	case h.Status != 0:
		return reply, &StatusError{Class: h.Class, Status: h.Status}
	case h.Method != want.Method.Response() || h.Attribute != want.Attribute:
		return Reply{}, fault.New(fault.BadReply, "the reply has method %#x and attribute %#x", uint8(h.Method), uint16(h.Attribute))
	case h.Class.SMP() && (h.Modifier^want.Modifier)&^mad.ModifierExtendedSpeeds != 0:
		return Reply{}, fault.New(fault.BadReply, "the reply has modifier %#x, not %#x", h.Modifier, want.Modifier)
	}
	return reply, nil
}

// redirect points the call at the agent that a redirecting reply names, if it names one by LID.
func (k *call) redirect(reply Reply) bool {
	to, err := mad.Decode[mad.ClassPortInfo](reply.Data)
	if err != nil || k.header.Class.SMP() || !to.RedirectLID.Unicast() || to.RedirectQP == 0 {
		return false
	}
	k.packet.LID, k.packet.QP, k.packet.SL, k.packet.GID = to.RedirectLID, to.RedirectQP, to.RedirectSL, to.RedirectGID
	return true
}

// cancel ends the call for its owner. An attempt in flight keeps its place until it is answered or
// expires, as it does on the wire.
func (k *call) cancel(turn uint64) { k.end(turn, Reply{}, context.Canceled) }

// finish ends the call, and reports whether it was still open.
func (k *call) finish(reply Reply, err error) bool {
	turn := k.turn.Load()
	return turn%2 == 1 && k.end(turn, reply, err)
}

func (k *call) end(turn uint64, reply Reply, err error) bool {
	if !k.turn.CompareAndSwap(turn, turn+1) {
		return false
	}
	if err != nil {
		err = &requestError{k.request.summary(), err}
	}
	k.done(reply, err)
	return true
}
