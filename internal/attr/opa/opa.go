// Package opa reads Omni-Path host ports. Their MADs share InfiniBand's common header, but are longer
// and place their attributes elsewhere. The layouts follow Linux's hfi1 driver; see docs/reference/omni-path.md.
package opa

import (
	"context"
	"fmt"
	"time"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// version is both the base version and the class version of Omni-Path's own MADs.
const version = 0x80

// onePort in a modifier is the number of ports asked about, which agents insist on.
const onePort = 1 << 24

// routeHeader is the directed route of a MAD, placed within the whole MAD. Hops count from index 1.
type routeHeader struct {
	SLID        LID      `mad:"256,32"`
	DLID        LID      `mad:"288,32"`
	InitialPath [64]byte `mad:"320,512"`
}

const permissiveLID LID = 0xffffffff

// dataOffset returns the byte of a MAD at which its attribute starts.
func dataOffset(class mad.Class) int {
	switch class {
	case mad.ClassSubnet:
		return 32
	case mad.ClassSubnetDirected:
		return 176
	}
	return mad.HeaderSize
}

// Agent is a node that is reached through an Omni-Path port.
type Agent struct {
	Client *umad.Client
	To     umad.Address
	MKey   mad.Key
}

// NodeInfo reads the node's identity.
func (a Agent) NodeInfo(ctx context.Context) (NodeInfo, error) { return get(ctx, a, NodeInfo{}, 0) }

// NodeDescription reads the node's name.
func (a Agent) NodeDescription(ctx context.Context) (mad.NodeDescription, error) {
	return get(ctx, a, mad.NodeDescription{}, 0)
}

// PortInfo reads the state of a port; 0 is the one that the request enters by.
func (a Agent) PortInfo(ctx context.Context, port mad.PortNum) (PortInfo, error) {
	return get(ctx, a, PortInfo{}, onePort|uint32(port))
}

// PerfClassInfo reads what the performance agent can do.
func (a Agent) PerfClassInfo(ctx context.Context) (PerfClassInfo, error) {
	return get(ctx, a, PerfClassInfo{}, 0)
}

// PortStatus reads the counters of a port, and says when; 0 is the one that the request enters by.
func (a Agent) PortStatus(ctx context.Context, port mad.PortNum) (PortStatus, time.Time, error) {
	return getTimed(ctx, a, PortStatus{PortSelect: port}, onePort)
}

func get[T mad.Attribute](ctx context.Context, a Agent, question T, modifier uint32) (T, error) {
	value, _, err := getTimed(ctx, a, question, modifier)
	return value, err
}

func getTimed[T mad.Attribute](ctx context.Context, a Agent, question T, modifier uint32) (value T, when time.Time, err error) {
	r := umad.NewRequest(a.To, question, modifier)
	r.MAD = a.datagram(r)
	reply, err := a.Client.Do(ctx, r)
	if err != nil {
		return value, when, err
	}
	if value, err = mad.Decode[T](reply.MAD[min(dataOffset(reply.Header.Class), len(reply.MAD)):]); err != nil {
		err = fmt.Errorf("%s: %w", r, err)
	}
	return value, reply.Time, err
}

func (a Agent) datagram(r umad.Request) []byte {
	class := r.Kind.Class
	if class.SMP() && a.To.Directed {
		class = mad.ClassSubnetDirected
	}
	datagram := append(make([]byte, dataOffset(class)), r.Data...)
	mad.Patch(datagram, mad.Header{
		BaseVersion: version, Class: class, ClassVersion: version, Method: mad.MethodGet,
		HopCount: uint8(len(a.To.Path)), Attribute: r.Kind.ID, Modifier: r.Modifier,
	})
	if class.SMP() {
		mad.Patch(datagram, mad.KeyHeader{Key: a.MKey})
	}
	if class == mad.ClassSubnetDirected {
		route := routeHeader{SLID: permissiveLID, DLID: permissiveLID}
		if a.To.LID != 0 {
			route.SLID = LID(a.Client.Port().LID)
		}
		copy(route.InitialPath[1:], a.To.Path)
		mad.Patch(datagram, &route)
	}
	return datagram
}
