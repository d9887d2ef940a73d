package ibportstate

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Difference is one field that a change alters.
type Difference struct {
	// Field is the key of the field in `port_info`, or "fdr10".
	Field string
	// Old is the value before the change, in the form that the field has.
	Old any
	// New is the value that was asked for, in the form that the field has.
	New any

	name string // in PortInfo; empty for fdr10
}

// Plan checks that the port can take a change, and works out what it would alter. It sends no Set.
func (p *Port) Plan(ctx context.Context, c Change) (Result, error) {
	if c.has(fdr10) && p.Vendor == nil && p.VendorError == nil {
		p.readVendor(ctx)
	}
	r := Result{Port: p, change: c}
	if err := p.admits(c); err != nil {
		return r, err
	}
	if r.needless() {
		if len(c.values) > 0 {
			r.Warnings = []string{"the port is not disabled, so 'on' leaves the settings unchanged too"}
		}
		return r, nil
	}
	if p.external() && (c.has("lid") || c.has("smlid") || c.has("lmc")) {
		r.Warnings = []string{"a switch keeps its addresses on port 0, so its other ports may ignore lid, smlid and lmc"}
	}
	next := c.outcome(p.Info)
	for _, f := range mad.Fields(next) {
		if old, value := f.Value(p.Info), f.Value(next); !old.Equal(value) {
			decl, _ := reflect.TypeOf(next).FieldByName(f.Name)
			key := cmp.Or(decl.Tag.Get("json"), format.Key(f.Name))
			r.Changes = append(r.Changes, Difference{key, old.Interface(), value.Interface(), f.Name})
		}
	}
	if vendor := p.vendorRequest(c); c.has(fdr10) && vendor.LinkSpeedEnabled != p.Vendor.LinkSpeedEnabled {
		r.Changes = append(r.Changes, Difference{Field: fdr10, Old: p.Vendor.LinkSpeedEnabled, New: vendor.LinkSpeedEnabled})
	}
	return r, nil
}

func (p *Port) admits(c Change) error {
	switch {
	case p.external() && (c.has(mkey) || c.has("mkeylease") || c.has("mkeyprot")):
		return fault.New(fault.BadInput, "port %d of a switch has no M_Key", p.Number).Advise("set it on port 0")
	case c.has(fdr10) && p.Vendor == nil:
		return fault.New(fault.Unsupported, "the port has no FDR10 setting: %w", p.VendorError).
			Advise("only Mellanox and Bull devices have one")
	case c.values[espeed]>>xdrShift != 0 && !p.hasExt2Speeds():
		return fault.New(fault.Unsupported, "the port does not know XDR").Advise("give espeed a value below 32")
	}
	return nil
}

// vendorRequest returns the port's MlnxExtPortInfo with the change in it.
func (p *Port) vendorRequest(c Change) *mad.MlnxExtPortInfo {
	if !c.has(fdr10) {
		return p.Vendor
	}
	vendor := *p.Vendor
	vendor.StateChangeEnable, vendor.LinkSpeedEnabled = 1, uint8(c.values[fdr10])
	return &vendor
}

// needless reports whether the change is "on" for a port that is not disabled, so that nothing is sent.
func (r *Result) needless() bool {
	return r.change.action.onlyIfDisabled && r.Port.Info.PhysState != mad.PhysDisabled
}

// Apply carries out a plan, and notes in r how that went.
func (r *Result) Apply(ctx context.Context) {
	if r.needless() {
		return
	}
	p := *r.Port
	to := *cmp.Or(r.detour, &p.to)
	if r.change.has(fdr10) {
		vendor, err := set(ctx, p.client, to, uint32(p.Number), p.rawVendor, *p.vendorRequest(r.change))
		if err != nil {
			r.Error = p.explain(err, p.Info)
			return
		}
		p.Vendor, r.vendorAfter = &vendor, &p
	}
	modifier, request := uint32(p.Number), r.change.request(p.Info)
	if p.hasExtSpeeds() || p.hasExt2Speeds() {
		modifier |= mad.ModifierExtendedSpeeds
	}
	var err error
	if p.Info, err = set(ctx, p.client, to, modifier, p.rawInfo, request); err != nil {
		r.Error = p.explain(err, request)
		return
	}
	p.Link = mad.LinkOf(&p.Info, &p.base, p.Vendor)
	r.After = &p
}

// set writes value over the bytes that were read, and sends them once.
func set[T mad.Attribute](ctx context.Context, client *umad.Client, to umad.Address, modifier uint32, read []byte, value T) (T, error) {
	request := umad.NewRequest(to, value, modifier)
	request.Method, request.Attempts, request.Data = mad.MethodSet, 1, slices.Clone(read)
	mad.Patch(request.Data, value)
	return umad.Call[T](ctx, client, request)
}

// explain adds the next step to the failure of a Set that carried sent.
func (p *Port) explain(err error, sent mad.PortInfo) error {
	advise := fault.New(fault.KindOf(err), "%w", err).Advise
	switch {
	case errors.Is(err, umad.ErrTimeout):
		return advise("the change may have been made: a link that goes down loses the reply. Query the port to see. " +
			"A port also ignores a Set with a missing or wrong M_Key (-y, --keys)")
	case !errors.Is(err, fault.Status):
		return err
	case !p.external() && (!sent.LID.Unicast() || !sent.MasterSMLID.Unicast()):
		return advise("a port that no subnet manager has configured may insist on addresses: add 'lid N smlid N' with LIDs that are free")
	}
	return advise("the port does not support a value, or cannot go from its present state to that one")
}
