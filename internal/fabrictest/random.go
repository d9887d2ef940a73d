package fabrictest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Random returns a small indexed graph for property tests. Unlike a Tree it is untidy: any shape, routers,
// adapters with several ports, every speed, awkward and equal descriptions, and ports without a LID.
func Random(seed uint64) *fabric.Fabric {
	r := randomFabric{Rand: rand.New(rand.NewPCG(seed, 0)), fabric: new(fabric.Fabric)}
	switches := []*fabric.Node{r.add(mad.NodeSwitch, 200)}
	for range r.IntN(5) {
		n := r.add(mad.NodeSwitch, 40+r.IntN(20))
		r.cable(r.free(n), r.free(switches[r.IntN(len(switches))]))
		switches = append(switches, n)
	}
	anywhere := func() *fabric.Port { return r.free(switches[r.IntN(len(switches))]) }
	for range r.IntN(4) {
		r.cable(anywhere(), anywhere())
	}
	for i := range 1 + r.IntN(8) {
		n := r.add([]mad.NodeType{mad.NodeCA, mad.NodeCA, mad.NodeRouter}[i%3], 1+r.IntN(2))
		for number := range n.Info.NumPorts {
			p := n.AddPort(number + 1)
			p.GUID, p.Info = n.GUID()+mad.GUID(p.Number), r.address()
			r.cable(p, anywhere())
		}
		if i == 0 {
			r.fabric.Start, n.Route = n.Port(1), umad.ByPath("")
			n.Info.LocalPortNum, n.Info.PortGUID = 1, n.Port(1).GUID
		}
	}
	r.fabric.Index()
	return r.fabric
}

type randomFabric struct {
	*rand.Rand
	fabric *fabric.Fabric
}

func (r randomFabric) add(kind mad.NodeType, ports int) *fabric.Node {
	guid := mad.GUID(r.Uint64()>>r.IntN(24)) &^ 0xf
	n := r.fabric.Add(mad.NodeInfo{
		BaseVersion: 1, ClassVersion: 1, NodeType: kind, NumPorts: mad.PortNum(ports), NodeGUID: guid, PortGUID: guid,
		SystemImageGUID: mad.GUID(r.IntN(4)), VendorID: r.Uint32N(1 << 24), DeviceID: uint16(r.Uint32()),
	})
	words := []string{"", "host", " HCA-1", `"`, "#", "a' - 'b", "[1]", " lid 7 4xQDR", "' )", " "}
	var name strings.Builder
	for range r.IntN(4) {
		name.WriteString(words[r.IntN(len(words))])
	}
	n.Description = new(mad.MakeText(name.String()))
	if n.IsSwitch() {
		n.Switch, n.Port(0).Info = &mad.SwitchInfo{LinearFDBCap: 1024, EnhancedPort0: r.IntN(2) == 0}, r.address()
	}
	return n
}

func (r randomFabric) address() *mad.PortInfo {
	lids := []mad.LID{0, mad.PermissiveLID, mad.LID(r.IntN(int(mad.MaxUnicastLID)))}
	return &mad.PortInfo{
		LID: lids[min(r.IntN(8), 2)], LMC: mad.LMC(r.IntN(8)), PortState: mad.PortActive,
		CapabilityMask: mad.CapExtendedSpeeds | mad.CapHasMask2, CapabilityMask2: mad.Cap2ExtendedSpeeds2,
	}
}

// free takes an unused port of a switch.
func (r randomFabric) free(n *fabric.Node) *fabric.Port {
	for {
		if p := n.Port(mad.PortNum(1 + r.IntN(int(n.Info.NumPorts)))); p.Info == nil {
			p.Info = &mad.PortInfo{PortState: mad.PortActive}
			return p
		}
	}
}

func (r randomFabric) cable(a, b *fabric.Port) {
	fabric.Connect(a, b)
	width, speed := mad.Width1x<<r.IntN(5), mad.SDR<<r.IntN(9)
	a.SetLink(width, speed)
	b.SetLink(width, speed)
}

// Outline describes the nodes and cables of a graph in as much detail as a listing does, a line for each.
func Outline(f *fabric.Fabric) string {
	var text strings.Builder
	fmt.Fprintln(&text, "from", f.Start)
	for _, n := range f.Nodes {
		fmt.Fprintln(&text, n, n.Info, n.Route, n.Switch != nil && n.Switch.EnhancedPort0)
		for p := range n.Ports() {
			line := fmt.Sprint(p, p.GUID, p.LID(), p.LMC(), p.Link().Width, p.Link().Speed)
			// Given nil, fmt would recover from a fault in String, which qemu-ppc64le reports at a random address.
			if p.Peer != nil {
				fmt.Fprintln(&text, line, p.Peer)
			} else if p.Number == 0 {
				fmt.Fprintln(&text, line)
			}
		}
	}
	return text.String()
}
