package physical_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/snapshot"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func planted(options fabrictest.Options, switchDevice uint16) *fabrictest.Tree {
	tree := fabrictest.FatTree(options)
	for _, n := range tree.Fabric.Switches() {
		n.Info.DeviceID = switchDevice
	}
	fabrictest.PlantRegisters(tree.Capture)
	return tree
}

const quantum, quantum2, quantum3 = 0xd2f0, 0xd2f2, 0xd2f4

func read(t *testing.T, tree *fabrictest.Tree, options physical.Options) *physical.Reading {
	t.Helper()
	reading, err := physical.Read(t.Context(), tree.Client(t), tree.Fabric, options)
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

func routine(t *testing.T, tree *fabrictest.Tree) *physical.Reading {
	t.Helper()
	return read(t, tree, physical.Routine(tree.Fabric, fabric.Options{}))
}

func TestSoundFabric(t *testing.T) {
	tree := planted(fabrictest.Options{}, quantum)
	uplink, down := tree.Leaves[1].Port(6), tree.Spines[0].Port(8)
	fabrictest.PlantSignal(tree.Capture, uplink, register.MakeBERCode(2, 5), register.MakeBERCode(3, 11))
	r := read(t, tree, physical.Everything(tree.Fabric, fabric.Options{}))
	if len(r.Gaps)+len(r.Unread)+len(r.Skipped) > 0 {
		t.Fatalf("gaps %v, unread %v, skipped %v", r.Gaps, r.Unread, r.Skipped)
	}
	for _, p := range tree.Fabric.CabledPorts() {
		s := r.Port(p).Signal
		if weak := *s.EffectiveBER != 0; weak != (p == uplink) || s.Period != fabrictest.SinceClear {
			t.Errorf("%s: %+v", p, s)
		}
		if r.Module(p).Serial != r.Module(p.Peer).Serial || r.Module(p).Flags != nil {
			t.Errorf("%s: %+v", p, r.Module(p))
		}
	}
	if got := r.Port(uplink); *got.Signal.EffectiveBER != 3e-11 || len(got.Module.Lanes) != 4 || len(got.Details.Histogram.Bins) != 16 {
		t.Errorf("the uplink: %+v", got)
	}
	if got := r.Port(down); !got.Empty || got.Signal != nil || got.Details.FEC != nil || got.Details.Advice.Message != "Cable is unplugged" {
		t.Errorf("the empty port: %+v", got)
	}
	if leaf, host := r.Node(tree.Leaves[0]), r.Node(tree.Hosts[0]); len(*leaf.Fans) != 12 || host.Fans != nil || host.Firmware != "20.39.1002" {
		t.Errorf("the leaf: %+v, the host: %+v", leaf, host)
	}
}

func TestModules(t *testing.T) {
	dBm := func(value int16) uint16 { return uint16(value) }
	for name, c := range map[string]struct {
		change func(*register.Module)
		want   string
	}{
		"microwatts": {func(m *register.Module) { m.Receive[0] = 500 }, "-3.0 dBm in -13.3 dBm to 5.4 dBm"},
		"no light":   {func(m *register.Module) { m.Receive[0] = 0 }, "-40.0 dBm in -13.3 dBm to 5.4 dBm"},
		"the firmware answers in dBm": {
			func(m *register.Module) { m.Receive[0], m.ReceiveLow, m.ReceiveHigh = dBm(-3), dBm(-13), 5 }, "-3.0 dBm in -13.0 dBm to 5.0 dBm",
		},
		"no limits":        {func(m *register.Module) { m.Receive[0], m.ReceiveLow, m.ReceiveHigh = 500, 0, 0 }, "-3.0 dBm"},
		"passive copper":   {func(m *register.Module) { m.Type = register.PassiveCopper }, "no light"},
		"active copper":    {func(m *register.Module) { m.Technology = 0xc0 }, "no light"},
		"nothing measured": {func(m *register.Module) { m.Monitors = register.MonitorsTemperature }, "no light"},
	} {
		tree := planted(fabrictest.Options{}, quantum)
		p := tree.Leaves[0].Port(5)
		fabrictest.ChangePort(tree.Capture, p, register.ModuleOf, c.change)
		m, got := read(t, tree, physical.Options{Ports: []*fabric.Port{p}}).Module(p), "no light"
		if len(m.Lanes) > 0 {
			got = m.Lanes[0].Receive.String()
		}
		if limits := m.Limits.Receive; limits != nil {
			got += fmt.Sprintf(" in %s to %s", limits.Low, limits.High)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestFlagsAreReadOnlyWhenAskedAndNeverOfCopper(t *testing.T) {
	tree := planted(fabrictest.Options{}, quantum2)
	optical, copper := tree.Leaves[0].Port(6), tree.Hosts[1].Port(1)
	ports := []*fabric.Port{optical, copper}
	for _, p := range ports { // the port in the second half of a cage has the module's lanes 4 to 7
		fabrictest.ChangePort(tree.Capture, p, register.FlagsOf, func(f *register.Flags) { f.ReceiveSignalLost = 0b0010_0001 })
	}
	r := read(t, tree, physical.Options{Ports: ports, Flags: true})
	if got := r.Module(optical).Flags; got == nil || !slices.Equal(*got, []string{"lane 2 receive signal lost"}) {
		t.Errorf("the transceiver's flags: %v", got)
	}
	if got := r.Module(copper); got.Flags != nil || got.Temperature != nil {
		t.Errorf("copper: %+v", got)
	}
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		device      uint16
		ports, port mad.PortNum
		want        string
	}{
		{quantum, 41, 17, "17 []"}, {quantum, 41, 41, " []"}, {quantum, 81, 33, "17 [34]"}, {quantum, 81, 34, "17/2 [33]"},
		{quantum2, 65, 34, "17/2 [33]"}, {quantum2, 65, 65, " []"}, {quantum2, 129, 67, "17/2 [65 66 68]"},
		{quantum2, 129, 66, "17/1/2 [65 67 68]"}, {quantum3, 145, 3, " []"}, {0x1234, 36, 3, " []"},
	} {
		n := new(fabric.Fabric).Add(mad.NodeInfo{NodeType: mad.NodeSwitch, DeviceID: c.device, NumPorts: c.ports})
		var unread *physical.Reading
		var twins []mad.PortNum
		for _, twin := range unread.Twins(n.Port(c.port)) {
			twins = append(twins, twin.Number)
		}
		if got := fmt.Sprintf("%s %d", unread.Label(n.Port(c.port)), twins); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	tree := planted(fabrictest.Options{}, quantum3)
	p := tree.Leaves[0].Port(6)
	r := read(t, tree, physical.Options{Ports: []*fabric.Port{p}, Details: true})
	if twins := r.Twins(p); r.Label(p).String() != "3/2" || !slices.Equal(twins, []*fabric.Port{p.Node.Port(5)}) {
		t.Errorf("Quantum-3: %s, with the twins %v", r.Label(p), twins)
	}
}

func TestWhatIsMissing(t *testing.T) {
	const silence mad.Status = 0
	failGeneral := func(nodes func(*fabrictest.Tree) []*fabric.Node, status mad.Status) func(*fabrictest.Tree) {
		return func(tree *fabrictest.Tree) {
			for _, n := range nodes(tree) {
				fabrictest.Fail(tree.Capture, n.Port(1), register.GeneralOf(), status)
			}
		}
	}
	failSignal := func(ports func(*fabrictest.Tree) []*fabric.Port, status mad.Status) func(*fabrictest.Tree) {
		return func(tree *fabrictest.Tree) {
			for _, p := range ports(tree) {
				fabrictest.Fail(tree.Capture, p, register.StatisticsOf(fabrictest.LocalPort(p)), status)
			}
		}
	}
	skip := func(nodes int, reason physical.Reason) string { return fmt.Sprintln(nodes, reason) }
	hosts := func(tree *fabrictest.Tree) []*fabric.Node { return tree.Hosts }
	oneHost := func(tree *fabrictest.Tree) []*fabric.Node { return tree.Hosts[5:6] }
	onePort := func(tree *fabrictest.Tree) []*fabric.Port { return []*fabric.Port{tree.Leaves[1].Port(2)} }
	allPorts := func(tree *fabrictest.Tree) []*fabric.Port { return tree.Fabric.CabledPorts() }
	for name, c := range map[string]struct {
		plant   func(*fabrictest.Tree)
		unread  int
		skipped string
	}{
		"a model is silent":        {failGeneral(hosts, silence), 0, skip(12, physical.NoAnswer)},
		"a model refuses":          {failGeneral(hosts, mad.StatusBadAttribute), 0, skip(12, physical.NoRegisters)},
		"one has old firmware":     {failGeneral(oneHost, mad.StatusBadAttribute), 0, skip(1, physical.NoRegisters)},
		"one is silent":            {failGeneral(oneHost, silence), 1, ""},
		"a port is silent":         {failSignal(onePort, silence), 1, ""},
		"a port refuses":           {failSignal(onePort, mad.StatusBadField), 1, ""},
		"no port has the register": {failSignal(allPorts, register.StatusUnknownRegister), 0, skip(12, physical.NoRegisters) + skip(7, physical.NoRegisters)},
		"another maker":            {func(tree *fabrictest.Tree) { tree.Hosts[3].Info.VendorID = 0x1175 }, 0, skip(1, physical.OtherVendor)},
		"a link inside a chassis is not in the map": {func(tree *fabrictest.Tree) {
			p := tree.Leaves[1].Port(6)
			p.Node.Info.SystemImageGUID = p.Peer.Node.Info.SystemImageGUID
			fabrictest.Fail(tree.Capture, p, register.PortMapOf(fabrictest.LocalPort(p)), mad.StatusBadField)
		}, 0, ""},
		"a port is not in the map": {func(tree *fabrictest.Tree) {
			fabrictest.ChangePort(tree.Capture, tree.Leaves[1].Port(2), register.PortMapOf, func(m *register.PortMap) { m.Port = 0x102 })
		}, 1, ""},
	} {
		tree := planted(fabrictest.Options{}, quantum)
		c.plant(tree)
		r := routine(t, tree)
		skipped := ""
		for _, s := range r.Skipped {
			skipped += skip(len(s.Nodes), s.Reason)
		}
		explained := (len(r.Gaps) > 0) == (c.unread > 0)
		if len(r.Unread) != c.unread || !explained || skipped != c.skipped {
			t.Errorf("%s: unread %v, gaps %v, skipped %q", name, r.Unread, r.Gaps, skipped)
		}
	}

	tree := fabrictest.FatTree(fabrictest.Options{})
	if r := routine(t, tree); len(r.Gaps)+len(r.Unread) > 0 || whySkipped(r, tree.Leaves[2]) != physical.NotCaptured {
		t.Errorf("a file without registers: %+v", r)
	}
}

func TestModelThatDoesNotAnswerIsLeftAlone(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 32, Unrouted: true})
	var mu sync.Mutex
	sent := 0
	client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		mu.Lock()
		defer mu.Unlock()
		sent++
		p.Err = umad.ErrTimeout
		return []umad.Packet{p}
	}), umad.LocalPort{State: mad.PortActive}, umad.Config{})
	defer client.Close()
	if _, err := physical.Read(t.Context(), client, tree.Fabric, physical.Everything(tree.Fabric, fabric.Options{})); err != nil || sent != 8 {
		t.Errorf("%d requests went to two models: %v", sent, err)
	}
}

