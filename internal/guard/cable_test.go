package guard

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// reached adds the nodes that a request can get to through p, without the cable of cut.
func reached(seen map[*fabric.Node]bool, p, cut *fabric.Port) {
	if p.Peer == nil || p == cut || p.Peer == cut || seen[p.Peer.Node] {
		return
	}
	seen[p.Peer.Node] = true
	for next := range p.Peer.Node.Ports() {
		if next.Node.IsSwitch() {
			reached(seen, next, cut)
		}
	}
}

// follow returns the node at the end of a route, or nil if the route needs the cable of cut.
func follow(f *fabric.Fabric, route umad.Address, cut *fabric.Port) *fabric.Node {
	n := f.Start.Node
	for _, hop := range []byte(route.Path) {
		p := n.Port(mad.PortNum(hop))
		if p == cut || p.Peer == cut {
			return nil
		}
		n = p.Peer.Node
	}
	return n
}

func TestDisableIsRefusedExactlyWhenThePortWouldBeOutOfReach(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(8) {
		f := fabrictest.Random(seed)
		before := fabrictest.Outline(f)
		for _, p := range slices.Collect(f.Ports()) {
			if p.Peer == nil {
				continue
			}
			seen := map[*fabric.Node]bool{f.Start.Node: true}
			for first := range f.Start.Node.Ports() {
				if first == f.Start || first.Node.IsSwitch() {
					reached(seen, first, p)
				}
			}
			cable, err := CableAt(f, umad.LocalPort{}, p.Node.GUID(), p.Number)
			if err != nil {
				t.Fatal(err)
			}
			refused := errors.Is(cable.Disable(), fault.Refused)
			if verdicts[refused]++; refused == seen[p.Node] || refused != (cable.Undo() == "") {
				t.Fatalf("seed %d: %s: refused %v, undone by %q", seed, p, refused, cable.Undo())
			}
			if route, found := cable.Detour(); found && follow(f, route, p) != p.Node {
				t.Fatalf("seed %d: %s is no way round %s", seed, route, p)
			}
		}
		if after := fabrictest.Outline(f); after != before {
			t.Fatalf("seed %d: the graph was\n%s\nand is now\n%s", seed, before, after)
		}
	}
	if verdicts[true] == 0 || verdicts[false] == 0 {
		t.Errorf("the verdicts are one-sided: %v", verdicts)
	}
}

func TestARefusalNamesTheNearEnd(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	cable, _ := CableAt(tree.Fabric, umad.LocalPort{Device: "mlx5_3", Number: 1}, tree.Hosts[2].GUID(), 1)
	if advice := fault.AdviceOf(cable.Disable()); !strings.Contains(advice, "ibportstate -C mlx5_3 -P 1 -D 0,1 3 disable") {
		t.Errorf("the advice is %q", advice)
	}
	if _, err := CableAt(tree.Fabric, umad.LocalPort{}, 0x1234, 1); !errors.Is(err, fault.Refused) {
		t.Errorf("a node that was not discovered: %v", err)
	}
}

func TestOnOwnPath(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	client, leaf := tree.Client(t), tree.Leaves[0]
	byLID, roundAbout := umad.ByLID(leaf.Port(0).LID()), leaf.Route.Then(5).Then(leaf.Port(5).Peer.Number)
	for _, c := range []struct {
		to   umad.Address
		port mad.PortNum
		want bool
	}{
		{umad.ByPath(""), 1, false},
		{umad.ByLID(client.Port().LID), 1, false},
		{tree.Hosts[1].Route, 1, true},
		{leaf.Route, 0, true},
		{leaf.Route, 1, true},
		{leaf.Route, 2, false},
		{byLID, 1, true},
		{byLID, 5, false},
		{roundAbout, 1, true},
	} {
		node, err := umad.Get[mad.NodeInfo](t.Context(), client, c.to, 0)
		if got, failure := OnOwnPath(t.Context(), client, c.to, node, c.port); got != c.want || err != nil || failure != nil {
			t.Errorf("%s port %d: got %v, %v, %v", c.to, c.port, got, err, failure)
		}
	}
}

func TestThePlanesOfAPortAreNeitherItsStandbyNorItsRivals(t *testing.T) {
	f := fabrictest.Generate(fabrictest.Planes, 1).Fabric
	for p := range f.EndPorts() {
		if !f.Start.SharesAddress(p) {
			p.Info.CapabilityMask &^= mad.CapIsSM
		}
	}
	if err := KeepsManagerPort(f, f.Start); !errors.Is(err, fault.Refused) {
		t.Errorf("a change to the only manager's port: %v", err)
	}
	if err := FreeLIDs(f, f.Start, f.Start.LID(), 0); err != nil {
		t.Errorf("its own LID: %v", err)
	}
}
