package scorecard

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/umad/mad"
)

// reference is what the operator gives the check besides the fabric.
type reference int

const (
	nothing  reference = iota
	plan               // --plan, with the cables of the sound fabric
	snapshot           // --since, with the graph of the sound fabric
	job                // --hosts, with every host
)

func (r reference) String() string {
	return [...]string{"no reference", "--plan", "--since", "--hosts"}[r]
}

// trial is one fabric, and the faults that are planted on it.
type trial struct {
	*fabrictest.Site
	*rand.Rand
	reference reference
	faults    []*fault

	// No two faults are planted on one cable, nor one on a node whose cable has another.
	taken   map[*fabric.Port]bool
	touched map[*fabric.Node]bool
	// mustRoute is set by a fault that the subnet manager has seen. Otherwise its tables may be from before the faults.
	mustRoute bool
	// afterRouting plants the faults of the tables.
	afterRouting []func()
	// afterRegisters plants those of the hardware. Registers make a trial slow, so few of the other trials have them.
	afterRegisters []func()

	options check.Options
	scope   check.Scope
	hosts   []string
}

func newTrial(tb testing.TB, shape fabrictest.Shape, ref reference, random *rand.Rand) *trial {
	t := &trial{
		Site: fabrictest.Generate(shape, random.Uint64()), Rand: random, reference: ref,
		taken: map[*fabric.Port]bool{}, touched: map[*fabric.Node]bool{},
	}
	t.Manage()
	// The check runs on the first host, and the second may run the standby subnet manager.
	t.touch(t.Hosts[0], t.Hosts[1])
	for _, cable := range t.HostCables[:2] {
		t.take(cable)
	}
	if t.Guest != nil {
		t.touch(t.Guest.Port(1).Peer.Node)
	}
	switch ref {
	case plan:
		t.options.Plan = cables.Of(t.Fabric, (*fabric.Node).Name)
	case snapshot:
		t.scope.Before = t.discover(tb)
	case job:
		t.hosts = lists.Distinct(lists.Map(t.Hosts, hostOf))
	default:
	}
	return t
}

func hostOf(n *fabric.Node) string {
	host, _ := n.Host()
	return host
}

