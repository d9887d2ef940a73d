package local

import (
	"regexp"
	"strings"

	"ibkit/internal/lists"
)

// Role says what a port in sysfs stands for, so that each physical port is counted once. A port with the role
// "port" is counted. So is a "virtual_function" if the host shows no port of its link layer. These are not:
// "plane", one plane of an XDR port; "nvswitch", which manages the host's NVSwitches; "socket_direct", the second
// PCIe link of another port; and "representor", which stands for a virtual function in the adapter's own switch.
type Role string

// The roles.
const (
	Physical        Role = "port"
	VirtualFunction Role = "virtual_function"
	Plane           Role = "plane"
	NVSwitch        Role = "nvswitch"
	SocketDirect    Role = "socket_direct"
	Representor     Role = "representor"
)

func (r Role) words() string {
	switch r {
	case NVSwitch:
		return "NVSwitch management"
	case SocketDirect:
		return "Socket Direct"
	}
	return strings.ReplaceAll(string(r), "_", " ")
}

func (p *Port) physical() bool { return p.Role == Physical }

func (p *Port) isCounted() bool { return p.counted }

// assignRoles also settles which ports are counted.
func assignRoles(ports []*Port) {
	planeName := regexp.MustCompile(`^smi\d+$`)
	for _, p := range ports {
		p.Role = Physical
		parent := p.planeParent(ports)
		switch {
		case parent != nil:
			p.Role, parent.planes = Plane, append(parent.planes, p)
		case planeName.MatchString(p.Device):
			p.Role = Plane
		case p.adapter.virtual:
			p.Role = VirtualFunction
		case p.isRepresentor():
			p.Role = Representor
		}
	}
	markNVSwitches(lists.Filter(ports, (*Port).physical))
	joinSocketDirect(lists.Filter(ports, (*Port).physical))
	hasPhysical := lists.Set(lists.Map(lists.Filter(ports, (*Port).physical), (*Port).infiniBand))
	for _, p := range ports {
		p.counted = p.physical() || p.Role == VirtualFunction && !hasPhysical[p.infiniBand()]
	}
}

// planeParent finds the port of which p is a plane. An administrator may give the device of the planes any name,
// but it has the GUID of its parent, and more ports.
func (p *Port) planeParent(ports []*Port) *Port {
	a := p.adapter
	for _, other := range ports {
		if p.infiniBand() && a.nodeGUID() != 0 && other.adapter.nodeGUID() == a.nodeGUID() && other.adapter.ports < a.ports {
			return other
		}
	}
	return nil
}

// isRepresentor knows that mlx5 gives a device two real ports at most, and in switchdev mode only the first.
func (p *Port) isRepresentor() bool {
	if p.infiniBand() || p.Port == 1 || p.adapter.ports <= 2 {
		return false
	}
	driver, _ := p.source.Device.Driver()
	return driver == "mlx5_core"
}

// markNVSwitches reads the product data once for each PCI device. Only root may read them, so it also goes by the
// shape: no adapter with cables has four InfiniBand functions on one device.
func markNVSwitches(ports []*Port) {
	const functions = 4
	slow := lists.Filter(ports, func(p *Port) bool { return p.infiniBand() && p.source.MayManageNVSwitches() })
	_, byDevice := lists.GroupBy(slow, func(p *Port) string { return p.adapter.pciDevice() })
	for _, siblings := range byDevice {
		first := siblings[0]
		hasShape := len(siblings) == functions && first.adapter.ports == 1 && strings.HasPrefix(first.adapter.model, "MT4129") &&
			len(first.adapter.path) > 0
		if hasShape || first.source.ManagesNVSwitches() {
			for _, p := range siblings {
				p.Role = NVSwitch
			}
		}
	}
}

// joinSocketDirect finds the ports that one card shows through two PCIe links. The two ports of a card differ
// in their function numbers instead. A hypervisor numbers functions anew, so the slot must be a real one.
func joinSocketDirect(ports []*Port) {
	type socket struct {
		card     string
		function string
		port     int
	}
	inSlots := lists.Filter(ports, func(p *Port) bool { return p.adapter.card != 0 && p.adapter.inRealSlot() })
	_, bySocket := lists.GroupBy(inSlots, func(p *Port) socket {
		_, function := p.adapter.address.Split()
		return socket{p.adapter.card.String() + p.adapter.model, function, p.Port}
	})
	for _, twins := range bySocket {
		if len(twins) != 2 { // more are rather several chips that share a board's GUID
			continue
		}
		first, second := twins[0], twins[1]
		if second.active() && !first.active() {
			first, second = second, first
		}
		first.twin, second.twin, second.Role = second, first, SocketDirect
	}
}
