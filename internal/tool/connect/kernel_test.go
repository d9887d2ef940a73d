package connect

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"testing"

	"ibkit/internal/hosttest"
	"ibkit/umad/rdmacm"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

var native = binary.NativeEndian

// event is what the kernel reports after a command, or with refuse, the command's own error.
type event struct {
	kind   rdmacm.EventKind
	status int
	data   string
	refuse error
}

var silence = event{kind: 99}

func failure(kind rdmacm.EventKind, errno syscall.Errno) event {
	return event{kind: kind, status: -int(errno)}
}

func rejection(reason int, data string) event {
	return event{kind: rdmacm.Rejected, status: reason, data: data}
}

// kernel stands in for /dev/infiniband/rdma_cm, with offsets of its own. A command succeeds unless the script
// has something else for it.
type kernel struct {
	t         *testing.T
	transport string // "ib", "roce" or "iw"
	old       bool   // it does not tell the device's index
	script    map[string][]event

	memory   [512]byte
	pending  []event
	commands []string
	bodies   map[string][]byte // the last of each command
	open     int
	routed   bool
}

const memoryAddress = 0xc000123000

// commands has the name of each command, the sizes of its request and reply, and where the reply's address is.
var commands = map[uint32]struct {
	name             string
	in, out, pointer int
}{
	0: {"create", 24, 4, 8}, 1: {"destroy", 16, 4, 0}, 2: {"bind", 40, 0, 0}, 3: {"address", 64, 0, 0}, 4: {"route", 8, 0, 0},
	5: {"query", 16, 208, 0}, 6: {"connect", 288, 0, 0}, 7: {"listen", 8, 0, 0}, 8: {"accept", 296, 0, 0}, 9: {"reject", 264, 0, 0},
	10: {"disconnect", 4, 0, 0}, 12: {"event", 8, 336, 0}, 14: {"option", 24, 0, 0},
}

var successes = map[string]rdmacm.EventKind{"address": 0, "route": 2, "connect": 5, "disconnect": 10}

func (k *kernel) Memory() ([]byte, uint64) { return k.memory[:], memoryAddress }

func (k *kernel) Close() error { return nil }

func (k *kernel) parse(message []byte) (string, []byte) {
	c, body := commands[native.Uint32(message)], message[8:]
	if len(body) != c.in || int(native.Uint16(message[4:])) != c.in || int(native.Uint16(message[6:])) != c.out ||
		c.out > 0 && native.Uint64(body[c.pointer:]) != memoryAddress {
		k.t.Fatalf("malformed command: %x", message)
	}
	return c.name, body
}

func (k *kernel) Write(message []byte) error {
	name, body := k.parse(message)
	k.bodies[name] = body
	switch name {
	case "query":
		k.writeRoute()
		return nil
	case "create":
		k.open, k.routed = k.open+1, false
		native.PutUint32(k.memory[:], 7)
	case "destroy":
		k.open--
	case "route":
		k.routed = true
	}
	k.commands = append(k.commands, name)
	kind, reports := successes[name]
	next := event{kind: kind}
	if script := k.script[name]; len(script) > 0 {
		next, k.script[name] = script[0], script[1:]
	}
	if reports && next.refuse == nil && next != silence {
		k.pending = append(k.pending, next)
	}
	return next.refuse
}

// Await lets the time run out at once if there is no event.
func (k *kernel) Await(ctx context.Context, message []byte) error {
	k.parse(message)
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if len(k.pending) == 0 {
		return context.DeadlineExceeded
	}
	e := k.pending[0]
	k.pending = k.pending[1:]
	native.PutUint32(k.memory[8:], 7)
	native.PutUint32(k.memory[12:], uint32(e.kind))
	native.PutUint32(k.memory[16:], uint32(e.status))
	copy(k.memory[28:], e.data)
	k.memory[284] = 148
	if e.kind == rdmacm.ConnectRequest {
		k.open, k.routed = k.open+1, true
	}
	return nil
}

func (k *kernel) writeRoute() {
	ip := func(text string) []byte { return net.ParseIP(text) }
	reply, path := k.memory[:], k.memory[8:]
	binary.BigEndian.PutUint64(reply, 0x200)
	copy(path, ip("192.0.2.7"))
	copy(path[16:], ip("192.0.2.1"))
	native.PutUint32(path[48:], 5)
	copy(path[52:], []byte{0x80, 0x12, 64, 106, 1, 3, 2, 2, 16})
	if k.transport == "ib" {
		copy(path, ip("fe80::777"))
		copy(path[16:], ip("fe80::202"))
		copy(path[32:], []byte{1, 2, 0, 12})
	}
	for offset, address := range map[int]string{136: "192.0.2.1", 164: "192.0.2.7"} {
		native.PutUint16(reply[offset:], 2)
		copy(reply[offset+4:], ip(address)[12:])
	}
	if k.routed && k.transport != "iw" {
		native.PutUint32(reply[192:], 1)
	}
	reply[196] = 2
	if !k.old {
		native.PutUint32(reply[200:], 4)
	}
}

// host has two devices, and knows the name "store".
func (k *kernel) host(t *testing.T) Host {
	k.t, k.bodies = t, map[string][]byte{}
	t.Cleanup(func() {
		if listeners := min(len(k.bodies["bind"]), 1); k.open != listeners {
			t.Errorf("%d identifiers are left after %v", k.open, k.commands)
		}
	})
	files := hosttest.New().Adapter("mlx5_0", 0x100, 1).Adapter("mlx5_1", 0x200, 2)
	if k.transport == "roce" {
		gid := "0000:0000:0000:0000:0000:ffff:c000:0201"
		files.Set("mlx5_1/ports/2", "link_layer=Ethernet", "gids/1="+gid, "gids/2="+gid, "gid_attrs/types/0=RoCE v2",
			"gid_attrs/types/1=IB/RoCE v1", "gid_attrs/types/2=RoCE v2", "gid_attrs/ndevs/1=eth2", "gid_attrs/ndevs/2=eth2")
	}
	return Host{
		Channel: rdmacm.NewChannel(k),
		Sysfs:   sysfs.Tree{FS: files.Files},
		Links: func() ([]verbs.Link, error) {
			return []verbs.Link{{Index: 0, Name: "mlx5_0"}, {Index: 4, Name: "mlx5_1"}}, nil
		},
		Lookup: func(_ context.Context, name string) (found []net.IPAddr, err error) {
			addresses := []string{name}
			if name == "store" {
				addresses = []string{"2001:db8::7", "192.0.2.7", "192.0.2.7", "192.0.2.8"}
			}
			if name == "blocked" {
				addresses = []string{"0.0.0.0", "::"}
			}
			for _, text := range addresses {
				address, err := netip.ParseAddr(text)
				if err != nil {
					return nil, errors.New("no such host")
				}
				found = append(found, net.IPAddr{IP: address.AsSlice(), Zone: address.Zone()})
			}
			return found, nil
		},
		Interface: func(netip.AddrPort) string { return "eno1" },
	}
}
