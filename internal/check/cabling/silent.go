package cabling

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// Unanswered returns the live ports behind which a node would not say who it is.
func Unanswered(f *fabric.Fabric) (ports []*fabric.Port) {
	for _, g := range f.Gaps {
		failed := errors.Is(g.Err, fault.Timeout) || errors.Is(g.Err, fault.Status) || errors.Is(g.Err, fault.BadReply)
		if failed && g.Node == nil && g.Via != nil && g.Via.Peer == nil {
			ports = append(ports, g.Via)
		}
	}
	return lists.Distinct(ports)
}

func (a *Analysis) silentNodes() {
	var named, trunks []*fabric.Port
	var found []report.Finding
	for _, p := range Unanswered(a.Fabric) {
		switch _, known := a.Occupant(p); {
		case a.explained[p] != nil:
		case known:
			named = append(named, p)
		case a.towardsSwitch(p) != site.Unknown:
			trunks = append(trunks, p)
		default:
			found = append(found, a.silent([]*fabric.Port{p}, false))
		}
	}
	boxes, portsOf := lists.GroupBy(named, func(p *fabric.Port) Occupant {
		o, _ := a.Occupant(p)
		if o.Host != "" && !o.Switch {
			return Occupant{Host: o.Host}
		}
		return o
	})
	for _, o := range boxes {
		seemsSwitch := o.GUID == 0 && a.towardsSwitch(portsOf[o][0]) != site.Unknown
		found = append(found, a.silent(portsOf[o], o.Switch || seemsSwitch))
	}
	for _, group := range a.bySilentSwitch(trunks) {
		found = append(found, a.silent(group, true))
	}
	if len(found) >= manyLocked && Secured(a.Fabric) {
		found = []report.Finding{a.locked(found)}
	}
	for _, f := range found {
		a.explain(a.add(f), f.Cables...)
	}
}

// manyLocked is how many silent nodes of a secured fabric are more likely to want a key than to have hung.
const manyLocked = 4

// Secured reports whether an M_Key protects the port from which the fabric was seen, or the switch next to it.
func Secured(f *fabric.Fabric) bool {
	protected := func(p *fabric.Port) bool {
		return p != nil && p.Base() != nil && p.Base().Info != nil && p.Base().Info.MKeyProtectBits > 0
	}
	return f.Start != nil && (protected(f.Start) || protected(f.Start.Peer))
}

// locked makes one finding of many silent nodes.
func (a *Analysis) locked(silent []report.Finding) report.Finding {
	ports := lists.FlatMap(silent, func(f report.Finding) []*fabric.Port { return f.Cables })
	slices.SortFunc(ports, func(p, q *fabric.Port) int { return natural.Compare(a.Label(p), a.Label(q)) })
	f := report.Finding{
		Kind: SilentNode, Severity: report.Error, Ports: a.Ports(ports...), Cables: ports, Weight: float64(len(ports)),
		Nodes:    lists.FlatMap(silent, func(f report.Finding) []report.Node { return f.Nodes }),
		Subject:  a.Labels(ports),
		Summary:  fmt.Sprintf("these %d links are up, but the nodes behind them do not answer", len(ports)),
		Evidence: []string{"M_Keys protect this fabric, and a node ignores a request that does not have the node's key"},
		Advice:   "give the subnet manager's current key files with --keys /var/cache/opensm; if you did, check whether the nodes have hung",
	}
	if a.HasSilentSwitch {
		f.Evidence = append(f.Evidence, "some of them seem to be switches, and nodes that are connected only to them cannot be seen")
	}
	return f
}

