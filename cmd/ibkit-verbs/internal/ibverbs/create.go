//go:build linux && (amd64 || arm64 || ppc64le)

package ibverbs

import (
	"errors"
	"fmt"
	"math"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"ibkit/cmd/ibkit-verbs/internal/abi"
	"ibkit/internal/classic/pingpong"
	"ibkit/internal/classic/pingpong/engine"
	"ibkit/internal/fault"
)

// datagramKey is the Q_Key of rdma-core's UD test.
const datagramKey = 0x11111111

func (d *device) Create(options pingpong.Options, layout engine.Layout, warn func(error)) (engine.Queues, error) {
	q := &queues{device: d, ops: at[abi.Context](d.context), options: options, layout: layout, drained: true}
	for _, step := range []func() error{q.checkFeatures, q.register, q.createCompletionQueue, q.createSharedQueue} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	for range options.QueuePairs {
		if err := q.createPair(); err != nil {
			return nil, err
		}
	}
	if options.Prefetch {
		all := abi.SGE{Address: q.base, Length: uint32(min(len(q.buffer), math.MaxUint32)), LKey: q.sendSGE.LKey}
		err := do(d.extension(abi.AdviseMR), q.pd, abi.AdvicePrefetchWrite, abi.AdviceFlush, uintptr(unsafe.Pointer(&all)), 1)
		if err != nil {
			warn(fmt.Errorf("the buffer was not prefetched: %w", err))
		}
	}
	return q, nil
}

// cannot explains a failure to make something. limit says which options ask for less.
func (q *queues) cannot(what string, err error, limit string) error {
	failure := fault.New(fault.Failed, "cannot %s on %s: %w", what, q.port.Device, err)
	switch {
	case errors.Is(err, syscall.EOPNOTSUPP):
		return fault.New(fault.Unsupported, "%w", failure).Advise("the adapter does not offer it; try another of the ping-pongs, with fewer options")
	case errors.Is(err, syscall.ENOMEM), errors.Is(err, syscall.EPERM):
		return failure.Advise("raise the limit on locked memory ('ulimit -l'), or lower %s", limit)
	}
	return failure.Advise("lower %s; 'ibkit devinfo -v -d %s' shows the adapter's limits", limit, q.port.Device)
}

func (q *queues) checkFeatures() error {
	o := q.options
	if !o.OnDemand && !o.Timestamps && !o.DeviceMemory {
		return nil
	}
	var attr abi.DeviceAttrEx
	err := do(q.extension(abi.QueryDeviceEx), q.context, 0, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr))
	if err != nil && !errors.Is(err, syscall.EOPNOTSUPP) {
		return fmt.Errorf("cannot read the features of %s: %w", q.port.Device, err)
	}
	lacks := func(feature, option string) error {
		return fault.New(fault.Unsupported, "%s does not offer %s", q.port.Device, feature).Advise("leave out %s", option)
	}
	var paged uint32 = abi.ODPSend | abi.ODPRecv
	if o.Kind == pingpong.SRQ {
		paged = abi.ODPSend | abi.ODPSRQRecv
	}
	switch {
	case o.OnDemand && (attr.ODPCaps&abi.ODPSupport == 0 || attr.RCODPCaps&paged != paged):
		return lacks("on-demand paging for this test", "-o and -O")
	case o.Implicit && attr.ODPCaps&abi.ODPImplicit == 0:
		return lacks("on-demand paging of the whole address space", "-O")
	case o.Timestamps && attr.TimestampMask == 0:
		return lacks("timestamps", "-t")
	case o.DeviceMemory && attr.MaxDMSize == 0:
		return lacks("device memory", "-j")
	case o.DeviceMemory && attr.MaxDMSize < uint64(q.layout.Bytes()):
		return fault.New(fault.BadInput, "%s has %d bytes of device memory, and the test needs %d", q.port.Device, attr.MaxDMSize, q.layout.Bytes()).
			Advise("lower -s, at both ends")
	}
	q.clockMask = attr.TimestampMask
	return nil
}

