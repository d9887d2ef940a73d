package mad

import "strconv"

// Width is the code of one link width. Codes are not in order of lanes.
type Width uint8

// The widths.
const (
	Width1x Width = 1 << iota
	Width4x
	Width8x
	Width12x
	Width2x
)

var widthsByLanes = []Width{Width1x, Width2x, Width4x, Width8x, Width12x}

// Lanes returns the number of lanes, or 0 for an unknown code.
func (w Width) Lanes() int {
	return lookup(w, []int{Width1x: 1, Width2x: 2, Width4x: 4, Width8x: 8, Width12x: 12})
}

// WidthOf returns the width with that many lanes, or 0.
func WidthOf(lanes int) Width {
	for _, w := range widthsByLanes {
		if w.Lanes() == lanes {
			return w
		}
	}
	return 0
}

func (w Width) String() string {
	if w.Lanes() == 0 {
		return unknown(w)
	}
	return strconv.Itoa(w.Lanes()) + "x"
}

// WidthMask is a set of widths.
type WidthMask uint8

// Widths lists the known members, narrowest first.
func (m WidthMask) Widths() []Width {
	var list []Width
	for _, w := range widthsByLanes {
		if m&WidthMask(w) != 0 {
			list = append(list, w)
		}
	}
	return list
}

// Best returns the widest member, or 0.
func (m WidthMask) Best() Width { return last(m.Widths()) }

func last[T any](list []T) (item T) {
	if len(list) > 0 {
		item = list[len(list)-1]
	}
	return item
}

// Speed is the speed of one lane, numbered as in verbs: a known speed is one bit, and a faster one is
// a higher bit. PortInfo spreads this over three fields and a vendor attribute; see [Link].
type Speed uint16

// The speeds.
const (
	SDR Speed = 1 << iota
	DDR
	QDR
	FDR10
	FDR
	EDR
	HDR
	NDR
	XDR

	unknownSpeed Speed = 1 << 15 // marks a PortInfo code that names no speed, kept in the low bits
)

type speedFacts struct {
	speed                     Speed
	name                      string
	signalling, data, nominal float64
}

var speeds = [...]speedFacts{
	{SDR, "SDR", 2.5, 2, 2.5},
	{DDR, "DDR", 5, 4, 5},
	{QDR, "QDR", 10, 8, 10},
	{FDR10, "FDR10", 10.3125, 10, 10},
	{FDR, "FDR", 14.0625, 14.0625 * 64 / 66, 14},
	{EDR, "EDR", 25.78125, 25, 25},
	{HDR, "HDR", 53.125, 50, 50},
	{NDR, "NDR", 106.25, 100, 100},
	{XDR, "XDR", 212.5, 200, 200},
}

func (s Speed) facts() speedFacts {
	for _, f := range speeds {
		if f.speed == s {
			return f
		}
	}
	return speedFacts{}
}

// SpeedNamed returns the speed called name, such as "HDR", or 0.
func SpeedNamed(name string) Speed {
	for _, f := range speeds {
		if f.name == name {
			return f.speed
		}
	}
	return 0
}

// Known reports whether s is one of SDR to XDR.
func (s Speed) Known() bool { return s.facts().speed != 0 }

func (s Speed) String() string {
	if !s.Known() {
		return unknown(s &^ unknownSpeed)
	}
	return s.facts().name
}

// SignallingGbps is a lane's bit rate on the cable, or 0 if s is unknown.
func (s Speed) SignallingGbps() float64 { return s.facts().signalling }

// DataGbps is what a lane carries after line coding, or 0 if s is unknown. Use it for utilisation.
func (s Speed) DataGbps() float64 { return s.facts().data }

// NominalGbps is the rate that a lane is sold and listed under, or 0 if s is unknown.
func (s Speed) NominalGbps() float64 { return s.facts().nominal }

// SpeedMask is a set of speeds.
type SpeedMask uint16

// Speeds lists the known members, slowest first.
func (m SpeedMask) Speeds() []Speed {
	var list []Speed
	for _, f := range speeds {
		if m&SpeedMask(f.speed) != 0 {
			list = append(list, f.speed)
		}
	}
	return list
}

// Best returns the fastest member, or 0.
func (m SpeedMask) Best() Speed { return last(m.Speeds()) }

// PortInfo's three groups of speed fields, each as one code and as a set of codes.
type (
	// BaseSpeed is SDR, DDR or QDR. It keeps a filler value while a faster speed is in use.
	BaseSpeed uint8
	// ExtSpeed is FDR, EDR, HDR or NDR, or 0 for none of them.
	ExtSpeed uint8
	// Ext2Speed is XDR, or 0.
	Ext2Speed uint8
	// BaseSpeedMask is a set of BaseSpeed codes.
	BaseSpeedMask uint8
	// ExtSpeedMask is a set of ExtSpeed codes, or ExtSpeedsOff.
	ExtSpeedMask uint8
	// Ext2SpeedMask is a set of Ext2Speed codes.
	Ext2SpeedMask uint8
)

