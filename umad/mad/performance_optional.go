package mad

// The optional attributes of a performance agent. In a Set, bit n of CounterSelect clears the nth counter.

// PortRcvErrorDetails gives the causes of PortRcvErrors and PortRcvSwitchRelayErrors.
type PortRcvErrorDetails struct {
	PortSelect              PortNum `mad:"8,8"`
	CounterSelect           uint16  `mad:"16,16,hex"`
	PortLocalPhysicalErrors uint16  `mad:"32,16,counter"`
	PortMalformedPktErrors  uint16  `mad:"48,16,counter"`
	PortBufferOverrunErrors uint16  `mad:"64,16,counter"`
	PortDLIDMappingErrors   uint16  `mad:"80,16,counter"`
	PortVLMappingErrors     uint16  `mad:"96,16,counter"`
	PortLoopingErrors       uint16  `mad:"112,16,counter"`
}

// Kind implements Attribute.
func (PortRcvErrorDetails) Kind() Kind { return Kind{ClassPerformance, 0x15} }

// PortXmitDiscardDetails gives the causes of PortXmitDiscards.
type PortXmitDiscardDetails struct {
	PortSelect                     PortNum `mad:"8,8"`
	CounterSelect                  uint16  `mad:"16,16,hex"`
	PortInactiveDiscards           uint16  `mad:"32,16,counter"`
	PortNeighborMTUDiscards        uint16  `mad:"48,16,counter"`
	PortSwLifetimeLimitDiscards    uint16  `mad:"64,16,counter"`
	PortSwHOQLifetimeLimitDiscards uint16  `mad:"80,16,counter"`
}

// Kind implements Attribute.
func (PortXmitDiscardDetails) Kind() Kind { return Kind{ClassPerformance, 0x16} }

// PortOpRcvCounters counts what arrives with the opcode chosen in PortSamplesControl.
type PortOpRcvCounters struct {
	PortSelect    PortNum `mad:"8,8"`
	CounterSelect uint16  `mad:"16,16,hex"`
	PortOpRcvPkts uint32  `mad:"32,32,counter"`
	PortOpRcvData uint32  `mad:"64,32,words"`
}

// Kind implements Attribute.
func (PortOpRcvCounters) Kind() Kind { return Kind{ClassPerformance, 0x17} }

// PortFlowCtlCounters counts flow control packets.
type PortFlowCtlCounters struct {
	PortSelect       PortNum `mad:"8,8"`
	CounterSelect    uint16  `mad:"16,16,hex"`
	PortXmitFlowPkts uint32  `mad:"32,32,counter"`
	PortRcvFlowPkts  uint32  `mad:"64,32,counter"`
}

// Kind implements Attribute.
func (PortFlowCtlCounters) Kind() Kind { return Kind{ClassPerformance, 0x18} }

// PortVLOpPackets is the packet count of PortOpRcvCounters for each virtual lane.
type PortVLOpPackets struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	ByVL          [16]uint16 `mad:"32,256,counter" label:"PortVLOpPackets"`
}

// Kind implements Attribute.
func (PortVLOpPackets) Kind() Kind { return Kind{ClassPerformance, 0x19} }

// PortVLOpData is the data count of PortOpRcvCounters for each virtual lane.
type PortVLOpData struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	ByVL          [16]uint32 `mad:"32,512,words" label:"PortVLOpData"`
}

// Kind implements Attribute.
func (PortVLOpData) Kind() Kind { return Kind{ClassPerformance, 0x1a} }

// PortVLXmitFlowCtlUpdateErrors counts the flow control updates that were sent late.
type PortVLXmitFlowCtlUpdateErrors struct {
	PortSelect    PortNum   `mad:"8,8"`
	CounterSelect uint16    `mad:"16,16,hex"`
	ByVL          [16]uint8 `mad:"32,32,counter" label:"PortVLXmitFlowCtlUpdateErrors"`
}

// Kind implements Attribute.
func (PortVLXmitFlowCtlUpdateErrors) Kind() Kind { return Kind{ClassPerformance, 0x1b} }

// PortVLXmitWaitCounters counts the ticks in which a virtual lane had data but sent none.
type PortVLXmitWaitCounters struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	ByVL          [16]uint16 `mad:"32,256,counter" label:"PortVLXmitWait"`
}

// Kind implements Attribute.
func (PortVLXmitWaitCounters) Kind() Kind { return Kind{ClassPerformance, 0x1c} }

// SwPortVLCongestion counts the packets that a switch discarded because of congestion.
type SwPortVLCongestion struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	ByVL          [16]uint16 `mad:"32,256,counter" label:"SWPortVLCongestion"`
}

// Kind implements Attribute.
func (SwPortVLCongestion) Kind() Kind { return Kind{ClassPerformance, 0x30} }

// PortRcvConCtrl counts the packets that arrived with a forward or a backward congestion mark.
type PortRcvConCtrl struct {
	PortSelect     PortNum `mad:"8,8"`
	CounterSelect  uint16  `mad:"16,16,hex"`
	PortPktRcvFECN uint32  `mad:"32,32,counter"`
	PortPktRcvBECN uint32  `mad:"64,32,counter"`
}

// Kind implements Attribute.
func (PortRcvConCtrl) Kind() Kind { return Kind{ClassPerformance, 0x31} }

// PortSLRcvFECN counts forward congestion marks for each service level.
type PortSLRcvFECN struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	BySL          [16]uint32 `mad:"32,512,counter" label:"PortSLRcvFECN"`
}

