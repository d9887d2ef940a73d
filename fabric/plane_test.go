package fabric_test

import (
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// twoPlanes has the hosts n1 and n2 on a leaf of the chips n3 and n4, and a spine of n5 and n6.
func twoPlanes(device uint16) *model {
	m := newModel()
	hosts := []*fabric.Node{m.add(mad.NodeCA, 2), m.add(mad.NodeCA, 2)}
	var chips []*fabric.Node
	for i := range 4 {
		n := m.add(mad.NodeSwitch, 5)
		n.Info.DeviceID, n.Info.SystemImageGUID = device, mad.GUID(0x1000+i/2)
		chips = append(chips, n)
	}
	for plane := range 2 {
		cable(chips[plane], hosts[0])
		cable(chips[plane], hosts[1])
		cable(chips[plane], chips[2+plane])
	}
	cable(chips[0], chips[1])
	cable(chips[2], chips[3])
	for _, n := range hosts {
		n.Port(2).GUID, n.Port(2).Info = n.Port(1).GUID, n.Port(1).Info
	}
	return m
}

func TestPlanesAreOnePort(t *testing.T) {
	m := twoPlanes(0xd2f4)
	f := m.discover(t, fabric.DiscoverOptions{})
	wantWhole(t, f, m)
	host, leaf := named(f, "n2"), named(f, "n4")
	if p := host.Port(2); !p.SharesAddress(host.Port(1)) || p.FirstPlane() != host.Port(1) || !p.IsPlane() || len(f.Duplicates()) > 0 {
		t.Errorf("planes %v, duplicates %v", p.Planes(), f.Duplicates())
	}
	if got := leaf.Port(3).Planes(); !slices.Equal(got, []*fabric.Port{named(f, "n3").Port(3), leaf.Port(3)}) || !leaf.Port(3).IsPlane() {
		t.Errorf("the planes of an uplink are %v", got)
	}
	if p := leaf.Port(4); !p.Internal() || !p.JoinsPlanes() || p.IsPlane() || leaf.Port(3).Internal() {
		t.Error("the link between two chips is not told from a cable")
	}
	reading, err := new(fabric.CounterReader).Read(t.Context(), m.client(t), f.CabledPorts())
	if err != nil || len(reading.Gaps) > 0 || len(reading.Samples) != len(f.CabledPorts()) {
		t.Errorf("counters: %v, %v", reading, err)
	}
}

func TestChipsOfAnUnknownModelArePlanesByTheirCables(t *testing.T) {
	for width, want := range map[mad.Width]bool{mad.Width1x: true, mad.Width4x: false} {
		m := twoPlanes(1)
		for p := range m.Ports() {
			if p.Peer != nil {
				p.SetLink(width, mad.XDR)
			}
		}
		if p := named(&m.Fabric, "n3").Port(4); !p.Internal() || p.JoinsPlanes() != want {
			t.Errorf("with %v cables: internal %v, joins planes %v", width, p.Internal(), p.JoinsPlanes())
		}
	}
}

func TestTwoPortsWithOneGUIDAndTwoLIDsAreNoPlanes(t *testing.T) {
	n := newModel().add(mad.NodeCA, 2)
	n.Port(2).GUID = n.Port(1).GUID
	if n.Port(1).SharesAddress(n.Port(2)) {
		t.Error("they are taken for one port")
	}
}
