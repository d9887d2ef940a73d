package mad

import (
	"fmt"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
)

// ServiceID names a service that connections are made to.
type ServiceID uint64

var portSpaces = [...]PortSpace{PortSpaceIPoIB, PortSpaceTCP, PortSpaceUDP, PortSpaceIB}

// MakeServiceID returns the id under which the RDMA connection manager listens on a port.
func MakeServiceID(space PortSpace, port uint16) ServiceID {
	return ServiceID(space)<<16 | ServiceID(port)
}

// ParseServiceID reads a C number, or a port space and a port such as tcp:4420.
func ParseServiceID(text string) (ServiceID, error) {
	name, number, split := strings.Cut(text, ":")
	if !split {
		return cnum.Parse[ServiceID]("service id", text)
	}
	for _, space := range portSpaces {
		if strings.EqualFold(name, space.String()) {
			port, err := cnum.Parse[uint16]("port", number)
			return MakeServiceID(space, port), err
		}
	}
	return 0, fault.New(fault.BadInput, "%q is not a port space", name).Advise("use tcp, udp, ib or ipoib, as in tcp:4420")
}

// Port undoes MakeServiceID. It reports false for an id that is not the RDMA connection manager's.
func (id ServiceID) Port() (space PortSpace, port uint16, ok bool) {
	for _, space := range portSpaces {
		if id == MakeServiceID(space, uint16(id)) {
			return space, uint16(id), true
		}
	}
	return 0, 0, false
}

// String gives 0x and 16 hex digits.
func (id ServiceID) String() string { return fmt.Sprintf("0x%016x", uint64(id)) }
