package check

import (
	"cmp"
	"fmt"
	"strconv"

	"ibkit/fabric"
)

// name returns what an operator calls n.
func (j *judge) name(n *fabric.Node) string {
	return cmp.Or(j.Names[n.GUID()], n.ShortName(), n.GUID().String())
}

// label names a port: "leaf14[17]".
func (j *judge) label(p *fabric.Port) string { return fmt.Sprintf("%s[%d]", j.name(p.Node), p.Number) }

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
func (j *judge) nearEnd(p *fabric.Port) *fabric.Port {
	q := p.Peer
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

// count words a number of things: "1 link", "1,200 links".
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return thousands(n) + " " + many
}

func thousands[T int | uint64](n T) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
