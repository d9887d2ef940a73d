package format_test

import (
	"slices"
	"strings"
	"testing"

	"ibkit/format"
	"ibkit/umad/mad"
)

func TestEveryCapabilityHasAName(t *testing.T) {
	numbered := func(names []string) []string {
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
			t.Errorf("a name is repeated in %v", names)
		}
		return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "Is") })
	}
	if got := numbered(format.Capabilities(1<<32 - 1)); !slices.Equal(got, []string{"bit0"}) {
		t.Errorf("CapabilityMask has %v without a name; only bit 0 is reserved", got)
	}
	if got := numbered(format.Capabilities2(1<<16 - 1)); !slices.Equal(got, []string{"bit13", "bit14", "bit15"}) {
		t.Errorf("CapabilityMask2 has %v without a name; only bits 13 to 15 are reserved", got)
	}
}

func TestNames(t *testing.T) {
	var rates, mtus []string
	for code := range mad.Rate(27) {
		rates = append(rates, strings.TrimSuffix(format.Rate(code), " Gb/s"))
	}
	for code := range mad.MTU(9) {
		mtus = append(mtus, format.MTU(code))
	}
	for want, got := range map[string][]string{
		"unknown(0) unknown(1) 2.5 10 30 5 20 40 60 80 120 14 56 112 168 25 100 200 300 28 50 400 600 800 1200 1600 unknown(26)": rates,
		"unknown(0) 256 512 1024 2048 4096 8192 10240 unknown(8)":                                                                mtus,

		"1x 2x 4x 8x 12x bit5":                                                       format.Widths(0x3f),
		"SDR DDR QDR FDR10 FDR EDR HDR NDR XDR bit9":                                 format.Speeds(0x3ff),
		"IsSM IsCommunicationManagementSupported":                                    format.Capabilities(1<<1 | 1<<16),
		"IsLinkSpeedNDRSupported IsExtendedSpeeds2Supported IsLinkSpeedXDRSupported": format.Capabilities2(7 << 10),
	} {
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestClassicSpelling(t *testing.T) {
	field := func(info mad.PortInfo, name string) string { return format.Classic{}.Value(info, name) }
	for want, got := range map[string]string{
		"2X":                            format.Spell(mad.Width2x),
		"1X or 4X or 2X":                format.Spell(mad.WidthMask(19)),
		"1X or undefined (33)":          format.Spell(mad.WidthMask(33)),
		"4X (IBA extension)":            field(mad.PortInfo{LinkWidthSupported: 2}, "LinkWidthSupported"),
		"1X or 8X (IBA extension)":      field(mad.PortInfo{LinkWidthSupported: 5}, "LinkWidthSupported"),
		"4X":                            field(mad.PortInfo{LinkWidthEnabled: 2}, "LinkWidthEnabled"),
		"5.0 Gbps (IBA extension)":      format.Spell(mad.BaseSpeedMask(2)),
		"10.0 Gbps":                     format.Spell(mad.FDR10),
		"212.5 Gbps":                    format.Spell(mad.XDR),
		"undefined (3)":                 format.Spell(mad.ExtSpeed(3).Speed()),
		"53.125 Gbps or 106.25 Gbps":    format.Spell(mad.ExtSpeedMask(12)),
		"Extended link speeds disabled": format.Spell(mad.ExtSpeedsOff),
		"Initialize":                    format.Spell(mad.PortInit),
		"?(5)":                          field(mad.PortInfo{LinkDownDefaultState: 5}, "LinkDownDefaultState"),
		"No change":                     field(mad.PortInfo{}, "OperationalVLs"),
		"?(9)?":                         format.Spell(mad.NodeType(9)),
		"0x12001\n\t\t\t\tIsCommunicatonManagementSupported": format.Spell(mad.CapMask(0x12001)),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
