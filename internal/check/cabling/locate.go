package cabling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/umad/mad"
)

// plannedNode is a node as a plan gives it.
type plannedNode struct {
	name string
	guid mad.GUID
}

func (n plannedNode) String() string { return cmp.Or(n.name, n.guid.String()) }

// plannedEnd is one end of a planned cable, and where it is in the fabric.
type plannedEnd struct {
	plannedNode
	number mad.PortNum
	node   *fabric.Node // nil if it is not there, or if several have its name
}

func (e plannedEnd) port() *fabric.Port {
	if e.node == nil {
		return nil
	}
	return e.node.Port(e.number)
}

// plannedCable has for its first end one that was found, and a switch if it can.
type plannedCable [2]plannedEnd

// directory finds the nodes of a plan in the fabric.
type directory struct {
	fabric  *fabric.Fabric
	byName  map[string][]*fabric.Node
	byGUID  map[*fabric.Node]bool // those that the plan knows by GUID, whose names prove nothing
	located map[plannedNode]*fabric.Node
}

func foldName(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

func (a *Analysis) newDirectory() *directory {
	d := &directory{a.Fabric, map[string][]*fabric.Node{}, map[*fabric.Node]bool{}, map[plannedNode]*fabric.Node{}}
	for _, c := range a.in.Plan {
		d.byGUID[d.withGUID(c.A.GUID)], d.byGUID[d.withGUID(c.B.GUID)] = true, true
	}
	for _, n := range a.Fabric.Nodes {
		host, adapter := n.Host()
		names := []string{a.Names.Short(n), n.ShortName(), n.Name(), host, host + " " + adapter}
		for _, name := range lists.Distinct(lists.Map(names, foldName)) {
			if name != "" {
				d.byName[name] = append(d.byName[name], n)
			}
		}
	}
	return d
}

func (d *directory) withGUID(guid mad.GUID) *fabric.Node {
	if guid == 0 {
		return nil
	}
	if p := d.fabric.PortByGUID(guid); p != nil && d.fabric.Node(guid) == nil {
		return p.Node
	}
	return d.fabric.Node(guid)
}

// namesakes returns the nodes that n may be, if it is not there by GUID: hardware that is replaced keeps its name.
func (d *directory) namesakes(n plannedNode) []*fabric.Node {
	all := d.byName[foldName(n.name)]
	if n.guid == 0 {
		return all
	}
	return lists.Filter(all, func(other *fabric.Node) bool { return !d.byGUID[other] })
}

func (d *directory) locate(e cables.End) plannedEnd {
	n := plannedNode{e.Name, e.GUID}
	found, done := d.located[n]
	if !done {
		found = d.withGUID(n.guid)
		if found == nil && len(d.byName[foldName(n.name)]) == 1 && len(d.namesakes(n)) == 1 {
			found = d.namesakes(n)[0]
		}
		d.located[n] = found
	}
	return plannedEnd{n, e.Port, found}
}

// is reports whether p may be the planned end.
func (d *directory) is(e plannedEnd, p *fabric.Port) bool {
	switch {
	case p == nil || p.Number != e.number:
		return false
	case e.node != nil:
		return p.Node == e.node
	}
	return slices.Contains(d.byName[foldName(e.name)], p.Node) && (e.guid == 0 || !d.byGUID[p.Node])
}

// cable locates both ends. If neither has a name of its own, it looks among the namesakes for a cable that fits.
func (d *directory) cable(c cables.Cable) plannedCable {
	a, b := d.locate(c.A), d.locate(c.B)
	if a.node == nil || b.node != nil && b.node.IsSwitch() && !a.node.IsSwitch() {
		a, b = b, a
	}
	if a.node == nil {
		for _, n := range d.namesakes(a.plannedNode) {
			if p := n.Port(a.number); p != nil && d.is(b, p.Peer) {
				a.node = n
			}
		}
	}
	return plannedCable{a, b}
}

// plannedName returns the name of a planned node, without a GUID.
func (a *Analysis) plannedName(e plannedEnd) string {
	if e.node != nil {
		return a.Names.Short(e.node)
	}
	if text := mad.MakeText(e.name); text.String() == e.name { // it is not too long for a description
		e.name = text.Short()
	}
	return cmp.Or(a.Names[e.guid], e.String())
}

func (a *Analysis) plannedLabel(e plannedEnd) string {
	if e.node != nil {
		return fmt.Sprintf("%s[%d]", a.Name(e.node), e.number)
	}
	return fmt.Sprintf("%s[%d]", a.AbsentName(a.plannedName(e), e.guid), e.number)
}

func (a *Analysis) plannedPorts(c plannedCable) (ports []report.Port) {
	for _, e := range c {
		switch {
		case e.port() != nil:
			ports = append(ports, a.Ports(e.port())...)
		case e.node != nil:
			ports = append(ports, report.Port{Name: a.plannedName(e), NodeGUID: new(e.node.GUID()), Port: e.number})
		default:
			ports = append(ports, report.Port{Name: a.plannedName(e), NodeGUID: report.AbsentNode("", e.guid).NodeGUID, Port: e.number})
		}
	}
	return ports
}
