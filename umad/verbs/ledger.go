package verbs

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"ibkit/umad/mad"
)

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
	l := newLedger(os.DirFS("/proc"))
	var failure error
	for _, kind := range resourceKinds {
		r := request{command: kind.command, dump: true, attributes: selector}
		err := exchange(r, func(message attributes) { l.add(kind, message) })
		if err != nil && failure == nil {
			failure = fmt.Errorf("listing %s: %w", kind.name, err)
		}
	}
	return l.holdings, failure
}

// ledger sorts entries by owner.
type ledger struct {
	proc     fs.FS
	holdings Resources
	index    map[Owner]int // both as the kernel names an owner and as its holding does
}

func newLedger(proc fs.FS) *ledger { return &ledger{proc: proc, index: map[Owner]int{}} }

func (l *ledger) add(kind resourceKind, message attributes) {
	for entry := range message.get(kind.table).every(kind.table + 1) {
		named := Owner{PID: number[uint32](entry, attrPID), Name: entry.text(attrModule), Kernel: entry.get(attrModule) != nil}
		i := l.holding(named)
		kind.add(&l.holdings[i].Objects, entry)
	}
}

func (l *ledger) holding(named Owner) int {
	if i, known := l.index[named]; known {
		return i
	}
	owner := named
	if named.PID != 0 {
		owner = l.process(named.PID)
	}
	i, known := l.index[owner]
	if !known {
		i, l.holdings = len(l.holdings), append(l.holdings, Holding{Owner: owner})
	}
	l.index[named], l.index[owner] = i, i
	return i
}

// process finds the process of the thread that the kernel names. One that /proc hides keeps that id.
func (l *ledger) process(thread uint32) Owner {
	owner := Owner{PID: thread}
	status, _ := fs.ReadFile(l.proc, fmt.Sprintf("%d/status", thread))
	for line := range strings.Lines(string(status)) {
		if text, found := strings.CutPrefix(line, "Tgid:"); found {
			if pid, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32); err == nil {
				owner.PID = uint32(pid)
			}
		}
	}
	command, _ := fs.ReadFile(l.proc, fmt.Sprintf("%d/comm", owner.PID))
	owner.Name = strings.TrimSuffix(string(command), "\n")
	return owner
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
	o.CMIDs = append(o.CMIDs, CMID{
		Number: optional[uint32](a, attrCMNumber), Port: optional[uint32](a, attrPort),
		PortSpace: number[mad.PortSpace](a, attrPortSpace), State: number[CMState](a, attrState),
		Source: parseEndpoint(a.get(attrSource)), Destination: parseEndpoint(a.get(attrDestination)),
		QP: optional[uint32](a, attrLocalQP), QPType: optional[QPType](a, attrType),
	})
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
