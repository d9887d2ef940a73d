package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// Occupant is the node that is thought to be behind a port through which none answers.
type Occupant struct {
	Name   string
	GUID   mad.GUID // 0 if only the name is known
	Host   string   // of an adapter, if its name tells
	Switch bool
}

func occupantOf(n *fabric.Node) Occupant {
	host, _ := n.Host()
	return Occupant{n.ShortName(), n.GUID(), host, n.IsSwitch()}
}

// occupant returns what the subnet manager, the plan or a snapshot says is behind p.
func (j *judge) occupant(p *fabric.Port) (Occupant, bool) {
	o, ok := j.Occupants[p]
	if !ok {
		o, ok = j.planned[p]
	}
	if !ok {
		o, ok = j.recalled(p)
	}
	o.Name = cmp.Or(j.Names[o.GUID], o.Name, o.GUID.String())
	return o, ok
}

// unanswered returns the live ports behind which a node would not say who it is.
func unanswered(f *fabric.Fabric) (ports []*fabric.Port) {
	for _, g := range f.Gaps {
		if g.Node == nil && g.Via != nil && g.Via.Peer == nil && (errors.Is(g.Err, fault.Timeout) || errors.Is(g.Err, fault.Status) || errors.Is(g.Err, fault.BadReply)) {
			ports = append(ports, g.Via)
		}
	}
	return distinct(ports)
}

func (j *judge) silentNodes() {
	var named, trunks []*fabric.Port
	for _, p := range unanswered(j.Fabric) {
		switch _, known := j.occupant(p); {
		case j.explained[p] != nil:
		case known:
			named = append(named, p)
		case j.towardsSwitch(p) != nowhere:
			trunks = append(trunks, p)
		default:
			j.silent([]*fabric.Port{p}, false)
		}
	}
	boxes, ports := groupBy(named, func(p *fabric.Port) Occupant {
		o, _ := j.occupant(p)
		if o.Host != "" && !o.Switch {
			return Occupant{Host: o.Host}
		}
		return o
	})
	for _, o := range boxes {
		j.silent(ports[o], o.Switch || j.towardsSwitch(ports[o][0]) != nowhere && o.GUID == 0)
	}
	for _, group := range j.bySilentSwitch(trunks) {
		j.silent(group, true)
	}
	j.fadingNodes()
}

// towardsSwitch guesses whether a switch is above or below a port whose other end is not known.
func (j *judge) towardsSwitch(p *fabric.Port) direction {
	tier := j.tiers.Of(p.Node)
	switch way := j.facing(p); {
	case !p.Node.IsSwitch() || way == toHost:
		return nowhere
	case way == up || way == down:
		return way
	case tier > fabric.Leaf && tier == j.tiers.Top():
		return down
	case tier > fabric.Leaf:
		before, after := j.beside(p)
		return max(min(cmp.Or(before, after), cmp.Or(after, before)), down)
	case routedThrough(p) > p.LMC().Count():
		return up
	}
	// No leaf has a known cable in this seat. Hosts do not fall silent in the same seat of every leaf.
	leaves := j.tiers.Switches(fabric.Leaf)
	alike := filtered(leaves, func(n *fabric.Node) bool { q := n.Port(p.Number); return q != nil && q.Peer == nil && q.Up() })
	if before, after := j.beside(p); len(alike) >= 2 && 2*len(alike) > len(leaves) && (before != toHost || after != toHost) {
		return up
	}
	return nowhere
}

// routedThrough counts the LIDs that p's switch sends out of it.
func routedThrough(p *fabric.Port) (lids int) {
	if p.Node.Unicast == nil || p.Node.Switch == nil {
		return 0
	}
	for lid := range min(p.Node.Switch.LinearFDBTop, mad.MaxUnicastLID) {
		if number, ok := p.Node.Forward(lid + 1); ok && number == p.Number {
			lids++
		}
	}
	return lids
}

