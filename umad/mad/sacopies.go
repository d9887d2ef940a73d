package mad

import "math/bits"

// PortInfoRecord is the SA's copy of a port's PortInfo. LID is that of the adapter's port or of the
// switch's port 0.
type PortInfoRecord struct {
	LID      LID      `mad:"0,16"`
	Port     PortNum  `mad:"16,8"`
	Options  uint8    `mad:"24,8,hex"`
	PortInfo PortInfo `mad:"32,512"`
}

// Kind implements Attribute.
func (PortInfoRecord) Kind() Kind { return Kind{ClassSA, 0x12} }

// ModifierHasCapabilities in the modifier of a PortInfoRecord query matches the ports that have the
// template's capabilities, whatever others they have.
const ModifierHasCapabilities uint32 = 1 << 31

// SLToVLTableRecord is the SA's copy of the SLToVLTable for one way through a node.
type SLToVLTableRecord struct {
	LID     LID         `mad:"0,16"`
	InPort  PortNum     `mad:"16,8"`
	OutPort PortNum     `mad:"24,8"`
	Table   SLToVLTable `mad:"64,64,comp=4"`
}

// Kind implements Attribute.
func (SLToVLTableRecord) Kind() Kind { return Kind{ClassSA, 0x13} }

// SwitchInfoRecord is the SA's copy of a switch's SwitchInfo.
type SwitchInfoRecord struct {
	LID        LID        `mad:"0,16"`
	SwitchInfo SwitchInfo `mad:"32,160,comp=2"`
}

// Kind implements Attribute.
func (SwitchInfoRecord) Kind() Kind { return Kind{ClassSA, 0x14} }

// LFTRecord is the SA's copy of one block of a switch's LinearForwardingTable.
type LFTRecord struct {
	LID   LID                   `mad:"0,16"`
	Block uint16                `mad:"16,16"`
	Table LinearForwardingTable `mad:"64,512,comp=3"`
}

// Kind implements Attribute.
func (LFTRecord) Kind() Kind { return Kind{ClassSA, 0x15} }

// MFTRecord is the SA's copy of one block of a switch's MulticastForwardingTable.
type MFTRecord struct {
	LID      LID                      `mad:"0,16"`
	Position uint8                    `mad:"16,4"`
	Block    uint16                   `mad:"23,9,comp=3"`
	Table    MulticastForwardingTable `mad:"64,512,comp=5"`
}

// Kind implements Attribute.
func (MFTRecord) Kind() Kind { return Kind{ClassSA, 0x17} }

// SMInfoRecord is the SA's copy of a subnet manager's SMInfo.
type SMInfoRecord struct {
	LID    LID    `mad:"0,16"`
	SMInfo SMInfo `mad:"32,168,comp=2"`
}

// Kind implements Attribute.
func (SMInfoRecord) Kind() Kind { return Kind{ClassSA, 0x18} }

// GUIDInfoRecord is the SA's copy of one block of a port's GUIDs.
type GUIDInfoRecord struct {
	LID      LID      `mad:"0,16"`
	Block    uint8    `mad:"16,8"`
	GUIDInfo GUIDInfo `mad:"64,512,comp=4"`
}

// Kind implements Attribute.
func (GUIDInfoRecord) Kind() Kind { return Kind{ClassSA, 0x30} }

// PKeyTableRecord is the SA's copy of one block of a port's PKeyTable.
type PKeyTableRecord struct {
	LID   LID       `mad:"0,16"`
	Block uint16    `mad:"16,16"` // in a reply, see BlockNumber
	Port  PortNum   `mad:"32,8"`
	Table PKeyTable `mad:"64,512,comp=4"`
}

// Kind implements Attribute.
func (PKeyTableRecord) Kind() Kind { return Kind{ClassSA, 0x33} }

// BlockNumber returns the block that a reply is of. OpenSM sends the field in its own host's byte order. No port
// has near 256 blocks, so the smaller reading is the one that is meant.
func (r PKeyTableRecord) BlockNumber() uint16 { return min(r.Block, bits.ReverseBytes16(r.Block)) }

// VLArbitrationTableRecord is the SA's copy of one block of a port's VLArbitrationTable.
type VLArbitrationTableRecord struct {
	LID   LID                `mad:"0,16"`
	Port  PortNum            `mad:"16,8"`
	Block uint8              `mad:"24,8"`
	Table VLArbitrationTable `mad:"64,512,comp=4"`
}

// Kind implements Attribute.
func (VLArbitrationTableRecord) Kind() Kind { return Kind{ClassSA, 0x36} }
