package mad

// PortInfo is the state and configuration of a port. A switch keeps its key, addresses and capability masks in port 0.
//
// The modifier is the port; on an adapter, 0 is the port that the request entered by. [LinkOf] works out the width and speed.
type PortInfo struct {
	MKey                         Key           `mad:"0,64" label:"Mkey"`
	GIDPrefix                    Prefix        `mad:"64,64,hex" label:"GidPrefix"`
	LID                          LID           `mad:"128,16" label:"Lid"`
	MasterSMLID                  LID           `mad:"144,16" label:"SMLid" json:"master_sm_lid"`
	CapabilityMask               CapMask       `mad:"160,32,hex" label:"CapMask"`
	DiagCode                     uint16        `mad:"192,16,hex"`
	MKeyLeasePeriod              uint16        `mad:"208,16" label:"MkeyLeasePeriod"`
	LocalPortNum                 PortNum       `mad:"224,8" label:"LocalPort"` // the port that the request entered by
	LinkWidthEnabled             WidthMask     `mad:"232,8"`
	LinkWidthSupported           WidthMask     `mad:"240,8"`
	LinkWidthActive              Width         `mad:"248,8"`
	LinkSpeedSupported           BaseSpeedMask `mad:"256,4"`
	PortState                    PortState     `mad:"260,4" label:"LinkState"`
	PhysState                    PhysState     `mad:"264,4" label:"PhysLinkState"`
	LinkDownDefaultState         PhysState     `mad:"268,4" label:"LinkDownDefState"`
	MKeyProtectBits              uint8         `mad:"272,2" label:"ProtectBits"`
	_                            uint8         `mad:"274,3"`
	LMC                          LMC           `mad:"277,3"`
	LinkSpeedActive              BaseSpeed     `mad:"280,4"`
	LinkSpeedEnabled             BaseSpeedMask `mad:"284,4"`
	NeighborMTU                  MTU           `mad:"288,4"`
	MasterSMSL                   SL            `mad:"292,4" label:"SMSL" json:"master_sm_sl"`
	VLCap                        VLs           `mad:"296,4"`
	InitType                     uint8         `mad:"300,4,hex"`
	VLHighLimit                  uint8         `mad:"304,8"`
	VLArbitrationHighCap         uint8         `mad:"312,8" label:"VLArbHighCap"`
	VLArbitrationLowCap          uint8         `mad:"320,8" label:"VLArbLowCap"`
	InitTypeReply                uint8         `mad:"328,4,hex" label:"InitReply"`
	MTUCap                       MTU           `mad:"332,4" label:"MtuCap"`
	VLStallCount                 uint8         `mad:"336,3"`
	HOQLife                      uint8         `mad:"339,5" label:"HoqLife"`
	OperationalVLs               VLs           `mad:"344,4" label:"OperVLs"`
	PartitionEnforcementInbound  bool          `mad:"348,1" label:"PartEnforceInb"`
	PartitionEnforcementOutbound bool          `mad:"349,1" label:"PartEnforceOutb"`
	FilterRawInbound             bool          `mad:"350,1" label:"FilterRawInb"`
	FilterRawOutbound            bool          `mad:"351,1" label:"FilterRawOutb"`
	MKeyViolations               uint16        `mad:"352,16" label:"MkeyViolations"`
	PKeyViolations               uint16        `mad:"368,16" label:"PkeyViolations"`
	QKeyViolations               uint16        `mad:"384,16" label:"QkeyViolations"`
	GUIDCap                      uint8         `mad:"400,8" label:"GuidCap"`
	ClientReregister             bool          `mad:"408,1"`
	MulticastPKeyTrapSuppression uint8         `mad:"409,2" label:"McastPkeyTrapSuppressionEnabled"`
	SubnetTimeout                uint8         `mad:"411,5"`
	_                            uint8         `mad:"416,3"`
	RespTimeValue                uint8         `mad:"419,5" label:"RespTimeVal"`
	LocalPhyErrors               uint8         `mad:"424,4" label:"LocalPhysErr"`
	OverrunErrors                uint8         `mad:"428,4" label:"OverrunErr"`
	MaxCreditHint                uint16        `mad:"432,16"`
	_                            uint8         `mad:"448,1"`
	LinkRoundTripLatency         uint32        `mad:"456,24" label:"RoundTrip"`
	CapabilityMask2              CapMask2      `mad:"480,16,hex"`
	LinkSpeedExtActive           ExtSpeed      `mad:"496,4"`
	LinkSpeedExtSupported        ExtSpeedMask  `mad:"500,4"`
	_                            uint8         `mad:"504,3"`
	LinkSpeedExtEnabled          ExtSpeedMask  `mad:"507,5"`
	LinkSpeedExtActive2          Ext2Speed     `mad:"449,2"`
	LinkSpeedExtSupported2       Ext2SpeedMask `mad:"451,2"`
	LinkSpeedExtEnabled2         Ext2SpeedMask `mad:"453,3"`
}