// ExtSpeedsOff in LinkSpeedExtEnabled turns all extended speeds off. It is not a set.
const ExtSpeedsOff ExtSpeedMask = 30

// Speeds converts to the common numbering.
func (m BaseSpeedMask) Speeds() SpeedMask { return SpeedMask(m & 7) }

// Speeds converts to the common numbering.
func (m ExtSpeedMask) Speeds() SpeedMask {
	if m == ExtSpeedsOff {
		return 0
	}
	return SpeedMask(m&15) * SpeedMask(FDR)
}

// Speeds converts to the common numbering.
func (m Ext2SpeedMask) Speeds() SpeedMask { return SpeedMask(m&1) * SpeedMask(XDR) }

// Speed converts to the common numbering. Zero stays zero.
func (s BaseSpeed) Speed() Speed { return oneSpeed(uint8(s), BaseSpeedMask(s).Speeds()) }

// Speed converts to the common numbering. Zero stays zero.
func (s ExtSpeed) Speed() Speed { return oneSpeed(uint8(s), ExtSpeedMask(s).Speeds()) }

// Speed converts to the common numbering. Zero stays zero.
func (s Ext2Speed) Speed() Speed { return oneSpeed(uint8(s), Ext2SpeedMask(s).Speeds()) }

func oneSpeed(code uint8, set SpeedMask) Speed {
	if code != 0 && (code&(code-1) != 0 || set == 0) {
		return unknownSpeed | Speed(code)
	}
	return Speed(set)
}

// Link is a port's width and speed with PortInfo's scattered fields put together.
type Link struct {
	// Width is the active width, such as "4x". It is not set while the port is down.
	Width Width
	// Speed is the active speed, such as "NDR". It is not set while the port is down.
	Speed Speed
	// WidthsEnabled lists the widths that are enabled.
	WidthsEnabled WidthMask
	// WidthsSupported lists the widths that the port supports.
	WidthsSupported WidthMask
	// SpeedsEnabled lists the speeds that are enabled.
	SpeedsEnabled SpeedMask
	// SpeedsSupported lists the speeds that the port supports.
	SpeedsSupported SpeedMask
}

// LinkOf works out the link of port. The capability masks are read from base, which is port 0 on a
// switch and port itself elsewhere. vendor supplies FDR10 and may be nil.
func LinkOf(port, base *PortInfo, vendor *MlnxExtPortInfo) Link {
	l := Link{
		Width: port.LinkWidthActive, WidthsEnabled: port.LinkWidthEnabled, WidthsSupported: port.LinkWidthSupported,
		Speed:         port.LinkSpeedActive.Speed(),
		SpeedsEnabled: port.LinkSpeedEnabled.Speeds(), SpeedsSupported: port.LinkSpeedSupported.Speeds(),
	}
	add := func(active Speed, enabled, supported SpeedMask) {
		if active != 0 {
			l.Speed = active
		}
		l.SpeedsEnabled |= enabled & supported
		l.SpeedsSupported |= supported
	}
	if vendor != nil {
		fdr10 := func(field uint8) SpeedMask { return SpeedMask(field&1) * SpeedMask(FDR10) }
		var active Speed
		if l.Speed == QDR {
			active = Speed(fdr10(vendor.LinkSpeedActive))
		}
		add(active, fdr10(vendor.LinkSpeedEnabled), fdr10(vendor.LinkSpeedSupported))
	}
	if base.CapabilityMask.Has(CapExtendedSpeeds) {
		add(port.LinkSpeedExtActive.Speed(), port.LinkSpeedExtEnabled.Speeds(), port.LinkSpeedExtSupported.Speeds())
	}
	if base.Capabilities2().Has(Cap2ExtendedSpeeds2) {
		add(port.LinkSpeedExtActive2.Speed(), port.LinkSpeedExtEnabled2.Speeds(), port.LinkSpeedExtSupported2.Speeds())
	}
	if port.PortState == PortDown {
		l.Width, l.Speed = 0, 0
	}
	return l
}

// NominalGbps is the rate that the link is listed under, such as 400 for 4x NDR; 0 if down or unknown.
func (l Link) NominalGbps() float64 { return float64(l.Width.Lanes()) * l.Speed.NominalGbps() }

// DataGbps is what the link can carry in one direction; 0 if down or unknown.
func (l Link) DataGbps() float64 { return float64(l.Width.Lanes()) * l.Speed.DataGbps() }

// Widths returns those that the port may train to: enabled, and supported too.
func (l Link) Widths() WidthMask { return l.WidthsEnabled & l.WidthsSupported }

// Speeds returns those that the port may train to: enabled, and supported too.
func (l Link) Speeds() SpeedMask { return l.SpeedsEnabled & l.SpeedsSupported }