// towardsSwitch guesses whether a switch is above or below a port whose other end is not known.
func (a *Analysis) towardsSwitch(p *fabric.Port) site.Direction {
	tier := a.Tiers.Of(p.Node)
	before, after := a.Beside(p)
	switch way := a.Facing(p); {
	case !p.Node.IsSwitch() || way == site.ToHost:
		return site.Unknown
	case way == site.Up || way == site.Down:
		return way
	case tier > fabric.Leaf && tier == a.Tiers.Top():
		return site.Down
	case tier > fabric.Leaf:
		if cmp.Or(before, after) == site.Up && cmp.Or(after, before) == site.Up {
			return site.Up
		}
		return site.Down
	case RoutedThrough(p) > p.LMC().Count():
		return site.Up
	}
	// No leaf has a known cable in this seat. Hosts do not fall silent in the same seat of every leaf.
	leaves := a.Tiers.Switches(fabric.Leaf)
	alike := lists.Count(leaves, func(n *fabric.Node) bool {
		q := n.Port(p.Number)
		return q != nil && q.Peer == nil && q.Up()
	})
	amongHosts := before == site.ToHost && after == site.ToHost
	if alike >= 2 && 2*alike > len(leaves) && !amongHosts {
		return site.Up
	}
	return site.Unknown
}

// RoutedThrough counts the LIDs that p's switch sends out of it.
func RoutedThrough(p *fabric.Port) (lids int) {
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
func (a *Analysis) bySilentSwitch(ports []*fabric.Port) (groups [][]*fabric.Port) {
	type side struct {
		tier fabric.Tier // of the silent switch
		way  site.Direction
	}
	sides, portsOf := lists.GroupBy(ports, func(p *fabric.Port) side {
		if a.towardsSwitch(p) == site.Up {
			return side{a.Tiers.Of(p.Node) + 1, site.Up}
		}
		return side{a.Tiers.Of(p.Node) - 1, site.Down}
	})
	found := map[side][][]*fabric.Port{}
	for _, s := range sides {
		found[s] = lists.Connected(portsOf[s], func(p *fabric.Port) []*fabric.Node {
			// Where no switch on that side answers, nothing tells them apart, and nil joins them all.
			if others := lists.Map(a.Cabled(p.Node, s.way), site.PeerNode); len(others) > 0 {
				return others
			}
			return []*fabric.Node{nil}
		})
	}
	for _, s := range sides {
		below, above := found[side{s.tier, site.Up}], found[side{s.tier, site.Down}]
		if len(below) != 1 || len(above) != 1 {
			groups = append(groups, found[s]...)
		} else if s.way == site.Up {
			groups = append(groups, slices.Concat(below[0], above[0]))
		}
	}
	return groups
}

// silent makes one finding of what is connected to some ports.
func (a *Analysis) silent(ports []*fabric.Port, isSwitch bool) report.Finding {
	slices.SortFunc(ports, func(p, q *fabric.Port) int { return natural.Compare(a.Label(p), a.Label(q)) })
	f := report.Finding{
		Kind: SilentNode, Severity: report.Error, Ports: a.Ports(ports...), Cables: ports, Weight: float64(len(ports)),
		Subject: a.Labels(ports),
		Summary: "the link is up, but the node behind it does not answer",
		Advice:  "check whether the host has hung; if not, it may need an M_Key (-y, --keys)",
	}
	var occupants []Occupant
	for _, p := range ports {
		if o, known := a.Occupant(p); known && !slices.Contains(occupants, o) {
			occupants = append(occupants, o)
			f.Nodes = append(f.Nodes, report.AbsentNode(o.Name, o.GUID))
		}
	}
	switch known := len(occupants) > 0; {
	case known && len(ports) == 1:
		f.Subject += " - " + a.occupantName(occupants[0])
	case known:
		f.Evidence = []string{"it is connected to " + f.Subject}
		f.Subject = cmp.Or(occupants[0].Host, a.occupantName(occupants[0]))
		f.Summary = fmt.Sprintf("its %d links are up, but it does not answer", len(ports))
	case len(ports) > 1:
		f.Summary = fmt.Sprintf("these %d links are up, but the switch behind them does not answer", len(ports))
		f.Evidence = []string{"the cabling suggests that they lead to one switch, but it may be several"}
	case isSwitch:
		f.Summary = "the link is up, but the switch behind it does not answer"
	}
	if isSwitch {
		a.HasSilentSwitch = true
		f.Evidence = append(f.Evidence, "nodes that are connected only to that switch cannot be seen")
		f.Advice = "look at the switch's console, and restart it if it has hung; if it is running, it may need an M_Key (-y, --keys)"
	}
	return f
}
