package register

// General is MGIR.
type General struct {
	Chip     uint16    `mad:"80,16"`  // the same in every maker's product
	Uptime   uint32    `mad:"224,32"` // in seconds
	PSID     [16]byte  `mad:"384,128"`
	Firmware [3]uint32 `mad:"544,96"`
}

// GeneralOf asks a chip for its firmware. Every chip that has registers has this one.
func GeneralOf() Query[General] { return Query[General]{id: MGIR} }

// Product is MSGI.
type Product struct {
	Serial   [24]byte `mad:"0,192"`
	Part     [20]byte `mad:"256,160"`
	Revision [4]byte  `mad:"448,32"`
	Name     [64]byte `mad:"512,512"`
}

// ProductOf asks for what is printed on a device's label.
func ProductOf() Query[Product] { return Query[Product]{id: MSGI} }

// Sensor is MTMP.
type Sensor struct {
	Now     SensorTemperature `mad:"48,16"`
	Highest SensorTemperature `mad:"80,16"`
	Limit   SensorTemperature `mad:"112,16"`
}

// ChipSensor asks for the temperature of the chip itself.
func ChipSensor() Query[Sensor] { return Query[Sensor]{id: MTMP} }

// FanSet has bit n set for tachometer n.
type FanSet uint16

// MostFans is how many tachometers a FanSet can hold.
const MostFans = 16

// Has reports whether a tachometer is in the set.
func (s FanSet) Has(tachometer int) bool { return s>>tachometer&1 != 0 }

// Fans is MFCR.
type Fans struct {
	Fitted FanSet `mad:"32,16"`
}

// FansOf asks which fans a switch has.
func FansOf() Query[Fans] { return Query[Fans]{id: MFCR} }

// FanSpeed is MFSM.
type FanSpeed struct {
	RPM uint16 `mad:"48,16"`
}

// FanSpeedOf asks how fast a fan turns.
func FanSpeedOf(tachometer int) Query[FanSpeed] {
	return Query[FanSpeed]{id: MFSM, index: uint64(tachometer%MostFans) << 56}
}

// FanFaults is FORE.
type FanFaults struct {
	TooSlow FanSet `mad:"0,16"`
	TooFast FanSet `mad:"32,16"`
}

// FanFaultsOf asks which fans are outside the firmware's limits.
func FanFaultsOf() Query[FanFaults] { return Query[FanFaults]{id: FORE} }

// Supplies is MSPS.
type Supplies struct {
	Slots [2]Supply `mad:"0,1280"`
}

// Supply is one power supply. NVIDIA does not describe it: the meanings are guessed from healthy switches.
type Supply struct {
	Presence uint8    `mad:"0,4"`
	Output   uint8    `mad:"24,4"`
	Fan      uint8    `mad:"60,4"`
	Watts    uint16   `mad:"80,16"`
	Serial   [24]byte `mad:"128,192"`
	Part     [20]byte `mad:"384,160"`
}

// The values that a healthy supply shows.
const (
	SupplyPresent    = 5
	SupplyOutputGood = 1
	SupplyFanGood    = 2
)

// SuppliesOf asks for a switch's power supplies. One that has none answers with zeros.
func SuppliesOf() Query[Supplies] { return Query[Supplies]{id: MSPS} }
