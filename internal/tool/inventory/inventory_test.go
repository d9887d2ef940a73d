package inventory

import (
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

func expect(t *testing.T, tree *fabrictest.Tree, want ...string) {
	t.Helper()
	client := tree.Client(t)
	f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	r, err := Read(t.Context(), client, f, nil, fabric.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	r.WriteText(&text)
	r.WriteCSV(&text)
	r.WriteSumsCSV(&text)
	for _, part := range want {
		if !strings.Contains(text.String(), part) {
			t.Errorf("no %q in:\n%s", part, &text)
		}
	}
}

func TestSumsAndFaults(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	fabrictest.PlantRegisters(tree.Capture)
	tree.Hosts[3].Description = new(mad.MakeText("=1+1"))
	tree.Hosts[4].Info.VendorID = 0x1175
	fabrictest.ChangeNode(tree.Capture, tree.Leaves[1], register.FanSpeedOf(3), func(s *register.FanSpeed) { s.RPM = 0 })
	fabrictest.ChangeNode(tree.Capture, tree.Leaves[2], register.GeneralOf(), func(g *register.General) { g.Firmware[2] = 7 })
	fabrictest.ChangeNode(tree.Capture, tree.Leaves[2], register.ProductOf(), func(p *register.Product) { fabrictest.SetText(p.Serial[:], "@SUM(A1)") })
	expect(t, tree, "1 of 12 BAD", "\n'=1+1,", ",'@SUM(A1),", "\n1,switch,", ".0007\n6,switch,", "\n11,adapter,",
		"\n1,adapter,vendor 0x1175 device 0x101b,,\n", "skipped the hardware of 1 node")
}

func TestOldDevicesStillTellTheirFirmware(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	for _, n := range tree.Hosts {
		tree.SetFirmware(n, mlnx.Firmware{Board: "MT_1", Version: mlnx.Version{2, 42, 5000}})
	}
	expect(t, tree, "\n12,adapter,ConnectX-6,MT_1,2.42.5000\n", "\n7,switch,Quantum,,\n")
}
