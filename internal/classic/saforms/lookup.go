package saforms

import (
	"context"
	"fmt"
	"io"
	"slices"

	"ibkit/internal/fault"
	"ibkit/internal/names/resolve"
	"ibkit/internal/text/cnum"
	"ibkit/saquery"
	"ibkit/umad/mad"
)

// Lookup is which nodes the form Nodes lists, and what it shows of them.
type Lookup uint8

// The lookups.
const (
	WholeRecords Lookup = iota // all, or those with a name
	LIDsOfName
	FirstLIDOfName
	GUIDsOfName
	NameOfLID
	NameOfGUID
	Adapters
)

// nodeSearch is what the SA is asked, and which of its answers count.
type nodeSearch struct {
	query saquery.Query[mad.NodeRecord]
	keep  func(saquery.Node) bool
}

func (l Line) lookup() (Plan, error) {
	search, err := l.Lookup.search(l.Operands)
	return Plan{Ignored: optionsOf(l.Filters), Ask: func(ctx context.Context, r resolve.Resolver) (Answer, error) {
		result, err := namedNodes(ctx, r, search.query)
		result.Records = slices.DeleteFunc(result.Records, func(n saquery.Node) bool { return !search.keep(n) })
		if l.Lookup == FirstLIDOfName {
			result.Records = result.Records[:min(1, len(result.Records))]
		}
		a := answer(result, l.Style)
		if l.Lookup != WholeRecords {
			a.Text = func(w io.Writer) { l.Lookup.write(w, result.Records) }
		}
		return a, err
	}}, err
}

func (k Lookup) search(operands []string) (s nodeSearch, err error) {
	switch {
	case k == Adapters:
		s.keep = func(n saquery.Node) bool { return n.NodeInfo.NodeType == mad.NodeCA }
		return s, atMost(operands, 0)
	case k == WholeRecords && len(operands) == 0:
		s.keep = func(saquery.Node) bool { return true }
		return s, nil
	case len(operands) == 0:
		return s, fault.New(fault.Usage, "say which name, LID or GUID to look up")
	}
	text, like := operands[0], &s.query.Like
	switch k {
	case NameOfLID:
		like.LID, err = parseLID(text)
		s.query.Match = []string{"LID"}
		s.keep = func(n saquery.Node) bool { return n.LID == like.LID } // the SA matches any of a port's LIDs
	case NameOfGUID:
		like.NodeInfo.PortGUID, err = mad.ParseGUID(text)
		s.query.Match = []string{"NodeInfo.PortGUID"}
		s.keep = func(n saquery.Node) bool { return n.NodeInfo.PortGUID == like.NodeInfo.PortGUID }
	default:
		s.keep = func(n saquery.Node) bool { return n.Name == text || n.Description.String() == text }
	}
	if err != nil {
		return s, fault.New(fault.Usage, "%w", err)
	}
	return s, atMost(operands, 1)
}

func (k Lookup) write(w io.Writer, nodes []saquery.Node) {
	if k == Adapters {
		io.WriteString(w, "   LID \"name\"\n================\n")
	}
	for _, n := range nodes {
		switch k {
		case LIDsOfName, FirstLIDOfName:
			fmt.Fprintln(w, n.LID)
		case GUIDsOfName:
			fmt.Fprintln(w, n.NodeInfo.PortGUID)
		case Adapters:
			fmt.Fprintf(w, "%6d  \"%s\"\n", n.LID, n.Name)
		default:
			fmt.Fprintln(w, n.Name)
		}
	}
}

// members lists the members of every group, or in brief those of the group with one MLID.
func (l Line) members() (Plan, error) {
	ask := func(ctx context.Context, r resolve.Resolver) (saquery.Result[saquery.Member], error) {
		return saquery.Members(ctx, r.Client, r.Names().Name)
	}
	operands := l.operandsAfter("MCMR")
	if len(operands) == 0 {
		return whole(l, "MCMR", ask)
	}
	mlid, err := cnum.Parse[mad.LID]("MLID", operands[0])
	if err != nil {
		return Plan{}, err
	}
	return Plan{Ignored: optionsOf(l.Filters), Ask: func(ctx context.Context, r resolve.Resolver) (Answer, error) {
		result, err := ask(ctx, r)
		result.Records = slices.DeleteFunc(result.Records, func(m saquery.Member) bool { return m.MLID != mlid })
		a := answer(result, l.Style)
		a.Text = func(w io.Writer) {
			for _, m := range result.Records {
				fmt.Fprintf(w, "\t\tPortGid.................%s (%s)\n", m.PortGID, m.NodeName())
			}
		}
		return a, err
	}}, atMost(operands, 1)
}
