package ibportstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/guard"
	"ibkit/internal/names/namemap"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Survey says how a plan looks at the rest of the fabric.
type Survey struct {
	Discover func(context.Context) (*fabric.Fabric, error)
	Names    func() namemap.Map
	Forced   bool // no refusal will count, so only the way to undo a disable is worth a sweep
}

// risks holds what a plan may do harm by, as far as that can be told without a sweep.
type risks struct {
	ownPath     bool // the port may be out of reach afterwards
	managerLink bool // a subnet manager may depend on the link
	managerPort bool // a subnet manager's port gets another LID, or a key that may lock the manager out
	newLIDs     bool
}

// Judge returns a refusal if the plan could leave the port out of reach, cut off the only subnet manager or give
// the port a LID that is in use. For disable it finds the way to undo it, and in a dry run the Impact. It discovers
// the fabric only if one of these needs that, and then has a plan that would lose its own answer take another route.
func (r *Result) Judge(ctx context.Context, survey Survey) error {
	p, c := r.Port, r.change
	if r.needless() || survey.Forced && !c.Disables() {
		return nil
	}
	risk, err := r.risks(ctx, survey.Forced)
	if err != nil {
		return err
	}
	if c.Disables() && !risk.ownPath {
		r.undo = guard.Command(p.client.Port(), p.lastingAddress(), p.physicalNumber()) + " enable"
	}
	wantsImpact := r.DryRun && c.Disables()
	if risk == (risks{}) && !wantsImpact {
		return nil
	}
	f, err := survey.Discover(ctx)
	if err != nil {
		return err
	}
	cable, err := guard.CableAt(f, p.client.Port(), p.NodeGUID, p.physicalNumber())
	if err != nil {
		return err
	}
	if wantsImpact {
		r.Impact = impactOf(f, cable, survey.Names())
	} else if c.Disables() {
		r.planWayBack(cable, risk)
	}
	return r.refusal(f, cable, risk)
}

func (r *Result) risks(ctx context.Context, forced bool) (risk risks, err error) {
	p, c := r.Port, r.change
	narrows := len(r.Changes) > 0 && dropsActive(p.Link, r.nextLink())
	if c.Disables() || narrows {
		risk.ownPath, err = guard.OnOwnPath(ctx, p.client, p.to, p.node, p.physicalNumber())
	}
	if forced || err != nil {
		return risk, err
	}
	if c.dropsLink() || narrows {
		risk.managerLink = guard.MayCarryManager(ctx, p.client, p.to, p.node, p.Number, p.Info)
	}
	// A local adapter without a link is part of no fabric.
	isAlone := p.isLocal() && p.NodeType != mad.NodeSwitch && p.Info.PhysState != mad.PhysLinkUp
	if next := c.outcome(p.Info); !p.external() && !isAlone {
		risk.newLIDs = guard.ClaimsLIDs(p.Info, next)
		upsets := next.LID != p.Info.LID || next.MKey != p.Info.MKey
		risk.managerPort = upsets && p.Info.CapabilityMask.Has(mad.CapIsSM)
	}
	return risk, ctx.Err()
}

// refusal asks each guard that the plan concerns. The subnet manager comes first, since the advice of the next
// guard is to make the same change from the other end.
func (r *Result) refusal(f *fabric.Fabric, cable guard.Cable, risk risks) error {
	c, next, link := r.change, r.change.outcome(r.Port.Info), r.nextLink()
	staysDown := !cable.CanTrain(link)
	for _, g := range []struct {
		concerned bool
		check     func() error
	}{
		{risk.managerLink && (c.dropsLink() || staysDown), cable.KeepsManager},
		{c.Disables(), cable.Disable},
		{risk.ownPath, func() error { return cable.Retrain(link) }},
		{risk.newLIDs, func() error { return guard.FreeLIDs(f, cable.Port, next.LID, next.LMC) }},
		{risk.managerPort, func() error { return guard.KeepsManagerPort(f, cable.Port) }},
	} {
		if !g.concerned {
			continue
		}
		if err := g.check(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Result) planWayBack(cable guard.Cable, risk risks) {
	r.undo = cable.Undo()
	if route, found := cable.Detour(); found && risk.ownPath {
		r.detour = &route
		r.Warnings = append(r.Warnings, "the address that you gave may no longer reach this switch")
	}
}

// Undo says how to enable the port again after a disable that may have been made, and is otherwise empty.
func (r *Result) Undo() string {
	switch {
	case !r.change.Disables() || r.DryRun || errors.Is(r.Error, fault.Status):
		return ""
	case r.undo != "":
		return "to undo: " + r.undo
	}
	return fmt.Sprintf("to undo: not possible from this port; enable port %d of %s on that node, or from a host that still reaches it",
		r.Port.physicalNumber(), r.Port.NodeGUID)
}

func (r *Result) nextLink() mad.Link {
	next := r.change.outcome(r.Port.Info)
	return mad.LinkOf(&next, &r.Port.base, r.Port.vendorRequest(r.change))
}

// dropsActive reports whether next no longer enables the width or the speed that a link now runs at.
func dropsActive(now, next mad.Link) bool {
	return now.Widths()&^next.Widths()&mad.WidthMask(now.Width) != 0 || now.Speeds()&^next.Speeds()&mad.SpeedMask(now.Speed) != 0
}

// physicalNumber is Number, except for the 0 that stands for the port of an adapter that the request entered by.
func (p *Port) physicalNumber() mad.PortNum {
	if p.NodeType == mad.NodeSwitch {
		return p.Number
	}
	return cmp.Or(p.Number, p.node.LocalPortNum)
}

func (p *Port) isLocal() bool {
	return p.to == umad.ByPath("") || p.node.PortGUID == p.client.Port().GID.GUID()
}

// lastingAddress reaches the local adapter without its LID, which a port that is down does not answer to.
func (p *Port) lastingAddress() umad.Address {
	if p.isLocal() {
		return umad.ByPath("")
	}
	return p.to
}
