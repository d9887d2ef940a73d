package fabric_test

import (
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

func TestUnreadBlocksAreUnknown(t *testing.T) {
	m := fatTree(10, 8, 11) // 128 LIDs, so the last starts a block
	spine := named(m.discover(t, fabric.DiscoverOptions{}), "n111")
	spine.Switch = nil
	m.before = func(_ *fabric.Node, h mad.Header) bool { return h.Modifier == 1 }
	gaps, err := fabric.ReadUnicast(t.Context(), m.client(t), []*fabric.Node{spine}, fabric.TableOptions{})
	if err != nil || len(gaps) != 1 {
		t.Fatal(gaps, err)
	}
	type entry struct {
		port  mad.PortNum
		known bool
	}
	for lid, want := range map[mad.LID]entry{0: {1, true}, 64: {mad.NoRoute, false}, 128: {3, true}, 129: {mad.NoRoute, true}} {
		if port, known := spine.Forward(lid); (entry{port, known}) != want {
			t.Errorf("LID %d: got %d, %t; want %v", lid, port, known, want)
		}
	}
}

func TestMulticastCoversTheLastPortAndStopsAtTheTop(t *testing.T) {
	m := fatTree(16, 1, 1)
	spine := named(m.discover(t, fabric.DiscoverOptions{}), "n17")
	m.sent = 0
	if gaps, err := fabric.ReadMulticast(t.Context(), m.client(t), []*fabric.Node{spine}, fabric.TableOptions{}); err != nil || len(gaps) > 0 || m.sent != 4 {
		t.Fatal(gaps, err, m.sent)
	}
	for mlid, want := range map[mad.LID][]mad.PortNum{0xc000: {0, 16}, 0xc001: nil, 0xc020: {1}} {
		if ports, known := spine.ForwardMulticast(mlid); !known || !slices.Equal(ports, want) {
			t.Errorf("MLID %#x: got %v, %t; want %v", mlid, ports, known, want)
		}
	}
	if _, known := spine.ForwardMulticast(0xc040); known {
		t.Error("a block that was not read is known")
	}
}
