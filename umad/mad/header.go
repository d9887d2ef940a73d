package mad

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
)

// Sizes in bytes.
const (
	PacketSize  = 256 // a whole MAD
	HeaderSize  = 24
	SMPDataSize = 64
)

// Class is a management class: the kind of agent that a MAD is for.
type Class uint8

// The classes.
const (
	ClassSubnet         Class = 0x01 // subnet management, routed by LID
	ClassSA             Class = 0x03
	ClassPerformance    Class = 0x04
	ClassCongestion     Class = 0x21
	ClassSubnetDirected Class = 0x81 // subnet management, along a directed route
)

// SMP reports whether the class travels on QP0.
func (c Class) SMP() bool { return c == ClassSubnet || c == ClassSubnetDirected }

// HasOUI reports whether c is a vendor class whose MADs name their vendor.
func (c Class) HasOUI() bool { return 0x30 <= c && c <= 0x4f }

// Version returns the class version that requests carry.
func (c Class) Version() uint8 {
	if c == ClassSA || c == ClassCongestion {
		return 2
	}
	return 1
}

// DataOffset returns the byte of a MAD at which its attribute starts.
func (c Class) DataOffset() int {
	switch {
	case c == ClassSA:
		return 56
	case c.HasOUI():
		return 40
	case 0x09 <= c && c <= 0x0f:
		return HeaderSize
	}
	return 64
}

// Payload returns the part of packet that holds the attribute; it is empty if packet ends before it.
func (c Class) Payload(packet []byte) []byte {
	data := packet[min(c.DataOffset(), len(packet)):]
	if c.SMP() {
		data = data[:min(SMPDataSize, len(data))]
	}
	return data
}

// Method is what a MAD asks for or answers.
type Method uint8

// The methods.
const (
	MethodGet              Method = 0x01
	MethodSet              Method = 0x02
	MethodGetTable         Method = 0x12
	MethodGetResponse      Method = 0x81
	MethodGetTableResponse Method = 0x92
)

// IsResponse reports whether m answers a request.
func (m Method) IsResponse() bool { return m&0x80 != 0 }

// Reads reports whether m is a request that changes nothing.
func (m Method) Reads() bool { return m == MethodGet || m == MethodGetTable }

// Response returns the method that answers m.
func (m Method) Response() Method {
	if m == MethodSet {
		return MethodGetResponse
	}
	return m | 0x80
}

// AttributeID numbers an attribute within its class.
type AttributeID uint16

// Kind identifies an attribute. Both subnet management classes use ClassSubnet.
type Kind struct {
	Class Class
	ID    AttributeID
}

// Attribute is a layout that can be asked for.
type Attribute interface {
	Kind() Kind
}

// NameOf returns the name of an attribute, such as "PortInfo". It must be a valid layout.
func NameOf(a Attribute) string { return layoutOf(reflect.TypeOf(a)).name }

// Status is an agent's verdict on a request. Zero is success.
type Status uint16

// The statuses common to all classes, then those of the SA.
const (
	StatusBusy         Status = 0x01
	StatusRedirect     Status = 0x02
	StatusBadVersion   Status = 0x04
	StatusBadMethod    Status = 0x08
	StatusBadAttribute Status = 0x0c
	StatusBadField     Status = 0x1c

	StatusSANoResources      Status = 0x100
	StatusSAInvalid          Status = 0x200
	StatusSANoRecords        Status = 0x300
	StatusSATooManyRecords   Status = 0x400
	StatusSABadGID           Status = 0x500
	StatusSATooFewComponents Status = 0x600
	StatusSADenied           Status = 0x700

	// StatusReturning is set in every reply on a directed route. It is no failure.
	StatusReturning Status = 0x8000
)

// Describe puts a status from an agent of the class into words, followed by its number.
func (s Status) Describe(class Class) string {
	var words []string
	say := func(applies bool, text string) {
		if applies {
			words = append(words, text)
		}
	}
	say(s&StatusBusy != 0, "busy")
	say(s&StatusRedirect != 0, "redirected")
	code := s & StatusBadField
	say(code == StatusBadVersion, "class version not supported")
	say(code == StatusBadMethod, "method not supported")
	say(code == StatusBadAttribute, "attribute not supported")
	say(code == StatusBadField, "invalid field or modifier")
	sa := []string{
		"", "out of resources", "invalid request", "no such record", "too many records",
		"invalid GID", "too few components", "request denied",
	}
	if n := int(s >> 8); class == ClassSA && n > 0 && n < len(sa) {
		words = append(words, sa[n])
	}
	say(len(words) == 0, "refused")
	return fmt.Sprintf("%s (status 0x%04x)", strings.Join(words, ", "), uint16(s))
}