func (t *trial) discover(tb testing.TB) *fabric.Fabric {
	client, err := t.Open()
	if err != nil {
		tb.Fatal(err)
	}
	defer client.Close()
	f, err := fabric.Discover(tb.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

// check does what the command does.
func (t *trial) check(tb testing.TB) *report.Report {
	f := t.discover(tb)
	client, err := t.Open()
	if err == nil && t.hosts != nil {
		t.options.Job, err = check.FindJob(f, nil, t.hosts)
	}
	if err != nil {
		tb.Fatal(err)
	}
	defer client.Close()
	t.scope.Interval, t.scope.Job, t.scope.StaticRoutes = fabrictest.Interval, t.options.Job, t.options.StaticRoutes
	seen, err := check.Gather(tb.Context(), client, f, t.scope)
	if err != nil {
		tb.Fatal(err)
	}
	return check.Judge(seen, t.options)
}

// settle lets the subnet manager react to the faults, mostly, and then plants those of the tables. It reports false if
// the faults leave two hosts with no route, or with one that goes down and up again. That would be one more fault.
func (t *trial) settle() bool {
	t.Fabric.Index()
	if t.mustRoute || len(t.afterRouting) > 0 || t.IntN(4) > 0 {
		fabrictest.Route(t.Fabric)
		t.RouteMulticast()
	}
	if t.lacksGoodRoute() {
		return false
	}
	if len(t.afterRegisters) > 0 || t.IntN(8) == 0 {
		fabrictest.PlantRegisters(t.Capture)
	}
	for _, plant := range slices.Concat(t.afterRouting, t.afterRegisters) {
		plant()
	}
	return true
}

func (t *trial) lacksGoodRoute() bool {
	tier := map[*fabric.Node]int{}
	for i, switches := range [][]*fabric.Node{t.Leaves, t.Spines, t.Cores} {
		for _, n := range switches {
			tier[n] = i
		}
	}
	ends := lists.Filter(slices.Collect(t.Fabric.EndPorts()), func(p *fabric.Port) bool { return p.Node.IsHost() && p.Peer != nil })
	leaves, endsOf := lists.GroupBy(ends, func(p *fabric.Port) *fabric.Node { return p.Peer.Node })
	for _, leaf := range leaves {
		for _, to := range ends {
			inPlane := to.Number == endsOf[leaf][0].Number
			if out, _ := leaf.Forward(to.LID()); inPlane && to.LID().Unicast() && out == mad.NoRoute {
				return true
			}
			if goesDownAndUp(leaf, to.LID(), tier) {
				return true
			}
		}
	}
	return false
}

func goesDownAndUp(at *fabric.Node, lid mad.LID, tier map[*fabric.Node]int) bool {
	wentDown := false
	for range mad.MaxHops {
		number, _ := at.Forward(lid)
		out := at.Port(number)
		if out == nil || out.Peer == nil || !out.Peer.Node.IsSwitch() {
			break
		}
		next := out.Peer.Node
		if wentDown && tier[next] > tier[at] {
			return true
		}
		wentDown, at = wentDown || tier[next] < tier[at], next
	}
	return false
}

// touch keeps later faults from taking the whole of a node.
func (t *trial) touch(nodes ...*fabric.Node) {
	for _, n := range nodes {
		t.touched[n] = true
		for _, chip := range t.SwitchOf(n) {
			t.touched[chip] = true
		}
	}
}

// take keeps later faults off a cable.
func (t *trial) take(cable fabrictest.Cable) fabrictest.Cable {
	for _, p := range cable {
		t.taken[p] = true
		t.touch(p.Node, p.Peer.Node)
	}
	return cable
}

// free returns the cables that have no fault yet.
func (t *trial) free(from ...[]fabrictest.Cable) []fabrictest.Cable {
	return lists.Filter(slices.Concat(from...), func(c fabrictest.Cable) bool { return !t.taken[c[0]] })
}

// one picks at random. It returns the zero value if there is nothing to pick from.
func one[T any](t *trial, from ...T) (picked T) {
	if len(from) > 0 {
		picked = from[t.IntN(len(from))]
	}
	return picked
}

// between returns a number from low to high.
func (t *trial) between(low, high int) uint64 { return uint64(low + t.IntN(high-low+1)) }

// anyCable takes a cable of a host or between switches, or a link of a director's backplane.
func (t *trial) anyCable() fabrictest.Cable {
	if t.reference == job {
		return t.take(one(t, t.free(t.HostCables, t.Trunks)...)) // no shortest path between hosts crosses these backplanes
	}
	return t.take(one(t, t.free(t.HostCables, t.Trunks, t.Backplane)...))
}

func (t *trial) hostCable() fabrictest.Cable { return t.take(one(t, t.free(t.HostCables)...)) }

func (t *trial) trunk() fabrictest.Cable { return t.take(one(t, t.free(t.Trunks)...)) }

// someLinks returns all links of a cable or, half of the time, that of one plane.
func (t *trial) someLinks(cable fabrictest.Cable) []*fabric.Port {
	if t.IntN(2) == 0 {
		return []*fabric.Port{one(t, cable...)}
	}
	return cable
}

// eitherEnd returns the ports at one end of some links.
func (t *trial) eitherEnd(links []*fabric.Port) []*fabric.Port {
	if t.IntN(2) == 0 {
		return links
	}
	return peers(links)
}

func peers(ports []*fabric.Port) []*fabric.Port {
	return lists.Map(ports, func(p *fabric.Port) *fabric.Port { return p.Peer })
}

// wholeSwitch takes a switch that has no fault yet, with all its cables. It returns nil if there is none.
func (t *trial) wholeSwitch(among ...[]*fabric.Node) fabrictest.Switch {
	chips := t.SwitchOf(one(t, lists.Filter(slices.Concat(among...), func(n *fabric.Node) bool { return !t.touched[n] })...))
	t.touch(chips...)
	for _, cable := range t.free(t.HostCables, t.Trunks, t.Backplane) {
		if slices.Contains(chips, cable[0].Node) || slices.Contains(chips, cable[0].Peer.Node) {
			t.take(cable)
		}
	}
	return chips
}

// linksOf returns the cabled ports of nodes.
func linksOf(nodes ...*fabric.Node) []*fabric.Port {
	return lists.FlatMap(nodes, func(n *fabric.Node) []*fabric.Port {
		return lists.Filter(slices.Collect(n.Ports()), func(p *fabric.Port) bool { return p.Peer != nil })
	})
}

// emptyPort takes a port that has never had a cable, on each chip of a switch. It returns nil if there is none.
func (t *trial) emptyPort(chips fabrictest.Switch) []*fabric.Port {
	const inside = 2 // the last ports are for links inside the box
	for number := chips[0].Info.NumPorts - inside; number > chips[0].Info.NumPorts-inside-2; number-- {
		if p := chips[0].Port(number); p.Peer == nil && !t.taken[p] && !p.Up() {
			t.taken[p] = true
			t.touch(chips...)
			return lists.Map(chips, func(chip *fabric.Node) *fabric.Port { return chip.Port(number) })
		}
	}
	return nil
}

// unplug takes out links, and the nodes that have no other.
func (t *trial) unplug(links ...*fabric.Port) {
	for _, p := range links {
		if p.Peer != nil {
			t.Unplug(p)
		}
	}
	t.Fabric.Nodes = slices.DeleteFunc(t.Fabric.Nodes, func(n *fabric.Node) bool { return n != t.Hosts[0] && len(linksOf(n)) == 0 })
}
