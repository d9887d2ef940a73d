package ibportstate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

// Action is an operation without a value. A command line has at most one.
type Action struct {
	Word, Help string

	phys           mad.PhysState
	state          mad.PortState
	onlyIfDisabled bool
}

// Actions lists them all.
func Actions() []Action {
	return []Action{
		{Word: "query", Help: "show the port, and the other end of a switch's active link (the default)"},
		{Word: "enable", phys: mad.PhysPolling, Help: "start link training; a link that is up goes down for a moment"},
		{Word: "reset", phys: mad.PhysPolling, Help: "the same as enable"},
		{Word: "on", phys: mad.PhysPolling, onlyIfDisabled: true, Help: "enable the port only if it is disabled"},
		{Word: "disable", phys: mad.PhysDisabled, Help: "take the link down until the port is enabled"},
		{Word: "off", phys: mad.PhysDisabled, Help: "the same as disable"},
		{Word: "down", state: mad.PortDown, Help: "set the logical state to Down, from which the link trains again"},
		{Word: "arm", state: mad.PortArmed, Help: "set the logical state to Armed"},
		{Word: "active", state: mad.PortActive, Help: "set the logical state to Active"},
	}
}

// Setting is an operation that takes a number.
type Setting struct {
	Word, Help string

	low, high uint64
	field     string // of PortInfo, if the number goes into one as it is
}

// The settings that need more than a range and a field.
const (
	espeed = "espeed"
	fdr10  = "fdr10"
	width  = "width"
	mkey   = "mkey"
)

// In a Set, these values enable all that the port supports.
const (
	allWidths    = 255
	allSpeeds    = 15
	allExtSpeeds = 31
)

// xdrShift is where LinkSpeedExtEnabled2 starts in the value of espeed.
const xdrShift = 5

// Settings lists them all.
func Settings() []Setting {
	return []Setting{
		{"speed", "enable the sum of 1 SDR, 2 DDR and 4 QDR; 15 is all that the port supports", 0, allSpeeds, "LinkSpeedEnabled"},
		{espeed, "enable the sum of 1 FDR, 2 EDR, 4 HDR and 8 NDR; 31 is all of these and 30 none; add 32 for XDR", 0, 63, ""},
		{fdr10, "turn Mellanox's FDR10 on (1) or off (0)", 0, 1, ""},
		{width, "enable the sum of 1 1x, 2 4x, 4 8x, 8 12x and 16 2x; 255 is all that the port supports", 0, allWidths, "LinkWidthEnabled"},
		{"vls", "use 1, 2, 4, 8 or 15 data lanes, numbered 1 to 5", 1, 5, "OperationalVLs"},
		{"mtu", "use an MTU of 256, 512, 1024, 2048 or 4096, numbered 1 to 5", 1, 5, "NeighborMTU"},
		{"lid", "set the port's LID", 1, uint64(mad.MaxUnicastLID), "LID"},
		{"smlid", "set the LID of the subnet manager", 1, uint64(mad.MaxUnicastLID), "MasterSMLID"},
		{"lmc", "set the LID mask count, from 0 to 7", 0, 7, "LMC"},
		{mkey, "set the M_Key; anything but a number asks for it on the terminal", 0, math.MaxUint64, "MKey"},
		{"mkeylease", "set the M_Key's lease in seconds; 0 is for ever", 0, math.MaxUint16, "MKeyLeasePeriod"},
		{"mkeyprot", "set the M_Key's protection level, from 0 to 3", 0, 3, "MKeyProtectBits"},
	}
}

// Change is what a command line asks of a port. The zero value asks nothing.
type Change struct {
	action Action
	values map[string]uint64 // by the word of a Setting
}

// Writes reports whether c is more than a query.
func (c Change) Writes() bool { return c.action.phys != 0 || c.action.state != 0 || len(c.values) > 0 }

// Disables reports whether c takes the link down for good.
func (c Change) Disables() bool { return c.action.phys == mad.PhysDisabled }

// dropsLink reports whether c takes a link that is up down, if only to train it again.
func (c Change) dropsLink() bool { return c.action.phys != 0 || c.action.state == mad.PortDown }

func (c Change) has(word string) bool {
	_, given := c.values[word]
	return given
}

