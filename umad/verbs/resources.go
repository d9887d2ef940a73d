package verbs

import (
	"fmt"
	"strings"

	"ibkit/umad/mad"
)

// Resources is what is allocated on one device, by owner. Memory keys are never read.
type Resources []Holding

// Holding is what one owner has on one device.
type Holding struct {
	Owner Owner `json:"owner"`
	Objects
}

// Objects is resources by kind.
type Objects struct {
	// QPs lists the queue pairs.
	QPs []QP `json:"qps"` //nolint:revive // queue pairs, not queries per second
	// CMIDs lists the IDs of the RDMA connection manager: listeners, and the ends of connections.
	CMIDs []CMID `json:"cm_ids"`
	// CQs lists the completion queues.
	CQs []CQ `json:"cqs"`
	// MRs lists the memory regions.
	MRs []MR `json:"mrs"`
	// PDs lists the protection domains.
	PDs []PD `json:"pds"`
}

// Owner is a process or a kernel module. It is zero if the kernel names neither: for a process outside
// the reader's PID namespace, or for what a thread allocated before it ended.
type Owner struct {
	PID    uint32 `json:"pid"`
	Name   string `json:"name"` // the command or module; "" if the process cannot be seen
	Kernel bool   `json:"kernel"`
}

// QP is a queue pair. The kernel does not tell the address of its peer.
type QP struct {
	// Number is the number of the queue pair.
	Number uint32 `json:"number"`
	// Port is the port of the device, or nil until the queue pair has been given one.
	Port *uint32 `json:"port"`
	// Type is the transport service, such as "RC" or "UD".
	Type QPType `json:"type"`
	// State is one of "RESET", "INIT", "RTR", "RTS", "SQD", "SQE" and "ERR".
	State QPState `json:"state"`
	// RemoteNumber is the number of the queue pair at the other end of a connection, or nil if there is none.
	RemoteNumber *uint32 `json:"remote_number"`
	// SendPSN is the packet sequence number of the send queue, or nil if it is not reported.
	SendPSN *uint32 `json:"send_psn"`
	// ReceivePSN is the packet sequence number of the receive queue, or nil if it is not reported.
	ReceivePSN *uint32 `json:"receive_psn"`
	// PD is the number of its protection domain, or nil if it is not reported.
	PD *uint32 `json:"pd"`
}

// CMID is an id of the RDMA connection manager: a listener or one end of a connection.
type CMID struct {
	// Number is the kernel's number for the ID, or nil on old kernels.
	Number *uint32 `json:"number"`
	// Port is the port of the device, or nil if the ID does not have one.
	Port *uint32 `json:"port"`
	// PortSpace is the port space, such as "TCP".
	PortSpace mad.PortSpace `json:"port_space"`
	// State is the state of the ID, such as "LISTEN" or "CONNECT".
	State CMState `json:"state"`
	// Source is the local address, or nil if there is none.
	Source *Endpoint `json:"source"`
	// Destination is the remote address, or nil if there is none.
	Destination *Endpoint `json:"destination"`
	// QP is the number of the ID's queue pair, or nil if it has none.
	QP *uint32 `json:"qp"`
	// QPType is the type of that queue pair, such as "RC", or nil if it is not reported.
	QPType *QPType `json:"qp_type"`
}

// Endpoint is an IP address or a GID, and a port.
type Endpoint struct {
	// Address is an IP address or a GID.
	Address string `json:"address"`
	// Port is the port number in the port space.
	Port uint16 `json:"port"`
}

func (e Endpoint) String() string {
	if strings.Contains(e.Address, ":") {
		return fmt.Sprintf("[%s]:%d", e.Address, e.Port)
	}
	return fmt.Sprintf("%s:%d", e.Address, e.Port)
}

// CQ is a completion queue.
type CQ struct {
	// Number is the kernel's number for the completion queue, or nil on old kernels.
	Number *uint32 `json:"number"`
	// Entries is how many completions the queue can hold.
	Entries uint32 `json:"entries"`
	// Users is how many objects use the queue.
	Users uint64 `json:"users"`
}

// MR is a memory region.
type MR struct {
	// Number is the kernel's number for the memory region, or nil on old kernels.
	Number *uint32 `json:"number"`
	// Bytes is the size of the region, in bytes.
	Bytes uint64 `json:"bytes"`
	// PD is the number of its protection domain, or nil if it is not reported.
	PD *uint32 `json:"pd"`
}

// PD is a protection domain.
type PD struct {
	// Number is the kernel's number for the protection domain, or nil on old kernels.
	Number *uint32 `json:"number"`
	// Users is how many objects use the domain.
	Users uint64 `json:"users"`
}
