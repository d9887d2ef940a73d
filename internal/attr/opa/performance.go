package opa

import "ibkit/umad/mad"

// PerfClassInfo is the start of the performance agent's ClassPortInfo. The rest differs from InfiniBand's.
type PerfClassInfo struct {
	CapabilityMask  uint16 `mad:"16,16,hex"`
	CapabilityMask2 uint32 `mad:"32,27,hex"`
}

// Kind implements mad.Attribute.
func (PerfClassInfo) Kind() mad.Kind {
	return mad.Kind{Class: mad.ClassPerformance, ID: mad.ClassPortInfoID}
}

// PortStatus is a port's counters, summed over its virtual lanes.
type PortStatus struct {
	PortSelect                  mad.PortNum `mad:"0,8"`
	PortXmitData                uint64      `mad:"64,64,flits"`
	PortRcvData                 uint64      `mad:"128,64,flits"`
	PortXmitPkts                uint64      `mad:"192,64,counter"`
	PortRcvPkts                 uint64      `mad:"256,64,counter"`
	PortMulticastXmitPkts       uint64      `mad:"320,64,counter"`
	PortMulticastRcvPkts        uint64      `mad:"384,64,counter"`
	PortXmitWait                uint64      `mad:"448,64,counter"`
	SwPortCongestion            uint64      `mad:"512,64,counter"`
	PortRcvFECN                 uint64      `mad:"576,64,counter"`
	PortRcvBECN                 uint64      `mad:"640,64,counter"`
	PortXmitTimeCong            uint64      `mad:"704,64,counter"`
	PortXmitWastedBW            uint64      `mad:"768,64,counter"`
	PortXmitWaitData            uint64      `mad:"832,64,counter"`
	PortRcvBubble               uint64      `mad:"896,64,counter"`
	PortMarkFECN                uint64      `mad:"960,64,counter"`
	PortRcvConstraintErrors     uint64      `mad:"1024,64,errors"`
	PortRcvSwitchRelayErrors    uint64      `mad:"1088,64,errors"`
	PortXmitDiscards            uint64      `mad:"1152,64,errors"`
	PortXmitConstraintErrors    uint64      `mad:"1216,64,errors"`
	PortRcvRemotePhysicalErrors uint64      `mad:"1280,64,errors"`
	LocalLinkIntegrityErrors    uint64      `mad:"1344,64,errors"`
	PortRcvErrors               uint64      `mad:"1408,64,errors"`
	ExcessiveBufferOverruns     uint64      `mad:"1472,64,errors"`
	FMConfigErrors              uint64      `mad:"1536,64,errors"`
	LinkErrorRecovery           uint32      `mad:"1600,32,errors"`
	LinkDowned                  uint32      `mad:"1632,32,errors"`
	UncorrectableErrors         uint8       `mad:"1664,8,errors"`
	LinkQualityIndicator        uint8       `mad:"1677,3"` // from 5, the best, down to 0
}

// Kind implements mad.Attribute.
func (PortStatus) Kind() mad.Kind { return mad.Kind{Class: mad.ClassPerformance, ID: 0x40} }
