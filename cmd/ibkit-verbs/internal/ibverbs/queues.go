//go:build linux && (amd64 || arm64 || ppc64le)

package ibverbs

import (
	"syscall"

	"ibkit/cmd/ibkit-verbs/internal/abi"
	"ibkit/internal/classic/pingpong"
	"ibkit/internal/classic/pingpong/engine"
	"ibkit/internal/fault"
)

// isSend is set in the ID of a send. The rest of an ID is the queue pair of a send, or the slot of a receive.
const isSend = 1 << 32

// queues is an engine.Queues. It is on the heap, which does not move, so C may be given the addresses of its fields.
type queues struct {
	*device
	caller
	ops     *abi.Context
	options pingpong.Options
	layout  engine.Layout

	pd, channel, cq, srq, dm uintptr
	pairs                    []uintptr
	buffer                   []byte
	base                     uintptr // the buffer's address, as the adapter knows it

	send                abi.SendWR
	receive             abi.RecvWR
	sendSGE, receiveSGE abi.SGE
	pollAttr            abi.PollCQAttr
	unread              [2]uintptr // for what C returns through a pointer
	polled              []abi.WC
	completions         []engine.Completion
	drained             bool // the last poll left nothing behind
	armed               bool // an event was asked for, and has not been read
	emptyPolls          int  // in a row

	clockMask, clock uint64
}

func (q *queues) Buffer() []byte { return q.buffer }

func (q *queues) Numbers() []uint32 {
	var numbers []uint32
	for _, pair := range q.pairs {
		numbers = append(numbers, at[abi.QP](pair).Number)
	}
	return numbers
}

// check returns nil if a call's result is 0.
func (q *queues) check(what string, result uintptr) error {
	if int32(result) == 0 {
		return nil
	}
	return fault.New(fault.Failed, "cannot %s on %s: %w", what, q.port.Device, errorOf(result)).
		Advise("read dmesg, and run 'ibkit check --local'")
}

func (q *queues) Receive(slot int) error {
	q.receive.ID, q.receiveSGE.Address = uint64(slot), q.base+uintptr(q.layout.Slot(slot))
	post, queue := q.ops.PostRecv, q.pairs[0]
	if q.srq != 0 {
		post, queue = q.ops.PostSRQRecv, q.srq
	}
	return q.check("post a receive", q.call(post, queue, addressOf(&q.receive), addressOf(&q.unread)))
}

func (q *queues) Send(index int) error {
	pair := q.pairs[index]
	q.send.ID = isSend | uint64(index)
	if !q.options.NewSend {
		return q.check("post a send", q.call(q.ops.PostSend, pair, addressOf(&q.send), addressOf(&q.unread)))
	}
	extended := at[abi.QP](pair)
	q.call(extended.Start, pair)
	extended.ID, extended.Flags = q.send.ID, abi.SendSignaled
	q.call(extended.Send, pair)
	q.call(extended.SetSGE, pair, uintptr(q.sendSGE.LKey), q.sendSGE.Address, uintptr(q.sendSGE.Length))
	return q.check("post a send", q.call(extended.Complete, pair))
}

func completionOf(id uint64, status uint32) engine.Completion {
	return engine.Completion{IsSend: id&isSend != 0, Index: int(id &^ isSend), Status: status}
}

// pollsPerTurn is how often a poll finds nothing before the processor is offered to others, such as the other end or
// a software device. On real hardware a short message comes back sooner.
const pollsPerTurn = 128

func (q *queues) Poll() (ready []engine.Completion, err error) {
	if q.options.Timestamps {
		ready, err = q.pollWithTimestamps()
	} else {
		ready, err = q.poll()
	}
	if q.emptyPolls++; len(ready) > 0 {
		q.emptyPolls = 0
	} else if q.emptyPolls%pollsPerTurn == 0 {
		_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) // it cannot fail
	}
	return ready, err
}

func (q *queues) poll() ([]engine.Completion, error) {
	count := int(int32(q.call(q.ops.PollCQ, q.cq, uintptr(len(q.polled)), addressOf(&q.polled[0]))))
	if count < 0 {
		return nil, q.check("poll for completions", uintptr(syscall.EIO))
	}
	q.drained = count < len(q.polled)
	ready := q.completions[:count]
	for i := range ready {
		wc := &q.polled[i]
		ready[i] = completionOf(wc.ID, wc.Status)
		ready[i].QPN, ready[i].VendorError, ready[i].Length = wc.QPN, wc.VendorErr, wc.ByteLen
	}
	return ready, nil
}

// pollWithTimestamps takes one completion at a time. It is only for tests with one queue pair.
func (q *queues) pollWithTimestamps() ([]engine.Completion, error) {
	cq := at[abi.CQEx](q.cq)
	result := q.call(cq.StartPoll, q.cq, addressOf(&q.pollAttr))
	q.drained = int32(result) == int32(syscall.ENOENT)
	if q.drained {
		return nil, nil
	}
	if err := q.check("poll for completions", result); err != nil {
		return nil, err
	}
	defer q.call(cq.EndPoll, q.cq)
	return append(q.completions[:0], q.readCompletion(cq)), nil
}

func (q *queues) readCompletion(cq *abi.CQEx) engine.Completion {
	c := completionOf(cq.ID, cq.Status)
	switch {
	case c.Status != 0:
		c.VendorError = uint32(q.call(cq.ReadVendorErr, q.cq))
	case !c.IsSend:
		q.clock += (uint64(q.call(cq.ReadTimestamp, q.cq)) - q.clock) & q.clockMask // the adapter's may have fewer bits
		c.QPN, c.Length, c.Timestamp = at[abi.QP](q.pairs[0]).Number, uint32(q.call(cq.ReadByteLen, q.cq)), q.clock
	}
	return c
}

// Sleep asks for an event only when all that the last one brought has been dealt with. So the answer to a message
// leaves sooner, and what completes meanwhile needs no event.
func (q *queues) Sleep() error {
	switch {
	case !q.drained:
		return nil
	case !q.armed: // the next poll finds what came before this
		q.armed = true
		return q.check("ask for a completion event", q.call(q.ops.ReqNotifyCQ, q.cq, 0))
	case int32(q.call(q.getEvent, q.channel, addressOf(&q.unread[0]), addressOf(&q.unread[1]))) != 0:
		return fault.New(fault.DeviceRemoved, "%s no longer reports completions", q.port.Device).
			Advise("it may have been reset or removed: read dmesg")
	}
	q.armed = false
	return nil
}

func (q *queues) Load(offset, length int) error {
	if q.dm == 0 {
		return nil
	}
	return q.check("read device memory", q.call(at[abi.DM](q.dm).CopyFrom, addressOf(&q.buffer[offset]), q.dm, uintptr(offset), words(length)))
}

func (q *queues) Store(offset, length int) error {
	if q.dm == 0 {
		return nil
	}
	return q.check("write device memory", q.call(at[abi.DM](q.dm).CopyTo, q.dm, uintptr(offset), addressOf(&q.buffer[offset]), words(length)))
}

// words rounds a length up, since device memory is copied four bytes at a time. A slot has room for that.
func words(length int) uintptr { return uintptr(length+3) &^ 3 }
