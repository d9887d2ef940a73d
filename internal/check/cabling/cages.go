package cabling

import (
	"cmp"
	"strings"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// frontPanel has the ports of a switch by their cage labels. It is empty if the switch's model does not tell them.
type frontPanel struct {
	ports map[string]mad.PortNum
	// withModule means that the plan writes this switch's labels as its command line does, after "1/".
	withModule bool
}

func (d *directory) panelOf(n *fabric.Node) *frontPanel {
	if panel := d.panels[n]; panel != nil {
		return panel
	}
	panel := &frontPanel{ports: map[string]mad.PortNum{}}
	for p := range n.Ports() {
		if label := d.physical.Label(p).String(); label != "" {
			panel.ports[label] = p.Number
		}
	}
	d.panels[n] = panel
	return panel
}

// exactly also takes the first part of a split cage, "17/1", which the switch itself calls "17".
func (f *frontPanel) exactly(label string) mad.PortNum {
	if whole, isFirst := strings.CutSuffix(label, "/1"); isFirst && f.ports[label] == 0 && f.ports[whole+"/2"] != 0 {
		return f.ports[whole]
	}
	return f.ports[label]
}

func (f *frontPanel) afterModule(label string) mad.PortNum {
	rest, found := strings.CutPrefix(label, "1/")
	if !found {
		return 0
	}
	return f.exactly(rest)
}

// learn notes how the plan writes labels, from one that can be read in only one way.
func (f *frontPanel) learn(label string) {
	f.withModule = f.withModule || f.exactly(label) == 0 && f.afterModule(label) != 0
}

// port returns the number of the port with that label, or 0 if the switch has none.
func (f *frontPanel) port(label string) mad.PortNum {
	if number := f.afterModule(label); number != 0 && f.withModule {
		return number
	}
	return cmp.Or(f.exactly(label), f.afterModule(label), f.ports[strings.TrimSuffix(label, "/1")])
}

// numberOn returns the number that a planned port has if its node is n, or 0 if n has no such port.
func (d *directory) numberOn(n *fabric.Node, e plannedEnd) mad.PortNum {
	switch {
	case e.cage != "":
		return d.panelOf(n).port(e.cage)
	case e.anyPort && n.IsSwitch():
		return 0
	case e.anyPort && n.FirstPort() != nil:
		return n.FirstPort().Number
	}
	return e.number
}

// hasUnknownCage reports whether an end is given by a label, on a node whose labels are not known.
func (d *directory) hasUnknownCage(e plannedEnd) bool {
	return e.cage != "" && e.node != nil && len(d.panelOf(e.node).ports) == 0
}

// excuse keeps the cables between the nodes of one that cannot be judged from being taken for extra ones.
func (c *comparison) excuse(cable plannedCable) {
	for p := range cable[0].node.Ports() {
		far := cable[1]
		if p.Peer != nil && (p.Peer.Node == far.node || far.node == nil && c.mayBe(far, p.Peer.Node)) {
			c.excused[p], c.excused[p.Peer] = true, true
		}
	}
}