// register makes the buffer, and the requests that point into it.
func (q *queues) register() (err error) {
	if q.pd, err = q.create(q.allocPD, q.context); err != nil {
		return fmt.Errorf("cannot make a protection domain on %s: %w", q.port.Device, err)
	}
	size := q.layout.Bytes()
	allocate := q.allocate
	if q.options.Unprotected {
		allocate = q.allocateUnprotected
	}
	region, err := allocate(size)
	if err != nil {
		return err
	}
	key := at[abi.MR](region).LKey
	q.sendSGE = abi.SGE{Address: q.base, Length: uint32(q.layout.Size), LKey: key}
	q.receiveSGE = abi.SGE{Length: uint32(q.layout.Header + q.layout.Size), LKey: key}
	q.send = abi.SendWR{SGE: &q.sendSGE, NumSGE: 1, Opcode: abi.OpcodeSend, Flags: abi.SendSignaled}
	q.receive = abi.RecvWR{SGE: &q.receiveSGE, NumSGE: 1}
	return nil
}

// allocate makes the buffer, and returns its memory region.
func (q *queues) allocate(size int) (region uintptr, err error) {
	if q.buffer, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON); err != nil {
		return 0, fault.New(fault.Failed, "cannot get %d bytes of memory: %w", size, err).Advise("lower -s, at both ends")
	}
	if region, err = q.createRegion(); err != nil {
		return 0, q.cannot(fmt.Sprintf("register %d bytes of memory", size), err, "-s and -r")
	}
	return region, nil
}

// allocateUnprotected is allocate in a confidential guest, whose adapter reaches only memory that is shared with the
// host. The provider allocates that, in a parent domain which takes the place of the protection domain.
func (q *queues) allocateUnprotected(size int) (region uintptr, err error) {
	attr := abi.ParentDomainAttr{PD: q.pd, With: abi.AllowUnprotected}
	var handle uintptr
	q.pd, err = q.create(q.extension(abi.AllocParent), q.context, uintptr(unsafe.Pointer(&attr)))
	if err == nil {
		q.base, err = q.create(recent("ibv_alloc_buf"), q.pd, uintptr(size), uintptr(unsafe.Pointer(&handle)))
	}
	if err == nil {
		q.buffer = unsafe.Slice(at[byte](q.base), size)
		region, err = q.create(recent("ibv_reg_buf_mr"), q.pd, handle, q.base, uintptr(size), abi.AccessLocalWrite)
	}
	if err != nil {
		return 0, fault.New(fault.Unsupported, "cannot get unprotected memory on %s: %w", q.port.Device, err).
			Advise("leave out -U, which needs a recent libibverbs and a provider that offers it")
	}
	return region, nil
}

func (q *queues) createRegion() (region uintptr, err error) {
	size := uintptr(len(q.buffer))
	if q.options.DeviceMemory { // its addresses start at 0
		attr := abi.AllocDMAttr{Length: uint64(size)}
		if q.dm, err = q.create(q.extension(abi.AllocDM), q.context, uintptr(unsafe.Pointer(&attr))); err != nil {
			return 0, err
		}
		return q.create(q.extension(abi.RegDMMR), q.pd, q.dm, 0, size, abi.AccessLocalWrite|abi.AccessZeroBased)
	}
	q.base = addressOf(&q.buffer[0])
	switch {
	case q.options.Implicit:
		return q.create(q.regMR, q.pd, 0, math.MaxUint, abi.AccessLocalWrite|abi.AccessOnDemand)
	case q.options.OnDemand:
		return q.create(q.regMR, q.pd, q.base, size, abi.AccessLocalWrite|abi.AccessOnDemand)
	}
	return q.create(q.regMR, q.pd, q.base, size, abi.AccessLocalWrite)
}

func (q *queues) createCompletionQueue() (err error) {
	if q.options.Events {
		if q.channel, err = q.create(q.createChannel, q.context); err != nil {
			return fmt.Errorf("cannot make a completion channel on %s: %w", q.port.Device, err)
		}
	}
	entries := q.options.Depth + q.options.QueuePairs
	if q.options.Timestamps {
		attr := abi.CQInitAttrEx{Entries: entries, Channel: q.channel, WCFlags: abi.WithByteLen | abi.WithTimestamp}
		q.cq, err = q.create(q.extension(abi.CreateCQEx), q.context, uintptr(unsafe.Pointer(&attr)))
	} else {
		q.cq, err = q.create(q.createCQ, q.context, uintptr(entries), 0, q.channel, 0)
	}
	if err != nil {
		return q.cannot("make a completion queue", err, "-r")
	}
	batch := 2*q.options.QueuePairs + 1 // more than can be ready, so that one poll shows the queue to be empty
	q.polled, q.completions = make([]abi.WC, batch), make([]engine.Completion, 0, batch)
	return nil
}

