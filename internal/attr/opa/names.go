package opa

import (
	"fmt"
	"math/bits"
	"strings"

	"ibkit/format"
	"ibkit/umad/mad"
)

// name looks a code up in a table with gaps. An unknown code is shown raw.
func name[T ~uint8 | ~uint16](code T, names []string) string {
	if int(code) < len(names) && names[code] != "" {
		return names[code]
	}
	return fmt.Sprintf("unknown(%d)", uint16(code))
}

// members names each bit of a set as the code that it is.
func members[T interface {
	~uint16
	fmt.Stringer
}](set T) (names []string) {
	for ; set != 0; set &= set - 1 {
		names = append(names, (T(1) << bits.TrailingZeros16(uint16(set))).String())
	}
	return names
}

func either(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, " or ")
}

// Width is one link width. Its codes differ from InfiniBand's, which has no 3x.
type Width uint16

func (w Width) String() string { return name(w, []string{"none", "1x", "2x", 4: "3x", 8: "4x"}) }

// Speed is the speed of one lane.
type Speed uint16

func (s Speed) String() string { return name(s, []string{"none", "12.5G", "25G"}) }

// Widths is a set of widths.
type Widths uint16

func (w Widths) String() string { return either(members(Width(w))) }

// JSONView implements format.Viewer.
func (w Widths) JSONView() any { return members(Width(w)) }

// Speeds is a set of speeds.
type Speeds uint16

func (s Speeds) String() string { return either(members(Speed(s))) }

// JSONView implements format.Viewer.
func (s Speeds) JSONView() any { return members(Speed(s)) }

// MTU is mad.MTU with two sizes that the classic tools have no words for.
type MTU uint8

func (m MTU) String() string { return format.MTU(mad.MTU(m)) }

// JSONView implements format.Viewer.
func (m MTU) JSONView() any { return mad.MTU(m) }

// MTUs has an MTU for each virtual lane, and 0 for a lane that is not in use.
type MTUs [32]MTU

// String lists the lanes in use.
func (list MTUs) String() string {
	var words []string
	for vl, mtu := range list {
		if mtu != 0 {
			words = append(words, fmt.Sprintf("VL%d:%s", vl, mtu.String()))
		}
	}
	return strings.Join(words, " ")
}

// JSONView implements format.Viewer.
func (list MTUs) JSONView() any { return [32]MTU(list) }

// PhysState is mad.PhysState with two states that the classic tools have no words for.
type PhysState uint8

func (s PhysState) String() string { return mad.PhysState(s).String() }

// PortType is the kind of a port's connector. The codes are those that hfi1 sends, which differ from the
// unused OPA_PORT_PHYS_CONF constants of opa_port_info.h.
type PortType uint8

func (t PortType) String() string {
	return name(t, []string{"Unknown", "Disconnected", "Fixed", "Variable", "Standard", "SiliconPhotonics"})
}

// NeighborType is the kind of node at the other end of the cable.
type NeighborType uint8

func (t NeighborType) String() string { return name(t, []string{"CA", "Switch"}) }

// LinkDownReason is why a link last went down.
type LinkDownReason uint8

func (r LinkDownReason) String() string {
	return name(r, []string{
		"None", 2: "BadPacketLength", "PacketTooLong", "PacketTooShort", "BadSLID", "BadDLID", "BadL2", "BadSC",
		10: "BadMidTail", 12: "PreemptError", "PreemptVL15", "BadVLMarker",
		17: "BadHeadDistance", "BadTailDistance", "BadControlDistance", "BadCreditAck", "UnsupportedVLMarker", "BadPreempt",
		"BadControlFlit", "ExceedMulticastLimit",
		32: "ExcessiveBufferOverrun", "Unknown", 35: "Reboot", "NeighborUnknown", 39: "FMBounce", "SpeedPolicy", "WidthPolicy",
		49: "Disconnected", "LocalMediaNotInstalled", "NotInstalled", "ChassisConfig", 54: "EndToEndNotInstalled",
		56: "PowerPolicy", "LinkSpeedPolicy", "LinkWidthPolicy", 60: "SwitchManagement", "SMADisabled", 63: "Transient",
	})
}

// CapMask holds the capabilities that only Omni-Path has.
type CapMask uint16

// BitNames implements format.Flags.
func (CapMask) BitNames() []string {
	return []string{
		"IsVLrSupported", "IsVLMarkerSupported", 3: "IsSharedSpaceSupported", "IsPassThroughSupported",
		"IsAddrRangeConfigSupported", "IsAsyncSC2VLSupported", "IsSnoopSupported", 13: "IsEthOnFabricSupported",
	}
}
