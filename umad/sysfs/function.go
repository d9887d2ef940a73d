package sysfs

import (
	"strings"

	"ibkit/umad/mad"
)

// Virtual reports whether the device is a virtual function or a subfunction of an adapter. A virtual machine cannot tell.
func (d Device) Virtual() bool { return d.Has("device/physfn") || d.Has("device/sfnum") }

// MayManageNVSwitches reports whether the port is like those through which a DGX or HGX B200 manages its NVSwitches:
// 100 Gb/s at most, on a ConnectX-7 or later.
func (p Port) MayManageNVSwitches() bool {
	const nvSwitchGbps, connectX7 = 100, "MT4129"
	if chip, _ := p.Device.Text("hca_type"); len(chip) == len(connectX7) && chip < connectX7 {
		return false
	}
	if rate, err := p.Rate(); err != nil || rate.Gbps <= nvSwitchGbps {
		return true
	}
	state, _ := p.State()
	return state == mad.PortDown // so its rate means nothing
}

// ManagesNVSwitches reads the adapter's product data, which is slow. It is false for a user who may not read them.
func (p Port) ManagesNVSwitches() bool {
	if !p.MayManageNVSwitches() {
		return false
	}
	data, _ := p.Device.Text("device/vpd")
	return strings.Contains(data, "SMDL=SW_MNG")
}
