package format

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"ibkit/umad/mad"
)

// Capabilities names the bits that are set in a CapabilityMask, lowest first. A bit without a
// meaning is named by its number, as in "bit0".
func Capabilities(mask mad.CapMask) []string {
	return bitNames(uint64(mask), []string{
		1: "IsSM", "IsNoticeSupported", "IsTrapSupported", "IsOptionalIPDSupported", "IsAutomaticMigrationSupported",
		"IsSLMappingSupported", "IsMKeyNVRAM", "IsPKeyNVRAM", "IsLedInfoSupported", "IsSMDisabled",
		"IsSystemImageGUIDSupported", "IsPKeySwitchExternalPortTrapSupported", "IsCableInfoSupported",
		"IsExtendedSpeedsSupported", "IsCapabilityMask2Supported", "IsCommunicationManagementSupported",
		"IsSNMPTunnelingSupported", "IsReinitSupported", "IsDeviceManagementSupported", "IsVendorClassSupported",
		"IsDRNoticeSupported", "IsCapabilityMaskNoticeSupported", "IsBootManagementSupported",
		"IsLinkRoundTripLatencySupported", "IsClientRegistrationSupported", "IsOtherLocalChangesNoticeSupported",
		"IsLinkSpeedWidthPairsTableSupported", "IsVendorSpecificMadsTableSupported",
		"IsMcastPKeyTrapSuppressionSupported", "IsMulticastFDBTopSupported", "IsHierarchyInfoSupported",
	})
}

// Capabilities2 is Capabilities for CapabilityMask2.
func Capabilities2(mask mad.CapMask2) []string {
	return bitNames(uint64(mask), []string{
		"IsSetNodeDescriptionSupported", "IsPortInfoExtendedSupported", "IsVirtualizationSupported",
		"IsSwitchPortStateTableSupported", "IsLinkWidth2xSupported", "IsLinkSpeedHDRSupported",
		"IsMKeyProtectBitsExtSupported", "IsEnhancedTrap128Supported", "IsPartitionTopSupported",
		"IsEnhancedQoSArbiterSupported", "IsLinkSpeedNDRSupported", "IsExtendedSpeeds2Supported", "IsLinkSpeedXDRSupported",
	})
}

func bitNames(mask uint64, names []string) []string {
	var set []string
	for bit := 0; mask>>bit != 0; bit++ {
		switch {
		case mask>>bit&1 == 0:
		case bit < len(names) && names[bit] != "":
			set = append(set, names[bit])
		default:
			set = append(set, "bit"+strconv.Itoa(bit))
		}
	}
	return set
}

// Widths names the members of a set of widths, narrowest first, then its unknown bits.
func Widths(mask mad.WidthMask) []string {
	return append(stringsOf(mask.Widths()), bitNames(uint64(mask)&^0x1f, nil)...)
}

// Speeds names the members of a set of speeds, slowest first, then its unknown bits.
func Speeds(mask mad.SpeedMask) []string {
	return append(stringsOf(mask.Speeds()), bitNames(uint64(mask)&^0x1ff, nil)...)
}

func stringsOf[T fmt.Stringer](values []T) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.String()
	}
	return texts
}

// Link names a width and a speed, as in "4x NDR".
func Link(width mad.Width, speed mad.Speed) string { return width.String() + " " + speed.String() }

// Rate names an SA rate, as in "400 Gb/s".
func Rate(r mad.Rate) string {
	if r.Gbps() == 0 {
		return unknown(uint8(r))
	}
	return fmt.Sprintf("%g Gb/s", r.Gbps())
}

// MTU names an MTU by its size in bytes.
func MTU(m mad.MTU) string {
	if m.Bytes() == 0 {
		return unknown(uint8(m))
	}
	return strconv.Itoa(m.Bytes())
}

func unknown(code uint8) string { return fmt.Sprintf("unknown(%d)", code) }

// Printable makes text from a file or a device safe for a terminal: control characters and bytes that
// are not UTF-8 become spaces.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
