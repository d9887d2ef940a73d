// Package saforms gives meaning to saquery's command line: it checks the operands and filters of each
// form of the command, and turns them into calls of package saquery.
package saforms

import (
	"context"
	"io"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/internal/names/resolve"
	"ibkit/saquery"
	"ibkit/umad/mad"
)

// Form is a question that an option asks in place of a plain query for records.
type Form uint8

// The forms.
const (
	Records Form = iota
	Nodes
	Info
	Managers
	Groups
	Members
)

// Line is a command line whose options have been read.
type Line struct {
	Form     Form
	Type     string // for Records: an alias, or "" if the first operand may give it
	Lookup   Lookup // for Nodes
	Filters  []Filter
	Operands []string
	Style    saquery.Style
}

// Answer is a result, ready to print.
type Answer struct {
	Result any // for JSON
	Text   func(w io.Writer)
	Table  func() format.Table
}

// Plan is a Line that has been checked.
type Plan struct {
	// Ask sends the query. With umad.ErrIncomplete it also returns what arrived.
	Ask func(ctx context.Context, r resolve.Resolver) (Answer, error)
	// Ignored lists the options that gave a filter that this query does not have.
	Ignored []string
}

// Check finds every mistake in the line that can be found without the fabric.
func (l Line) Check() (Plan, error) {
	switch l.Form {
	case Nodes:
		return l.lookup()
	case Info:
		return l.info()
	case Managers:
		return whole(l, "PIR", func(ctx context.Context, r resolve.Resolver) (saquery.Result[saquery.Manager], error) {
			return saquery.Managers(ctx, r.Client)
		})
	case Groups:
		return whole(l, "MCMR", func(ctx context.Context, r resolve.Resolver) (saquery.Result[saquery.Group], error) {
			return saquery.Groups(ctx, r.Client)
		})
	case Members:
		return l.members()
	}
	t := typeNamed("NR")
	if l.Type != "" {
		t = typeNamed(l.Type)
	} else if len(l.Operands) > 0 && typeNamed(l.Operands[0]) != nil {
		t = typeNamed(l.Operands[0])
	}
	l.Operands = l.operandsAfter(t.Alias)
	return t.plan(l, t)
}

// operandsAfter returns the operands without a first one that only names the record type.
func (l Line) operandsAfter(alias string) []string {
	if len(l.Operands) > 0 {
		if t := typeNamed(l.Operands[0]); t != nil && t.Alias == alias {
			return l.Operands[1:]
		}
	}
	return l.Operands
}

func atMost(operands []string, limit int) error {
	if len(operands) > limit {
		return fault.New(fault.Usage, "unexpected operand %q", operands[limit])
	}
	return nil
}

func (l Line) info() (Plan, error) {
	return whole(l, "CPI", func(ctx context.Context, r resolve.Resolver) (saquery.Result[mad.ClassPortInfo], error) {
		return saquery.Info(ctx, r.Client)
	})
}

// whole plans a question that takes neither operands nor filters.
func whole[T saquery.Record](l Line, alias string, ask func(context.Context, resolve.Resolver) (saquery.Result[T], error)) (Plan, error) {
	return Plan{Ignored: optionsOf(l.Filters), Ask: func(ctx context.Context, r resolve.Resolver) (Answer, error) {
		result, err := ask(ctx, r)
		return answer(result, l.Style), err
	}}, atMost(l.operandsAfter(alias), 0)
}

func answer[T saquery.Record](result saquery.Result[T], style saquery.Style) Answer {
	return Answer{Result: result, Text: func(w io.Writer) { result.WriteText(w, style) }, Table: result.Table}
}
