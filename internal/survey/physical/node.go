package physical

import (
	"time"

	"ibkit/internal/attr/mlnx"
	"ibkit/internal/attr/register"
)

// Node is the hardware of a switch or an adapter. Its texts are printable ASCII.
type Node struct {
	PSID     string
	Firmware string // such as "31.2012.1010"
	Uptime   time.Duration

	Product     *Product
	Temperature *Temperature
	// Fans and Supplies are nil if they were not read, as on an adapter. They are empty on a switch that has none.
	Fans     *[]Fan
	Supplies *[]Supply

	chip   uint16
	labels panel
}

// Product is what is printed on a device's label.
type Product struct {
	// Name is the name of the product.
	Name string
	// Part is the part number.
	Part string
	// Revision is the revision of the part.
	Revision string
	// Serial is the serial number.
	Serial string
}

// Temperature is that of the chip.
type Temperature struct {
	// Now is the current temperature, in degrees Celsius.
	Now register.Celsius
	// Highest is the highest temperature that the chip has recorded, in degrees Celsius, or nil if it is not known.
	Highest *register.Celsius
	// Limit is the temperature at which the firmware warns, in degrees Celsius, or nil if it is not known.
	Limit *register.Celsius
}

// Fan is one tachometer. A fan unit often has two.
type Fan struct {
	// Number is the number of the fan. A fan unit often holds two fans.
	Number int
	// RPM is the speed in revolutions per minute, or nil if it was not read.
	RPM *int
	// TooSlow is true if the firmware reports that the fan is too slow. It is nil if that was not read.
	TooSlow *bool
	// TooFast is true if the firmware reports that the fan is too fast. It is nil if that was not read.
	TooFast *bool
}

// Failed reports whether the fan stands still, or is too slow for the firmware.
func (f Fan) Failed() bool { return f.RPM != nil && *f.RPM == 0 || f.TooSlow != nil && *f.TooSlow }

// Supply is a slot for a power supply.
type Supply struct {
	// Number is the number of the slot, starting at 1.
	Number int
	// Present is true if a power supply seems to be in the slot. NVIDIA does not document this state, so it may be read wrongly.
	Present bool
	// OutputGood is true if the output seems to work. NVIDIA does not document this state, so it may be read wrongly.
	OutputGood bool
	// FanGood is true if the supply's fan seems to work. NVIDIA does not document this state, so it may be read wrongly.
	FanGood bool
	// Watts is the power that the supply reports, in watts.
	Watts int
	// Part is the part number.
	Part string
	// Serial is the serial number.
	Serial string
}

// Fault says what seems wrong with the supply, or is "".
func (s Supply) Fault() string {
	switch {
	case !s.Present:
		return "absent"
	case !s.OutputGood:
		return "no output"
	case !s.FanGood:
		return "fan fault"
	}
	return ""
}

func nodeOf(general register.General) *Node {
	return &Node{
		PSID: register.Text(general.PSID[:]), Firmware: mlnx.Version(general.Firmware).Release(),
		Uptime: time.Duration(general.Uptime) * time.Second, chip: general.Chip,
	}
}

func productOf(p register.Product) *Product {
	product := Product{
		Name: register.Text(p.Name[:]), Part: register.Text(p.Part[:]),
		Revision: register.Text(p.Revision[:]), Serial: register.Text(p.Serial[:]),
	}
	return optional(product != Product{}, product)
}

func temperatureOf(s register.Sensor) *Temperature {
	return optional(s != register.Sensor{}, Temperature{
		Now:     s.Now.Celsius(),
		Highest: optional(s.Highest != 0, s.Highest.Celsius()),
		Limit:   optional(s.Limit.Celsius() > 0, s.Limit.Celsius()),
	})
}

func fansOf(fitted register.FanSet) []Fan {
	fans := []Fan{}
	for number := range register.MostFans {
		if fitted.Has(number) {
			fans = append(fans, Fan{Number: number})
		}
	}
	return fans
}

// suppliesOf lists no slot for a switch that is fed by its rack, and otherwise both.
func suppliesOf(all register.Supplies) *[]Supply {
	supplies := []Supply{}
	if all == (register.Supplies{}) {
		return &supplies
	}
	for i, s := range all.Slots {
		supplies = append(supplies, Supply{
			Number: i + 1, Present: s.Presence == register.SupplyPresent,
			OutputGood: s.Output == register.SupplyOutputGood, FanGood: s.Fan == register.SupplyFanGood,
			Watts: int(s.Watts), Part: register.Text(s.Part[:]), Serial: register.Text(s.Serial[:]),
		})
	}
	return &supplies
}