// ModifierExtendedSpeeds in the modifier of PortInfo declares that the sender knows extended speeds.
const ModifierExtendedSpeeds uint32 = 1 << 31

// Kind implements Attribute.
func (PortInfo) Kind() Kind { return Kind{ClassSubnet, 0x15} }

// Capabilities2 returns CapabilityMask2, or 0 where the port does not declare it valid.
func (p PortInfo) Capabilities2() CapMask2 {
	if !p.CapabilityMask.Has(CapHasMask2) {
		return 0
	}
	return p.CapabilityMask2
}

// PortInfoExtended is the forward error correction of a port.
//
// It needs Cap2PortInfoExtended. The modifier is the port.
type PortInfoExtended struct {
	CapabilityMask      uint32  `mad:"0,32,hex" label:"CapMask"`
	FECModeActive       FECMode `mad:"32,16"`
	FDRFECModeSupported uint16  `mad:"48,16,hex" json:"fdr_fec_mode_supported"`
	FDRFECModeEnabled   uint16  `mad:"64,16,hex" json:"fdr_fec_mode_enabled"`
	EDRFECModeSupported uint16  `mad:"80,16,hex" json:"edr_fec_mode_supported"`
	EDRFECModeEnabled   uint16  `mad:"96,16,hex" json:"edr_fec_mode_enabled"`
	HDRFECModeSupported uint16  `mad:"112,16,hex" json:"hdr_fec_mode_supported"`
	HDRFECModeEnabled   uint16  `mad:"128,16,hex" json:"hdr_fec_mode_enabled"`
	NDRFECModeSupported uint16  `mad:"144,16,hex" json:"ndr_fec_mode_supported"`
	NDRFECModeEnabled   uint16  `mad:"160,16,hex" json:"ndr_fec_mode_enabled"`
}

// Kind implements Attribute.
func (PortInfoExtended) Kind() Kind { return Kind{ClassSubnet, 0x33} }

// MlnxExtPortInfo is Mellanox's addition to PortInfo; bit 0 of each speed is FDR10. The modifier is the port.
type MlnxExtPortInfo struct {
	StateChangeEnable  uint8 `mad:"24,8,hex"`
	LinkSpeedSupported uint8 `mad:"56,8,hex"`
	LinkSpeedEnabled   uint8 `mad:"88,8,hex"`
	LinkSpeedActive    uint8 `mad:"120,8,hex"`
}

// Kind implements Attribute.
func (MlnxExtPortInfo) Kind() Kind { return Kind{ClassSubnet, 0xff90} }

// HasMlnxExtPortInfo reports whether the node is a model known to answer MlnxExtPortInfo.
func (n NodeInfo) HasMlnxExtPortInfo() bool {
	const bull = 0x119f
	within := func(low, high uint16) bool { return low <= n.DeviceID && n.DeviceID <= high }
	switch n.DeviceID {
	case 0xa2d2, 0xc839, 0xcb20, 0xcf08, 0xcf09, 0xd2f0:
		return true
	case 0x1b02, 0x1b33, 0x1b40, 0x1b41, 0x1b50, 0x1b60, 0x1b61, 0x1b73, 0x1b83, 0x1b93, 0x1b94, 0x1ba0, 0x1bb4, 0x1bb5, 0x1bf0:
		return n.VendorID == bull
	}
	byBull := n.VendorID == bull && (within(0x1bc4, 0x1bc6) || within(0x1bd0, 0x1bd5))
	return within(0xc738, 0xc73b) || within(0x1003, 0x101b) || byBull
}
