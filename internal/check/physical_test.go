package check

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// The device IDs of switches with one port in a cage, and with two.
const oneInACage, twoInACage = 0xd2f0, 0xd2f2

func (r *rig) setSwitches(device uint16) {
	for _, n := range r.Fabric.Switches() {
		n.Info.DeviceID = device
	}
}

// withRegisters plants sound registers before a fault.
func withRegisters(device uint16, plant func(*rig)) func(*rig) {
	return func(r *rig) {
		r.setSwitches(device)
		fabrictest.PlantRegisters(r.Capture)
		plant(r)
	}
}

var berCode = register.MakeBERCode

func (r *rig) weaken(ports ...*fabric.Port) {
	for _, p := range ports {
		fabrictest.PlantSignal(r.Capture, p, berCode(2, 5), berCode(3, 11))
	}
}

func (r *rig) changeModule(change func(*register.Module), ports ...*fabric.Port) {
	for _, p := range ports {
		fabrictest.ChangePort(r.Capture, p, register.ModuleOf, change)
	}
}

func (r *rig) changeSignal(p *fabric.Port, change func(*register.Statistics)) {
	fabrictest.ChangePort(r.Capture, p, register.StatisticsOf, change)
}

func (r *rig) setting(line string) {
	settings, err := vocabulary().Parse(line, time.Time{})
	if err != nil {
		panic(err)
	}
	r.options.Settings = settings
}

func hot(m *register.Module) { m.Temperature = 85 * 256 }

func TestSignalAndLight(t *testing.T) {
	uplink := func(r *rig) *fabric.Port { return r.Leaves[1].Port(6) }
	single := func(plant func(*rig, *fabric.Port)) func(*rig) {
		return withRegisters(oneInACage, func(r *rig) { plant(r, uplink(r)) })
	}
	const warning = report.Warning
	plantEach(t, []planted{
		{name: "sound", plant: single(func(*rig, *fabric.Port) {})},
		{name: "weak", plant: single(func(r *rig, p *fabric.Port) { r.weaken(p.Peer) }), severity: warning, kind: "weak_signal",
			text: "reseat the cable, starting with cage 2 of spine002"},
		{name: "weak at both ends", plant: single(func(r *rig, p *fabric.Port) { r.weaken(p, p.Peer) }), severity: warning, kind: "weak_signal",
			text: "the other direction is weak too: the effective BER at spine002[2] is 3e-11 over 9 h"},
		{name: "weak because the far end is dim", severity: warning, kind: "weak_signal", plant: single(func(r *rig, p *fabric.Port) {
			r.weaken(p)
			r.changeModule(func(m *register.Module) { m.Transmit[1] = 250 }, p.Peer)
		}), text: "start with cage 2 of spine002 (active cable MFS1S00-H020V, serial MT2303FT00038): it sends only -6.0 dBm on lane 2"},
		{name: "weak below a site's threshold", plant: single(func(r *rig, p *fabric.Port) {
			r.weaken(p)
			r.setting("threshold effective_ber_warning 1e-10")
		})},
		{name: "symbol errors", severity: report.Error, kind: "weak_signal", text: "the symbol BER at leaf002[6] is 2e-12", plant: single(func(r *rig, p *fabric.Port) {
			r.changeSignal(p, func(s *register.Statistics) { s.SymbolBER, s.SymbolErrors = berCode(2, 12), 13_000 })
		})},
		{name: "one error just after a clear", plant: single(func(r *rig, p *fabric.Port) {
			r.changeSignal(p, func(s *register.Statistics) {
				s.Milliseconds, s.EffectiveBER, s.EffectiveErrors = 1000, berCode(5, 12), 1
			})
		})},
		{name: "weak, with errors in the counters", severity: report.Error, kind: "link_errors", plant: single(func(r *rig, p *fabric.Port) {
			r.weaken(p)
			r.raise(func(c *counters) { c.SymbolErrorCounter = 500 }, p)
		}), text: "start with cage 6 of leaf002"},
		{name: "too little light explains a weak signal", severity: warning, kind: "light_out_of_range", plant: single(func(r *rig, p *fabric.Port) {
			r.weaken(p)
			r.changeModule(func(m *register.Module) { m.Receive[3] = 20 }, p)
		}), text: "lane 4 of leaf002[6] receives -17.0 dBm, below the module's limit of -13.3 dBm"},
		{name: "a failing laser", severity: warning, kind: "light_out_of_range", plant: single(func(r *rig, p *fabric.Port) {
			r.changeModule(func(m *register.Module) { m.Receive[3] = 20 }, p)
			r.changeModule(func(m *register.Module) { m.Transmit[3] = 30 }, p.Peer)
		}), text: "the module in cage 2 of spine002 sends too little light"},
		{name: "light within a site's margin", severity: warning, kind: "light_out_of_range", plant: single(func(r *rig, p *fabric.Port) {
			r.changeModule(func(m *register.Module) { m.Receive[0] = 50 }, p)
			r.setting("threshold light_margin 1")
		}), text: "close to the module's limit"},
		{name: "dark lanes of no port", plant: single(func(r *rig, p *fabric.Port) {
			r.changeModule(func(m *register.Module) { clear(m.Receive[4:]) }, p)
		})},
		{name: "a module that does not measure its light", plant: single(func(r *rig, p *fabric.Port) {
			r.changeModule(func(m *register.Module) { clear(m.Receive[:]) }, p)
		})},
		{name: "or only that of one lane", plant: single(func(r *rig, p *fabric.Port) {
			r.changeModule(func(m *register.Module) { clear(m.Receive[1:]) }, p)
		})},
		{name: "copper", plant: single(func(r *rig, p *fabric.Port) {
			r.changeModule(func(m *register.Module) { m.Type, m.Temperature, m.Receive[0] = register.PassiveCopper, 99*256, 1 }, p)
		})},
		{name: "hot", plant: single(func(r *rig, p *fabric.Port) { r.changeModule(hot, p) }), severity: warning, kind: "module_temperature",
			text: "the module in cage 6 of leaf002 is at 85 C, above the module's limit of 80 C"},
	})
}

