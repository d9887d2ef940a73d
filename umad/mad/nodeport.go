package mad

import "ibkit/internal/fault"

// BasePort returns the port that holds the addresses, key and capability masks of port: 0 on a switch,
// and otherwise port itself.
func (n NodeInfo) BasePort(port PortNum) PortNum {
	if n.NodeType == NodeSwitch {
		return 0
	}
	return port
}

// CheckPort fails if the node has no port with that number.
func (n NodeInfo) CheckPort(port PortNum) error {
	if port > n.NumPorts {
		return fault.New(fault.BadInput, "the node with GUID %s has no port %d", n.NodeGUID, port).Advise("its last port is %d", n.NumPorts)
	}
	return nil
}
