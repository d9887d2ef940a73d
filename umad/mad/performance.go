package mad

import (
	"slices"
	"sync"
)

// AllPorts as a PortSelect asks for the sum over a node's ports. It needs PerfAllPortSelect.
const AllPorts PortNum = 255

// PerfCaps is what a performance agent can do: ClassPortInfo's CapabilityMask, with CapabilityMask2
// in the bits above it.
type PerfCaps uint64

// The capabilities of a performance agent.
const (
	PerfAllPortSelect   PerfCaps = 1 << 8
	PerfExtended        PerfCaps = 1 << 9  // PortCountersExtended
	PerfExtendedNoCasts PerfCaps = 1 << 10 // the same without its unicast and multicast counters
	PerfXmitWait        PerfCaps = 1 << 12
	PerfReedSolomon     PerfCaps = 1 << 14
	PerfQP1Dropped      PerfCaps = 1 << 15
	PerfExtendedErrors  PerfCaps = 1 << 17 // 64-bit error counters in PortCountersExtended
)

// PerfCaps reads the capability masks as those of a performance agent.
func (c ClassPortInfo) PerfCaps() PerfCaps {
	return PerfCaps(c.CapabilityMask) | PerfCaps(c.CapabilityMask2)<<16
}

// Any reports whether at least one of the given bits is set.
func (c PerfCaps) Any(bits PerfCaps) bool { return c&bits != 0 }

// PortCounters holds a port's error counters and its 32-bit traffic counters.
type PortCounters struct {
	PortSelect                   PortNum `mad:"8,8"`
	CounterSelect                uint16  `mad:"16,16,hex"`
	SymbolErrorCounter           uint16  `mad:"32,16,errors"`
	LinkErrorRecoveryCounter     uint8   `mad:"48,8,errors"`
	LinkDownedCounter            uint8   `mad:"56,8,errors"`
	PortRcvErrors                uint16  `mad:"64,16,errors"`
	PortRcvRemotePhysicalErrors  uint16  `mad:"80,16,errors"`
	PortRcvSwitchRelayErrors     uint16  `mad:"96,16,errors"`
	PortXmitDiscards             uint16  `mad:"112,16,errors"`
	PortXmitConstraintErrors     uint8   `mad:"128,8,errors"`
	PortRcvConstraintErrors      uint8   `mad:"136,8,errors"`
	CounterSelect2               uint8   `mad:"144,8,hex"`
	LocalLinkIntegrityErrors     uint8   `mad:"152,4,errors"`
	ExcessiveBufferOverrunErrors uint8   `mad:"156,4,errors"`
	QP1Dropped                   uint16  `mad:"160,16,errors"`
	VL15Dropped                  uint16  `mad:"176,16,errors"`
	PortXmitData                 uint32  `mad:"192,32,words"`
	PortRcvData                  uint32  `mad:"224,32,words"`
	PortXmitPkts                 uint32  `mad:"256,32,counter"`
	PortRcvPkts                  uint32  `mad:"288,32,counter"`
	PortXmitWait                 uint32  `mad:"320,32,counter"`
}

// Kind implements Attribute.
func (PortCounters) Kind() Kind { return Kind{ClassPerformance, 0x12} }

// Counters lists the counters, marking those that an agent with caps does not keep.
func (p PortCounters) Counters(caps PerfCaps) Counters {
	list := CountersOf(&p)
	markOptional(list, caps)
	return list
}

func markOptional(list Counters, caps PerfCaps) {
	list.Named("PortXmitWait").Unsupported = !caps.Any(PerfXmitWait)
	list.Named("QP1Dropped").Unsupported = !caps.Any(PerfQP1Dropped)
}