func TestPortsOfOneModuleAreOneFinding(t *testing.T) {
	twins := func(plant func(r *rig, a, b *fabric.Port)) func(*rig) {
		return withRegisters(twoInACage, func(r *rig) { plant(r, r.Leaves[1].Port(5), r.Leaves[1].Port(6)) })
	}
	const warning = report.Warning
	plantEach(t, []planted{
		{name: "hot", plant: twins(func(r *rig, a, b *fabric.Port) { r.changeModule(hot, a, b) }), severity: warning, kind: "module_temperature",
			text: "leaf002[5,6]: the module in cage 3 of leaf002 is at 85 C"},
		{name: "weak", plant: twins(func(r *rig, a, b *fabric.Port) { r.weaken(a, b) }), severity: warning, kind: "weak_signal",
			text: "start with cage 3 of leaf002 (transceiver MMA4Z00-NS, serial MT2303FT"},
		{name: "weak at the two far ends", plant: twins(func(r *rig, a, b *fabric.Port) { r.weaken(a.Peer, b.Peer) }), severity: warning,
			kind: "weak_signal", text: "clean and reseat the module in cage 3 of leaf002"},
		{name: "different faults", severity: report.Error, kind: "link_errors", plant: twins(func(r *rig, a, b *fabric.Port) {
			r.weaken(a)
			r.raise(func(c *counters) { c.SymbolErrorCounter = 500 }, b)
		}), text: "both links of the module in cage 3 have faults"},
		{name: "two uplinks of one switch", severity: warning, kind: "missing_uplinks", plant: twins(func(r *rig, a, b *fabric.Port) {
			r.Unplug(a)
			r.Unplug(b)
		}), text: "all ports of one module are down: leaf002[5,6] (cage 3)"},
		{name: "the uplinks of two switches", severity: warning, kind: "missing_uplinks", plant: twins(func(r *rig, _, _ *fabric.Port) {
			r.Unplug(r.Spines[1].Port(3))
			r.Unplug(r.Spines[1].Port(4))
		}), text: "spine002[3,4]: both links of the module in cage 2 are down"},
	})

	r := newRig(32)
	withRegisters(twoInACage, func(r *rig) { r.weaken(r.Leaves[1].Port(6), r.Leaves[1].Port(7)) })(r)
	if got := r.check(t); len(got.Findings) != 2 {
		t.Errorf("neighbours in two cages:\n%s", textOf(got))
	}
	r = newRig(32)
	twins(func(r *rig, a, b *fabric.Port) { r.changeModule(hot, a.Peer, b.Peer) })(r)
	if got := r.check(t); len(got.Findings) != 2 {
		t.Errorf("a cool module with two hot ones at its far ends:\n%s", textOf(got))
	}
}

