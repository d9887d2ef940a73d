package physical

import (
	"fmt"
	"time"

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
	Name, Part, Revision, Serial string
}

// Temperature is that of the chip.
type Temperature struct {
	Now     register.Celsius
	Highest *register.Celsius
	// Limit is where the firmware warns.
	Limit *register.Celsius
}

// Fan is one tachometer. A fan unit often has two.
type Fan struct {
	Number int
	RPM    *int
	// TooSlow and TooFast are the firmware's verdict.
	TooSlow, TooFast *bool
}

// Failed reports whether the fan stands still, or is too slow for the firmware.
func (f Fan) Failed() bool { return f.RPM != nil && *f.RPM == 0 || f.TooSlow != nil && *f.TooSlow }

// Supply is a slot for a power supply. NVIDIA does not describe its register, so the three states are guesses.
type Supply struct {
	Number                       int // from 1
	Present, OutputGood, FanGood bool
	Watts                        int
	Part, Serial                 string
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
	v := general.Firmware
	return &Node{
		PSID: register.Text(general.PSID[:]), Firmware: fmt.Sprintf("%d.%d.%04d", v[0], v[1], v[2]),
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
