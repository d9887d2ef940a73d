package rdmacm

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strconv"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// The layouts of rdma/rdma_user_cm.h. Numbers are in this machine's byte order, except those declared as arrays.
// A kernel that predates the last fields of a layout ignores them, or leaves them as they were.

type command uint32

const (
	commandCreateID     command = 0
	commandDestroyID    command = 1
	commandBindIP       command = 2
	commandResolveIP    command = 3
	commandResolveRoute command = 4
	commandQueryRoute   command = 5
	commandConnect      command = 6
	commandListen       command = 7
	commandAccept       command = 8
	commandReject       command = 9
	commandDisconnect   command = 10
	commandGetEvent     command = 12
	commandSetOption    command = 14
)

const (
	portSpaceTCP    = 0x0106
	optionOneFamily = 2
	maxPrivateData  = 256
	familyIPv4      = 2
	familyIPv6      = 10
)

type header struct {
	Command command
	In, Out uint16
}

type createID struct {
	UID, Response uint64
	PortSpace     uint16
	_             [6]byte
}

// idRequest is rdma_ucm_destroy_id and rdma_ucm_query.
type idRequest struct {
	Response uint64
	ID       uint32
	_        uint32
}

type bindIP struct {
	_       uint64
	Address socketAddress
	ID      uint32
}

type resolveIP struct {
	Source, Destination socketAddress
	ID, TimeoutMS       uint32
}

type resolveRoute struct{ ID, TimeoutMS uint32 }

type listen struct{ ID, Backlog uint32 }

type setOption struct {
	Value                   uint64
	ID, Level, Name, Length uint32
}

type connParam struct {
	QP                                 uint32
	_                                  uint32
	Data                               [maxPrivateData]byte
	DataLength                         uint8
	_                                  uint8
	ResponderResources, InitiatorDepth uint8
	_                                  uint8
	Retries, RNRRetries                uint8
	Valid                              bool
}

type connect struct {
	Param connParam
	ID    uint32
	_     [12]byte
}

type accept struct {
	UID   uint64
	Param connParam
	ID    uint32
	_     [12]byte
}

type reject struct {
	ID         uint32
	DataLength uint8
	_          [3]byte
	Data       [maxPrivateData]byte
}

type eventReply struct {
	_      uint64
	ID     uint32
	Kind   EventKind
	Status int32
	Param  connParam
	_      [44]byte
}

// userPath is struct ib_user_path_rec.
type userPath struct {
	DGID, SGID             mad.GID
	DLID, SLID             [2]byte
	_                      [12]byte
	MTU                    uint32
	PKey                   [2]byte
	HopLimit, TrafficClass uint8
	_                      uint8
	SL                     uint8
	_                      [2]byte
	Rate                   uint8
	_                      [3]byte
}

type routeReply struct {
	NodeGUID            [8]byte
	Path                userPath
	_                   userPath
	Source, Destination socketAddress
	Paths               uint32
	Port                uint8
	_                   [3]byte
	DeviceIndex         uint32
	_                   uint32
}

// socketAddress is struct sockaddr_in6, or struct sockaddr_in in the same room.
type socketAddress struct {
	Family uint16
	Port   [2]byte
	IPv4   [4]byte
	IPv6   [16]byte
	Scope  uint32
}

// toSocket leaves the zero address unspecified.
func toSocket(address netip.AddrPort) (s socketAddress, err error) {
	binary.BigEndian.PutUint16(s.Port[:], address.Port())
	switch ip := address.Addr(); {
	case ip.Is4():
		s.Family, s.IPv4 = familyIPv4, ip.As4()
	case ip.Is6():
		s.Family, s.IPv6 = familyIPv6, ip.As16()
		s.Scope, err = scope(ip.Zone())
	}
	return s, err
}

func scope(zone string) (uint32, error) {
	if index, err := strconv.ParseUint(zone, 10, 32); err == nil || zone == "" {
		return uint32(index), nil
	}
	link, err := net.InterfaceByName(zone)
	if err != nil {
		return 0, fault.New(fault.BadInput, "there is no network interface named %q", zone).Advise("'ip address' lists them")
	}
	return uint32(link.Index), nil
}

func (s socketAddress) address() netip.AddrPort {
	port := binary.BigEndian.Uint16(s.Port[:])
	switch s.Family {
	case familyIPv4:
		return netip.AddrPortFrom(netip.AddrFrom4(s.IPv4), port)
	case familyIPv6:
		return netip.AddrPortFrom(netip.AddrFrom16(s.IPv6), port)
	default:
		return netip.AddrPort{}
	}
}

// pack encodes one of the layouts, which all have a fixed size.
func pack(message []byte, layout any) []byte {
	message, err := binary.Append(message, binary.NativeEndian, layout)
	if err != nil {
		panic(err)
	}
	return message
}