// PortCountersExtended holds a port's 64-bit counters.
type PortCountersExtended struct {
	PortSelect                   PortNum `mad:"8,8"`
	CounterSelect                uint16  `mad:"16,16,hex"`
	PortXmitData                 uint64  `mad:"64,64,words"`
	PortRcvData                  uint64  `mad:"128,64,words"`
	PortXmitPkts                 uint64  `mad:"192,64,counter"`
	PortRcvPkts                  uint64  `mad:"256,64,counter"`
	PortUnicastXmitPkts          uint64  `mad:"320,64,counter"`
	PortUnicastRcvPkts           uint64  `mad:"384,64,counter"`
	PortMulticastXmitPkts        uint64  `mad:"448,64,counter"`
	PortMulticastRcvPkts         uint64  `mad:"512,64,counter"`
	CounterSelect2               uint32  `mad:"32,32,hex"`
	SymbolErrorCounter           uint64  `mad:"576,64,errors"`
	LinkErrorRecoveryCounter     uint64  `mad:"640,64,errors"`
	LinkDownedCounter            uint64  `mad:"704,64,errors"`
	PortRcvErrors                uint64  `mad:"768,64,errors"`
	PortRcvRemotePhysicalErrors  uint64  `mad:"832,64,errors"`
	PortRcvSwitchRelayErrors     uint64  `mad:"896,64,errors"`
	PortXmitDiscards             uint64  `mad:"960,64,errors"`
	PortXmitConstraintErrors     uint64  `mad:"1024,64,errors"`
	PortRcvConstraintErrors      uint64  `mad:"1088,64,errors"`
	LocalLinkIntegrityErrors     uint64  `mad:"1152,64,errors"`
	ExcessiveBufferOverrunErrors uint64  `mad:"1216,64,errors"`
	VL15Dropped                  uint64  `mad:"1280,64,errors"`
	PortXmitWait                 uint64  `mad:"1344,64,counter"`
	QP1Dropped                   uint64  `mad:"1408,64,errors"`
}

// Kind implements Attribute.
func (PortCountersExtended) Kind() Kind { return Kind{ClassPerformance, 0x1d} }

// Counters lists the counters, marking those that an agent with caps does not keep.
func (p PortCountersExtended) Counters(caps PerfCaps) Counters {
	list := CountersOf(&p)
	markExtended(list, caps)
	return list
}

func markExtended(list Counters, caps PerfCaps) {
	const firstCast, firstError = 4, 8
	markOptional(list, caps)
	for i := firstCast; i < len(list); i++ {
		if i < firstError && !caps.Any(PerfExtended) || i >= firstError && !caps.Any(PerfExtendedErrors) {
			list[i].Unsupported = true
		}
	}
}

// WidestCounters merges a port's two main attributes, either of which may be nil, into the counters of
// [PortCountersExtended], always the same ones in the same order. Each comes from the widest place that
// the port keeps it, and is marked Unsupported if the port does not keep it or it was not read.
func WidestCounters(caps PerfCaps, basic *PortCounters, extended *PortCountersExtended) Counters {
	return WidestCountersIn(nil, caps, basic, extended)
}

// WidestCountersIn is [WidestCounters] for a loop over many ports. It overwrites room, if that is large enough.
func WidestCountersIn(room Counters, caps PerfCaps, basic *PortCounters, extended *PortCountersExtended) Counters {
	var list Counters
	if extended != nil {
		list = appendCounters(room[:0], extended)
		markExtended(list, caps)
	} else {
		list = appendCounters(room[:0], &PortCountersExtended{})
		for i := range list {
			list[i].Unsupported = true
		}
	}
	if basic != nil {
		narrow := appendCounters(make(Counters, 0, 32), basic)
		markOptional(narrow, caps)
		for i, place := range widePlaces() {
			if list[place].Unsupported {
				list[place] = narrow[i]
			}
		}
	}
	return list
}

// widePlaces says where each counter of PortCounters is among those of PortCountersExtended.
var widePlaces = sync.OnceValue(func() (places []int) {
	wide := CountersOf(PortCountersExtended{})
	for _, narrow := range CountersOf(PortCounters{}) {
		places = append(places, slices.IndexFunc(wide, func(c Counter) bool { return c.Name == narrow.Name }))
	}
	return places
})
