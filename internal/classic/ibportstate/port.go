// Package ibportstate shows a port together with the other end of its link, and changes its state and
// settings.
package ibportstate

import (
	"context"
	"fmt"

	"ibkit/internal/fault"
	"ibkit/internal/names/portid"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Port is a port as it was read.
type Port struct {
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// NodeType is the type of the node: "CA" (an adapter), "Switch" or "Router".
	NodeType mad.NodeType
	// Number is the number of the port, as it was asked for. On an adapter, 0 means the port at which the request arrived.
	Number mad.PortNum `json:"port"`
	// Link is the active, enabled and supported widths and speeds, calculated from the attributes.
	Link mad.Link
	// Info is the PortInfo attribute of the port.
	Info mad.PortInfo `json:"port_info"`
	// Vendor is the MlnxExtPortInfo attribute of the port, or nil if it was not read.
	Vendor *mad.MlnxExtPortInfo `json:"mlnx_ext_port_info"`
	// VendorError says why Vendor could not be read.
	VendorError error `json:"mlnx_ext_port_info_error,omitempty"`

	client             *umad.Client
	to                 umad.Address
	node               mad.NodeInfo
	base               mad.PortInfo
	rawInfo, rawVendor []byte // a Set keeps the bits that the layouts leave out
}

// Reader reads ports.
type Reader struct {
	Client    *umad.Client
	SkipFDR10 bool // leave out Mellanox's attribute
}

// Read reads one port of the node at to.
func (r Reader) Read(ctx context.Context, to umad.Address, number mad.PortNum) (*Port, error) {
	node, err := umad.Get[mad.NodeInfo](ctx, r.Client, to, 0)
	if err != nil {
		return nil, err
	}
	return r.read(ctx, to, node, number)
}

func (r Reader) read(ctx context.Context, to umad.Address, node mad.NodeInfo, number mad.PortNum) (*Port, error) {
	err := node.CheckPort(number)
	if err != nil {
		return nil, err
	}
	p := &Port{NodeGUID: node.NodeGUID, NodeType: node.NodeType, Number: number, client: r.Client, to: to, node: node}
	if p.Info, p.rawInfo, err = readRaw[mad.PortInfo](ctx, p); err != nil {
		return nil, err
	}
	p.base = p.Info
	if p.external() {
		if p.base, err = umad.Get[mad.PortInfo](ctx, r.Client, to, 0); err != nil {
			return nil, err
		}
	}
	if node.HasMlnxExtPortInfo() && !r.SkipFDR10 {
		p.readVendor(ctx)
	}
	p.Link = mad.LinkOf(&p.Info, &p.base, p.Vendor)
	return p, ctx.Err()
}

func (p *Port) readVendor(ctx context.Context) {
	var vendor mad.MlnxExtPortInfo
	vendor, p.rawVendor, p.VendorError = readRaw[mad.MlnxExtPortInfo](ctx, p)
	if p.VendorError == nil {
		p.Vendor = &vendor
	}
}

func readRaw[T mad.Attribute](ctx context.Context, p *Port) (value T, raw []byte, err error) {
	reply, err := p.client.Do(ctx, umad.NewRequest(p.to, value, uint32(p.Number)))
	if err == nil {
		value, err = mad.Decode[T](reply.Data)
	}
	return value, reply.Data, err
}

// external reports whether p is one of a switch's cabled ports, which have no addresses or key.
func (p *Port) external() bool { return p.node.BasePort(p.Number) != p.Number }

func (p *Port) hasExtSpeeds() bool { return p.base.CapabilityMask.Has(mad.CapExtendedSpeeds) }

func (p *Port) hasExt2Speeds() bool { return p.base.Capabilities2().Has(mad.Cap2ExtendedSpeeds2) }

func (p *Port) address() string {
	return fmt.Sprintf("%s port %d", portid.Of(p.to, p.client.Port().LID), p.Number)
}

// Result is what the command read and did.
type Result struct {
	// Port is the port before any change.
	Port *Port
	// Peer is the other end of the link. It is nil except in a query of a switch's active port.
	Peer *Port
	// Warnings has the warnings as sentences, for example that the link runs below what both ends have enabled.
	Warnings []string

	// DryRun is true if nothing was changed, because of --dry-run.
	DryRun bool
	// Changes lists the fields that were asked to change.
	Changes []Difference
	// Impact is what disabling the port would do. It is nil except in a dry run of disable.
	Impact *Impact
	// After is the port as it answered the Set, or nil if no Set was answered.
	After *Port

	// Error says why Peer or After is missing.
	Error error `json:",omitempty"`

	change      Change
	detour      *umad.Address // where to send the Sets instead
	undo        string        // the command that enables the port again, if one is known
	vendorAfter *Port         // between the two Sets of an FDR10 change
}

// Query adds the other end to a switch's active port, and compares the two.
func (r Reader) Query(ctx context.Context, p *Port) Result {
	result := Result{Port: p}
	if !p.external() || p.Info.PortState != mad.PortActive {
		return result
	}
	beyond := p.to.Then(p.Number)
	node, err := umad.Get[mad.NodeInfo](ctx, r.Client, beyond, 0)
	if err == nil {
		result.Peer, err = r.read(ctx, beyond, node, node.LocalPortNum)
	}
	if err != nil {
		result.Peer, result.Error = nil, fault.New(fault.KindOf(err), "the other end of the link: %w", err)
		return result
	}
	result.Warnings = shortfalls(p.Link, result.Peer.Link)
	return result
}

// shortfalls says where a link runs below the best that both of its ends have enabled.
func shortfalls(near, far mad.Link) (warnings []string) {
	if best := (near.Widths() & far.Widths()).Best(); near.Width.Lanes() < best.Lanes() {
		warnings = append(warnings, fmt.Sprintf("the link runs at width %s, but both ends have %s enabled", near.Width, best))
	}
	if best := (near.Speeds() & far.Speeds()).Best(); near.Speed < best {
		warnings = append(warnings, fmt.Sprintf("the link runs at speed %s, but both ends have %s enabled", near.Speed, best))
	}
	return warnings
}
