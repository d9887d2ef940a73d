package register

// Module is page 3 of PDDR: what the firmware has read from the plug in a port's cage. Lanes are the module's own.
type Module struct {
	Technology uint8      `mad:"64,8"`
	Type       CableType  `mad:"96,4"`
	Length     uint8      `mad:"104,8"` // see Metres
	Form       FormFactor `mad:"112,8"`
	Vendor     [16]byte   `mad:"224,128"`
	Part       [16]byte   `mad:"352,128"`
	Revision   [4]byte    `mad:"480,32"`
	Firmware   uint32     `mad:"512,32"` // 8, 8 and 16 bits
	Serial     [16]byte   `mad:"544,128"`

	Temperature ModuleTemperature   `mad:"672,16"`
	Voltage     uint16              `mad:"688,16"`  // in 0.1 mV
	Receive     [ModuleLanes]uint16 `mad:"704,128"` // see Power
	Transmit    [ModuleLanes]uint16 `mad:"832,128"`
	Bias        [ModuleLanes]uint16 `mad:"960,128"` // see Current

	// The alarm limits.
	TemperatureHigh ModuleTemperature `mad:"1088,16"`
	TemperatureLow  ModuleTemperature `mad:"1104,16"`
	VoltageHigh     uint16            `mad:"1120,16"`
	VoltageLow      uint16            `mad:"1136,16"`
	ReceiveHigh     uint16            `mad:"1152,16"`
	ReceiveLow      uint16            `mad:"1168,16"`
	TransmitHigh    uint16            `mad:"1184,16"`
	TransmitLow     uint16            `mad:"1200,16"`
	BiasHigh        uint16            `mad:"1216,16"`
	BiasLow         uint16            `mad:"1232,16"`

	Wavelength uint16   `mad:"1264,16"` // in nm
	BiasScale  uint8    `mad:"1300,2"`
	Monitors   Monitors `mad:"1328,8"`
	Date       [6]byte  `mad:"1472,48"` // YYMMDD
}

// ModuleOf asks for a port's module, with its light in microwatts.
func ModuleOf(p LocalPort) Query[Module] {
	const inMicrowatts = 1 << 29
	return diagnosticPage[Module](p, pageModule|inMicrowatts)
}

// Monitors is the set of quantities that a module measures.
type Monitors uint8

// The quantities.
const (
	MonitorsTemperature Monitors = 1 << iota
	MonitorsVoltage
	MonitorsTransmit
	MonitorsReceive
	MonitorsBias
)

// Metres returns the length of the cable, or 0 if the module does not know it.
func (m *Module) Metres() float64 {
	if !m.Form.isCMIS() {
		return float64(m.Length)
	}
	tenths := [...]float64{1, 10, 100, 1000}[m.Length>>6]
	return float64(m.Length&0x3f) * tenths / 10
}

// IsCopper reports whether the cable carries no light. It may still have amplifiers.
func (m *Module) IsCopper() bool {
	technology := m.Technology
	if m.Form == QSFP28 || m.Form == QSFPPlus {
		technology >>= 4
	} else if !m.Form.isCMIS() {
		technology = 0
	}
	within := func(low, high uint8) bool { return low <= technology && technology <= high }
	return m.Type == PassiveCopper || within(0x0a, 0x0f) || within(0x12, 0x14)
}

// Power converts one of the module's readings or limits of light.
func (m *Module) Power(value uint16) DBm {
	if m.inMicrowatts() {
		return FromMicrowatts(value)
	}
	return DBm(int16(value))
}

// inMicrowatts is false for firmware that ignores the request for microwatts, and answers in whole dBm. The size of
// the high limit tells the two apart without a second request: no module bears 30 dBm, or is blinded by 30 µW.
func (m *Module) inMicrowatts() bool {
	const mostDBm, leastDBm = 30, -60
	if high := int16(m.ReceiveHigh); high != 0 {
		return high > mostDBm || high < leastDBm
	}
	for lane := range ModuleLanes {
		if int16(m.Receive[lane]) > mostDBm || int16(m.Transmit[lane]) > mostDBm {
			return true
		}
	}
	return int16(m.TransmitHigh) > mostDBm
}

// Current converts one of the module's readings or limits of a laser's bias.
func (m *Module) Current(value uint16) Milliamps {
	return Milliamps(uint32(value)<<m.BiasScale) * 2 / 1000
}

// Flags is page 9 of PDDR. A byte has a bit for each lane of the module. An array holds the high alarm, the low alarm,
// the high warning and the low warning, as do the bits of Temperature and Voltage from the lowest.
type Flags struct {
	Temperature        uint8    `mad:"64,4"`
	Voltage            uint8    `mad:"68,4"`
	ModuleFault        bool     `mad:"72,1"`
	DataPathFault      bool     `mad:"73,1"`
	TransmitFault      uint8    `mad:"96,8"`
	TransmitSignalLost uint8    `mad:"104,8"`
	TransmitLockLost   uint8    `mad:"112,8"`
	Transmit           [4]uint8 `mad:"128,32"`
	Bias               [4]uint8 `mad:"160,32"`
	ReceiveSignalLost  uint8    `mad:"192,8"`
	ReceiveLockLost    uint8    `mad:"200,8"`
	Receive            [4]uint8 `mad:"224,32"`
}

// FlagsOf asks for a module's latched flags. The module clears them when they are read, so another monitor may miss them.
func FlagsOf(p LocalPort) Query[Flags] { return diagnosticPage[Flags](p, pageFlags) }
