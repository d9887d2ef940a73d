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
	QPs   []QP   `json:"qps"` //nolint:revive // queue pairs, not queries per second
	CMIDs []CMID `json:"cm_ids"`
	CQs   []CQ   `json:"cqs"`
	MRs   []MR   `json:"mrs"`
	PDs   []PD   `json:"pds"`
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
	Number       uint32  `json:"number"`
	Port         *uint32 `json:"port"` // nil until it has been given one
	Type         QPType  `json:"type"`
	State        QPState `json:"state"`
	RemoteNumber *uint32 `json:"remote_number"` // of a connected queue pair
	SendPSN      *uint32 `json:"send_psn"`
	ReceivePSN   *uint32 `json:"receive_psn"`
	PD           *uint32 `json:"pd"`
}

// CMID is an id of the RDMA connection manager: a listener or one end of a connection.
type CMID struct {
	Number      *uint32       `json:"number"` // nil on old kernels, as for each kind below
	Port        *uint32       `json:"port"`
	PortSpace   mad.PortSpace `json:"port_space"`
	State       CMState       `json:"state"`
	Source      *Endpoint     `json:"source"`
	Destination *Endpoint     `json:"destination"`
	QP          *uint32       `json:"qp"`
	QPType      *QPType       `json:"qp_type"`
}

// Endpoint is an IP address or a GID, and a port.
type Endpoint struct {
	Address string `json:"address"`
	Port    uint16 `json:"port"`
}

func (e Endpoint) String() string {
	if strings.Contains(e.Address, ":") {
		return fmt.Sprintf("[%s]:%d", e.Address, e.Port)
	}
	return fmt.Sprintf("%s:%d", e.Address, e.Port)
}

// CQ is a completion queue.
type CQ struct {
	Number  *uint32 `json:"number"`
	Entries uint32  `json:"entries"`
	Users   uint64  `json:"users"`
}

// MR is a memory region.
type MR struct {
	Number *uint32 `json:"number"`
	Bytes  uint64  `json:"bytes"`
	PD     *uint32 `json:"pd"`
}

// PD is a protection domain.
type PD struct {
	Number *uint32 `json:"number"`
	Users  uint64  `json:"users"`
}
