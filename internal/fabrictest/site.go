package fabrictest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// Site is a small sound fabric that is built as real ones are; see [Generate]. Its Tree lists each chip of a switch.
type Site struct {
	*Tree
	Shape Shape
	// HostCables join the adapters to their leaves, in the order of Hosts. Trunks join two switches, and Backplane
	// the chips of a director.
	HostCables, Trunks, Backplane []Cable
	// Guest is a management host on a spine, or nil. It is not among Hosts.
	Guest *fabric.Node

	random   *rand.Rand
	switches map[*fabric.Node]Switch
	models   map[*fabric.Node]model
	guids    int
}

// Switch is a box that a site buys: one chip, or one for each plane.
type Switch []*fabric.Node

// Cable is the lower end of each of its links, of which it has one for each plane.
type Cable []*fabric.Port

// SwitchOf returns the switch that a chip is part of.
func (s *Site) SwitchOf(chip *fabric.Node) Switch { return s.switches[chip] }

// FirmwareOf returns what a node runs as it is generated.
func (s *Site) FirmwareOf(n *fabric.Node) mlnx.Firmware {
	return mlnx.Firmware{Board: s.models[n].board, Version: mlnx.Version{28, 39, 2048}}
}

// model is a product.
type model struct {
	device      uint16
	board       string // the PSID
	speed       mad.Speed
	width       mad.Width
	planes      int
	factoryName string
}

var (
	switchIB2 = model{0xcf08, "MT_2630110032", mad.EDR, mad.Width4x, 1, "SwitchIB Mellanox Technologies"}
	quantum   = model{0xd2f0, "MT_0000000063", mad.HDR, mad.Width4x, 1, "Quantum Mellanox Technologies"}
	quantum2  = model{0xd2f2, "MT_0000000579", mad.NDR, mad.Width4x, 1, "Quantum-2 Mellanox Technologies"}
	quantum3  = model{0xd2f4, "MT_0000001117", mad.XDR, mad.Width1x, 4, "Quantum-3 Mellanox Technologies"}

	connectX5       = model{0x1017, "MT_0000000010", mad.EDR, mad.Width4x, 1, ""}
	connectX6       = model{0x101b, "MT_0000000223", mad.HDR, mad.Width4x, 1, ""}
	connectX6HDR100 = model{0x101b, "MT_0000000222", mad.HDR, mad.Width2x, 1, ""}
	connectX7       = model{0x1021, "MT_0000000838", mad.NDR, mad.Width4x, 1, ""}
	connectX8       = model{0x1023, "MT_0000001167", mad.XDR, mad.Width1x, 4, ""}
)

// Generate builds a sound fabric of a shape, with two samples of the counters. The seed decides its size, whether it
// has aggregation nodes, empty ports, a standby subnet manager and a host on a spine, and its background errors.
func Generate(shape Shape, seed uint64) *Site {
	s := &Site{
		Tree: &Tree{Capture: replay.New(new(fabric.Fabric))}, Shape: shape, random: rand.New(rand.NewPCG(seed, uint64(shape))),
		switches: map[*fabric.Node]Switch{}, models: map[*fabric.Node]model{},
	}
	s.Time = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	shapes[shape].build(s)
	s.assignLIDs()
	s.finish(Options{Samples: 2})
	for _, n := range s.Fabric.Nodes {
		if !n.IsAggregationNode() {
			s.SetFirmware(n, s.FirmwareOf(n))
		}
	}
	if s.chance(2) {
		s.RunSM(s.Hosts[1].Port(1), mad.SMStandby)
	}
	s.RunSM(s.Fabric.Start, mad.SMMaster)
	s.addBackground()
	return s
}

// RunSM starts a subnet manager on a port.
func (s *Site) RunSM(p *fabric.Port, state mad.SMState) {
	for _, plane := range p.Planes() {
		plane.Info.CapabilityMask |= mad.CapIsSM
		s.Set(plane, mad.SMInfo{GUID: p.GUID, ActivityCount: 1000, State: state}, 0)
	}
}

// chance is true one time in n.
func (s *Site) chance(n int) bool { return s.random.IntN(n) == 0 }

// between returns a number from low to high.
func (s *Site) between(low, high int) int { return low + s.random.IntN(high-low+1) }

// addNode gives the node a GUID whose order says nothing of the node's place.
func (s *Site) addNode(kind mad.NodeType, m model, name string, ports int) *fabric.Node {
	s.guids++
	guid := 0x0002c90300000000 | mad.GUID(s.random.Uint32N(1<<16))<<16 | mad.GUID(s.guids)<<4
	n := s.Fabric.Add(mad.NodeInfo{
		BaseVersion: 1, ClassVersion: 1, NodeType: kind, NumPorts: mad.PortNum(ports),
		SystemImageGUID: guid, NodeGUID: guid, PortGUID: guid, VendorID: mlnx.VendorID, DeviceID: m.device,
	})
	n.Description, s.models[n] = new(mad.MakeText(name)), m
	for number := range n.Info.NumPorts {
		n.AddPort(number + 1).GUID = guid
	}
	for p := range n.Ports() {
		p.Info = m.idlePort()
		if p.Base() == p {
			p.Info.MasterSMLID, p.Info.GIDPrefix = 1, mad.DefaultPrefix
			p.Info.CapabilityMask, p.Info.CapabilityMask2 = mad.CapExtendedSpeeds|mad.CapHasMask2, m.capabilities()
		}
	}
	return n
}