func TestChassis(t *testing.T) {
	leaf := func(plant func(*rig, *fabric.Node)) func(*rig) {
		return withRegisters(oneInACage, func(r *rig) { plant(r, r.Leaves[1]) })
	}
	heat := func(r *rig, n *fabric.Node, celsius register.SensorTemperature) {
		fabrictest.ChangeNode(r.Capture, n, register.ChipSensor(), func(s *register.Sensor) { s.Now = celsius * 8 })
	}
	slowFan := func(r *rig, n *fabric.Node) {
		fabrictest.ChangeNode(r.Capture, n, register.FanFaultsOf(), func(f *register.FanFaults) { f.TooSlow = 1<<11 | 1<<15 }) // it has no fan 15
	}
	const warning = report.Warning
	plantEach(t, []planted{
		{name: "a slow fan", plant: leaf(slowFan), severity: warning, kind: "fan_failed", text: "leaf002: fan 11 of its 12 has failed"},
		{name: "a fan that stands still", severity: warning, kind: "fan_failed", text: "fan 3 turns at 0 rpm", plant: leaf(func(r *rig, n *fabric.Node) {
			fabrictest.ChangeNode(r.Capture, n, register.FanSpeedOf(3), func(s *register.FanSpeed) { s.RPM = 0 })
		})},
		{name: "hot", plant: leaf(func(r *rig, n *fabric.Node) { heat(r, n, 106) }), severity: warning, kind: "switch_hot",
			text: "the switch is MQM8700-HS2F, serial MT2301X"},
		{name: "hot by a site's limit", severity: warning, kind: "switch_hot", text: "the limit is 90 C", plant: leaf(func(r *rig, n *fabric.Node) {
			heat(r, n, 95)
			r.setting("threshold switch_temperature 90")
		})},
		{name: "hot because of a fan", severity: warning, kind: "fan_failed", text: "also: its chip is at 106 C", plant: leaf(func(r *rig, n *fabric.Node) {
			heat(r, n, 106)
			slowFan(r, n)
		})},
		{name: "a supply", severity: report.Info, kind: "supply_fault", text: "supply 2 (no output)", plant: leaf(func(r *rig, n *fabric.Node) {
			fabrictest.ChangeNode(r.Capture, n, register.SuppliesOf(), func(s *register.Supplies) { s.Slots[1].Output = 0 })
		})},
		{name: "cooled by water and fed by its rack", plant: leaf(func(r *rig, n *fabric.Node) {
			fabrictest.Plant(r.Capture, n.Port(0), register.FansOf(), register.Fans{})
			fabrictest.Plant(r.Capture, n.Port(0), register.SuppliesOf(), register.Supplies{})
			fabrictest.Plant(r.Capture, n.Port(0), register.ChipSensor(), register.Sensor{Now: 66 * 8, Highest: 110 * 8, Limit: 105 * 8})
		})},
	})
}

