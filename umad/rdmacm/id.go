package rdmacm

import (
	"encoding/binary"
	"math"
	"net/netip"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// ID is one end of a reliable connection, or a listener. A method that starts something returns at once, and an
// event tells how it ended. The kernel's errors come as bare errnos, whose meaning depends on the method.
type ID struct {
	channel *Channel
	number  uint32
}

// anyUID is the caller's own name for an identifier. Older kernels drop the events of one that has none.
const anyUID = 1

// NewID creates an identifier among the ports that storage services and rping use.
func (c *Channel) NewID() (ID, error) {
	id := ID{channel: c}
	err := c.ask(c.file.Write, commandCreateID, createID{UID: anyUID, Response: c.address, PortSpace: portSpaceTCP}, &id.number)
	return id, err
}

// Destroy frees the identifier and drops its unread events. If it fails, closing the channel does the same.
func (id ID) Destroy() {
	c := id.channel
	_ = c.ask(c.file.Write, commandDestroyID, idRequest{Response: c.address, ID: id.number}, new(uint32))
}

// ResolveAddress starts to find the local port and the peer's GID. The zero source leaves the choice to the IP routes.
func (id ID) ResolveAddress(source netip.Addr, destination netip.AddrPort, timeout time.Duration) (err error) {
	request := resolveIP{ID: id.number, TimeoutMS: milliseconds(timeout)}
	if request.Source, err = toSocket(netip.AddrPortFrom(source, 0)); err != nil {
		return err
	}
	if request.Destination, err = toSocket(destination); err != nil {
		return err
	}
	return id.channel.send(commandResolveIP, request)
}

// ResolveRoute starts to find the path. On InfiniBand that asks the subnet administrator.
func (id ID) ResolveRoute(timeout time.Duration) error {
	return id.channel.send(commandResolveRoute, resolveRoute{id.number, milliseconds(timeout)})
}

func milliseconds(d time.Duration) uint32 {
	return uint32(min(max(d.Milliseconds(), 1), math.MaxInt32))
}

// noQP stands for a queue pair in a request. A peer that already has a connection with the same number on this
// adapter takes that for stale, and ends it. This number is kept for multicast, so no real connection has it.
const noQP = 0xffffff

// Connect sends a request with up to 56 bytes of private data. It fails on iWARP, which needs a real queue pair.
func (id ID) Connect(data []byte) error {
	// An NFS server turns away a client that allows no RDMA reads.
	param := connParam{QP: noQP, ResponderResources: 1, InitiatorDepth: 1, Retries: 7, RNRRetries: 7, Valid: true}
	var err error
	if param.Data, param.DataLength, err = privateData(data); err != nil {
		return err
	}
	return id.channel.send(commandConnect, connect{Param: param, ID: id.number})
}

func privateData(data []byte) (padded [maxPrivateData]byte, length uint8, err error) {
	if len(data) > math.MaxUint8 {
		return padded, 0, fault.New(fault.BadInput, "%d bytes of private data are too many", len(data))
	}
	copy(padded[:], data)
	return padded, uint8(len(data)), nil
}

// Establish confirms a ConnectResponse to the peer.
func (id ID) Establish() error {
	return id.channel.send(commandAccept, accept{UID: anyUID, ID: id.number})
}

// Disconnect starts to end an established connection.
func (id ID) Disconnect() error { return id.channel.send(commandDisconnect, id.number) }

// Reject turns down a ConnectRequest or a ConnectResponse as ConsumerDefined, with up to 148 bytes of private data.
func (id ID) Reject(data []byte) (err error) {
	request := reject{ID: id.number}
	if request.Data, request.DataLength, err = privateData(data); err != nil {
		return err
	}
	return id.channel.send(commandReject, request)
}

// Listen takes the requests for an address. The address :: stands for all, those of IPv4 too.
func (id ID) Listen(address netip.AddrPort) error {
	socket, err := toSocket(address)
	if err != nil {
		return err
	}
	c := id.channel
	if address.Addr() == netip.IPv6Unspecified() { // else net.ipv6.bindv6only decides
		size := uint32(copy(c.memory, pack(nil, int32(0))))
		if err := c.send(commandSetOption, setOption{Value: c.address, ID: id.number, Name: optionOneFamily, Length: size}); err != nil {
			return err
		}
	}
	if err := c.send(commandBindIP, bindIP{Address: socket, ID: id.number}); err != nil {
		return err
	}
	return c.send(commandListen, listen{ID: id.number}) // a backlog of 0 is the most that the kernel allows
}

// Route is what the kernel has chosen for an identifier whose address is resolved, or which came with a request.
type Route struct {
	Local, Remote netip.AddrPort
	NodeGUID      mad.GUID // of the local device
	DeviceIndex   *uint32  // its number in RDMA netlink; nil on an older kernel
	Port          int
	// HasPath is false until the route is resolved, and always on iWARP. Path then holds only its GIDs and P_Key.
	HasPath bool
	Path    mad.PathRecord
}

// Route asks what has been chosen so far.
func (id ID) Route() (Route, error) {
	const untold = math.MaxUint32
	c, reply := id.channel, routeReply{DeviceIndex: untold}
	if err := c.ask(c.file.Write, commandQueryRoute, idRequest{Response: c.address, ID: id.number}, &reply); err != nil {
		return Route{}, err
	}
	p, network := reply.Path, binary.BigEndian
	route := Route{
		Local: reply.Source.address(), Remote: reply.Destination.address(),
		NodeGUID: mad.GUID(network.Uint64(reply.NodeGUID[:])), Port: int(reply.Port), HasPath: reply.Paths > 0,
		Path: mad.PathRecord{
			DGID: p.DGID, SGID: p.SGID, DLID: mad.LID(network.Uint16(p.DLID[:])), SLID: mad.LID(network.Uint16(p.SLID[:])),
			HopLimit: p.HopLimit, TrafficClass: p.TrafficClass, PKey: mad.PKey(network.Uint16(p.PKey[:])),
			SL: mad.SL(p.SL), MTU: mad.MTU(p.MTU), Rate: mad.Rate(p.Rate),
		},
	}
	if reply.DeviceIndex != untold {
		route.DeviceIndex = &reply.DeviceIndex
	}
	return route, nil
}
