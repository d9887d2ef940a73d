package fabrictest

import (
	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// firmwareField is where the chips of a Tree have their version in GeneralInfo.
type firmwareField struct {
	Version mlnx.Version `mad:"608,96"`
}

// SetFirmware makes a node tell its firmware in Mellanox's vendor class.
func (t *Tree) SetFirmware(n *fabric.Node, firmware mlnx.Firmware) {
	info := mlnx.GeneralInfo{DeviceID: n.Info.DeviceID}
	copy(info.PSID[:], firmware.Board)
	for p := range n.Ports() {
		if p.Base() != p {
			continue
		}
		data := make([]byte, mad.PacketSize-mlnx.Class.DataOffset())
		mad.Patch(data, &info)
		mad.Patch(data, &firmwareField{firmware.Version})
		t.Put(n, replay.KeyOf(p, info.Kind(), 0, data, 0), replay.Answer{Data: data})
	}
}
