package fabrictest

import (
	"fmt"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/attr/register"
	"ibkit/internal/offline/replay"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// SinceClear is the time that the planted statistics cover, and the uptime of every node.
const SinceClear = 9 * time.Hour

// PlantRegisters gives every node the access registers of sound hardware. A host has passive copper, and switches are
// joined by active optical cables, both with one serial at both ends. A cage with two ports holds one transceiver.
// Call it once the cabling and the device IDs are final, then plant faults with [ChangePort] and [ChangeNode].
//
//	fabrictest.PlantRegisters(tree.Capture)
//	fabrictest.ChangePort(tree.Capture, p, register.StatisticsOf, func(s *register.Statistics) {
//		s.EffectiveBER = register.MakeBERCode(3, 11)
//	})
func PlantRegisters(c *replay.Capture) {
	serials := map[*fabric.Port]int{}
	for a, b := range c.Fabric.Links() {
		serials[a] = len(serials)/2 + 1
		serials[b] = serials[a]
	}
	for i, n := range c.Fabric.Nodes {
		if n.IsAggregationNode() {
			continue
		}
		for p := range n.Ports() {
			if p.Base() == p {
				plantHardware(c, p, i+1)
			}
			if physical.HasSocket(p) {
				plantPort(c, p, i+1, serials[p])
			}
		}
	}
}

// LocalPort returns the planted local port of p. A switch counts them backwards, so that a reader cannot guess.
func LocalPort(p *fabric.Port) register.LocalPort {
	if !p.Node.IsSwitch() {
		return register.AdapterPort
	}
	return register.LocalPort(p.Node.Info.NumPorts + 1 - p.Number)
}

func keyOf[T any](p *fabric.Port, q register.Query[T]) replay.Key {
	request := q.Request(umad.Address{})
	return replay.KeyOf(p, request.Kind, request.Modifier, request.Data, 0)
}

// Plant makes the node of p answer a query with value.
func Plant[T any](c *replay.Capture, p *fabric.Port, q register.Query[T], value T) {
	c.Put(p.Node, keyOf(p, q), replay.Answer{Data: q.Reply(value)})
}

// Fail makes the node of p refuse a query with a status or, if that is 0, ignore it.
func Fail[T any](c *replay.Capture, p *fabric.Port, q register.Query[T], status mad.Status) {
	c.Put(p.Node, keyOf(p, q), replay.Answer{Status: status, Silent: status == 0})
}

func change[T any](c *replay.Capture, p *fabric.Port, q register.Query[T], edit func(*T)) {
	held, _ := c.Get(p.Node, keyOf(p, q))
	data := make([]byte, mad.PacketSize)
	copy(data, held.Data)
	value, _ := q.Decode(data) // data is long enough
	edit(&value)
	Plant(c, p, q, value)
}

// ChangePort edits one register of a port.
func ChangePort[T any](c *replay.Capture, p *fabric.Port, query func(register.LocalPort) register.Query[T], edit func(*T)) {
	change(c, p, query(LocalPort(p)), edit)
}

// ChangeNode edits one register of a node.
func ChangeNode[T any](c *replay.Capture, n *fabric.Node, q register.Query[T], edit func(*T)) {
	for p := range n.Ports() {
		if p.Base() == p {
			change(c, p, q, edit)
		}
	}
}

// SetText fills a text field of a register.
func SetText(field []byte, text string) { clear(field[copy(field, text):]) }

// PlantedFirmware returns the firmware that the registers of n tell of.
func PlantedFirmware(n *fabric.Node) mlnx.Firmware {
	if n.IsSwitch() {
		return mlnx.Firmware{Board: "MT_0000000062", Version: mlnx.Version{27, 2012, 1010}}
	}
	return mlnx.Firmware{Board: "MT_0000000223", Version: mlnx.Version{20, 39, 1002}}
}

func plantHardware(c *replay.Capture, p *fabric.Port, number int) {
	const eighths = 8
	firmware := PlantedFirmware(p.Node)
	general := register.General{Uptime: uint32(SinceClear.Seconds()), Firmware: firmware.Version}
	part, name := "MCX653105A-HDAT", "ConnectX-6 VPI adapter card"
	if p.Node.IsSwitch() {
		part, name = "MQM8700-HS2F", "Quantum HDR switch"
	}
	SetText(general.PSID[:], firmware.Board)
	var product register.Product
	SetText(product.Serial[:], fmt.Sprintf("MT2301X%05d", number))
	SetText(product.Part[:], part)
	SetText(product.Revision[:], "A4")
	SetText(product.Name[:], name)
	now := register.SensorTemperature(50+number%9) * eighths
	Plant(c, p, register.GeneralOf(), general)
	Plant(c, p, register.ProductOf(), product)
	Plant(c, p, register.ChipSensor(), register.Sensor{Now: now, Highest: now + 6*eighths, Limit: 105 * eighths})
	if p.Node.IsSwitch() {
		plantChassis(c, p, number)
	}
}

func plantChassis(c *replay.Capture, p *fabric.Port, number int) {
	const fans = 12
	Plant(c, p, register.FansOf(), register.Fans{Fitted: (1<<fans - 1) << 1})
	Plant(c, p, register.FanFaultsOf(), register.FanFaults{})
	for fan := 1; fan <= fans; fan++ {
		Plant(c, p, register.FanSpeedOf(fan), register.FanSpeed{RPM: uint16(5400 + fan%2*700 + (number+fan)%7*20)})
	}
	var supplies register.Supplies
	for i := range supplies.Slots {
		s := &supplies.Slots[i]
		s.Presence, s.Output, s.Fan = register.SupplyPresent, register.SupplyOutputGood, register.SupplyFanGood
		s.Watts = uint16(170 + 11*i + number%10)
		SetText(s.Serial[:], fmt.Sprintf("MT2301P%04d%d", number, i+1))
		SetText(s.Part[:], "MTEF-PSF-AC-C")
	}
	Plant(c, p, register.SuppliesOf(), supplies)
	// A reader may ask for a few local ports past the last.
	for past := range 4 {
		Fail(c, p, register.PortMapOf(register.LocalPort(int(p.Node.Info.NumPorts)+1+past)), mad.StatusBadField)
	}
}

func plantPort(c *replay.Capture, p *fabric.Port, node, cable int) {
	const unplugged = 1024
	local := LocalPort(p)
	if p.Node.IsSwitch() {
		Plant(c, p, register.PortMapOf(local), register.PortMap{Port: uint16(p.Number)})
		Plant(c, p, register.PanelLabelOf(local), register.PanelLabel{Cage: uint16(p.Number+1) / 2, Half: uint8(2 - p.Number%2)})
	}
	Plant(c, p, register.LinkDownOf(local), register.LinkDown{})
	Plant(c, p, register.LinkEventsOf(local), register.LinkEvents{})
	if !p.Up() {
		advice := register.Troubleshooting{Code: unplugged}
		SetText(advice.Message[:], "Cable is unplugged")
		Plant(c, p, register.TroubleshootingOf(local), advice)
		Plant(c, p, register.OperationOf(local), register.Operation{State: register.PhyPolling})
		Plant(c, p, register.ModuleOf(local), register.Module{Type: register.Unplugged})
		return
	}
	const withRetransmission = 12
	Plant(c, p, register.TroubleshootingOf(local), register.Troubleshooting{})
	Plant(c, p, register.OperationOf(local), register.Operation{State: register.PhyActive, FEC: withRetransmission})
	Plant(c, p, register.FlagsOf(local), register.Flags{})
	PlantSignal(c, p, register.MakeBERCode(uint8(1+(node+int(p.Number))%9), uint8(8+(node*7+int(p.Number))%3)), register.NoErrors)
	plantModule(c, p, node, cable)
}

// PlantSignal gives a port a raw and an effective BER, with the counts and the histogram that go with them.
func PlantSignal(c *replay.Capture, p *fabric.Port, raw, effective register.BERCode) {
	const codewordBits, corrects = 5440, 15
	bits := p.Link().DataGbps() * 1e9 * SinceClear.Seconds()
	rawBER, effectiveBER := float64(*raw.BER()), float64(*effective.BER())
	s := register.Statistics{
		Milliseconds: uint64(SinceClear.Milliseconds()), ReceivedBits: uint64(bits), CorrectedBits: uint64(bits * rawBER),
		RawBER: raw, EffectiveBER: effective, SymbolBER: register.NoErrors, EffectiveErrors: uint64(bits * effectiveBER),
	}
	lanes := min(p.Link().Width.Lanes(), register.ModuleLanes)
	for lane := range lanes {
		s.RawErrors[lane] = s.CorrectedBits / uint64(lanes)
	}
	bins, histogram := register.Bins{Code: 1, Count: corrects + 1}, register.Histogram{}
	falls := 0.002 // from one bin to the next
	if effectiveBER > 0 {
		falls = 0.35
	}
	count := bits * rawBER * (1 - falls) * (1 - falls)
	histogram.Codewords[0] = uint64(max(bits/codewordBits-count/(1-falls), 0))
	for i := 1; i <= corrects; i++ {
		bins.Ranges[i], histogram.Codewords[i] = uint32(i<<16|i), uint64(count)
		count *= falls
	}
	local := LocalPort(p)
	Plant(c, p, register.StatisticsOf(local), s)
	Plant(c, p, register.BinsOf(local), bins)
	Plant(c, p, register.HistogramOf(local), histogram)
}

func plantModule(c *replay.Capture, p *fabric.Port, node, cable int) {
	const lanes, passive = 4, 0xa0
	m := register.Module{Type: register.PassiveCopper, Technology: passive, Length: 2}
	part, serial := "MCP1650-H002E26", fmt.Sprintf("MT2302VS%05d", cable)
	if cable == 0 { // the far end is not known
		serial = fmt.Sprintf("MT2302VU%03d%02d", node, p.Number)
	}
	label, firstLane := new(physical.Reading).Label(p), 0
	switch {
	case label.Half > 0:
		m = optics(node + label.Cage)
		m.Type, m.Form, m.Length = register.Transceiver, register.OSFP, 0
		part, serial, firstLane = "MMA4Z00-NS", fmt.Sprintf("MT2303FT%03d%02d", node, label.Cage), (label.Half-1)*lanes
	case p.Peer != nil && p.Node.IsSwitch() && p.Peer.Node.IsSwitch():
		m = optics(node + int(p.Number))
		part, serial = "MFS1S00-H020V", fmt.Sprintf("MT2303FT%05d", cable)
	}
	SetText(m.Vendor[:], "Mellanox")
	SetText(m.Part[:], part)
	SetText(m.Serial[:], serial)
	SetText(m.Revision[:], "A3")
	SetText(m.Date[:], "230116")
	laneMap := register.LaneMap{Width: lanes}
	for lane := range lanes {
		laneMap.Lanes[lane] = uint32(firstLane+lane) << 16
	}
	Plant(c, p, register.ModuleOf(LocalPort(p)), m)
	Plant(c, p, register.LaneMapOf(LocalPort(p)), laneMap)
}

// optics returns a sound active optical cable, whose readings vary a little with seed.
func optics(seed int) register.Module {
	const degree, all = 256, 0x1f
	m := register.Module{
		Type: register.ActiveCable, Length: 20, Firmware: 38<<24 | 100<<16 | 121, Wavelength: 850, Monitors: all,
		Temperature: register.ModuleTemperature(44+seed%11) * degree, TemperatureHigh: 80 * degree, TemperatureLow: 0x10000 - 10*degree,
		Voltage: uint16(32_700 + seed%5*80), VoltageHigh: 35_000, VoltageLow: 31_000,
		ReceiveHigh: 3467, ReceiveLow: 47, TransmitHigh: 3467, TransmitLow: 112, BiasHigh: 4250, BiasLow: 2750,
	}
	for lane := range register.ModuleLanes {
		spread := uint16((seed*5 + lane*3) % 13)
		m.Receive[lane], m.Transmit[lane], m.Bias[lane] = 880+spread*17, 1090+spread*11, 3690+spread*9
	}
	return m
}
