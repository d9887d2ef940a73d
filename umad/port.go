package umad

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// LocalPort is a port of a Host as it was when it was chosen. What could not be read is zero.
type LocalPort struct {
	Device    string
	Number    mad.PortNum
	GID       mad.GID
	State     mad.PortState
	PhysState mad.PhysState
	LID       mad.LID
	LMC       mad.LMC
	SMLID     mad.LID `json:"sm_lid"`
	SMSL      mad.SL  `json:"sm_sl"`
	PKeyIndex uint16  // the slot of the default partition
	OmniPath  bool
	// SMIDevice and SMINumber name the port that carries subnet management. It is this port, except
	// on a multi-plane adapter. Directed routes start with SMINumber.
	SMIDevice string
	SMINumber mad.PortNum
}

func (p LocalPort) String() string { return fmt.Sprintf("%s port %d", p.Device, p.Number) }

// candidate is an InfiniBand port, with what it takes to rank and pair it.
type candidate struct {
	sysfs.Port
	state    mad.PortState
	phys     mad.PhysState
	gid      mad.GID
	noSMI    bool // it says that it lacks QP0
	omniPath bool
	parent   string // the multi-plane adapter whose subnet management it carries
}

// rank is lower for a more useful port.
func (c candidate) rank() int {
	return slices.Index([]bool{
		c.state >= mad.PortActive, c.state > mad.PortDown, c.phys == mad.PhysLinkUp, c.phys != mad.PhysDisabled, true,
	}, true)
}

// HasPlanes reports whether the port is that of a multi-plane adapter. Its fabric need not deliver subnet
// management packets by LID.
func (p LocalPort) HasPlanes() bool { return p.SMIDevice != "" && p.SMIDevice != p.Device }

// Ports lists the InfiniBand and Omni-Path ports of a host, the default one first: Active ports
// before others, those that can send subnet management before those that cannot, then by name.
// The ports that manage NVSwitches come last. Both halves of a multi-plane adapter make one port.
func Ports(host Host) ([]LocalPort, error) {
	all, _, err := survey(host)
	var ports []LocalPort
	for c := range nvSwitchesLast(all) {
		port := describe(c, all)
		if !slices.ContainsFunc(ports, func(p LocalPort) bool { return p.Device == port.Device && p.Number == port.Number }) {
			ports = append(ports, port)
		}
	}
	return ports, err
}

// ChoosePort returns the best port that has the device name and number, where "" and 0 mean any.
func ChoosePort(host Host, device string, number mad.PortNum) (LocalPort, error) {
	all, devices, err := survey(host)
	if err != nil {
		return LocalPort{}, err
	}
	wanted := func(p sysfs.Port) bool {
		return (device == "" || p.Device.Name == device) && (number == 0 || p.Number == int(number))
	}
	choices := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !wanted(c.Port) })
	for c := range nvSwitchesLast(choices) {
		return describe(c, all), nil
	}
	if _, err := Devices(host, device); err != nil {
		return LocalPort{}, err
	}
	return LocalPort{}, whyNoPort(devices, device, number, wanted)
}

// survey returns the InfiniBand ports, best first, and all devices.
func survey(host Host) ([]candidate, []sysfs.Device, error) {
	devices, err := Devices(host, "")
	if err != nil || len(devices) == 0 {
		return nil, nil, err
	}
	links, _ := Verbs(host).Links() // without netlink, sysfs tells nearly as much
	var all []candidate
	for _, device := range devices {
		var link verbs.Link
		if i := slices.IndexFunc(links, func(l verbs.Link) bool { return l.Name == device.Name }); i >= 0 {
			link = links[i]
		}
		isParent := slices.ContainsFunc(links, func(l verbs.Link) bool { return l.SMIParent == device.Name })
		all = append(all, candidatesOf(device, link, isParent)...)
	}
	handicap := func(c candidate) int {
		_, paired := otherHalf(c, all)
		return slices.Index([]bool{c.omniPath, c.noSMI && !paired, true}, true)
	}
	ranked := slices.Clone(all)
	slices.SortStableFunc(ranked, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(handicap(b), handicap(a)))
	})
	return ranked, devices, nil
}

