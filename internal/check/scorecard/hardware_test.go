package scorecard

import (
	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
)

func weakSignal(t *trial) *fault {
	cable, effective := t.take(one(t, t.free(t.HostCables, t.Trunks)...)), register.MakeBERCode(uint8(t.between(1, 9)), uint8(t.between(8, 11)))
	ports := t.eitherEnd(cable)
	t.afterRegisters = append(t.afterRegisters, func() {
		for _, p := range ports {
			fabrictest.PlantSignal(t.Capture, p, register.MakeBERCode(2, 5), effective)
		}
	})
	return newFault("weak_signal").on(cable...)
}

// changeModule plants a fault in the optics at one end of a cable between switches.
func (t *trial) changeModule(kind string, change func(*register.Module)) *fault {
	cable := t.trunk()
	ports := t.eitherEnd(cable)
	t.afterRegisters = append(t.afterRegisters, func() {
		for _, p := range ports {
			fabrictest.ChangePort(t.Capture, p, register.ModuleOf, change)
		}
	})
	return newFault(kind).on(cable...)
}

func dimLight(t *trial) *fault {
	power := uint16(t.between(5, 40)) // the limit is 47
	return t.changeModule("light_out_of_range", func(m *register.Module) {
		for lane := range m.Receive {
			m.Receive[lane] = power
		}
	})
}

func hotModule(t *trial) *fault {
	const degree = 256
	celsius := register.ModuleTemperature(t.between(81, 95))
	return t.changeModule("module_temperature", func(m *register.Module) { m.Temperature = celsius * degree })
}

// changeChassis plants a fault in a whole switch.
func (t *trial) changeChassis(kind string, change func(*fabric.Node)) *fault {
	chips := t.wholeSwitch(t.Leaves, t.Spines)
	if chips == nil {
		return nil
	}
	t.afterRegisters = append(t.afterRegisters, func() {
		for _, chip := range chips {
			change(chip)
		}
	})
	return newFault(kind).at(chips...)
}

func failedFan(t *trial) *fault {
	fan := t.between(1, 12)
	return t.changeChassis("fan_failed", func(n *fabric.Node) {
		fabrictest.ChangeNode(t.Capture, n, register.FanFaultsOf(), func(f *register.FanFaults) { f.TooSlow = 1 << fan })
	})
}

func hotSwitch(t *trial) *fault {
	const degree = 8
	celsius := register.SensorTemperature(t.between(106, 115))
	return t.changeChassis("switch_hot", func(n *fabric.Node) {
		fabrictest.ChangeNode(t.Capture, n, register.ChipSensor(), func(s *register.Sensor) { s.Now = celsius * degree })
	})
}

func failedSupply(t *trial) *fault {
	slot := t.IntN(2)
	f := t.changeChassis("supply_fault", func(n *fabric.Node) {
		fabrictest.ChangeNode(t.Capture, n, register.SuppliesOf(), func(s *register.Supplies) { s.Slots[slot].Output = 0 })
	})
	if f == nil {
		return nil
	}
	return f.note()
}
