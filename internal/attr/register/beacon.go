package register

import (
	"ibkit/internal/attr/mlnx"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Beacon is MLCR, which makes a port's LED blink.
type Beacon struct {
	Port LocalPort `mad:"8,8"`
	// Operation, and the two bits after it, are written back as they were read.
	Operation    uint8  `mad:"16,4"`
	HasOperation bool   `mad:"26,1"`
	HasOwnLED    bool   `mad:"27,1"` // the port's LED can blink without the switch's own
	LED          uint8  `mad:"28,4"`
	Seconds      uint16 `mad:"48,16"` // 0 stops it
	Remaining    uint16 `mad:"80,16"`
}

// BeaconOf asks for the state of a port's LED.
func BeaconOf(p LocalPort) Query[Beacon] { return Query[Beacon]{id: MLCR, index: p.index()} }

// beaconWrite is attribute 0xFF52, the only one that writes a register: a key, two headers, and the register.
type beaconWrite struct {
	OperationHeader uint16    `mad:"64,16"`
	Register        ID        `mad:"96,16"`
	Status          uint8     `mad:"81,7"`
	Method          uint8     `mad:"112,8"`
	Class           mad.Class `mad:"120,8"`
	RegisterHeader  uint16    `mad:"192,16"`
	Beacon          Beacon    `mad:"224,96"`
}

// Blink returns the Set that makes the LED of port p blink, given its state b.
func (b Beacon) Blink(to umad.Address, p LocalPort, seconds uint16) umad.Request {
	const operationHeader, registerHeader, write, portLED = 0x0804, 0x1804, 2, 2
	b.Port, b.Seconds, b.LED = p, seconds, 0
	if b.HasOwnLED {
		b.LED = portLED
	}
	data := mad.Encode(beaconWrite{
		OperationHeader: operationHeader, Register: MLCR, Method: write, Class: mlnx.Class, RegisterHeader: registerHeader, Beacon: b,
	})
	kind := mad.Kind{Class: mlnx.Class, ID: 0xff52}
	return umad.Request{To: to, Kind: kind, Name: "register MLCR", Method: mad.MethodSet, Data: data, Attempts: 1}
}

// WriteStatus returns the firmware's verdict in the reply to [Beacon.Blink]. Zero is success.
func WriteStatus(attribute []byte) (uint8, error) {
	reply, err := mad.Decode[beaconWrite](attribute)
	return reply.Status, err
}
