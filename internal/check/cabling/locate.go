package cabling

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/internal/survey/physical"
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
	number  mad.PortNum  // 0 if the plan has a cage for which no port was found
	cage    string       // see [cables.End]
	anyPort bool         // the plan names an adapter, and none of its ports
	label   string       // of the cable
	node    *fabric.Node // nil if it is not there, or if several have its name
}

func (e plannedEnd) port() *fabric.Port {
	if e.node == nil || e.number == 0 {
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
	meant   map[string][]*fabric.Node // see named

	physical *physical.Reading
	panels   map[*fabric.Node]*frontPanel
}

func (a *Analysis) newDirectory() *directory {
	d := &directory{
		fabric: a.Fabric, byName: map[string][]*fabric.Node{}, byGUID: map[*fabric.Node]bool{}, located: map[plannedNode]*fabric.Node{},
		meant: map[string][]*fabric.Node{}, physical: a.Physical, panels: map[*fabric.Node]*frontPanel{},
	}
	for _, n := range a.Fabric.Nodes {
		for _, name := range lists.Distinct(lists.Map(a.namesOf(n), foldName)) {
			if name != "" {
				d.byName[name] = append(d.byName[name], n)
			}
		}
	}
	for _, c := range a.in.Plan {
		d.byGUID[d.withGUID(c.A.GUID, c.A.Name)], d.byGUID[d.withGUID(c.B.GUID, c.B.Name)] = true, true
	}
	for _, c := range a.in.Plan {
		for _, e := range []cables.End{c.A, c.B} {
			if n := d.nodeOf(e); n != nil && e.Cage != "" {
				d.panelOf(n).learn(e.Cage)
			}
		}
	}
	return d
}

// withGUID goes by the name only to tell nodes with one GUID apart.
func (d *directory) withGUID(guid mad.GUID, name string) *fabric.Node {
	if guid == 0 {
		return nil
	}
	if named := d.byName[foldName(name)]; len(named) == 1 && named[0].GUID() == guid {
		return named[0]
	}
	if p := d.fabric.PortByGUID(guid); p != nil && d.fabric.Node(guid) == nil {
		return p.Node
	}
	return d.fabric.Node(guid)
}

// namesakes returns the nodes that n may be, if it is not there by GUID: hardware that is replaced keeps its name.
func (d *directory) namesakes(n plannedNode) []*fabric.Node {
	all := d.named(n.name)
	if n.guid == 0 {
		return all
	}
	return lists.Filter(all, func(other *fabric.Node) bool { return !d.byGUID[other] })
}

func (d *directory) nodeOf(e cables.End) *fabric.Node {
	n := plannedNode{e.Name, e.GUID}
	found, done := d.located[n]
	if !done {
		found = d.withGUID(n.guid, n.name)
		if found == nil && len(d.named(n.name)) == 1 && len(d.namesakes(n)) == 1 {
			found = d.namesakes(n)[0]
		}
		d.located[n] = found
	}
	return found
}

func (d *directory) locate(e cables.End, label string) plannedEnd {
	end := plannedEnd{plannedNode: plannedNode{e.Name, e.GUID}, number: e.Port, cage: e.Cage, label: label, node: d.nodeOf(e)}
	if e.Port == 0 && e.Cage == "" {
		end.number, end.anyPort = 1, true
	}
	if end.node != nil {
		end.number = d.numberOn(end.node, end)
	}
	return end
}

// is reports whether p may be the planned end.
func (d *directory) is(e plannedEnd, p *fabric.Port) bool {
	if p == nil || !d.mayBe(e, p.Node) {
		return false
	}
	return e.anyPort && !p.Node.IsSwitch() || p.Number == d.numberOn(p.Node, e)
}

// mayBe reports whether n may be the node of the planned end.
func (d *directory) mayBe(e plannedEnd, n *fabric.Node) bool {
	if e.node != nil {
		return n == e.node
	}
	return slices.Contains(d.named(e.name), n) && (e.guid == 0 || !d.byGUID[n])
}

// cable locates both ends. If neither has a name of its own, it looks among the namesakes for a cable that fits.
func (d *directory) cable(c cables.Cable) plannedCable {
	a, b := d.locate(c.A, c.Label), d.locate(c.B, c.Label)
	if a.node == nil || b.node != nil && b.node.IsSwitch() && !a.node.IsSwitch() {
		a, b = b, a
	}
	if a.node == nil {
		for _, n := range d.namesakes(a.plannedNode) {
			if p := n.Port(d.numberOn(n, a)); p != nil && d.is(b, p.Peer) {
				a.node, a.number = n, p.Number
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
	port := fmt.Sprint(e.number)
	if e.number == 0 {
		port = cmp.Or(e.cage, "?")
	}
	if e.node != nil {
		return fmt.Sprintf("%s[%s]", a.Name(e.node), port)
	}
	return fmt.Sprintf("%s[%s]", a.AbsentName(a.plannedName(e), e.guid), port)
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
