package umad

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"structs"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"ibkit/internal/fault"
	"ibkit/umad/internal/ioctl"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// userHeader is struct ib_user_mad_hdr, which precedes each MAD read or written.
type userHeader struct {
	_                                            structs.HostLayout
	Agent, Status, TimeoutMS, Retries, Length    uint32
	QP, QKey                                     [4]byte // big-endian
	LID                                          [2]byte // big-endian
	SL, PathBits                                 uint8
	GRHPresent, GIDIndex, HopLimit, TrafficClass uint8
	GID                                          mad.GID
	FlowLabel                                    [4]byte
	PKeyIndex                                    uint16
	_                                            [6]byte
}

// registration is struct ib_user_mad_reg_req2.
type registration struct {
	_              structs.HostLayout
	ID, QP         uint32
	Class, Version uint8
	_              uint16
	Flags          uint32
	Methods        [2]uint64
	OUI            uint32
	RMPP           uint8
	_              [3]byte
}

const (
	userHeaderSize = int(unsafe.Sizeof(userHeader{}))
	firstSegment   = 2048    // Omni-Path's largest MAD; the kernel refuses a buffer below one segment
	maxMessage     = 1 << 30 // far above any SA table
	gsiQKey        = 0x80010000
	ioctlMagic     = 0x1b
)

// headerOf views the start of buffer, which comes from make and so is aligned, as a header.
func headerOf(buffer []byte) *userHeader {
	return (*userHeader)(unsafe.Pointer(&buffer[:userHeaderSize][0]))
}

// agentKey is what sets one registration apart from another.
type agentKey struct {
	class   mad.Class
	version uint8
	oui     mad.OUI
}

// device is an open /dev/infiniband/umadN. It registers an agent when a class is first used, so that
// a port without QP0 still serves the other classes.
type device struct {
	name   string
	file   *os.File
	buffer []byte

	mu     sync.Mutex
	agents map[agentKey]uint32
}

func openDevice(name string, number mad.PortNum) (*device, error) {
	node, err := sysfs.System().MADDevice(name, int(number))
	if err != nil {
		return nil, err
	}
	node = "/dev/infiniband/" + node
	file, err := os.OpenFile(node, os.O_RDWR|unix.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, unix.EPERM):
		return nil, fault.New(fault.Permission, "%w", err).
			Advise("the adapter belongs to another network namespace, or the container may not use it")
	case errors.Is(err, fs.ErrPermission):
		return nil, fault.New(fault.Permission, "%w", err).Advise("run as root, or give your user read and write access to %s", node)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.NoAdapter, "%w", err).Advise("in a container, pass /dev/infiniband through; on a host, check udev")
	case err != nil:
		return nil, err
	}
	return &device{
		name: fmt.Sprintf("%s port %d", name, number), file: file,
		buffer: make([]byte, userHeaderSize+firstSegment), agents: map[agentKey]uint32{},
	}, nil
}

func (d *device) agent(datagram []byte) (uint32, error) {
	key := agentKey{class: mad.Class(datagram[1]), version: datagram[2]}
	if key.class.HasOUI() {
		vendor, err := mad.Decode[vendorHeader](datagram)
		if err != nil {
			return 0, err
		}
		key.oui = vendor.OUI
	}
	return d.register(key, 0)
}

func (d *device) listen(class mad.Class, oui mad.OUI) error {
	_, err := d.register(agentKey{class, class.Version(), oui}, 1<<mad.MethodGet)
	return err
}

