// Package smpquery reads one subnet management attribute or table from a node.
package smpquery

import (
	"context"
	"io"
	"strings"

	"ibkit/format"
	"ibkit/internal/attr/opa"
	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/internal/names/portid"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Query says whom an operation asks, and how.
type Query struct {
	Client         *umad.Client
	To             umad.Address
	Port           mad.PortNum
	ExtendedSpeeds bool               // declare them when asking for PortInfo
	MKey           mad.Key            // for Omni-Path, whose MADs the client does not build
	Names          func() namemap.Map // called only for a description
}

// Result is what an operation read.
type Result interface {
	WriteText(w io.Writer, c format.Classic)
}

// Results returns a zero value of each type that a Result is in JSON.
func Results() []any {
	return []any{
		mad.NodeInfo{}, Description{}, mad.PortInfo{}, mad.PortInfoExtended{}, mad.SwitchInfo{},
		PKeys{}, SLToVL{}, VLArbitration{}, GUIDs{}, mad.MlnxExtPortInfo{}, opa.NodeInfo{}, opa.PortInfo{},
	}
}

type reader func(Query, context.Context) (Result, error)

// Operation is one thing that can be asked.
type Operation struct {
	Name, Alias string
	PerPort     bool
	Summary     string

	read, readOmniPath reader
}

// Operations lists them all.
func Operations() []Operation {
	return []Operation{
		{"NodeInfo", "NI", false, "the node's type, GUIDs, number of ports and model", Query.nodeInfo, Query.opaNodeInfo},
		{"NodeDesc", "ND", false, "the node's description, or its name from the name map", Query.description, Query.opaDescription},
		{"PortInfo", "PI", true, "a port's addresses, state, width, speed and capabilities", Query.portInfo, Query.opaPortInfo},
		{"PortInfoExtended", "PIE", true, "a port's forward error correction", Query.portInfoExtended, nil},
		{"SwitchInfo", "SI", false, "the sizes of a switch's tables", Query.switchInfo, nil},
		{"PKeyTable", "PKeys", true, "a port's partition keys", Query.pkeys, nil},
		{"SL2VLTable", "SL2VL", true, "the virtual lane of each service level; on a switch, from every port to PORT", Query.slToVL, nil},
		{"VLArbitration", "VLArb", true, "the weights of a port's virtual lanes", Query.vlArbitration, nil},
		{"GUIDInfo", "GI", false, "a port's GUID and its aliases", Query.guids, nil},
		{"MlnxExtPortInfo", "MEPI", true, "the FDR10 settings of a Mellanox port", Query.vendorPortInfo, nil},
	}
}

// Find returns the operation with that name or alias, in any case.
func Find(name string) (Operation, error) {
	var known []string
	for _, op := range Operations() {
		if strings.EqualFold(name, op.Name) || strings.EqualFold(name, op.Alias) {
			return op, nil
		}
		known = append(known, op.Name)
	}
	return Operation{}, fault.New(fault.BadInput, "there is no operation %q", name).Advise("use one of %s", strings.Join(known, ", "))
}

// Run asks the node. A table that breaks off is returned as far as it was read, along with the error.
func (op Operation) Run(ctx context.Context, q Query) (Result, error) {
	switch local := q.Client.Port(); {
	case !local.OmniPath:
		return op.read(q, ctx)
	case op.readOmniPath == nil:
		return nil, fault.New(fault.NotInfiniBand, "%s is Omni-Path, on which %s is not supported", local, op.Name).
			Advise("NodeInfo, NodeDesc and PortInfo are")
	}
	return op.readOmniPath(q, ctx)
}

func (q Query) address() string { return portid.Of(q.To, q.Client.Port().LID) }

func get[T mad.Attribute](ctx context.Context, q Query, modifier uint32) (T, error) {
	return umad.Get[T](ctx, q.Client, q.To, modifier)
}

// nodeWithPort reads NodeInfo, and fails if the node lacks the port that is asked about.
func (q Query) nodeWithPort(ctx context.Context) (mad.NodeInfo, error) {
	node, err := get[mad.NodeInfo](ctx, q, 0)
	if err != nil {
		return node, err
	}
	return node, node.CheckPort(q.Port)
}
