package mad

import "fmt"

// name looks a code up in a table with gaps. An unknown code is shown raw.
func name[T ~uint8 | ~uint16](code T, names []string) string {
	if int(code) < len(names) && names[code] != "" {
		return names[code]
	}
	return unknown(code)
}

func unknown[T ~uint8 | ~uint16](code T) string { return fmt.Sprintf("unknown(%d)", uint16(code)) }

// NodeType is the kind of a node. Values above NodeRouter exist only in Linux.
type NodeType uint8

// The node types.
const (
	NodeCA NodeType = iota + 1
	NodeSwitch
	NodeRouter
	NodeRNIC
	NodeUSNIC
	NodeUSNICUDP
	NodeUnspecified
)

func (t NodeType) String() string {
	return name(t, []string{1: "CA", "Switch", "Router", "RNIC", "usNIC", "usNIC UDP", "Unspecified"})
}

// InfiniBand reports whether t uses InfiniBand's transport, as RoCE and Omni-Path adapters also do.
func (t NodeType) InfiniBand() bool { return NodeCA <= t && t <= NodeRouter }

// PortState is a port's logical state. In a Set, zero leaves it as it is.
type PortState uint8

// The port states.
const (
	PortDown PortState = iota + 1
	PortInit
	PortArmed
	PortActive
	PortActiveDefer
)

func (s PortState) String() string {
	return name(s, []string{"NoChange", "Down", "Init", "Armed", "Active", "ActiveDefer"})
}

// PhysState is a port's physical state. In a Set, zero leaves it as it is.
type PhysState uint8

// The physical states. The last two belong to Omni-Path.
const (
	PhysSleep PhysState = iota + 1
	PhysPolling
	PhysDisabled
	PhysTraining
	PhysLinkUp
	PhysLinkErrorRecovery
	PhysPhyTest
	PhysOffline PhysState = 9
	PhysTest    PhysState = 11
)

func (s PhysState) String() string {
	return name(s, []string{
		"NoChange", "Sleep", "Polling", "Disabled", "Training", "LinkUp", "LinkErrorRecovery", "PhyTest",
		PhysOffline: "Offline", PhysTest: "Test",
	})
}

// SMState is the role of a subnet manager.
type SMState uint8

// The states of a subnet manager.
const (
	SMNotActive SMState = iota
	SMDiscovering
	SMStandby
	SMMaster
)

func (s SMState) String() string {
	return name(s, []string{"NotActive", "Discovering", "Standby", "Master"})
}

// Selector says how the SA compares a rate, MTU or lifetime with the one asked for.
type Selector uint8

// The selectors.
const (
	SelectGreater Selector = iota
	SelectLess
	SelectExactly
	SelectBest
)

func (s Selector) String() string {
	return name(s, []string{"GreaterThan", "LessThan", "Exactly", "Best"})
}

// FECMode is a link's forward error correction.
type FECMode uint16

// The FEC modes.
const (
	FECNone FECMode = iota
	FECFireCode
	FECReedSolomon
	FECLowLatencyReedSolomon
	FECReedSolomon544
)

func (m FECMode) String() string {
	return name(m, []string{"None", "FireCode", "RS", "LowLatencyRS", "RS544"})
}

// MTU is the code of a maximum transfer unit.
type MTU uint8

// InfiniBand's MTUs. Omni-Path has two more.
const (
	MTU256 MTU = iota + 1
	MTU512
	MTU1024
	MTU2048
	MTU4096
)

// Bytes returns the size, or 0 for an unknown code.
func (m MTU) Bytes() int { return lookup(m, []int{0, 256, 512, 1024, 2048, 4096, 8192, 10240}) }

// VLs is the code of a number of data virtual lanes.
type VLs uint8

// Count returns the number of lanes, or 0 for an unknown code.
func (v VLs) Count() int { return lookup(v, []int{0, 1, 2, 4, 8, 15}) }

// Rate is the SA's code for the rate of a path. Codes are not in order of speed.
type Rate uint8

var rateGbps = []float64{2: 2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200, 1600}

// Gbps returns the rate in Gb/s, or 0 for an unknown code.
func (r Rate) Gbps() float64 { return lookup(r, rateGbps) }

// Payload returns what the SA orders rates by, in Gb/s. The codes of SDR, DDR and QDR links count the fifth that goes
// to line coding, so that 60 Gb/s is less than FDR's 56.
func (r Rate) Payload() float64 {
	const lastOfQDR Rate = 10
	if r <= lastOfQDR {
		return r.Gbps() * 0.8
	}
	return r.Gbps()
}

// RateOf returns the code of the highest rate that does not exceed gbps, or 0 if all do.
func RateOf(gbps float64) Rate {
	var best Rate
	for code, rate := range rateGbps {
		if rate <= gbps && rate > best.Gbps() {
			best = Rate(code)
		}
	}
	return best
}

func lookup[T ~uint8, V int | float64](code T, values []V) V {
	if int(code) < len(values) {
		return values[code]
	}
	return 0
}

// CapMask is PortInfo's CapabilityMask. On a switch, that of port 0 governs every port.
type CapMask uint32

// The capabilities that change how a port is read. Package format names all of them.
const (
	CapIsSM           CapMask = 1 << 1
	CapSLMapping      CapMask = 1 << 6
	CapSMDisabled     CapMask = 1 << 10
	CapExtendedSpeeds CapMask = 1 << 14
	CapHasMask2       CapMask = 1 << 15
	CapMulticastTop   CapMask = 1 << 30
)

// Has reports whether all the given bits are set.
func (m CapMask) Has(bits CapMask) bool { return m&bits == bits }

// CapMask2 is PortInfo's CapabilityMask2. It counts only where CapHasMask2 is set.
type CapMask2 uint16

// The capabilities that change how a port is read. Package format names all of them.
const (
	Cap2PortInfoExtended CapMask2 = 1 << 1
	Cap2Width2x          CapMask2 = 1 << 4
	Cap2HDR              CapMask2 = 1 << 5
	Cap2NDR              CapMask2 = 1 << 10
	Cap2ExtendedSpeeds2  CapMask2 = 1 << 11
	Cap2XDR              CapMask2 = 1 << 12
)

// Has reports whether all the given bits are set.
func (m CapMask2) Has(bits CapMask2) bool { return m&bits == bits }
