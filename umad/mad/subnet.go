package mad

// NodeDescription is the name that a node gives itself.
type NodeDescription struct {
	Text Text `mad:"0,512" label:"NodeDesc"`
}

// Kind implements Attribute.
func (NodeDescription) Kind() Kind { return Kind{ClassSubnet, 0x10} }

// NodeInfo identifies a node, and the port by which the request entered it.
type NodeInfo struct {
	BaseVersion     uint8    `mad:"0,8" label:"BaseVers"`
	ClassVersion    uint8    `mad:"8,8" label:"ClassVers"`
	NodeType        NodeType `mad:"16,8"`
	NumPorts        PortNum  `mad:"24,8"`
	SystemImageGUID GUID     `mad:"32,64,hex" label:"SystemGuid"`
	NodeGUID        GUID     `mad:"96,64,hex" label:"Guid"`
	PortGUID        GUID     `mad:"160,64,hex" label:"PortGuid"`
	PartitionCap    uint16   `mad:"224,16" label:"PartCap"`
	DeviceID        uint16   `mad:"240,16,hex" label:"DevId"`
	Revision        uint32   `mad:"256,32,hex"`
	LocalPortNum    PortNum  `mad:"288,8" label:"LocalPort"`
	VendorID        uint32   `mad:"296,24,hex" label:"VendorId"`
}

// Kind implements Attribute.
func (NodeInfo) Kind() Kind { return Kind{ClassSubnet, 0x11} }

// SwitchInfo gives the sizes of a switch's tables.
type SwitchInfo struct {
	LinearFDBCap                   uint16  `mad:"0,16" label:"LinearFdbCap"`
	RandomFDBCap                   uint16  `mad:"16,16" label:"RandomFdbCap"`
	MulticastFDBCap                uint16  `mad:"32,16" label:"McastFdbCap"`
	LinearFDBTop                   LID     `mad:"48,16" label:"LinearFdbTop"`
	DefaultPort                    PortNum `mad:"64,8" label:"DefPort"`
	DefaultMulticastPrimaryPort    PortNum `mad:"72,8" label:"DefMcastPrimPort"`
	DefaultMulticastNotPrimaryPort PortNum `mad:"80,8" label:"DefMcastNotPrimPort"`
	LifeTimeValue                  uint8   `mad:"88,5" label:"LifeTime"`
	PortStateChange                bool    `mad:"93,1" label:"StateChange"`
	OptimizedSLToVLMapping         uint8   `mad:"94,2" label:"OptSLtoVLMapping"`
	LIDsPerPort                    uint16  `mad:"96,16" label:"LidsPerPort"`
	PartitionEnforcementCap        uint16  `mad:"112,16" label:"PartEnforceCap"`
	InboundEnforcementCap          bool    `mad:"128,1" label:"InboundPartEnf"`
	OutboundEnforcementCap         bool    `mad:"129,1" label:"OutboundPartEnf"`
	FilterRawInboundCap            bool    `mad:"130,1" label:"FilterRawInbound"`
	FilterRawOutboundCap           bool    `mad:"131,1" label:"FilterRawOutbound"`
	EnhancedPort0                  bool    `mad:"132,1"`
	MulticastFDBTop                LID     `mad:"144,16,hex"`
}

// Kind implements Attribute.
func (SwitchInfo) Kind() Kind { return Kind{ClassSubnet, 0x12} }

// GUIDInfo is one block of a port's GUIDs. The modifier is the block.
type GUIDInfo struct {
	GUIDs [8]GUID `mad:"0,512,hex,each"`
}

// Kind implements Attribute.
func (GUIDInfo) Kind() Kind { return Kind{ClassSubnet, 0x14} }

// PKeyTable is one block of a port's partition keys. The modifier is port<<16 + block.
type PKeyTable struct {
	PKeys [32]PKey `mad:"0,512,hex"`
}

// Kind implements Attribute.
func (PKeyTable) Kind() Kind { return Kind{ClassSubnet, 0x16} }

// SLToVLTable maps each service level to a virtual lane. On a switch the modifier is in<<8 + out.
type SLToVLTable struct {
	VLs [16]uint8 `mad:"0,64"`
}

// Kind implements Attribute.
func (SLToVLTable) Kind() Kind { return Kind{ClassSubnet, 0x17} }

// VLArbitrationTable is one block of a port's arbiter: 1 and 2 are of low priority, 3 and 4 of high.
// The modifier is block<<16 + port.
type VLArbitrationTable struct {
	Entries [32]VLWeight `mad:"0,512"`
}

// VLWeight is one turn of a virtual lane in a VLArbitrationTable.
type VLWeight struct {
	VL     uint8 `mad:"4,4"`
	Weight uint8 `mad:"8,8"`
}

// Kind implements Attribute.
func (VLArbitrationTable) Kind() Kind { return Kind{ClassSubnet, 0x18} }

// LinearForwardingTable gives a switch's exit ports for 64 LIDs. The modifier is LID / 64.
type LinearForwardingTable struct {
	Ports [64]PortNum `mad:"0,512"`
}

// NoRoute in a LinearForwardingTable means that the switch discards packets for that LID.
const NoRoute PortNum = 255

// Kind implements Attribute.
func (LinearForwardingTable) Kind() Kind { return Kind{ClassSubnet, 0x19} }

// MulticastForwardingTable gives, for 32 multicast LIDs, a mask of 16 of a switch's ports: bit b at
// position p is port 16p+b. The modifier is p<<28 + (MLID-0xC000)/32.
type MulticastForwardingTable struct {
	PortMasks [32]uint16 `mad:"0,512,hex"`
}

// Kind implements Attribute.
func (MulticastForwardingTable) Kind() Kind { return Kind{ClassSubnet, 0x1b} }

// SMInfo is the state of a subnet manager.
type SMInfo struct {
	GUID          GUID    `mad:"0,64,hex"`
	SMKey         Key     `mad:"64,64"`
	ActivityCount uint32  `mad:"128,32"`
	Priority      uint8   `mad:"160,4"`
	State         SMState `mad:"164,4"`
}

// Kind implements Attribute.
func (SMInfo) Kind() Kind { return Kind{ClassSubnet, 0x20} }
