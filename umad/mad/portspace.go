package mad

import "fmt"

// PortSpace is a range of port numbers of the RDMA connection manager. A service id of that manager
// is a port space followed by a 16-bit port.
type PortSpace uint16

// The port spaces.
const (
	PortSpaceIPoIB PortSpace = 0x0002
	PortSpaceTCP   PortSpace = 0x0106
	PortSpaceUDP   PortSpace = 0x0111
	PortSpaceIB    PortSpace = 0x013f
)

func (s PortSpace) String() string {
	switch s {
	case PortSpaceIPoIB:
		return "IPoIB"
	case PortSpaceTCP:
		return "TCP"
	case PortSpaceUDP:
		return "UDP"
	case PortSpaceIB:
		return "IB"
	}
	return fmt.Sprintf("unknown(%#04x)", uint16(s))
}
