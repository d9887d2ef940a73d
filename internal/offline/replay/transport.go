package replay

import (
	"context"
	"sync/atomic"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// transport is one open port. Each starts at the first sample of the counters.
type transport struct {
	umad.Transport
	*Capture
	local  *fabric.Port
	sample atomic.Int32
}

// Wait implements [umad.Waiter].
func (t *transport) Wait(ctx context.Context, _ time.Duration) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case int(t.sample.Load())+1 < t.Samples:
		t.sample.Add(1)
		return nil
	}
	return fault.New(fault.NotCaptured, "no later sample of the counters was captured").Advise("'ibkit snapshot --interval' takes two")
}

// Respond implements [umad.Responder].
func (t *transport) Respond(p umad.Packet) umad.Packet {
	if len(p.MAD) < mad.PacketSize {
		p.Err = umad.ErrTimeout
		return p
	}
	h, _ := mad.ReadHeader(p.MAD)
	var err error
	var reply Table
	switch {
	case !h.Method.Reads():
		err = ReadOnly()
	case h.Class == mad.ClassSA:
		reply, err = t.administer(p, h)
	default:
		reply.Answer, err = t.ask(p, h)
	}
	if reply.Silent {
		err = umad.ErrTimeout
	}
	p.Err = err
	if err == nil {
		t.fillIn(&p, h, reply)
	}
	return p
}

// ReadOnly returns the refusal of a write.
func ReadOnly() error {
	return fault.New(fault.Refused, "a file cannot be changed like a fabric").Advise("--dry-run shows what the change would be")
}

func (t *transport) fillIn(p *umad.Packet, h mad.Header, reply Table) {
	if h.Method == mad.MethodGetTable {
		p.MAD, p.Cut = append(p.MAD[:h.Class.DataOffset()], reply.Data...), reply.Cut
	} else {
		payload := h.Class.Payload(p.MAD)
		clear(payload[copy(payload, reply.Data):])
	}
	h.Method, h.Status = h.Method.Response(), reply.Status
	switch h.Class {
	case mad.ClassSubnetDirected:
		h.Status |= mad.StatusReturning
	case mad.ClassSA:
		sa := decode[mad.SAHeader](p.MAD)
		sa.SMKey, sa.AttributeOffset = 0, uint16(reply.Stride/8)
		mad.Patch(p.MAD, sa)
	}
	mad.WriteHeader(p.MAD, h)
	if !t.Time.IsZero() {
		p.Time = t.Time.Add(reply.After)
	}
}

// ask carries a request to its node, and returns the node's answer.
func (t *transport) ask(p umad.Packet, h mad.Header) (Answer, error) {
	entry, err := t.entry(p, h)
	if err != nil {
		return Answer{}, err
	}
	kind := mad.Kind{Class: h.Class, ID: h.Attribute}
	if h.Class.SMP() {
		kind.Class = mad.ClassSubnet
	}
	if t.Exact && t.standsIn(kind) {
		return Answer{}, t.notCaptured()
	}
	if kind == (mad.NodeInfo{}).Kind() {
		return Answer{Data: mad.Encode(nodeInfoAt(entry))}, nil
	}
	key := KeyOf(entry, kind, h.Modifier, h.Class.Payload(p.MAD), int(t.sample.Load()))
	a, held := t.latest(entry.Node, key)
	if !held {
		return t.infer(entry, key)
	}
	if kind == (mad.PortInfo{}).Kind() && a.OK() {
		a.Data = enteredBy(h.Class.Payload(p.MAD), a.Data, entry.Number)
	}
	return a, nil
}

// standsIn reports whether the graph would answer for an attribute with fields that its source lacks.
func (c *Capture) standsIn(kind mad.Kind) bool {
	switch kind {
	case mad.NodeInfo{}.Kind(), mad.PortInfo{}.Kind(), mad.SwitchInfo{}.Kind():
		return !c.settingsKnown()
	case mad.MlnxExtPortInfo{}.Kind():
		return c.Fabric.Unknown != 0
	}
	return false
}

func (t *transport) entry(p umad.Packet, h mad.Header) (at *fabric.Port, err error) {
	if h.Class != mad.ClassSubnetDirected {
		return t.reach(t.local, p.LID, h.Class)
	}
	at = t.local
	if p.LID != mad.PermissiveLID {
		if at, err = t.reach(t.local, p.LID, h.Class); err != nil {
			return nil, err
		}
	}
	route, _ := mad.Decode[mad.RouteHeader](p.MAD) // the packet is whole
	return followPath(at, t.local, route.InitialPath[1:][:min(h.HopCount, mad.MaxHops)])
}

func nodeInfoAt(entry *fabric.Port) *mad.NodeInfo {
	info := entry.Node.Info
	info.LocalPortNum, info.PortGUID = entry.Number, entry.GUID
	return &info
}

// entryField is where PortInfo names the port of entry.
type entryField struct {
	LocalPortNum mad.PortNum `mad:"224,8"`
}

// enteredBy returns a copy of portInfo, which it makes in data.
func enteredBy(data, portInfo []byte, number mad.PortNum) []byte {
	clear(data[copy(data, portInfo):])
	mad.Patch(data, &entryField{number})
	return data
}

// infer answers a request that was never made, where it is certain how it would have ended.
func (c *Capture) infer(entry *fabric.Port, key Key) (Answer, error) {
	n := entry.Node
	switch key.Kind {
	case mad.SwitchInfo{}.Kind(), mad.LinearForwardingTable{}.Kind(), mad.MulticastForwardingTable{}.Kind():
		if !n.IsSwitch() {
			return Answer{Status: mad.StatusBadAttribute}, nil
		}
	case mad.PortInfo{}.Kind():
		if key.Modifier > uint32(n.Info.NumPorts) && !c.Fabric.Unknown.Has(fabric.UnknownIdentity) {
			return Answer{Status: mad.StatusBadField}, nil
		}
	case mad.MlnxExtPortInfo{}.Kind():
		if c.Machine == nil { // a graph holds it only for links that may be FDR10
			return Answer{Status: mad.StatusBadAttribute}, nil
		}
	}
	// An agent that ignored its first question was asked no more.
	classInfo := Key{Kind: mad.Kind{Class: key.Kind.Class, ID: mad.ClassPortInfoID}, Entry: key.Entry, Sample: key.Sample}
	if first, _ := c.latest(n, classInfo); first.Silent {
		return first, nil
	}
	return Answer{}, c.notCaptured()
}

var (
	errNotInGraph = fault.New(fault.NotCaptured, "not captured").
			Advise("this file holds little more than the topology; 'ibkit snapshot' also keeps tables, counters and the SM's state")
	errNotInSnapshot = fault.New(fault.NotCaptured, "not captured").
				Advise("'ibkit help snapshot' lists what a snapshot holds, and what --full adds")
)

func (c *Capture) notCaptured() error {
	if c.Machine == nil {
		return errNotInGraph
	}
	return errNotInSnapshot
}
