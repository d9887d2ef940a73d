package verbs

import "ibkit/internal/fault"

// Link is what RDMA netlink says about a device.
type Link struct {
	Index    uint32 `json:"index"`
	Name     string `json:"name"`
	Protocol string `json:"protocol,omitempty"` // "ib", "opa", "roce", "iw" or "usnic"; "" on an old kernel
	// SMIParent is set on the device that carries subnet management for a multi-plane adapter. It names
	// that adapter.
	SMIParent string `json:"smi_parent,omitempty"`
}

// Commands and attributes about devices, from rdma_netlink.h.
const (
	getDevices  = 1
	getCharNode = 15

	attrDeviceIndex  = 1
	attrDeviceName   = 2
	attrProtocol     = 67
	attrCharNodeType = 69
	attrDriverID     = 73
	attrDeviceType   = 99
	attrParentName   = 100

	deviceTypeSMI = 1
)

// Links implements Source.
func (Kernel) Links() ([]Link, error) {
	var links []Link
	err := exchange(request{command: getDevices, dump: true}, func(a attributes) { links = append(links, parseLink(a)) })
	return links, err
}

func parseLink(a attributes) Link {
	link := Link{Index: number[uint32](a, attrDeviceIndex), Name: a.text(attrDeviceName), Protocol: a.text(attrProtocol)}
	if number[uint8](a, attrDeviceType) == deviceTypeSMI {
		link.SMIParent = a.text(attrParentName)
	}
	return link
}

// selector returns the attribute that picks a device in a request.
func (k Kernel) selector(device string) (attributes, error) {
	links, err := k.Links()
	if err != nil {
		return nil, err
	}
	for _, link := range links {
		if link.Name == device {
			return attributes{}.with(attrDeviceIndex, pack(link.Index)), nil
		}
	}
	return nil, fault.New(fault.NoAdapter, "RDMA netlink does not know %s", device).Advise("it may belong to another network namespace")
}

func (k Kernel) driverID(device string) (uint32, error) {
	selector, err := k.selector(device)
	if err != nil {
		return 0, err
	}
	var id uint32
	err = exchange(request{command: getCharNode, attributes: selector.with(attrCharNodeType, []byte("uverbs\x00"))},
		func(a attributes) { id = number[uint32](a, attrDriverID) })
	return id, err
}