func TestPhysicalCoverage(t *testing.T) {
	for name, c := range map[string]struct {
		plant   func(*rig)
		verdict report.Verdict
		text    string
	}{
		"no registers": {func(*rig) {}, report.Healthy, "the file holds no registers"},
		"not asked for": {withRegisters(oneInACage, func(r *rig) {
			r.weaken(r.Leaves[1].Port(6))
			r.scope.NoPhysical = true
		}), report.Healthy, "physical layer: it was not asked for"},
		"a model does not answer": {withRegisters(oneInACage, func(r *rig) {
			for _, n := range r.Hosts {
				fabrictest.Fail(r.Capture, n.Port(1), register.GeneralOf(), 0)
			}
		}), report.Healthy, "physical layer: not read on 32 nodes, because this model does not answer"},
		"a port refuses": {withRegisters(oneInACage, func(r *rig) {
			p := r.Leaves[1].Port(6)
			fabrictest.Fail(r.Capture, p, register.StatisticsOf(fabrictest.LocalPort(p)), mad.StatusBadField)
		}), report.Unsure, "127 of 128 ports read"},
	} {
		r := newRig(32)
		c.plant(r)
		if got := r.check(t); got.Verdict != c.verdict || len(got.Findings) > 0 || !strings.Contains(textOf(got), c.text) {
			t.Errorf("%s:\n%s", name, textOf(got))
		}
	}
}

// The ports of one production NDR fabric by decade of BER, with a tenth of those below 1e-12 effective and 1e-6 raw.
func TestRealSpreadOfBERs(t *testing.T) {
	effective := map[uint8]int{15: 1470, 14: 55, 13: 44, 12: 24, 11: 9, 10: 2, 9: 2, 8: 2}
	raw := map[uint8]int{15: 6, 12: 13, 11: 70, 10: 680, 9: 1139, 8: 1069, 7: 75, 6: 82, 5: 22, 4: 6}
	random := rand.New(rand.NewPCG(1, 1))
	r := &rig{Tree: fabrictest.FatTree(fabrictest.Options{Hosts: 800, Radix: 40, Samples: 2}), staleRoutes: true}
	fabrictest.PlantRegisters(r.Capture)
	weak := map[*fabric.Port]bool{}
	spread := func(decades map[uint8]int, weakFrom uint8, set func(*register.Statistics, register.BERCode)) {
		ports := r.Fabric.CabledPorts()
		random.Shuffle(len(ports), func(i, j int) { ports[i], ports[j] = ports[j], ports[i] })
		for exponent := range uint8(16) {
			for _, p := range ports[:decades[exponent]] {
				r.changeSignal(p, func(s *register.Statistics) { set(s, berCode(uint8(1+random.IntN(9)), exponent)) })
				weak[p] = weak[p] || exponent <= weakFrom
			}
			ports = ports[decades[exponent]:]
		}
	}
	spread(effective, 12, func(s *register.Statistics, ber register.BERCode) { s.EffectiveBER = ber })
	spread(raw, 4, func(s *register.Statistics, ber register.BERCode) { s.RawBER = ber })

	idOf := func(p *fabric.Port) [2]uint64 { return [2]uint64{uint64(p.Node.GUID()), uint64(p.Number)} }
	var want, got [][2]uint64
	for a, b := range r.Fabric.Links() {
		if weak[a] || weak[b] {
			want = append(want, idOf(a), idOf(b))
		}
	}
	found := r.check(t)
	for _, f := range lists.Filter(found.Findings, (*report.Finding).IsFault) {
		got = append(got, lists.Map(f.Where(), idOf)...)
	}
	same := len(got) == len(want) && lists.All(want, func(id [2]uint64) bool { return slices.Contains(got, id) })
	if !same || len(want) < 2*39 || len(want) > 2*45 {
		t.Errorf("%d links are weak:\n%s", len(want)/2, textOf(found))
	}
}
