package verbs

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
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
	QPs   []QP   `json:"qps"`
	CMIDs []CMID `json:"cm_ids"`
	CQs   []CQ   `json:"cqs"`
	MRs   []MR   `json:"mrs"`
	PDs   []PD   `json:"pds"`
}

// Owner is a process or a kernel module. It is zero for a process outside the reader's PID namespace.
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

// Attributes of resources, from rdma_netlink.h.
const (
	attrPort        = 3
	attrLocalQP     = 21
	attrRemoteQP    = 22
	attrReceivePSN  = 23
	attrSendPSN     = 24
	attrType        = 26
	attrState       = 27
	attrPID         = 28
	attrModule      = 29
	attrPortSpace   = 32
	attrSource      = 33
	attrDestination = 34
	attrEntries     = 37
	attrUsers       = 38
	attrLength      = 45
	attrPDNumber    = 60
	attrCQNumber    = 61
	attrMRNumber    = 62
	attrCMNumber    = 63
)

// resourceKind says how to ask for one kind. Its entries are attributes numbered one above their table.
type resourceKind struct {
	name           string
	command, table uint16
	add            func(*Objects, attributes)
}

var resourceKinds = [...]resourceKind{
	{"queue pairs", 10, 19, (*Objects).addQP},
	{"connection-manager ids", 11, 30, (*Objects).addCMID},
	{"completion queues", 12, 35, (*Objects).addCQ},
	{"memory regions", 13, 40, (*Objects).addMR},
	{"protection domains", 14, 46, (*Objects).addPD},
}

// Resources implements Source.
func (k Kernel) Resources(device string) (Resources, error) {
	selector, err := k.selector(device)
	if err != nil {
		return nil, err
	}
	var l ledger
	var failure error
	for _, kind := range resourceKinds {
		r := request{command: kind.command, dump: true, attributes: selector}
		if err := exchange(r, func(message attributes) { l.add(kind, message) }); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("listing %s: %w", kind.name, err))
		}
	}
	for i := range l.holdings {
		if owner := &l.holdings[i].Owner; owner.PID != 0 {
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", owner.PID)) // it may have ended, or be hidden
			owner.Name = strings.TrimSuffix(string(command), "\n")
		}
	}
	return l.holdings, failure
}

// ledger sorts entries by owner.
type ledger struct {
	holdings Resources
	index    map[Owner]int
}

func (l *ledger) add(kind resourceKind, message attributes) {
	if l.index == nil {
		l.index = map[Owner]int{}
	}
	for entry := range message.get(kind.table).every(kind.table + 1) {
		owner := Owner{PID: number[uint32](entry, attrPID), Name: entry.text(attrModule), Kernel: entry.get(attrModule) != nil}
		if _, known := l.index[owner]; !known {
			l.index[owner] = len(l.holdings)
			l.holdings = append(l.holdings, Holding{Owner: owner})
		}
		kind.add(&l.holdings[l.index[owner]].Objects, entry)
	}
}

func (o *Objects) addQP(a attributes) {
	o.QPs = append(o.QPs, QP{
		Number: number[uint32](a, attrLocalQP), Port: optional[uint32](a, attrPort),
		Type: number[QPType](a, attrType), State: number[QPState](a, attrState),
		RemoteNumber: optional[uint32](a, attrRemoteQP), SendPSN: optional[uint32](a, attrSendPSN),
		ReceivePSN: optional[uint32](a, attrReceivePSN), PD: optional[uint32](a, attrPDNumber),
	})
}

func (o *Objects) addCMID(a attributes) {
	id := CMID{
		Number: optional[uint32](a, attrCMNumber), Port: optional[uint32](a, attrPort),
		PortSpace: number[mad.PortSpace](a, attrPortSpace), State: number[CMState](a, attrState),
		Source: parseEndpoint(a.get(attrSource)), Destination: parseEndpoint(a.get(attrDestination)),
		QP: optional[uint32](a, attrLocalQP), QPType: optional[QPType](a, attrType),
	}
	o.CMIDs = append(o.CMIDs, id)
}

func (o *Objects) addCQ(a attributes) {
	o.CQs = append(o.CQs, CQ{optional[uint32](a, attrCQNumber), number[uint32](a, attrEntries), number[uint64](a, attrUsers)})
}

func (o *Objects) addMR(a attributes) {
	o.MRs = append(o.MRs, MR{optional[uint32](a, attrMRNumber), number[uint64](a, attrLength), optional[uint32](a, attrPDNumber)})
}

func (o *Objects) addPD(a attributes) {
	o.PDs = append(o.PDs, PD{optional[uint32](a, attrPDNumber), number[uint64](a, attrUsers)})
}

// parseEndpoint reads a sockaddr_in, sockaddr_in6 or sockaddr_ib.
func parseEndpoint(sockaddr []byte) *Endpoint {
	const inet, inet6, infiniBand = 2, 10, 27
	if len(sockaddr) < 32 {
		return nil
	}
	port := binary.BigEndian.Uint16(sockaddr[2:])
	switch binary.NativeEndian.Uint16(sockaddr) {
	case inet:
		return &Endpoint{netip.AddrFrom4([4]byte(sockaddr[4:])).String(), port}
	case inet6:
		return &Endpoint{netip.AddrFrom16([16]byte(sockaddr[8:])).String(), port}
	case infiniBand: // the port ends the service id
		return &Endpoint{mad.GID(sockaddr[8:]).String(), binary.BigEndian.Uint16(sockaddr[30:])}
	}
	return nil
}
