package check

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"ibkit/fabric"
)

// name returns what an operator calls n.
func (j *judge) name(n *fabric.Node) string {
	return j.Names.Short(n)
}

// label names a port: "leaf14[17]".
func (j *judge) label(p *fabric.Port) string { return fmt.Sprintf("%s[%d]", j.name(p.Node), p.Number) }

// labels names ports, those of one node together: "leaf14[17,18] and spine3[4]".
func (j *judge) labels(ports []*fabric.Port) string {
	nodes, portsOf := groupBy(ports, func(p *fabric.Port) *fabric.Node { return p.Node })
	return series(mapped(nodes, func(n *fabric.Node) string {
		return fmt.Sprintf("%s[%s]", j.name(n), strings.Join(mapped(portsOf[n], func(p *fabric.Port) string { return strconv.Itoa(int(p.Number)) }), ","))
	}))
}

// cableLabel names p and then, if it is known, the other end of its cable.
func (j *judge) cableLabel(p *fabric.Port) string {
	if p.Peer == nil {
		return j.label(p)
	}
	return j.label(p) + " - " + j.label(p.Peer)
}

// cable returns the known ends of p's cable for a finding, the lower switch first.
func (j *judge) cable(p *fabric.Port) []Port {
	if p = j.nearEnd(p); p.Peer == nil {
		return j.ports(p)
	}
	return j.ports(p, p.Peer)
}

// nearEnd returns the end by which a cable is known: the same one, whichever is given.
func (j *judge) nearEnd(p *fabric.Port) *fabric.Port { return j.nearOf(p, p.Peer) }

// nearOf is nearEnd for a cable that joins p and q, or did.
func (j *judge) nearOf(p, q *fabric.Port) *fabric.Port {
	switch {
	case q == nil:
		return p
	case p.Node.IsSwitch() != q.Node.IsSwitch():
		if p.Node.IsSwitch() {
			return p
		}
	case cmp.Or(cmp.Compare(j.tiers.Of(p.Node), j.tiers.Of(q.Node)), cmp.Compare(p.Node.GUID(), q.Node.GUID()), cmp.Compare(p.Number, q.Number)) <= 0:
		return p
	}
	return q
}

func (j *judge) ports(ports ...*fabric.Port) []Port {
	list := make([]Port, len(ports))
	for i, p := range ports {
		list[i] = Port{Name: j.name(p.Node), NodeGUID: new(p.Node.GUID()), Port: p.Number, PortGUID: new(p.GUID), At: p}
		if p.LID().Unicast() {
			list[i].LID = new(p.LID())
		}
	}
	return list
}

func (j *judge) nodes(nodes ...*fabric.Node) []Node {
	return mapped(nodes, func(n *fabric.Node) Node { return Node{Name: j.name(n), NodeGUID: new(n.GUID()), At: n} })
}

// ends returns p and, if it is known, the other end of its cable.
func ends(p *fabric.Port) []*fabric.Port {
	if p.Peer == nil {
		return []*fabric.Port{p}
	}
	return []*fabric.Port{p, p.Peer}
}

// internal reports whether p's link joins a switch to its own aggregation node, and so is no cable.
func internal(p *fabric.Port) bool {
	return p.Node.IsAggregationNode() || p.Peer != nil && p.Peer.Node.IsAggregationNode()
}
