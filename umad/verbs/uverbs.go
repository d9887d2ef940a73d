package verbs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"syscall"

	"ibkit/internal/fault"
	"ibkit/umad/sysfs"
)

// Commands, which are written to the device.
const (
	commandGetContext  = 0
	commandQueryDevice = 1
	commandQueryPort   = 2
	commandExtended    = 1 << 31
)

// Methods of the device object, which are invoked by ioctl.
const (
	methodQueryPort     = 2
	methodPortSpeed     = 7
	methodCounterLimits = 8
)

// contextRoom is the room for a driver's reply to GET_CONTEXT. Some drivers refuse less than their
// struct, and others write all of it whatever they were offered.
const contextRoom = 512

// command is one write to a uverbs device. The kernel fills reply and driverReply.
type command struct {
	number                 uint32
	request, driverRequest []byte
	reply, driverReply     []byte
}

// argument is an attribute of a method: an input constant or, if out is set, room for an output.
type argument struct {
	id    uint16
	value uint64
	out   []byte
}

// channel is an open uverbs device.
type channel interface {
	write(command) error
	invoke(driver uint32, method uint16, arguments ...argument) error
	// adopt takes over a descriptor that the kernel made, to be closed with the channel.
	adopt(fd uint32)
	close()
}

// Uverbs implements Source.
func (k Kernel) Uverbs(name string) (Replies, error) {
	node, err := k.Sysfs.VerbsDevice(name)
	if err != nil {
		return Replies{}, err
	}
	device := k.Sysfs.Device(name)
	ports, err := device.Ports()
	if err != nil {
		return Replies{}, err
	}
	// The kernel takes a write only with the credentials that opened the file, which are the thread's.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	path := "/dev/infiniband/" + node
	c, err := openUverbs(path)
	if err != nil {
		return Replies{}, explainOpen(path, err)
	}
	defer c.close()
	replies, err := interrogate(c, k.driverOf(device), ports)
	if err != nil {
		return Replies{}, fmt.Errorf("%s: %w", path, err)
	}
	return replies, sameDevice(device, replies, path)
}

func explainOpen(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Permission, "%w", err).Advise("run as root, or give your user read and write access to %s", path)
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.NoAdapter, "%w", err).Advise("in a container, pass /dev/infiniband through; on a host, check udev")
	}
	return err
}

// sameDevice keeps another machine's tree from being filled in with the answers of this one.
func sameDevice(device sysfs.Device, replies Replies, path string) error {
	decoded, err := replies.Decode()
	if guid, unread := device.NodeGUID(); err == nil && unread == nil && guid != decoded.NodeGUID {
		return fault.New(fault.NoAdapter, "%s is not the %s that sysfs describes", path, device.Name).Advise("check SYSFS_PATH")
	}
	return err
}

func (k Kernel) driverOf(device sysfs.Device) driver {
	if id, err := k.driverID(device.Name); err == nil {
		return driverWithID(id)
	}
	module, _ := device.Driver() // a software device has none, and needs no driver data
	return driverOfModule(module)
}

// interrogate asks everything within one context, because a context takes resources of the device.
func interrogate(c channel, d driver, ports []sysfs.Port) (Replies, error) {
	r := Replies{BigEndian: binary.NativeEndian.Uint16([]byte{0, 1}) == 1, Driver: d.id}
	var err error
	if r.Context, err = getContext(c, d); err != nil {
		return Replies{}, fmt.Errorf("the driver refused a context: %w", err)
	}
	if r.Device, r.DriverData, err = queryDevice(c, d); err != nil {
		return Replies{}, fault.New(fault.BadReply, "querying the device: %w", err)
	}
	counters := make([]byte, 8)
	if c.invoke(d.id, methodCounterLimits, argument{id: 0, out: counters[:4]}, argument{id: 2, out: counters[4:]}) == nil {
		r.Counters = counters
	}
	for _, port := range ports {
		r.Ports = append(r.Ports, queryPort(c, d, port.Number))
	}
	return r, nil
}

func getContext(c channel, d driver) ([]byte, error) {
	var first error
	for _, request := range d.contextRequests() {
		reply := make([]byte, contextSize)
		err := c.write(command{number: commandGetContext, driverRequest: request, reply: reply, driverReply: make([]byte, contextRoom)})
		if err == nil {
			c.adopt(unpack[contextReply](binary.NativeEndian, reply).AsyncFD)
			return reply, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

func queryDevice(c channel, d driver) (reply, driverReply []byte, err error) {
	reply, driverReply = make([]byte, extendedDeviceSize), make([]byte, d.deviceReplySize())
	err = c.write(command{number: commandExtended | commandQueryDevice, request: make([]byte, 8), reply: reply, driverReply: driverReply})
	if errors.Is(err, syscall.EOPNOTSUPP) || errors.Is(err, syscall.ENOSYS) {
		reply, driverReply = make([]byte, deviceSize), nil
		err = c.write(command{number: commandQueryDevice, reply: reply})
	}
	return reply, driverReply, err
}

// queryPort prefers the ioctl, which alone has CapabilityMask2 and speeds above NDR.
func queryPort(c channel, d driver, number int) PortReplies {
	r := PortReplies{Number: number, Port: make([]byte, extendedPortSize)}
	port := argument{id: 0, value: uint64(number)}
	err := c.invoke(d.id, methodQueryPort, port, argument{id: 1, out: r.Port})
	if err != nil && number <= 255 {
		r.Port = make([]byte, portSize)
		err = c.write(command{number: commandQueryPort, request: []byte{byte(number), 7: 0}, reply: r.Port})
	}
	if err != nil {
		return PortReplies{Number: number, Failure: "uverbs cannot query the port: " + err.Error()}
	}
	if speed := make([]byte, 8); c.invoke(d.id, methodPortSpeed, port, argument{id: 1, out: speed}) == nil {
		r.Speed = speed
	}
	return r
}
