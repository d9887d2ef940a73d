package local

import (
	"cmp"

	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// adapter is what the ports of one RDMA device share. Not every driver tells all of it.
type adapter struct {
	name    string
	ports   int
	model   string
	guid    *mad.GUID
	card    mad.GUID // of all the devices on its board; 0 if it is not known
	virtual bool
	address sysfs.PCIAddress
	path    []sysfs.PCIeHop
	verbs   verbsAccess
}

func readAdapter(d sysfs.Device, ports int) *adapter {
	a := &adapter{
		name: d.Name, ports: ports, guid: sysfs.Try(new(sysfs.Gaps), d.NodeGUID),
		virtual: d.Virtual(), address: d.PCIAddress(), path: d.PCIePath(),
	}
	a.card, _ = d.SystemImageGUID()
	for _, file := range []string{"hca_type", "board_id"} {
		text, _ := d.Text(file)
		a.model += text + "\n"
	}
	return a
}

func (a *adapter) nodeGUID() mad.GUID { return *cmp.Or(a.guid, new(mad.GUID)) }

// pciDevice is the same for the functions that share a PCIe link.
func (a *adapter) pciDevice() string {
	device, _ := a.address.Split()
	return cmp.Or(device, a.name)
}

func (a *adapter) inRealSlot() bool { return len(a.path) > 0 && a.path[0].UpperMax != nil }
