package physical

import (
	"fmt"
	"slices"
	"time"

	"ibkit/internal/attr/register"
)

// Module is the plug in a cage. Its texts are printable ASCII. Passive copper has no readings, limits or flags.
type Module struct {
	// Type is the type of the cable, such as "active cable", "transceiver" or "passive copper".
	Type register.CableType
	// Form is the form factor, such as "QSFP28" or "OSFP".
	Form register.FormFactor
	// Copper is true for a copper cable.
	Copper bool
	// Vendor is the name of the vendor.
	Vendor string
	// Part is the part number.
	Part string
	// Revision is the revision of the part.
	Revision string
	// Serial is the serial number.
	Serial string
	// Firmware is the version of the module's firmware, or nil if it does not report one.
	Firmware *string
	// Made is the date of manufacture, as YYYY-MM-DD, or nil if it is not known.
	Made *string
	// LengthMetres is the length of the cable, in metres, or nil if it is not known.
	LengthMetres *float64
	// WavelengthNanometres is the wavelength of the light, in nanometres, or nil if it is not known.
	WavelengthNanometres *int

	// Temperature is the temperature in degrees Celsius, or nil if the module does not measure it.
	Temperature *register.Celsius
	// Voltage is the supply voltage in volts, or nil if the module does not measure it.
	Voltage *register.Volts
	// Lanes lists the lanes of this port, in order. A twin port has the module's other lanes.
	Lanes []Lane
	// Limits has the module's own alarm limits. A passive copper cable has none.
	Limits Limits
	// Flags lists the latched flags that were set. It is nil unless they were read, with --flags.
	Flags *[]string
}

// Lane is the light of one lane.
type Lane struct {
	// Receive is the light that the lane receives, in dBm, or nil if it is not known.
	Receive *register.DBm
	// Transmit is the light that the lane sends, in dBm, or nil if it is not known.
	Transmit *register.DBm
	// Bias is the bias current of the laser, in mA, or nil if it is not known.
	Bias *register.Milliamps
}

// Limits are the module's own alarm limits.
type Limits struct {
	// Temperature is the allowed range in degrees Celsius, or nil if the module does not report one.
	Temperature *Range[register.Celsius]
	// Voltage is the allowed range in volts, or nil if the module does not report one.
	Voltage *Range[register.Volts]
	// Receive is the allowed range of received light, in dBm, or nil if the module does not report one.
	Receive *Range[register.DBm]
	// Transmit is the allowed range of sent light, in dBm, or nil if the module does not report one.
	Transmit *Range[register.DBm]
	// Bias is the allowed range of the laser's bias current, in mA, or nil if the module does not report one.
	Bias *Range[register.Milliamps]
}

// Range is the values that raise no alarm.
type Range[T ~float64] struct {
	// Low is the lowest value that does not raise an alarm.
	Low T
	// High is the highest value that does not raise an alarm.
	High T
}

// Exceeded reports whether a reading is outside the range. It is false if either is nil.
func (r *Range[T]) Exceeded(reading *T) bool {
	return r != nil && reading != nil && (*reading < r.Low || *reading > r.High)
}

// rangeOf returns nil for the limits of a module that has none.
func rangeOf[R any, T ~float64](low, high R, convert func(R) T) *Range[T] {
	r := Range[T]{convert(low), convert(high)}
	if r.Low >= r.High {
		return nil
	}
	return &r
}

