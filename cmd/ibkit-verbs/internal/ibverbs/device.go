//go:build linux && (amd64 || arm64 || ppc64le)

package ibverbs

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"ibkit/cmd/ibkit-verbs/internal/abi"
	"ibkit/internal/classic/pingpong/engine"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

type device struct {
	*library
	context uintptr
	number  uint8
	port    engine.Port
}

// Open opens a port of the device with that name, or of the first if the name is "".
func Open(name string, port uint8) (engine.Device, error) {
	l, err := load()
	if err != nil {
		return nil, err
	}
	found, err := l.find(name)
	if err != nil {
		return nil, err
	}
	name = nameOf(found)
	if at[abi.Device](found).Transport == abi.TransportIWARP {
		return nil, fault.New(fault.Unsupported, "%s is an iWARP device, which connects only through the connection manager", name).
			Advise("test it with rdma-core's rping, or choose another device with -d")
	}
	d := &device{library: l, number: port}
	if d.context, err = l.create(l.openDevice, found); err != nil {
		failure := fault.New(fault.KindOf(err), "cannot open %s: %w", name, err)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil, failure.Advise("this user needs to read and write /dev/infiniband/uverbs*; a container must be given those devices")
		}
		return nil, failure.Advise("read dmesg, and run 'ibkit check --local'")
	}
	var attr abi.PortAttr
	if err := do(l.queryPort, d.context, uintptr(port), uintptr(unsafe.Pointer(&attr))); err != nil {
		return nil, fault.New(fault.NotFound, "cannot read port %d of %s: %w", port, name, err).
			Advise("'ibkit devinfo -d %s' lists its ports; -i chooses one", name)
	}
	d.port = engine.Port{
		Device: name, State: mad.PortState(attr.State), LID: mad.LID(attr.LID), MTU: mad.MTU(attr.ActiveMTU), MaxMessage: attr.MaxMessage,
		RoCE:     attr.LinkLayer == abi.LinkEthernet,
		NeedsGID: attr.LinkLayer != abi.LinkInfiniBand || attr.Flags&abi.PortGRHRequired != 0,
	}
	return d, nil
}

func nameOf(device uintptr) string { return unix.ByteSliceToString(at[abi.Device](device).Name[:]) }

func (l *library) find(name string) (uintptr, error) {
	var count int32
	list, _ := l.create(l.getDeviceList, uintptr(unsafe.Pointer(&count))) // it fails if no driver is loaded, which sysfs will show
	var usable []string
	if list != 0 {
		for _, device := range unsafe.Slice(at[uintptr](list), count) {
			if name == "" || name == nameOf(device) {
				return device, nil
			}
			usable = append(usable, nameOf(device))
		}
	}
	known, _ := sysfs.System().Devices() // only to say more
	if i := slices.IndexFunc(known, func(d sysfs.Device) bool { return name == "" || d.Name == name }); i >= 0 {
		return 0, fault.New(fault.NoModule, "the kernel has %s, but libibverbs cannot use it", known[i].Name).
			Advise("it needs the module ib_uverbs, /dev/infiniband/uverbs*, and the adapter's provider: %s", installLibrary)
	}
	if len(usable) == 0 {
		return 0, sysfs.NoRealDevices()
	}
	return 0, fault.New(fault.NoAdapter, "there is no adapter named %q", name).Advise("this machine has %s", strings.Join(usable, ", "))
}

func (d *device) Port() engine.Port { return d.port }

func (d *device) GID(index uint8) (gid mad.GID, err error) {
	err = do(d.queryGID, d.context, uintptr(d.number), uintptr(index), uintptr(unsafe.Pointer(&gid)))
	return gid, err
}

// GIDs reads sysfs, since only recent versions of libibverbs give the types.
func (d *device) GIDs() ([]sysfs.GIDEntry, error) {
	devices, err := sysfs.System().Devices()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(devices, func(known sysfs.Device) bool { return known.Name == d.port.Device })
	if i < 0 {
		return nil, fault.New(fault.NotFound, "sysfs does not show the GIDs of %s", d.port.Device).Advise("choose one with -g")
	}
	port, err := devices[i].Port(int(d.number))
	if err != nil {
		return nil, err
	}
	return port.GIDs()
}

func (d *device) extension(e abi.Extension) uintptr { return at[abi.Context](d.context).Extension(e) }