// register returns the agent for key. methods has a bit for each method whose requests it receives.
func (d *device) register(key agentKey, methods uint64) (uint32, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if id, ok := d.agents[key]; ok && methods == 0 {
		return id, nil
	}
	r := registration{Class: uint8(key.class), Version: key.version, OUI: uint32(key.oui), Methods: [2]uint64{methods}}
	if !key.class.SMP() {
		r.QP = 1
	}
	if key.class == mad.ClassSA || key.class.HasOUI() {
		r.RMPP = 1
	}
	// REGISTER_AGENT2, there since Linux 3.17, also selects the header that has a P_Key index.
	switch err := ioctl.Call(d.file, ioctl.ReadWrite(ioctlMagic, 4, unsafe.Sizeof(r)), unsafe.Pointer(&r)); {
	case errors.Is(err, unix.EPROTONOSUPPORT) && r.QP == 0:
		return 0, fault.New(fault.Unsupported, "%s cannot send subnet management packets", d.name).
			Advise("use a physical function, or on a multi-plane adapter run 'rdma dev add NAME type SMI parent DEVICE'")
	case errors.Is(err, unix.EINVAL) && methods != 0:
		return 0, fault.New(fault.Refused, "another program already serves class %#x on %s", r.Class, d.name).
			Advise("stop it, or serve under another OUI or on another port")
	case errors.Is(err, unix.EPIPE):
		return 0, d.removed()
	case err != nil:
		return 0, fmt.Errorf("registering for class %#x on %s: %w", r.Class, d.name, err)
	}
	d.agents[key] = r.ID
	return r.ID, nil
}

func (d *device) Send(p Packet) error {
	buffer := make([]byte, userHeaderSize+max(len(p.MAD), mad.PacketSize))
	copy(buffer[userHeaderSize:], p.MAD)
	agent, err := d.agent(buffer[userHeaderSize:])
	if err != nil {
		return err
	}
	h := headerOf(buffer)
	h.Agent, h.SL, h.PKeyIndex = agent, uint8(p.SL), p.PKeyIndex
	h.TimeoutMS = uint32(min((p.Timeout + time.Millisecond - 1).Milliseconds(), math.MaxInt32))
	binary.BigEndian.PutUint16(h.LID[:], uint16(p.LID))
	if p.QP != 0 {
		binary.BigEndian.PutUint32(h.QP[:], p.QP)
		binary.BigEndian.PutUint32(h.QKey[:], gsiQKey)
	}
	if p.GID != (mad.GID{}) {
		h.GRHPresent, h.HopLimit, h.GID = 1, 0xff, p.GID
	}
	_, err = d.file.Write(buffer)
	if errors.Is(err, unix.EIO) || errors.Is(err, unix.EINVAL) && d.gone() {
		return d.removed()
	}
	return err
}

func (d *device) Receive() (Packet, error) {
	buffer := d.buffer
	n, err := d.file.Read(buffer)
	if errors.Is(err, unix.ENOSPC) { // a table: the header was copied, and gives the size
		size := int(headerOf(buffer).Length)
		if size < len(buffer) || size > maxMessage {
			return Packet{}, fault.New(fault.BadReply, "a reply of %d bytes is past the limit of %d", size, maxMessage)
		}
		buffer = make([]byte, size)
		n, err = d.file.Read(buffer)
	}
	switch {
	case errors.Is(err, os.ErrClosed):
		return Packet{}, err
	case err != nil && d.gone():
		return Packet{}, d.removed()
	case err != nil:
		return Packet{}, err
	case n < userHeaderSize:
		return Packet{}, fmt.Errorf("%s: the kernel gave a message of %d bytes", d.name, n)
	}
	h := headerOf(buffer)
	p := Packet{
		MAD: buffer[userHeaderSize:n], LID: mad.LID(binary.BigEndian.Uint16(h.LID[:])),
		QP: binary.BigEndian.Uint32(h.QP[:]), SL: mad.SL(h.SL), PKeyIndex: h.PKeyIndex,
	}
	if len(buffer) == len(d.buffer) {
		p.MAD = append([]byte(nil), p.MAD...)
	}
	if h.GRHPresent != 0 {
		p.GID = h.GID
	}
	if h.Status != 0 {
		p.Err = ErrTimeout // the only status that the kernel reports
	}
	return p, nil
}

// gone reports whether the adapter has been removed, after which the file only polls as an error.
func (d *device) gone() bool {
	poll := []unix.PollFd{{Events: unix.POLLIN}}
	raw, err := d.file.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			poll[0].Fd = int32(fd)
			_, _ = unix.Poll(poll, 0) // a failure leaves Revents empty
		})
	}
	return err == nil && poll[0].Revents&unix.POLLERR != 0
}

func (d *device) removed() error {
	return fault.New(fault.DeviceRemoved, "%s has been removed", d.name).
		Advise("the adapter was unplugged or its driver restarted; see dmesg, and try again once 'ibkit ibstat' lists it")
}

func (d *device) Close() error { return d.file.Close() }
