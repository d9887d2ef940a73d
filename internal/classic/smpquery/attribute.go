package smpquery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"ibkit/format"
	"ibkit/internal/attr/opa"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// attribute is a result that is shown field by field.
type attribute[T mad.Attribute] struct {
	heading string
	value   T
}

func (a attribute[T]) JSONView() any { return a.value }

func (a attribute[T]) WriteText(w io.Writer, c format.Classic) {
	fmt.Fprintf(w, "# %s\n", a.heading)
	c.Fields(w, a.value)
}

func titled[T mad.Attribute](heading string, value T, err error) (Result, error) {
	if err != nil {
		return nil, err
	}
	return attribute[T]{heading, value}, nil
}

func (q Query) portAddress() string { return fmt.Sprintf("%s port %d", q.address(), q.Port) }

func (q Query) omniPath() opa.Agent { return opa.Agent{Client: q.Client, To: q.To, MKey: q.MKey} }

func (q Query) nodeInfo(ctx context.Context) (Result, error) {
	info, err := get[mad.NodeInfo](ctx, q, 0)
	return titled("Node info: "+q.address(), info, err)
}

func (q Query) opaNodeInfo(ctx context.Context) (Result, error) {
	info, err := q.omniPath().NodeInfo(ctx)
	return titled("Omni-Path node info: "+q.address(), info, err)
}

func (q Query) switchInfo(ctx context.Context) (Result, error) {
	info, err := get[mad.SwitchInfo](ctx, q, 0)
	return titled("Switch info: "+q.address(), info, ifRefused(err, "only a switch has SwitchInfo; NodeInfo shows the node's type"))
}

const noSuchPort = "check that the node has that port; NodeInfo shows how many it has"

func (q Query) portInfo(ctx context.Context) (Result, error) {
	modifier := uint32(q.Port)
	if q.ExtendedSpeeds {
		modifier |= mad.ModifierExtendedSpeeds
	}
	info, err := get[mad.PortInfo](ctx, q, modifier)
	return titled("Port info: "+q.portAddress(), info, ifRefused(err, noSuchPort))
}

func (q Query) opaPortInfo(ctx context.Context) (Result, error) {
	info, err := q.omniPath().PortInfo(ctx, q.Port)
	return titled("Omni-Path port info: "+q.portAddress(), info, ifRefused(err, noSuchPort))
}

func (q Query) vendorPortInfo(ctx context.Context) (Result, error) {
	info, err := get[mad.MlnxExtPortInfo](ctx, q, uint32(q.Port))
	return titled("MLNX ext Port info: "+q.portAddress(), info, ifRefused(err, "only Mellanox and Bull devices have this attribute"))
}

func (q Query) portInfoExtended(ctx context.Context) (Result, error) {
	node, err := get[mad.NodeInfo](ctx, q, 0)
	if err != nil {
		return nil, err
	}
	base, err := get[mad.PortInfo](ctx, q, uint32(node.BasePort(q.Port)))
	if err != nil {
		return nil, ifRefused(err, noSuchPort)
	}
	if !base.Capabilities2().Has(mad.Cap2PortInfoExtended) {
		return nil, fault.New(fault.Unsupported, "the port at %s has no PortInfoExtended", q.To).
			Advise("a device that has it lists IsPortInfoExtendedSupported in its PortInfo")
	}
	info, err := get[mad.PortInfoExtended](ctx, q, uint32(q.Port))
	return titled("Port info Extended: "+q.portAddress(), info, ifRefused(err, noSuchPort))
}

// ifRefused adds advice to an answer that carries a failure status.
func ifRefused(err error, advice string) error {
	if _, refused := errors.AsType[*umad.StatusError](err); refused {
		return fault.New(fault.Status, "%w", err).Advise("%s", advice)
	}
	return err
}

// Description is what a node calls itself, and what the name map calls it.
type Description struct {
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// Description is the node's own description.
	Description mad.Text
	// Name is the node's name from the node name map, or else its description.
	Name string
}

// WriteText prints the name, right-aligned after dots.
func (d Description) WriteText(w io.Writer, _ format.Classic) {
	const width = 32
	fmt.Fprintf(w, "Node Description:%s%s\n", strings.Repeat(".", max(width-len(d.Name), 1)), d.Name)
}

func (q Query) description(ctx context.Context) (Result, error) {
	node, err := get[mad.NodeInfo](ctx, q, 0)
	if err != nil {
		return nil, err
	}
	description, err := get[mad.NodeDescription](ctx, q, 0)
	return q.named(node.NodeGUID, description, err)
}

func (q Query) opaDescription(ctx context.Context) (Result, error) {
	node, err := q.omniPath().NodeInfo(ctx)
	if err != nil {
		return nil, err
	}
	description, err := q.omniPath().NodeDescription(ctx)
	return q.named(node.NodeGUID, description, err)
}

func (q Query) named(guid mad.GUID, description mad.NodeDescription, err error) (Result, error) {
	if err != nil {
		return nil, err
	}
	return Description{guid, description.Text, q.Names().Name(guid, description.Text)}, nil
}
