package sysfs

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// PCIAddress is the address of a PCI function, such as 0000:03:00.1.
type PCIAddress string

// Split returns the address of the device, which all its functions share, and the function's number.
func (a PCIAddress) Split() (device, function string) {
	device, function, _ = strings.Cut(string(a), ".")
	return device, function
}

// PCIeHop is one link on the way from an adapter to the root of its PCI tree.
type PCIeHop struct {
	Lower, Upper PCIAddress // its ends; "" if sysfs does not show one
	Link         PCIeLink   // as it was trained
	LowerMax     PCIeLink
	UpperMax     *PCIeLink // nil if that end is not known
}

// Best returns the best link that both ends can train.
func (h PCIeHop) Best() PCIeLink {
	if h.UpperMax == nil {
		return h.LowerMax
	}
	return h.LowerMax.Within(*h.UpperMax)
}

// PCIAddress returns "" for a device that is not on a PCI bus.
func (d Device) PCIAddress() PCIAddress {
	if chain := d.pciChain(); len(chain) > 0 {
		return chain[0].address()
	}
	return ""
}

// PCIePath returns the adapter's own link, and then the link above each PCIe switch on the way to the root. It is
// empty if the adapter shows no link. Bridges that a hypervisor makes up are left out, as are links that cannot be read.
func (d Device) PCIePath() []PCIeHop {
	own, ok := Dir{d.fsys, path.Join(d.path, "device")}.linkUpwards()
	if !ok {
		return nil
	}
	chain := d.pciChain()
	if len(chain) == 0 {
		return []PCIeHop{own}
	}
	own.Lower = chain[0].address()
	if len(chain) == 1 || slices.ContainsFunc(chain[1:], Dir.isEmulatedBridge) {
		return []PCIeHop{own}
	}
	if slot, ok := chain[1].linkUpwards(); ok {
		if own.Link.Within(slot.LowerMax) != own.Link { // no real slot runs above its own maximum
			return []PCIeHop{own}
		}
		own.Upper, own.UpperMax = chain[1].address(), &slot.LowerMax
	}
	hops := []PCIeHop{own}
	// A switch is two bridges, with no link between them.
	for ends := range slices.Chunk(chain[2:], 2) {
		hop, ok := ends[0].linkUpwards()
		if !ok {
			continue
		}
		hop.Lower = ends[0].address()
		if upper, ok := ends[len(ends)-1].linkUpwards(); ok && len(ends) == 2 {
			hop.Upper, hop.UpperMax, hop.Link = ends[1].address(), &upper.LowerMax, hop.Link.Within(upper.Link)
		}
		hops = append(hops, hop)
	}
	return hops
}

// linkUpwards reads what one PCI function says of its link.
func (d Dir) linkUpwards() (PCIeHop, bool) {
	link, err := d.pcieLink("current_link_")
	if err != nil {
		return PCIeHop{}, false
	}
	most, err := d.pcieLink("max_link_")
	return PCIeHop{Link: link, LowerMax: most}, err == nil
}

// pciChain returns the directory of the device's PCI function, and those of the bridges above it.
func (d Device) pciChain() (chain []Dir) {
	at := d.follow(path.Join(d.follow(d.path), "device"))
	for ; isPCIAddress(path.Base(at)); at = path.Dir(at) {
		chain = append(chain, Dir{d.fsys, at})
	}
	return chain
}

// follow returns where a symbolic link leads, or else the name itself.
func (d Dir) follow(name string) string {
	target, err := fs.ReadLink(d.fsys, name)
	if err != nil {
		return name
	}
	return path.Join(path.Dir(name), target)
}

func isPCIAddress(name string) bool {
	matches, _ := path.Match("*:??:??.?", name) // the pattern is valid
	return matches
}

func (d Dir) address() PCIAddress { return PCIAddress(path.Base(d.path)) }

// isEmulatedBridge knows the bridges of QEMU and VMware, whose speeds and widths limit nothing.
func (d Dir) isEmulatedBridge() bool {
	const redHat, vmware, texasInstruments = "0x1b36", "0x15ad", "0x104c"
	vendor, _ := d.Text("vendor")
	return vendor == redHat || vendor == vmware || vendor == texasInstruments
}