func (m model) idlePort() *mad.PortInfo {
	info := idlePort()
	info.LinkSpeedExtSupported = mad.ExtSpeedMask(2*min(m.speed, mad.NDR)/mad.FDR - 1)
	if m.speed == mad.XDR {
		info.LinkSpeedExtSupported2, info.LinkSpeedExtEnabled2 = 1, 1
	}
	if m.speed < mad.HDR {
		info.LinkWidthSupported = mad.WidthMask(mad.Width1x | mad.Width4x)
	}
	info.LinkSpeedExtEnabled, info.LinkWidthEnabled = info.LinkSpeedExtSupported, info.LinkWidthSupported
	return info
}

func (m model) capabilities() (mask mad.CapMask2) {
	for speed, bits := range map[mad.Speed]mad.CapMask2{
		mad.HDR: mad.Cap2HDR | mad.Cap2Width2x, mad.NDR: mad.Cap2NDR, mad.XDR: mad.Cap2XDR | mad.Cap2ExtendedSpeeds2,
	} {
		if m.speed >= speed {
			mask |= bits
		}
	}
	return mask
}

// addSwitch adds a switch with that many ports for cables. The ports after those are for links inside the box.
func (s *Site) addSwitch(m model, name string, ports int, tier *[]*fabric.Node) Switch {
	const inside = 2
	chips := make(Switch, m.planes)
	for i := range chips {
		description := name
		if m.planes > 1 {
			description = fmt.Sprintf("MF0;%s:Q3400_RA/U%d", name, i+1)
		}
		chips[i] = s.addNode(mad.NodeSwitch, m, description, ports+inside)
		chips[i].Info.SystemImageGUID, s.switches[chips[i]] = chips[0].GUID(), chips
		Retrain(chips[i].Port(0), mad.Width4x, m.speed)
	}
	for i := 0; i < len(chips) && m.planes > 1; i++ {
		Plug(chips[i].Port(mad.PortNum(ports+1)), chips[(i+1)%len(chips)].Port(mad.PortNum(ports+2)), mad.Width1x, mad.HDR)
	}
	*tier = append(*tier, chips...)
	return chips
}

// addAdapter cables a new adapter to a port of a switch.
func (s *Site) addAdapter(m model, name string, to Switch, number int) (*fabric.Node, Cable) {
	n := s.addNode(mad.NodeCA, m, name, m.planes)
	n.Info.LocalPortNum = 1
	var cable Cable
	for plane, chip := range to {
		cable = append(cable, s.link(n.Port(mad.PortNum(plane+1)), chip.Port(mad.PortNum(number))))
	}
	return n, cable
}

func (s *Site) addHost(m model, name string, leaf Switch, number int) {
	n, cable := s.addAdapter(m, name, leaf, number)
	s.Hosts, s.HostCables = append(s.Hosts, n), append(s.HostCables, cable)
}

// addAggregationNodes gives each chip its SHARP engine, on its last port.
func (s *Site) addAggregationNodes() {
	for _, chip := range slices.Concat(s.Leaves, s.Spines, s.Cores) {
		m := s.models[chip]
		if m.speed == mad.HDR || m.speed == mad.NDR {
			m.device = 0xcf09
			s.addAdapter(m, "Mellanox Technologies Aggregation Node", Switch{chip}, int(chip.Info.NumPorts))
		}
	}
}

// join lays a cable between two switches.
func (s *Site) join(lower Switch, lowerPort int, upper Switch, upperPort int) (cable Cable) {
	for plane := range lower {
		cable = append(cable, s.link(lower[plane].Port(mad.PortNum(lowerPort)), upper[plane].Port(mad.PortNum(upperPort))))
	}
	return cable
}

// link trains two ports to the best rate that both models have, and returns the first.
func (s *Site) link(a, b *fabric.Port) *fabric.Port {
	first, second := s.models[a.Node], s.models[b.Node]
	width := first.width
	if second.width.Lanes() < width.Lanes() {
		width = second.width
	}
	Plug(a, b, width, min(first.speed, second.speed))
	return a
}

// Plug cables two ports, and gives them an active link of that rate.
func Plug(a, b *fabric.Port, width mad.Width, speed mad.Speed) {
	fabric.Connect(a, b)
	Retrain(a, width, speed)
}

// Retrain gives both ends of p's cable an active link of that rate.
func Retrain(p *fabric.Port, width mad.Width, speed mad.Speed) {
	for _, end := range []*fabric.Port{p, p.Peer} {
		if end != nil {
			end.Info.PortState, end.Info.LinkSpeedExtActive, end.Info.LinkSpeedExtActive2 = mad.PortActive, 0, 0
			end.SetLink(width, speed)
		}
	}
}

// assignLIDs numbers the adapters leaf by leaf, so that [Route] spreads them evenly. The first host has LID 1.
func (s *Site) assignLIDs() {
	var next mad.LID
	assign := func(n *fabric.Node) {
		for p := range n.Ports() {
			if p.Base() == p && p.Info.LID == 0 {
				if p.FirstPlane() == p {
					next++
				}
				p.Info.LID = next
			}
		}
	}
	for _, leaf := range s.Leaves {
		for p := range leaf.Ports() {
			if p.Peer != nil && p.Peer.Node.IsHost() {
				assign(p.Peer.Node)
			}
		}
	}
	for _, n := range s.Fabric.Nodes {
		assign(n)
	}
}