// Parse reads operations. readKey turns the operand of mkey into a key.
func Parse(words []string, readKey func(string) (mad.Key, error)) (Change, error) {
	c, actions, settings := Change{values: map[string]uint64{}}, Actions(), Settings()
	for ; len(words) > 0; words = words[1:] {
		word := words[0]
		action := slices.IndexFunc(actions, func(a Action) bool { return a.Word == word })
		setting := slices.IndexFunc(settings, func(s Setting) bool { return s.Word == word })
		var err error
		switch {
		case action >= 0 && c.action.Word != "":
			err = fault.New(fault.BadInput, "%s and %s cannot be used together", c.action.Word, word).Advise("run the command once for each")
		case action >= 0:
			c.action = actions[action]
		case setting < 0:
			err = unknownOperation(word)
		case len(words) < 2:
			err = fault.New(fault.BadInput, "%s needs a value", word).Advise("%s", settings[setting].Help)
		case c.has(word):
			err = fault.New(fault.BadInput, "%s is given twice", word).Advise("give it once")
		default:
			words = words[1:]
			c.values[word], err = settings[setting].parse(words[0], readKey)
		}
		if err != nil {
			return Change{}, err
		}
	}
	return c, nil
}

func unknownOperation(word string) error {
	var known []string
	for _, a := range Actions() {
		known = append(known, a.Word)
	}
	for _, s := range Settings() {
		known = append(known, s.Word+" N")
	}
	return fault.New(fault.BadInput, "there is no operation %q", word).Advise("use %s", strings.Join(known, ", "))
}

func (s Setting) parse(text string, readKey func(string) (mad.Key, error)) (uint64, error) {
	if s.Word == mkey {
		key, err := readKey(text)
		return uint64(key), err
	}
	value, err := cnum.Between(s.Word, text, s.low, s.high)
	if err == nil && s.Word == width && value > 31 && value != allWidths {
		err = fault.New(fault.BadInput, "width %s names no set of widths", text)
	}
	if err != nil && s.high != uint64(mad.MaxUnicastLID) {
		return 0, fault.New(fault.BadInput, "%w", err).Advise("%s N: %s", s.Word, s.Help)
	}
	return value, err
}

// request returns the PortInfo to send to a port that now has info. Each field that has a value for "no
// change" gets it, so that the Set cannot undo what a subnet manager did since info was read.
func (c Change) request(info mad.PortInfo) mad.PortInfo {
	info.PortState, info.PhysState, info.LinkDownDefaultState = c.action.state, c.action.phys, 0
	info.LinkWidthEnabled, info.LinkSpeedEnabled, info.OperationalVLs, info.ClientReregister = 0, 0, 0, false
	info.LinkSpeedExtEnabled = mad.ExtSpeedMask(c.values[espeed] & (1<<xdrShift - 1))
	info.LinkSpeedExtEnabled2 = mad.Ext2SpeedMask(c.values[espeed] >> xdrShift)
	for _, s := range Settings() {
		if s.field != "" && c.has(s.Word) {
			mad.FieldNamed(info, s.field).Value(&info).SetUint(c.values[s.Word])
		}
	}
	return info
}

// outcome returns what a port that now has info should hold once it has taken the request.
func (c Change) outcome(info mad.PortInfo) mad.PortInfo {
	next := c.request(info)
	next.PortState, next.PhysState = cmp.Or(next.PortState, info.PortState), cmp.Or(next.PhysState, info.PhysState)
	next.LinkDownDefaultState, next.ClientReregister = info.LinkDownDefaultState, info.ClientReregister
	next.OperationalVLs = cmp.Or(next.OperationalVLs, info.OperationalVLs)
	next.LinkWidthEnabled = enabled(next.LinkWidthEnabled, allWidths, info.LinkWidthEnabled, info.LinkWidthSupported)
	next.LinkSpeedEnabled = enabled(next.LinkSpeedEnabled, allSpeeds, info.LinkSpeedEnabled, info.LinkSpeedSupported)
	next.LinkSpeedExtEnabled = enabled(next.LinkSpeedExtEnabled, allExtSpeeds, info.LinkSpeedExtEnabled, info.LinkSpeedExtSupported)
	next.LinkSpeedExtEnabled2 = cmp.Or(next.LinkSpeedExtEnabled2, info.LinkSpeedExtEnabled2)
	return next
}

func enabled[Mask ~uint8](asked, all, current, supported Mask) Mask {
	if asked == all {
		return supported
	}
	return cmp.Or(asked, current)
}
