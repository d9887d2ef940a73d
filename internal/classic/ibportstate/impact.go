package ibportstate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/guard"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

// Impact is what disabling a port would do to the fabric.
type Impact struct {
	Port           End
	Peer           *End     // nil if no cable is known there
	CutOff         []Node   // the host adapters that would lose the rest of the fabric
	ManagersCutOff []Node   // those of them that run a subnet manager
	Uplinks        *Uplinks // nil unless the cable is a switch's uplink
	Undo           *string  // the command that enables the port again; nil if none would reach it from here
	Complete       bool     // the whole fabric could be read
}

// Node names a node.
type Node struct {
	NodeGUID mad.GUID
	Name     string
}

// End is one end of a cable.
type End struct {
	Node
	Port mad.PortNum
}

// Uplinks counts a switch's cables to the tier above, before and after.
type Uplinks struct {
	Switch         Node
	Now, Remaining int
}

// Survey says how a plan looks at the rest of the fabric.
type Survey struct {
	Discover func(context.Context) (*fabric.Fabric, error)
	Names    func() namemap.Map
}

// Judge returns a refusal if the plan could leave the port out of reach. In a dry run of disable it also
// fills in the Impact. It discovers the fabric only if one of the two needs that, and then has a plan that would
// lose its own answer take another route.
func (r *Result) Judge(ctx context.Context, survey Survey) error {
	p, c := r.Port, r.change
	next := c.outcome(p.Info)
	link := mad.LinkOf(&next, &p.base, p.vendorRequest(c))
	number := p.Number
	if p.NodeType != mad.NodeSwitch {
		number = cmp.Or(number, p.node.LocalPortNum)
	}
	risky := c.Disables() || len(r.Changes) > 0 && dropsActive(p.Link, link)
	if wantsImpact := r.DryRun && c.Disables(); risky && !wantsImpact {
		var err error
		if risky, err = guard.OnOwnPath(ctx, p.client, p.to, p.node, number); err != nil {
			return err
		}
	}
	if !risky {
		return nil
	}
	f, err := survey.Discover(ctx)
	if err != nil {
		return err
	}
	cable, err := guard.CableAt(f, p.client.Port(), p.NodeGUID, number)
	switch {
	case err != nil:
		return err
	case !c.Disables():
		return cable.Retrain(link)
	case r.DryRun:
		r.Impact = impactOf(f, cable, survey.Names())
	default:
		if route, found := cable.Detour(); found {
			r.detour = &route
			r.Warnings = append(r.Warnings, fmt.Sprintf("the address that you gave may no longer reach this switch; to enable the port again, use '%s'", cable.Undo()))
		}
	}
	return cable.Disable()
}

// dropsActive reports whether next no longer enables the width or the speed that a link now runs at.
func dropsActive(now, next mad.Link) bool {
	return now.Widths()&^next.Widths()&mad.WidthMask(now.Width) != 0 || now.Speeds()&^next.Speeds()&mad.SpeedMask(now.Speed) != 0
}

func impactOf(f *fabric.Fabric, cable guard.Cable, names namemap.Map) *Impact {
	named := func(n *fabric.Node) Node { return Node{n.GUID(), names.Of(n)} }
	p := cable.Port
	impact := &Impact{Port: End{named(p.Node), p.Number}, Complete: len(f.Gaps) == 0}
	if undo := cable.Undo(); undo != "" {
		impact.Undo = &undo
	}
	if p.Peer == nil {
		return impact
	}
	impact.Peer = &End{named(p.Peer.Node), p.Peer.Number}
	for _, n := range p.CutOff() {
		impact.CutOff = append(impact.CutOff, named(n))
		if slices.ContainsFunc(slices.Collect(n.Ports()), (*fabric.Port).RunsSM) {
			impact.ManagersCutOff = append(impact.ManagersCutOff, named(n))
		}
	}
	tiers := f.Tiers()
	for _, lower := range []*fabric.Port{p, p.Peer} {
		if lower.Node.IsSwitch() && tiers.IsUplink(lower) {
			now := len(tiers.Uplinks(lower.Node))
			impact.Uplinks = &Uplinks{named(lower.Node), now, now - 1}
		}
	}
	return impact
}
