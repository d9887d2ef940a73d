package physical_test

import (
	"sync/atomic"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestLightThatIsRefusedIsNotPassedOver(t *testing.T) {
	refuse := func(tree *fabrictest.Tree, p *fabric.Port) {
		fabrictest.Fail(tree.Capture, p, register.LaneMapOf(fabrictest.LocalPort(p)), mad.StatusBadField)
	}
	tree := planted(fabrictest.Options{}, quantum)
	uplink := tree.Leaves[1].Port(6)
	refuse(tree, uplink)
	if r := routine(t, tree); len(r.Unread) != 1 || r.Unread[0] != uplink || len(r.Gaps) != 1 {
		t.Errorf("one port refuses: unread %v, gaps %v", r.Unread, r.Gaps)
	}
	for _, p := range tree.Fabric.CabledPorts() {
		refuse(tree, p)
	}
	if r := routine(t, tree); len(r.Unread)+len(r.Gaps) > 0 || whySkipped(r, uplink.Node) != physical.NoLight {
		t.Errorf("all refuse: unread %v, gaps %v, skipped %v", r.Unread, r.Gaps, r.Skipped)
	}
}

func TestSensorsThatAreRefusedAreSkipped(t *testing.T) {
	tree := planted(fabrictest.Options{}, quantum)
	fabrictest.Fail(tree.Capture, tree.Leaves[0].Port(0), register.ChipSensor(), mad.StatusBadField)
	fabrictest.Fail(tree.Capture, tree.Leaves[1].Port(0), register.FansOf(), mad.StatusBadField)
	r := routine(t, tree)
	if len(r.Gaps) > 0 || len(r.Skipped) != 1 || r.Skipped[0].Reason != physical.NoSensors || len(r.Skipped[0].Nodes) != 2 {
		t.Errorf("gaps %v, skipped %v", r.Gaps, r.Skipped)
	}
}

func TestZerosAreNotZeroDBm(t *testing.T) {
	tree := planted(fabrictest.Options{}, quantum)
	p := tree.Leaves[0].Port(5)
	fabrictest.ChangePort(tree.Capture, p, register.ModuleOf, func(m *register.Module) {
		*m = register.Module{Type: m.Type, Monitors: m.Monitors}
	})
	if lanes := routine(t, tree).Module(p).Lanes; len(lanes) > 0 {
		t.Errorf("it receives %v", lanes[0].Receive)
	}
}

func TestOneLostPacketDoesNotSkipALoneSwitch(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Unrouted: true})
	tree.Leaves[0].Info.DeviceID = quantum3
	var sent atomic.Int32
	client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		sent.Add(1)
		p.Err = umad.ErrTimeout
		return []umad.Packet{p}
	}), umad.LocalPort{State: mad.PortActive}, umad.Config{})
	defer client.Close()
	_, err := physical.Read(t.Context(), client, tree.Fabric, physical.Routine(tree.Fabric, fabric.Options{}))
	const forTheOtherModels = 8
	if err != nil || int(sent.Load()) != forTheOtherModels+client.Attempts() {
		t.Errorf("%d requests: %v", sent.Load(), err)
	}
}