// bySilentSwitch groups ports that may well lead to one switch: they face the same way from switches that have
// a neighbour on that side in common. A group from below joins one from above, if they are alone at that tier.
func (j *judge) bySilentSwitch(ports []*fabric.Port) (groups [][]*fabric.Port) {
	type side struct {
		tier fabric.Tier // of the silent switch
		way  direction
	}
	sides, portsOf := groupBy(ports, func(p *fabric.Port) side {
		if j.towardsSwitch(p) == up {
			return side{j.tiers.Of(p.Node) + 1, up}
		}
		return side{j.tiers.Of(p.Node) - 1, down}
	})
	found := map[side][][]*fabric.Port{}
	for _, s := range sides {
		found[s] = connected(portsOf[s], func(p *fabric.Port) []*fabric.Node {
			// Where no switch on that side answers, nothing tells them apart, and nil joins them all.
			if others := mapped(j.cabled(p.Node, s.way), peerNode); len(others) > 0 {
				return others
			}
			return []*fabric.Node{nil}
		})
	}
	for _, s := range sides {
		below, above := found[side{s.tier, up}], found[side{s.tier, down}]
		if len(below) != 1 || len(above) != 1 {
			groups = append(groups, found[s]...)
		} else if s.way == up {
			groups = append(groups, slices.Concat(below[0], above[0]))
		}
	}
	return groups
}

// silent reports what hangs from some ports as one finding.
func (j *judge) silent(ports []*fabric.Port, isSwitch bool) {
	slices.SortFunc(ports, func(a, b *fabric.Port) int { return natural.Compare(j.label(a), j.label(b)) })
	f := Finding{
		Kind: SilentNode, Severity: Error, Ports: j.ports(ports...), cables: ports, Weight: float64(len(ports)),
		Subject: j.labels(ports),
		Summary: "the link is up, but the node behind it does not answer",
		Advice:  "see whether the host has hung; if not, it may want an M_Key (-y)",
	}
	o, known := j.occupant(ports[0])
	for _, p := range ports {
		if o, ok := j.occupant(p); ok && !slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.Name == o.Name }) {
			f.Nodes = append(f.Nodes, absentNode(o.Name, o.GUID))
		}
	}
	switch {
	case known && len(ports) == 1:
		f.Subject += " - " + o.Name
	case known:
		f.Evidence = []string{"it hangs from " + f.Subject}
		f.Subject, f.Summary = cmp.Or(o.Host, o.Name), fmt.Sprintf("its %d links are up, but it does not answer", len(ports))
	case len(ports) > 1:
		f.Summary = fmt.Sprintf("these %d links are up, but the switch behind them does not answer", len(ports))
		f.Evidence = []string{"the cabling suggests that they lead to one switch, but it may be several"}
	case isSwitch:
		f.Summary = strings.Replace(f.Summary, "node", "switch", 1)
	}
	if isSwitch {
		j.darkSwitch = true
		f.Evidence = append(f.Evidence, "whatever hangs from that switch alone is not seen")
		f.Advice = "look at the switch's console, and restart it if it has hung; if it is well, it may want an M_Key (-y)"
	}
	added := j.add(f)
	for _, p := range ports {
		j.explained[p] = added
	}
}

func absentNode(name string, guid mad.GUID) Node {
	if guid == 0 {
		return Node{Name: name}
	}
	return Node{Name: name, NodeGUID: &guid}
}

// fadingNodes reports the nodes that said who they are, and then would not describe their ports.
func (j *judge) fadingNodes() {
	gaps := filtered(j.Fabric.Gaps, func(g fabric.Gap) bool {
		return g.Node != nil && errors.Is(g.Err, fault.Timeout) && (g.Skipped > 0 || g.Kind == mad.PortInfo{}.Kind())
	})
	nodes, gapsOf := groupBy(gaps, func(g fabric.Gap) *fabric.Node { return g.Node })
	for _, n := range nodes {
		g := gapsOf[n][0]
		f := Finding{
			Kind: SilentNode, Severity: Warning, Nodes: j.nodes(n), Subject: j.name(n),
			Summary: "it said who it is, but did not answer for " + g.Attribute,
			Advice:  "check again; if it stays, its management agent is overloaded or has hung, or it wants an M_Key (-y)",
		}
		if g.Via != nil {
			f.Ports, f.Evidence = j.cable(g.Via), []string{"it hangs from " + j.label(g.Via)}
		}
		j.shunned[n] = j.add(f)
	}
}