// Header starts every MAD.
type Header struct {
	BaseVersion   uint8       `mad:"0,8"`
	Class         Class       `mad:"8,8"`
	ClassVersion  uint8       `mad:"16,8"`
	Method        Method      `mad:"24,8"`
	Status        Status      `mad:"32,16,hex"`
	HopPointer    uint8       `mad:"48,8"`  // directed routes only
	HopCount      uint8       `mad:"56,8"`  // directed routes only
	Agent         uint32      `mad:"64,32"` // the upper half of the transaction ID, which the kernel owns
	TransactionID uint32      `mad:"96,32"`
	Attribute     AttributeID `mad:"128,16,hex"`
	Modifier      uint32      `mad:"160,32,hex"`
}

// ReadHeader is Decode for the one layout that is in every packet, and is several times as fast. It reports false if
// packet is too short.
func ReadHeader(packet []byte) (Header, bool) {
	if len(packet) < HeaderSize {
		return Header{}, false
	}
	wire := binary.BigEndian
	return Header{
		BaseVersion: packet[0], Class: Class(packet[1]), ClassVersion: packet[2], Method: Method(packet[3]),
		Status: Status(wire.Uint16(packet[4:])), HopPointer: packet[6], HopCount: packet[7],
		Agent: wire.Uint32(packet[8:]), TransactionID: wire.Uint32(packet[12:]),
		Attribute: AttributeID(wire.Uint16(packet[16:])), Modifier: wire.Uint32(packet[20:]),
	}, true
}

// WriteHeader is to Patch what [ReadHeader] is to Decode.
func WriteHeader(packet []byte, h Header) {
	wire := binary.BigEndian
	packet[0], packet[1], packet[2], packet[3] = h.BaseVersion, byte(h.Class), h.ClassVersion, byte(h.Method)
	wire.PutUint16(packet[4:], uint16(h.Status))
	packet[6], packet[7] = h.HopPointer, h.HopCount
	wire.PutUint32(packet[8:], h.Agent)
	wire.PutUint32(packet[12:], h.TransactionID)
	wire.PutUint16(packet[16:], uint16(h.Attribute))
	wire.PutUint32(packet[20:], h.Modifier)
}

// KeyHeader is the key of a subnet management or congestion control MAD, placed within the whole MAD.
type KeyHeader struct {
	Key Key `mad:"192,64"`
}

// RouteHeader is the directed route of a MAD, placed within the whole MAD. Hops count from index 1.
type RouteHeader struct {
	SLID        LID      `mad:"256,16"`
	DLID        LID      `mad:"272,16"`
	InitialPath [64]byte `mad:"1024,512"`
	ReturnPath  [64]byte `mad:"1536,512"`
}

// SAHeader is the SA's own header, placed within the whole MAD.
type SAHeader struct {
	SMKey           Key           `mad:"288,64"`
	AttributeOffset uint16        `mad:"352,16"` // from one record to the next, in units of 8 bytes
	ComponentMask   ComponentMask `mad:"384,64,hex"`
}

// OUI is the IEEE's 24-bit number of a vendor.
type OUI uint32

// ClassPortInfo says what the agent of a class can do, and where to ask instead. Every class but
// subnet management has it.
type ClassPortInfo struct {
	BaseVersion     uint8  `mad:"0,8"`
	ClassVersion    uint8  `mad:"8,8"`
	CapabilityMask  uint16 `mad:"16,16,hex"`
	CapabilityMask2 uint32 `mad:"32,27,hex"`
	RespTimeValue   uint8  `mad:"59,5" label:"RespTimeVal"`
	RedirectGID     GID    `mad:"64,128"`
	RedirectTC      uint8  `mad:"192,8,hex"`
	RedirectSL      SL     `mad:"200,4"`
	RedirectFL      uint32 `mad:"204,20,hex"`
	RedirectLID     LID    `mad:"224,16"`
	RedirectPKey    PKey   `mad:"240,16,hex"`
	RedirectQP      uint32 `mad:"264,24,hex"`
	RedirectQKey    uint32 `mad:"288,32,hex"`
	TrapGID         GID    `mad:"320,128"`
	TrapTC          uint8  `mad:"448,8,hex"`
	TrapSL          SL     `mad:"456,4"`
	TrapFL          uint32 `mad:"460,20,hex"`
	TrapLID         LID    `mad:"480,16"`
	TrapPKey        PKey   `mad:"496,16,hex"`
	TrapHL          uint8  `mad:"512,8"`
	TrapQP          uint32 `mad:"520,24,hex"`
	TrapQKey        uint32 `mad:"544,32,hex"`
}

// ClassPortInfoID is the number of ClassPortInfo in every class.
const ClassPortInfoID AttributeID = 0x01
