package ibroute_test

import (
	"testing"

	"ibkit/internal/classic/ibroute"
	"ibkit/internal/fabrictest"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// directedOnly fails the test if a subnet management packet is sent by LID.
type directedOnly struct {
	umad.Transport
	t *testing.T
}

func (d directedOnly) Send(p umad.Packet) error {
	if h, _ := mad.Decode[mad.Header](p.MAD); h.Class.SMP() && p.LID != mad.PermissiveLID {
		d.t.Errorf("an SMP is sent to LID %d", p.LID)
	}
	return d.Transport.Send(p)
}

func TestPlanesAreReachedWithoutLIDs(t *testing.T) {
	site := fabrictest.Generate(fabrictest.Planes, 1)
	local := umad.LocalPort{Device: "mlx5_0", SMIDevice: "smi0", State: mad.PortActive, LID: 1}
	transport, err := site.Connect(local)
	if err != nil {
		t.Fatal(err)
	}
	client := umad.NewClient(directedOnly{transport, t}, local, umad.Config{})
	defer client.Close()
	for p := range site.Fabric.EndPorts() {
		route, err := ibroute.ForSMPs(t.Context(), client, umad.ByLID(p.LID()))
		if err != nil {
			t.Fatalf("%s: %v", p, err)
		}
		if info, err := umad.Get[mad.NodeInfo](t.Context(), client, route, 0); err != nil || info.PortGUID != p.GUID {
			t.Errorf("the route to %s leads to %s: %v", p, info.PortGUID, err)
		}
	}
	dump, err := ibroute.Switch(t.Context(), client, site.Leaves[0].Route, ibroute.Query{})
	if err != nil || len(dump.Gaps) > 0 || len(dump.Destinations) != len(site.Fabric.Nodes) {
		t.Errorf("the table is not named whole: %v", err)
	}
}