func (q *queues) createSharedQueue() (err error) {
	if q.options.Kind != pingpong.SRQ {
		return nil
	}
	attr := abi.SRQInitAttr{MaxWR: q.options.Depth, MaxSGE: 1}
	if q.srq, err = q.create(q.createSRQ, q.pd, uintptr(unsafe.Pointer(&attr))); err != nil {
		return q.cannot("make a shared receive queue", err, "-r")
	}
	return nil
}

func (q *queues) createPair() (err error) {
	attr := abi.QPInitAttr{SendCQ: q.cq, RecvCQ: q.cq, SRQ: q.srq, MaxSendWR: 1, MaxSendSGE: 1, Type: abi.TypeRC}
	if q.srq == 0 {
		attr.MaxRecvWR, attr.MaxRecvSGE = q.options.Depth, 1
	}
	initial, set := abi.QPAttr{State: abi.StateInit, Port: q.number}, abi.SetAccessFlags
	switch q.options.Kind {
	case pingpong.UC:
		attr.Type = abi.TypeUC
	case pingpong.UD:
		attr.Type, initial.QKey, set = abi.TypeUD, datagramKey, abi.SetQKey
	}
	var pair uintptr
	if q.options.NewSend {
		attr.With, attr.PD, attr.SendOps = abi.InitWithPD|abi.InitWithSendOps, q.pd, abi.SendOpsSend
		pair, err = q.create(q.extension(abi.CreateQPEx), q.context, uintptr(unsafe.Pointer(&attr)))
	} else {
		pair, err = q.create(q.createQP, q.pd, uintptr(unsafe.Pointer(&attr)))
	}
	if err != nil {
		return q.cannot("make a queue pair", err, "-r")
	}
	q.pairs = append(q.pairs, pair)
	if attr.MaxInline >= q.options.Size && q.dm == 0 { // the provider has written back what it granted
		q.send.Flags |= abi.SendInline
	}
	if err := q.modify(pair, &initial, set|abi.SetPKeyIndex|abi.SetPort); err != nil {
		return fault.New(fault.Failed, "cannot put a queue pair on port %d of %s: %w", q.number, q.port.Device, err).
			Advise("read dmesg, and run 'ibkit check --local'")
	}
	return nil
}

func (q *queues) modify(pair uintptr, attr *abi.QPAttr, set int) error {
	return do(q.modifyQP, pair, uintptr(unsafe.Pointer(attr)), uintptr(set|abi.SetState))
}

// Connect uses rdma-core's timers: 0.64 ms before a send that met no receive is repeated, without end, and 67 ms
// before each of 7 retries.
func (q *queues) Connect(index int, path engine.Path) (err error) {
	attr := abi.QPAttr{
		AH: q.addressOfPeer(path), PathMTU: uint32(q.options.MTU), DestQPN: path.Remote.QPN,
		ReceivePSN: path.Remote.PSN, SendPSN: path.Local.PSN,
		MaxRdAtomic: 1, MaxDestRdAtomic: 1, MinRNRTimer: 12, RNRRetries: 7, Timeout: 14, Retries: 7,
	}
	toReceive, toSend := abi.SetAH|abi.SetPathMTU|abi.SetDestQPN|abi.SetReceivePSN, abi.SetSendPSN
	if q.options.Kind.Reliable() {
		toReceive |= abi.SetMaxDestRdAtomic | abi.SetMinRNRTimer
		toSend |= abi.SetTimeout | abi.SetRetries | abi.SetRNRRetries | abi.SetMaxRdAtomic
	}
	if q.options.Kind == pingpong.UD { // each send names its destination
		toReceive, q.send.RemoteQPN, q.send.RemoteQKey = 0, path.Remote.QPN, datagramKey
		if q.send.AH, err = q.create(q.createAH, q.pd, uintptr(unsafe.Pointer(&attr.AH))); err != nil {
			return err
		}
	}
	attr.State = abi.StateRTR
	if err := q.modify(q.pairs[index], &attr, toReceive); err != nil {
		return err
	}
	attr.State = abi.StateRTS
	return q.modify(q.pairs[index], &attr, toSend)
}

func (q *queues) addressOfPeer(path engine.Path) abi.AHAttr {
	attr := abi.AHAttr{LID: uint16(path.Remote.LID), SL: uint8(q.options.SL), Port: q.number}
	if path.Remote.GID.GUID() != 0 {
		attr.IsGlobal, attr.GID, attr.GIDIndex, attr.HopLimit = 1, path.Remote.GID, path.GIDIndex, 1
	}
	if q.port.RoCE { // it may cross routers
		attr.HopLimit = 64
	}
	return attr
}
