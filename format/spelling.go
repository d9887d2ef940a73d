package format

import (
	"fmt"
	"strconv"
	"strings"

	"ibkit/umad/mad"
)

// Code is a type whose values the classic tools spell in words of their own.
type Code interface {
	mad.NodeType | mad.PortState | mad.PhysState | mad.MTU | mad.VLs | mad.CapMask | mad.CapMask2 |
		mad.Width | mad.WidthMask | mad.Speed | mad.BaseSpeed | mad.ExtSpeed | mad.Ext2Speed |
		mad.BaseSpeedMask | mad.ExtSpeedMask | mad.Ext2SpeedMask
}

// Spell returns the classic spelling of one value, such as "4X", "53.125 Gbps" or "Initialize".
// A few fields differ from their type, as LinkWidthSupported does; [Classic.Value] knows those.
func Spell[T Code](value T) string {
	text, _ := spellType(value)
	return text
}

// spellField returns the words that the classic tools have for the value of a field, if they have any.
func spellField(f mad.Field, value any) (string, bool) {
	name := f.Name[strings.LastIndexByte(f.Name, '.')+1:]
	switch v := value.(type) {
	case mad.WidthMask:
		// The specification lists only the sets that have 1X and, if 8X or 12X, also 4X.
		if standard := v&1 != 0 && (v&2 != 0 || v&12 == 0); name == "LinkWidthSupported" && !standard && v < 32 {
			return spellWidths(v) + extension, true
		}
	case mad.PhysState:
		if name == "LinkDownDefaultState" && v > mad.PhysPolling {
			return odd(v), true
		}
	case mad.VLs:
		if name == "OperationalVLs" && v == 0 {
			return "No change", true
		}
	}
	return spellType(value)
}

func spellType(value any) (string, bool) {
	switch v := value.(type) {
	case mad.NodeType:
		return pick(v, "?", "", "Channel Adapter", "Switch", "Router"), true
	case mad.PortState:
		return pick(v, "", "NoChange", "Down", "Initialize", "Armed", "Active"), true
	case mad.PhysState:
		return pick(v, "",
			"NoChange", "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery", "PhyTest"), true
	case mad.MTU:
		return pick(v, "", "", "256", "512", "1024", "2048", "4096"), true
	case mad.VLs:
		return pick(v, "", "", "VL0", "VL0-1", "VL0-3", "VL0-7", "VL0-14"), true
	case mad.CapMask:
		return spellCapabilities(v), true
	case mad.CapMask2:
		return maskLines(uint32(v), Capabilities2(v&(mad.Cap2ExtendedSpeeds2-1))), true
	case mad.Width:
		return spellWidth(v), true
	case mad.WidthMask:
		return spellWidths(v), true
	}
	return spellSpeedType(value)
}

func spellSpeedType(value any) (string, bool) {
	switch v := value.(type) {
	case mad.Speed:
		return spellSpeed(v, uint8(v), "undefined (0)"), true
	case mad.BaseSpeed:
		return spellSpeed(v.Speed(), uint8(v), "Extended speed"), true
	case mad.ExtSpeed:
		return spellSpeed(v.Speed(), uint8(v), "No Extended Speed"), true
	case mad.Ext2Speed:
		return spellSpeed(v.Speed(), uint8(v), "No Extended Speed 2"), true
	case mad.BaseSpeedMask:
		text := spellSpeeds(v.Speeds(), uint8(v), v == 0 || v > 7)
		if v&1 == 0 && v <= 7 {
			text += extension
		}
		return text, true
	case mad.ExtSpeedMask:
		if v == mad.ExtSpeedsOff {
			return "Extended link speeds disabled", true
		}
		return spellSpeeds(v.Speeds(), uint8(v), v > 15), true
	case mad.Ext2SpeedMask:
		if v > 1 {
			return " " + undefined(uint8(v)), true
		}
		return spellSpeeds(v.Speeds(), uint8(v), false), true
	}
	return "", false
}

const extension = " (IBA extension)"

func odd[T ~uint8](code T) string { return fmt.Sprintf("?(%d)", uint8(code)) }

func undefined(code uint8) string { return fmt.Sprintf("undefined (%d)", code) }

// pick returns the name of a code. One that has none is shown as odd, followed by suffix.
func pick[T ~uint8](code T, suffix string, names ...string) string {
	if int(code) < len(names) && names[code] != "" {
		return names[code]
	}
	return odd(code) + suffix
}

// spellCapabilities keeps libibmad's slips, because scripts match them.
func spellCapabilities(mask mad.CapMask) string {
	const unlisted = 1<<0 | 1<<13
	//nolint:misspell // the slip is the point
	slips := strings.NewReplacer("Communication", "Communicaton", "SMDisabled", "SMdisabled", "GUIDSupported", "GUIDsupported",
		"PKeySwitch", "PkeySwitch", "PKeyTrap", "PkeyTrap")
	return slips.Replace(maskLines(uint32(mask), Capabilities(mask&^unlisted)))
}

func maskLines(mask uint32, names []string) string {
	return strings.Join(append([]string{fmt.Sprintf("0x%x", mask)}, names...), "\n\t\t\t\t")
}

func spellWidth(w mad.Width) string {
	if w.Lanes() == 0 {
		return undefined(uint8(w))
	}
	return strconv.Itoa(w.Lanes()) + "X"
}

// spellWidths lists widths in the order of their codes, which puts 2X last.
func spellWidths(mask mad.WidthMask) string {
	var words []string
	for w := mad.Width1x; w <= mad.Width2x; w <<= 1 {
		if mask&mad.WidthMask(w) != 0 {
			words = append(words, spellWidth(w))
		}
	}
	if mask == 0 || mask > 31 {
		words = append(words, undefined(uint8(mask)))
	}
	return strings.Join(words, " or ")
}

func spellSpeed(s mad.Speed, code uint8, none string) string {
	switch {
	case s == 0:
		return none
	case !s.Known():
		return undefined(code)
	case s == mad.DDR || s == mad.QDR || s == mad.FDR10:
		return strconv.FormatFloat(s.NominalGbps(), 'f', 1, 64) + " Gbps"
	}
	return strconv.FormatFloat(s.SignallingGbps(), 'g', -1, 64) + " Gbps"
}

func spellSpeeds(set mad.SpeedMask, code uint8, showCode bool) string {
	var words []string
	for _, s := range set.Speeds() {
		words = append(words, spellSpeed(s, code, ""))
	}
	switch {
	case showCode:
		words = append(words, undefined(code))
	case len(words) == 0:
		return "0"
	}
	return strings.Join(words, " or ")
}