func optional[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

func moduleOf(page *register.Module) *Module {
	m := &Module{
		Type: page.Type, Form: page.Form, Copper: page.IsCopper(),
		Vendor: register.Text(page.Vendor[:]), Part: register.Text(page.Part[:]),
		Revision: register.Text(page.Revision[:]), Serial: register.Text(page.Serial[:]),
		LengthMetres: optional(page.Metres() > 0, page.Metres()),
	}
	if made, err := time.Parse("060102", string(page.Date[:])); err == nil {
		m.Made = new(made.Format(time.DateOnly))
	}
	if page.Type == register.PassiveCopper {
		return m
	}
	if v := page.Firmware; v != 0 {
		m.Firmware = new(fmt.Sprintf("%d.%d.%d", v>>24, v>>16&0xff, v&0xffff))
	}
	if measures(page, register.MonitorsTemperature, uint16(page.Temperature)) {
		m.Temperature = new(page.Temperature.Celsius())
		m.Limits.Temperature = rangeOf(page.TemperatureLow, page.TemperatureHigh, register.ModuleTemperature.Celsius)
	}
	if measures(page, register.MonitorsVoltage, page.Voltage) {
		m.Voltage = new(register.ModuleVolts(page.Voltage))
		m.Limits.Voltage = rangeOf(page.VoltageLow, page.VoltageHigh, register.ModuleVolts)
	}
	if hasLight(page) {
		m.WavelengthNanometres = optional(page.Wavelength > 0, int(page.Wavelength))
		m.Limits.Receive = rangeOf(page.ReceiveLow, page.ReceiveHigh, page.Power)
		m.Limits.Transmit = rangeOf(page.TransmitLow, page.TransmitHigh, page.Power)
		m.Limits.Bias = rangeOf(page.BiasLow, page.BiasHigh, page.Current)
	}
	return m
}

// measures goes by the readings themselves where the firmware does not say what the module measures.
func measures(page *register.Module, quantity register.Monitors, readings ...uint16) bool {
	if page.Monitors != 0 {
		return page.Monitors&quantity != 0
	}
	return slices.Max(readings) != 0
}

func hasLight(page *register.Module) bool {
	// With nothing but zeros, no light at all cannot be told from 0 dBm.
	powers := slices.Concat(page.Receive[:], page.Transmit[:], []uint16{page.ReceiveHigh, page.TransmitHigh})
	if page.IsCopper() || slices.Max(powers) == 0 {
		return false
	}
	return measures(page, register.MonitorsReceive, page.Receive[:]...) ||
		measures(page, register.MonitorsTransmit, page.Transmit[:]...) ||
		measures(page, register.MonitorsBias, page.Bias[:]...)
}

// lanePair is the lanes of a module on which one lane of a port sends and receives.
type lanePair struct{ transmit, receive int }

// lanesOf returns nil if the map names a lane that no module has.
func lanesOf(lanes register.LaneMap) []lanePair {
	pairs := make([]lanePair, min(int(lanes.Width), register.ModuleLanes))
	for i := range pairs {
		transmit, receive := lanes.Lane(i)
		if max(transmit, receive) >= register.ModuleLanes {
			return nil
		}
		pairs[i] = lanePair{transmit, receive}
	}
	return pairs
}

func lightOf(page *register.Module, pairs []lanePair) []Lane {
	receives := measures(page, register.MonitorsReceive, page.Receive[:]...)
	transmits := measures(page, register.MonitorsTransmit, page.Transmit[:]...)
	biased := measures(page, register.MonitorsBias, page.Bias[:]...)
	lanes := make([]Lane, len(pairs))
	for i, pair := range pairs {
		lanes[i] = Lane{
			Receive:  optional(receives, page.Power(page.Receive[pair.receive])),
			Transmit: optional(transmits, page.Power(page.Transmit[pair.transmit])),
			Bias:     optional(biased, page.Current(page.Bias[pair.transmit])),
		}
	}
	return lanes
}

// flagsOf names the flags of the whole module, and those of the port's own lanes, which count from 1.
func flagsOf(flags register.Flags, pairs []lanePair) *[]string {
	names := []string{}
	add := func(set bool, format string, args ...any) {
		if set {
			names = append(names, fmt.Sprintf(format, args...))
		}
	}
	levels := [...]string{"high alarm", "low alarm", "high warning", "low warning"}
	for i, level := range levels {
		add(flags.Temperature>>i&1 != 0, "temperature %s", level)
		add(flags.Voltage>>i&1 != 0, "voltage %s", level)
	}
	add(flags.ModuleFault, "module firmware fault")
	add(flags.DataPathFault, "data path firmware fault")
	for i, pair := range pairs {
		lane, sends, receives := i+1, uint8(1)<<pair.transmit, uint8(1)<<pair.receive
		add(flags.ReceiveSignalLost&receives != 0, "lane %d receive signal lost", lane)
		add(flags.ReceiveLockLost&receives != 0, "lane %d receive lock lost", lane)
		add(flags.TransmitFault&sends != 0, "lane %d transmit fault", lane)
		add(flags.TransmitSignalLost&sends != 0, "lane %d transmit signal lost", lane)
		add(flags.TransmitLockLost&sends != 0, "lane %d transmit lock lost", lane)
		for j, level := range levels {
			add(flags.Receive[j]&receives != 0, "lane %d receive power %s", lane, level)
			add(flags.Transmit[j]&sends != 0, "lane %d transmit power %s", lane, level)
			add(flags.Bias[j]&sends != 0, "lane %d bias %s", lane, level)
		}
	}
	return &names
}

// LanesOf returns the lanes that a link of so many lanes runs on. The module may have more.
func (m *Module) LanesOf(count int) []Lane { return m.Lanes[:min(len(m.Lanes), count)] }

// Dark is the most that a lane reports if its light is not measured. A lane that a link runs on cannot be so dark.
const Dark register.DBm = -30

// Dimmest returns the least of the powers that lanes report, or nil. It is dark only if all are.
func Dimmest(lanes []Lane, powerOf func(Lane) *register.DBm) (least *register.DBm) {
	for _, lane := range lanes {
		if power := powerOf(lane); power != nil && (least == nil || *least <= Dark || *power > Dark && *power < *least) {
			least = power
		}
	}
	return least
}