// describe gives all that is read of a fabric, port by port and node by node.
func describe(t *testing.T, host umad.Host) string {
	client, err := umad.Open(host, umad.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	r, err := physical.Read(t.Context(), client, f, physical.Everything(f, fabric.Options{}))
	if err != nil || len(r.Gaps)+len(r.Skipped) > 0 {
		t.Fatalf("%v: %+v", err, r)
	}
	var text strings.Builder
	for p := range f.Ports() {
		_ = format.JSON{}.Write(&text, []any{r.Label(p), r.Port(p), r.Node(p.Node)})
	}
	return text.String()
}

func TestSnapshotHoldsItAllAndAnonymizesSerials(t *testing.T) {
	tree := planted(fabrictest.Options{Samples: 1}, quantum)
	fabrictest.ChangePort(tree.Capture, tree.Leaves[0].Port(5), register.TroubleshootingOf, func(advice *register.Troubleshooting) {
		advice.Code = 15
		fabrictest.SetText(advice.Message[:], strings.Repeat("x", 200))
	})
	fabrictest.ChangePort(tree.Capture, tree.Leaves[0].Port(5), register.MessageEndOf, func(end *register.MessageEnd) {
		fabrictest.SetText(end.Message[:], " and the end")
	})
	live := describe(t, tree)
	capture, _, err := snapshot.Take(t.Context(), tree, tree.Client(t), snapshot.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := snapshot.Encode(&file, capture); err != nil {
		t.Fatal(err)
	}
	if capture, err = snapshot.Decode(&file); err != nil {
		t.Fatal(err)
	}
	if describe(t, capture) != live || !strings.Contains(live, "xx and the end") {
		t.Fatal("the snapshot reads differently from the fabric")
	}

	snapshot.Anonymize(capture)
	before, after := strings.Split(live, "\n"), strings.Split(describe(t, capture), "\n")
	if len(before) != len(after) {
		t.Fatalf("%d lines became %d", len(before), len(after))
	}
	standIns, originals := map[string]string{}, map[string]string{}
	for i, line := range before {
		if !strings.Contains(line, `"serial"`) {
			if after[i] != line {
				t.Errorf("%s became %s", line, after[i])
			}
			continue
		}
		line, standIn := strings.Trim(line, " ,"), strings.Trim(after[i], " ,")
		if standIns[line] == "" && originals[standIn] == "" {
			standIns[line], originals[standIn] = standIn, line
		}
		if strings.Contains(standIn, "MT23") || standIns[line] != standIn {
			t.Errorf("%s became %s", line, standIn)
		}
	}
}

func TestTheChipOfADirectorHasNoLabels(t *testing.T) {
	f := new(fabric.Fabric)
	info := mad.NodeInfo{NodeType: mad.NodeSwitch, DeviceID: quantum2, NumPorts: 65, SystemImageGUID: 7}
	board := f.Add(info)
	fabric.Connect(board.Port(40), f.Add(info).Port(1))
	var unread *physical.Reading
	if label, twins := unread.Label(board.Port(3)), unread.Twins(board.Port(3)); label.String() != "" || twins != nil {
		t.Errorf("%s, with the twins %v", label, twins)
	}
}

func TestTheModulesOfADirectorAreRead(t *testing.T) {
	tree := planted(fabrictest.Options{}, quantum)
	board := tree.Leaves[1]
	board.Info.SystemImageGUID, tree.Spines[0].Info.SystemImageGUID = 7, 7
	r := routine(t, tree)
	for p := range board.Ports() {
		if hasCable := p.Peer != nil && !p.Internal(); (r.Module(p) != nil) != hasCable {
			t.Errorf("%s has the module %v", p, r.Module(p))
		}
	}
}

// whySkipped returns why the ports of n were not read, or "" if they were asked.
func whySkipped(r *physical.Reading, n *fabric.Node) physical.Reason {
	for _, skip := range r.Skipped {
		if slices.Contains(skip.Nodes, n) {
			return skip.Reason
		}
	}
	return ""
}