// Kind implements Attribute.
func (PortSLRcvFECN) Kind() Kind { return Kind{ClassPerformance, 0x32} }

// PortSLRcvBECN counts backward congestion marks for each service level.
type PortSLRcvBECN struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	BySL          [16]uint32 `mad:"32,512,counter" label:"PortSLRcvBECN"`
}

// Kind implements Attribute.
func (PortSLRcvBECN) Kind() Kind { return Kind{ClassPerformance, 0x33} }

// PortXmitConCtrl counts the time that a port spent congested.
type PortXmitConCtrl struct {
	PortSelect       PortNum `mad:"8,8"`
	CounterSelect    uint16  `mad:"16,16,hex"`
	PortXmitTimeCong uint32  `mad:"32,32,counter"`
}

// Kind implements Attribute.
func (PortXmitConCtrl) Kind() Kind { return Kind{ClassPerformance, 0x34} }

// PortVLXmitTimeCong counts the time that each data lane spent congested.
type PortVLXmitTimeCong struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	ByVL          [15]uint32 `mad:"32,480,counter" label:"PortVLXmitTimeCong"`
}

// Kind implements Attribute.
func (PortVLXmitTimeCong) Kind() Kind { return Kind{ClassPerformance, 0x35} }

// PortXmitDataSL counts the data sent on each service level.
type PortXmitDataSL struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	BySL          [16]uint32 `mad:"32,512,words" label:"XmtDataSL"`
}

// Kind implements Attribute.
func (PortXmitDataSL) Kind() Kind { return Kind{ClassPerformance, 0x36} }

// PortRcvDataSL counts the data received on each service level.
type PortRcvDataSL struct {
	PortSelect    PortNum    `mad:"8,8"`
	CounterSelect uint16     `mad:"16,16,hex"`
	BySL          [16]uint32 `mad:"32,512,words" label:"RcvDataSL"`
}

// Kind implements Attribute.
func (PortRcvDataSL) Kind() Kind { return Kind{ClassPerformance, 0x37} }

// PortExtendedSpeedsCounters holds the physical layer's errors on a link of FDR or faster, by lane.
type PortExtendedSpeedsCounters struct {
	PortSelect             PortNum    `mad:"8,8"`
	CounterSelect          uint64     `mad:"64,64,hex"`
	SyncHeaderErrorCounter uint16     `mad:"128,16,counter"`
	UnknownBlockCounter    uint16     `mad:"144,16,counter"`
	ErrorDetections        [12]uint16 `mad:"160,192,counter" label:"ErrorDetectionCounterLane"`
	CorrectableBlocks      [12]uint32 `mad:"352,384,counter" label:"FECCorrectableBlockCtrLane"`
	UncorrectableBlocks    [12]uint32 `mad:"736,384,counter" label:"FECUncorrectableBlockCtrLane"`
}

// Kind implements Attribute.
func (PortExtendedSpeedsCounters) Kind() Kind { return Kind{ClassPerformance, 0x1f} }

// PortReedSolomonCounters is what PortExtendedSpeedsCounters holds while a link uses Reed-Solomon error
// correction. It needs PerfReedSolomon.
type PortReedSolomonCounters struct {
	PortSelect             PortNum    `mad:"8,8"`
	CounterSelect          uint64     `mad:"64,64,hex"`
	SyncHeaderErrorCounter uint16     `mad:"128,16,counter"`
	UnknownBlockCounter    uint16     `mad:"144,16,counter"`
	CorrectableSymbols     [12]uint32 `mad:"352,384,counter" label:"FECCorrectableSymbolCtrLane"`
	CorrectableBlocks      uint32     `mad:"1120,32,counter" label:"PortFECCorrectableBlockCtr"`
	UncorrectableBlocks    uint32     `mad:"1152,32,counter" label:"PortFECUncorrectableBlockCtr"`
	CorrectedSymbols       uint32     `mad:"1184,32,counter" label:"PortFECCorrectedSymbolCtr"`
}

// Kind implements Attribute.
func (PortReedSolomonCounters) Kind() Kind { return PortExtendedSpeedsCounters{}.Kind() }

// PortSamplesControl is the state of an agent's timed sampling. It holds no counters.
type PortSamplesControl struct {
	OpCode                uint8      `mad:"0,8,hex"`
	PortSelect            PortNum    `mad:"8,8"`
	Tick                  uint8      `mad:"16,8,hex"`
	CounterWidth          uint8      `mad:"29,3"`
	CounterMask0          uint8      `mad:"34,3,hex"`
	CounterMasks1to9      uint32     `mad:"37,27,hex"`
	CounterMasks10to14    uint16     `mad:"65,15,hex"`
	SampleMechanisms      uint8      `mad:"80,8"`
	SampleStatus          uint8      `mad:"94,2"`
	OptionMask            uint64     `mad:"96,64,hex"`
	VendorMask            uint64     `mad:"160,64,hex"`
	SampleStart           uint32     `mad:"224,32"`
	SampleInterval        uint32     `mad:"256,32"`
	Tag                   uint16     `mad:"288,16,hex"`
	CounterSelect         [15]uint16 `mad:"304,240,hex"`
	SamplesOnlyOptionMask uint64     `mad:"576,64,hex"`
}

// Kind implements Attribute.
func (PortSamplesControl) Kind() Kind { return Kind{ClassPerformance, 0x10} }
