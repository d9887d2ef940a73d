package saforms

import (
	"context"
	"slices"
	"strings"

	"ibkit/internal/names/resolve"
	"ibkit/saquery"
	"ibkit/umad/mad"
)

// Type is a kind of record that can be named on the command line.
type Type struct {
	Name, Alias string
	Operands    string // as help shows them
	Help        string
	Result      any // a zero value of the type of its Answer.Result

	fields [][]string // for each operand, the fields that its parts select
	plan   func(Line, *Type) (Plan, error)
}

// Types lists the record types.
func Types() []Type {
	lidAnd := func(fields ...string) []string { return append([]string{"LID"}, fields...) }
	return []Type{
		{
			Name: "ClassPortInfo", Alias: "CPI", Help: "What the SA can do.", Result: saquery.Result[mad.ClassPortInfo]{},
			plan: func(l Line, _ *Type) (Plan, error) { return l.info() },
		},
		{
			Name: "NodeRecord", Alias: "NR", Operands: "[LID]", Help: "Each addressable port and its node. This is the default.",
			Result: saquery.Result[saquery.Node]{}, fields: [][]string{lidAnd()}, plan: planner(namedNodes),
		},
		stored[mad.PortInfoRecord]("PortInfoRecord", "PIR", "[LID/PORT/OPTIONS]",
			"Each port's state and settings.", lidAnd("Port", "Options")),
		stored[mad.SLToVLTableRecord]("SL2VLTableRecord", "SL2VL", "[LID/IN_PORT/OUT_PORT]",
			"The lane of each service level.", lidAnd("InPort", "OutPort")),
		stored[mad.PKeyTableRecord]("PKeyTableRecord", "PKTR", "[LID/PORT/BLOCK]",
			"Partition keys. This needs the SM_Key.", lidAnd("Port", "Block")),
		stored[mad.VLArbitrationTableRecord]("VLArbitrationTableRecord", "VLAR", "[LID/PORT/BLOCK]",
			"The weights of lanes.", lidAnd("Port", "Block")),
		stored[mad.InformInfoRecord]("InformInfoRecord", "IIR", "[GID]",
			"Subscriptions to traps, by subscriber.", []string{"SubscriberGID"}),
		stored[mad.LinkRecord]("LinkRecord", "LR", "[LID/PORT [LID/PORT]]", "Links, from the first port to the second.",
			[]string{"FromLID", "FromPort"}, []string{"ToLID", "ToPort"}),
		stored[mad.ServiceRecord]("ServiceRecord", "SR", "", "Advertised services."),
		stored[mad.PathRecord]("PathRecord", "PR", "", "Paths. Without a source or a destination, that is every pair of ports."),
		stored[mad.MCMemberRecord]("MCMemberRecord", "MCMR", "", "Multicast groups and, with the SM_Key, their members."),
		stored[mad.LFTRecord]("LFTRecord", "LFTR", "[LID/BLOCK]", "Switches' unicast routes, 64 LIDs to a block.", lidAnd("Block")),
		stored[mad.MFTRecord]("MFTRecord", "MFTR", "[LID/POSITION/BLOCK]",
			"Switches' multicast routes, 32 MLIDs to a block.", lidAnd("Position", "Block")),
		stored[mad.GUIDInfoRecord]("GUIDInfoRecord", "GIR", "[LID/BLOCK]", "Ports' GUIDs, 8 to a block.", lidAnd("Block")),
		stored[mad.SwitchInfoRecord]("SwitchInfoRecord", "SWIR", "[LID]", "The sizes of switches' tables.", lidAnd()),
		stored[mad.SMInfoRecord]("SMInfoRecord", "SMIR", "[LID]", "The subnet managers and their states.", lidAnd()),
	}
}

// Results returns a zero value of each type that an Answer.Result can have.
func Results() []any {
	results := []any{saquery.Result[saquery.Manager]{}, saquery.Result[saquery.Group]{}, saquery.Result[saquery.Member]{}, listedNodes{}}
	for _, t := range Types() {
		results = append(results, t.Result)
	}
	return results
}

func typeNamed(name string) *Type {
	types := Types()
	i := slices.IndexFunc(types, func(t Type) bool { return strings.EqualFold(name, t.Name) || strings.EqualFold(name, t.Alias) })
	if i < 0 {
		return nil
	}
	return &types[i]
}

func stored[T saquery.Stored](name, alias, operands, help string, fields ...[]string) Type {
	fetch := func(ctx context.Context, r resolve.Resolver, q saquery.Query[T]) (saquery.Result[T], error) {
		return saquery.Fetch(ctx, r.Client, q)
	}
	return Type{Name: name, Alias: alias, Operands: operands, Help: help, Result: saquery.Result[T]{}, fields: fields, plan: planner(fetch)}
}

func namedNodes(ctx context.Context, r resolve.Resolver, q saquery.Query[mad.NodeRecord]) (saquery.Result[saquery.Node], error) {
	return saquery.Nodes(ctx, r.Client, q, r.Names().Name)
}

// planner makes the plan of a query whose operands and filters select fields of T.
func planner[T saquery.Stored, R saquery.Record](
	fetch func(context.Context, resolve.Resolver, saquery.Query[T]) (saquery.Result[R], error),
) func(Line, *Type) (Plan, error) {
	return func(l Line, t *Type) (Plan, error) {
		if err := atMost(l.Operands, len(t.fields)); err != nil {
			return Plan{}, err
		}
		var s selection[T]
		for i, operand := range l.Operands {
			if err := s.operand(operand, t.fields[i]); err != nil {
				return Plan{}, err
			}
		}
		ignored, err := s.filters(l.Filters)
		return Plan{Ignored: ignored, Ask: func(ctx context.Context, r resolve.Resolver) (Answer, error) {
			if err := s.resolve(ctx, r); err != nil {
				return Answer{}, err
			}
			result, err := fetch(ctx, r, s.Query)
			return answer(result, l.Style), err
		}}, err
	}
}