// candidatesOf reads a device's InfiniBand ports. A file that cannot be read leaves a zero, and the
// port ranks lower for it.
func candidatesOf(device sysfs.Device, link verbs.Link, isParent bool) []candidate {
	if kind, err := device.NodeType(); err == nil && !kind.InfiniBand() {
		return nil
	}
	omniPath := link.Protocol == "opa" || link.Protocol == "" && device.OmniPath()
	ports, _ := device.Ports()
	var list []candidate
	for _, port := range ports {
		if layer, _ := port.LinkLayer(); layer != sysfs.InfiniBand || port.Number > 255 {
			continue
		}
		c := candidate{Port: port, omniPath: omniPath, parent: link.SMIParent}
		c.state, _ = port.State()
		c.phys, _ = port.PhysState()
		c.gid, _ = port.GID(0)
		mask, _ := port.CapabilityMask()
		c.noSMI = isParent || c.parent == "" && mask.Has(mad.CapSMDisabled)
		list = append(list, c)
	}
	return list
}

// otherHalf finds the first port that makes a multi-plane adapter with c. Of ranked ports, that is the
// best plane.
func otherHalf(c candidate, all []candidate) (candidate, bool) {
	for _, other := range all {
		if c.carriesSMIOf(other) || other.carriesSMIOf(c) {
			return other, true
		}
	}
	return c, false
}

// carriesSMIOf goes by the parent that netlink names, and otherwise by the two having one GUID.
func (c candidate) carriesSMIOf(other candidate) bool {
	if c.parent != "" {
		return c.parent == other.Device.Name
	}
	return !c.noSMI && other.noSMI && c.gid.GUID() != 0 && c.gid.GUID() == other.gid.GUID()
}

func describe(c candidate, all []candidate) LocalPort {
	gsi := c
	smi, paired := otherHalf(c, all)
	if paired && !c.noSMI {
		gsi, smi = smi, c
	}
	port := LocalPort{
		Device: gsi.Device.Name, Number: mad.PortNum(gsi.Number), GID: gsi.gid, State: gsi.state, PhysState: gsi.phys,
		PKeyIndex: defaultPKeyIndex(gsi.Port), OmniPath: gsi.omniPath,
		SMIDevice: smi.Device.Name, SMINumber: mad.PortNum(smi.Number),
	}
	port.LID, _ = gsi.LID()
	port.LMC, _ = gsi.LMC()
	port.SMLID, _ = gsi.SMLID()
	port.SMSL, _ = gsi.SMSL()
	return port
}

// defaultPKeyIndex finds the default partition, as a full member if possible. Slot 0 may hold a
// tenant's partition, under which management traffic would vanish.
func defaultPKeyIndex(port sysfs.Port) uint16 {
	limited := -1
	names, _ := port.List("pkeys")
	for _, name := range names {
		index, err := strconv.ParseUint(name, 10, 16)
		if err != nil {
			continue
		}
		switch key, _ := port.PKey(int(index)); {
		case key == mad.DefaultPKey:
			return uint16(index)
		case key == mad.DefaultLimitedPKey && limited < 0:
			limited = int(index)
		}
	}
	return uint16(max(limited, 0))
}

// technology names what a port is instead of InfiniBand.
func technology(p sysfs.Port) string {
	if kind, _ := p.Device.NodeType(); kind == mad.NodeRNIC {
		return "iWARP"
	}
	switch layer, err := p.LinkLayer(); {
	case err != nil:
		return "unreadable"
	case layer == sysfs.Ethernet:
		return string(layer)
	}
	return "of another kind"
}

func whyNoPort(devices []sysfs.Device, device string, number mad.PortNum, wanted func(sysfs.Port) bool) error {
	var others []string
	for _, d := range devices {
		ports, _ := d.Ports()
		for _, p := range ports {
			if wanted(p) {
				others = append(others, fmt.Sprintf("%s port %d is %s", d.Name, p.Number, technology(p)))
			}
		}
	}
	switch {
	case len(devices) == 0:
		return sysfs.NoDevices()
	case len(others) > 0:
		return fault.New(fault.NotInfiniBand, "no InfiniBand port: %s", strings.Join(others, ", ")).
			Advise("RoCE and iWARP have no subnet to query; 'ibkit devinfo' describes such ports")
	case number == 0:
		return fault.New(fault.NoAdapter, "%s has no ports", cmp.Or(device, devices[0].Name)).Advise("check the driver's messages in dmesg")
	}
	return fault.New(fault.NoAdapter, "%s has no port %d", cmp.Or(device, "this machine"), number).Advise("'ibkit ibstat' lists the ports")
}
