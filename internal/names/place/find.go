package place

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/cnum"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// maxListed keeps an error readable on a fabric with hundreds of equal names.
const maxListed = 20

// Labels returns the cage labels of a switch's ports, or none if they are not known.
type Labels func(*fabric.Node) (map[mad.PortNum]string, error)

// Finder looks places up in a graph.
type Finder struct {
	Fabric *fabric.Fabric
	Names  namemap.Map
	Labels Labels // called only for a place that has a cage label
}

// Ports returns the ports that a place means, with a link or without: one, or all those of a switch or of a host.
// There is at least one, and none is port 0.
func (f Finder) Ports(p Place) ([]*fabric.Port, error) {
	missing := fault.New(fault.BadInput, "the place is empty").Advise(forms)
	for _, r := range p.readings {
		nodes, addressed := f.nodes(r.node)
		if len(nodes) == 0 {
			if len(r.ports) > 0 || len(p.readings) == 1 {
				missing = r.node.notFound()
			}
			continue
		}
		if err := f.checkOneBox(r.node, nodes); err != nil {
			return nil, err
		}
		if len(r.ports) > 0 {
			return f.namedPorts(nodes, r.ports)
		}
		if addressed != nil && !addressed.Node.IsSwitch() {
			return []*fabric.Port{addressed}, nil
		}
		ports := lists.FlatMap(nodes, func(n *fabric.Node) []*fabric.Port { return slices.Collect(n.Ports()) })
		ports = lists.Filter(ports, func(p *fabric.Port) bool { return p.Number != 0 })
		if len(ports) > 0 {
			return ports, nil
		}
		return nil, fault.New(fault.NotFound, "no port of %s is known", p)
	}
	return nil, missing
}

// Port is Ports for a place that must be one port. The planes behind one connector count as one.
func (f Finder) Port(p Place) (*fabric.Port, error) {
	ports, err := f.Ports(p)
	if err != nil {
		return nil, err
	}
	if lists.All(ports, ports[0].SharesAddress) && !ports[0].Node.IsSwitch() || len(ports) == 1 {
		return ports[0], nil
	}
	namer := f.Names.Namer(f.Fabric)
	label := func(p *fabric.Port) string { return fmt.Sprintf("%s[%d]", namer.Name(p.Node), p.Number) }
	var list string
	if !ports[0].Node.IsSwitch() {
		list = Listed(lists.Map(ports, label))
	}
	return nil, fault.New(fault.Ambiguous, "%q stands for %d ports%s", p, len(ports), list).
		Advise("name one of them, as in '%s'", label(ports[0]))
}

func (n node) notFound() *fault.Error {
	const advice = "a node that is silent or whose link is down cannot be seen, so name the switch's port; " +
		"'ibkit ibnodes' lists the nodes"
	switch {
	case n.lid != 0:
		return fault.New(fault.NotFound, "no port has the LID %d", n.lid).Advise(advice)
	case n.guid != 0:
		return fault.New(fault.NotFound, "no node or port has the GUID %s", n.guid).Advise(advice)
	}
	return fault.New(fault.NotFound, "no node is named %q", n.name).Advise(advice)
}

// nodes returns the nodes that fit, and the port if they were named by a port's address.
func (f Finder) nodes(want node) (nodes []*fabric.Node, addressed *fabric.Port) {
	if want.lid == 0 && want.guid == 0 {
		return f.named(want.name), nil
	}
	var owners []*fabric.Port
	for p := range f.Fabric.EndPorts() {
		hasGUID := want.guid != 0 && want.name == "" && p.GUID == want.guid
		if p.HasLID(want.lid) || hasGUID {
			owners = append(owners, p)
		}
	}
	if len(owners) > 0 {
		return lists.Distinct(lists.Map(owners, func(p *fabric.Port) *fabric.Node { return p.Node })), owners[0]
	}
	return lists.Filter(f.Fabric.Nodes, func(n *fabric.Node) bool { return want.guid != 0 && n.GUID() == want.guid }), nil
}

// named tries whole names, then hosts and first words, and last both in any case and without a domain.
func (f Finder) named(name string) []*fabric.Node {
	hosts := f.Names.Hosts(f.Fabric)
	wholeNames := func(n *fabric.Node) []string { return []string{f.Names[n.GUID()], n.Name(), n.ShortName()} }
	shortNames := func(n *fabric.Node) []string {
		host, adapter := f.Names.Host(n)
		first, _, _ := strings.Cut(strings.TrimSpace(n.Name()), " ")
		return []string{host, host + " " + adapter, first, hosts.Name(n)}
	}
	same := func(other string) bool { return strings.Join(strings.Fields(other), " ") == name }
	alike := func(other string) bool { return strings.EqualFold(other, name) }
	for _, fits := range []func(*fabric.Node) bool{
		func(n *fabric.Node) bool { return same(f.Names[n.GUID()]) },
		func(n *fabric.Node) bool { return slices.ContainsFunc(wholeNames(n), same) },
		func(n *fabric.Node) bool { return slices.ContainsFunc(shortNames(n), same) },
		func(n *fabric.Node) bool { return slices.ContainsFunc(append(wholeNames(n), shortNames(n)...), alike) },
		func(n *fabric.Node) bool {
			host := hosts.Name(n)
			return host != "" && !strings.Contains(name, " ") && hosts.MayBe(host, name)
		},
	} {
		if nodes := lists.Filter(f.Fabric.Nodes, fits); len(nodes) > 0 {
			slices.SortStableFunc(nodes, func(a, b *fabric.Node) int { return natural.Compare(f.Names.Short(a), f.Names.Short(b)) })
			return nodes
		}
	}
	return nil
}

// checkOneBox fails unless the nodes are one node, or the adapters of one host.
func (f Finder) checkOneBox(want node, nodes []*fabric.Node) error {
	if len(nodes) == 1 {
		return nil
	}
	hosts := lists.Distinct(lists.Map(nodes, f.Names.Hosts(f.Fabric).Name))
	isOneHost := want.guid == 0 && want.lid == 0 && len(hosts) == 1 && hosts[0] != ""
	if isOneHost {
		return nil
	}
	list := Listed(lists.Map(nodes, func(n *fabric.Node) string { return f.Names.Short(n) + " " + n.GUID().String() }))
	switch {
	case want.lid != 0:
		return fault.New(fault.Ambiguous, "%d nodes have the LID %d%s", len(nodes), want.lid, list).Advise("use a name or a GUID")
	case want.guid != 0:
		return fault.New(fault.Ambiguous, "%d nodes have the GUID %s%s", len(nodes), want.guid, list).
			Advise("name the other end of the cable")
	}
	return fault.New(fault.Ambiguous, "%q could be any of %d nodes%s", want.name, len(nodes), list).Advise("add the GUID to the name")
}

// Listed ends a message with some lines, of which it shows only the first if they are many.
func Listed(lines []string) string {
	if rest := len(lines) - maxListed; rest > 0 {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more", rest))
	}
	return ":\n  " + strings.Join(lines, "\n  ")
}

// namedPorts fails unless each of the texts is a port of at least one of the nodes.
func (f Finder) namedPorts(nodes []*fabric.Node, texts []string) (ports []*fabric.Port, err error) {
	for _, text := range texts {
		before := len(ports)
		for _, n := range nodes {
			var p *fabric.Port
			p, err = f.namedPort(n, text)
			if err == nil {
				ports = append(ports, p)
			} else if !errors.Is(err, fault.NotFound) {
				return nil, err
			}
		}
		if len(ports) == before {
			return nil, err
		}
	}
	return lists.Distinct(ports), nil
}

func (f Finder) namedPort(n *fabric.Node, text string) (*fabric.Port, error) {
	number, err := f.Number(n, text)
	if err != nil {
		return nil, err
	}
	if p := n.Port(number); p != nil && number != 0 {
		return p, nil
	}
	if number == 0 || number > n.Info.NumPorts {
		return nil, fault.New(fault.NotFound, "%s has no port %d that takes a cable", f.Names.Short(n), number).
			Advise("its ports are 1 to %d", n.Info.NumPorts)
	}
	return nil, fault.New(fault.NotFound, "port %d of %s has no link to this fabric", number, f.Names.Short(n)).
		Advise("name the switch's end of its cable")
}

// Number returns the number of the port of n that text names, by that number or by its cage label. The first port
// of a split cable may be written with or without its "/1".
func (f Finder) Number(n *fabric.Node, text string) (mad.PortNum, error) {
	if !IsLabel(text) {
		return cnum.Parse[mad.PortNum]("port", text)
	}
	var labels map[mad.PortNum]string
	if n.IsSwitch() {
		var err error
		labels, err = f.Labels(n)
		if err != nil {
			return 0, err
		}
	}
	var known []string
	for _, spelling := range []string{text, text + "/1", strings.TrimSuffix(text, "/1")} {
		known = nil
		for p := range n.Ports() {
			if labels[p.Number] == spelling {
				return p.Number, nil
			}
			if labels[p.Number] != "" {
				known = append(known, labels[p.Number])
			}
		}
	}
	if len(known) == 0 {
		return 0, fault.New(fault.NotFound, "the cage labels of %s are not known", f.Names.Short(n)).Advise("give the port's number")
	}
	return 0, fault.New(fault.NotFound, "%s has no port labelled %s", f.Names.Short(n), text).
		Advise("its labels go from %s to %s", known[0], known[len(known)-1])
}
