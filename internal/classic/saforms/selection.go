package saforms

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/names/place"
	"ibkit/internal/names/resolve"
	"ibkit/internal/text/cnum"
	"ibkit/saquery"
	"ibkit/umad/mad"
)

// Filter is a value that an option wants in a field of the records.
type Filter struct {
	Option string // as a message names it
	Field  string
	Text   string
}

func optionsOf(filters []Filter) []string {
	var options []string
	for _, f := range filters {
		if !slices.Contains(options, f.Option) {
			options = append(options, f.Option)
		}
	}
	return options
}

// Ends returns the filters for a source and a destination, with the mask that rdma-core gives such
// a query: it asks for as many paths as a record can. An end that is empty may be any.
func Ends(option, sourceField, source, destinationField, destination string) []Filter {
	filters := []Filter{{option, "NumPaths", "127"}, {option, sourceField, source}, {option, destinationField, destination}}
	return slices.DeleteFunc(filters, func(f Filter) bool { return f.Text == "" })
}

// SplitEnds splits SOURCE:DESTINATION. The colon in a managed switch's description, as in
// MF0;leaf1:MQM9700/U1, belongs to that description.
func SplitEnds(text string) (source, destination string, ok bool) {
	source, destination, ok = strings.Cut(text, ":")
	if model, rest, more := strings.Cut(destination, ":"); more && strings.Contains(source, ";") {
		return source + ":" + model, rest, true
	}
	return source, destination, ok
}

// selection builds a Query from text.
type selection[T saquery.Stored] struct {
	saquery.Query[T]
	names []Filter // the LIDs that were given as names
}

func (s *selection[T]) has(field string) bool {
	return slices.ContainsFunc(mad.Fields(s.Like), func(f mad.Field) bool { return f.Name == field })
}

// filters applies the filters that T has fields for, and returns the options of the others.
func (s *selection[T]) filters(filters []Filter) (ignored []string, err error) {
	var others []Filter
	for _, f := range filters {
		if !s.has(f.Field) {
			others = append(others, f)
		} else if err := s.set(f.Field, f.Text); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Option, err)
		}
	}
	return optionsOf(others), nil
}

// operand applies parts such as LID/PORT/BLOCK, of which any may be empty or missing.
func (s *selection[T]) operand(text string, fields []string) error {
	parts := splitOperand(text)
	if node, port, found := place.CutPort(text); found && len(fields) > 1 && strings.Contains(fields[1], "Port") {
		parts = []string{node, port}
	}
	if len(parts) > len(fields) {
		return fault.New(fault.BadInput, "%q has too many parts", text).Advise("the form is %s", strings.Join(fields, "/"))
	}
	if resolve.Numeric(parts[0]) && parts[0] != "" && strings.HasSuffix(fields[0], "LID") {
		if _, err := parseLID(parts[0]); err != nil {
			return err
		}
	}
	for i, part := range parts {
		if part == "" {
			continue
		}
		if err := s.set(fields[i], part); err != nil {
			return err
		}
	}
	return nil
}

// splitOperand splits at slashes, except those within a name, which ends where only numbers follow.
func splitOperand(text string) []string {
	parts := strings.Split(text, "/")
	if resolve.Numeric(parts[0]) {
		return parts
	}
	end := len(parts)
	for resolve.Numeric(parts[end-1]) {
		end--
	}
	return append([]string{strings.Join(parts[:end], "/")}, parts[end:]...)
}

func parseLID(text string) (mad.LID, error) {
	lid, err := cnum.Between[mad.LID]("LID", text, 1, math.MaxUint16)
	if err != nil && len(text) > len("0xffffffff") && cnum.Is(text) {
		err = fault.New(fault.BadInput, "%s is not a LID", text).Advise("'saquery -U GUID' finds a port by its GUID")
	}
	return lid, err
}

// set selects one field. A later value replaces an earlier one.
func (s *selection[T]) set(name, text string) error {
	field := mad.FieldNamed(s.Like, name)
	s.names = slices.DeleteFunc(s.names, func(f Filter) bool { return f.Field == name })
	s.Match = append(s.Match, name)
	var err error
	switch target := field.Value(&s.Like).Addr().Interface().(type) {
	case *mad.GID:
		*target, err = mad.ParseGID(text)
	case *mad.ServiceID:
		*target, err = mad.ParseServiceID(text)
	case *mad.LID:
		if name != "MLID" && !resolve.Numeric(text) {
			s.names = append(s.names, Filter{Field: name, Text: text})
			break
		}
		*target, err = cnum.Parse[mad.LID]("LID", text)
	default:
		err = s.setNumber(field, text)
	}
	return err
}

// setNumber takes a field that has a selector together with it, as one byte.
func (s *selection[T]) setNumber(field mad.Field, text string) error {
	selector, highest := field.Name+"Selector", uint64(1)<<field.Bits-1
	limit := highest
	if s.has(selector) {
		limit = math.MaxUint8
	}
	number, err := cnum.Between(field.Name, text, 0, limit)
	if err != nil {
		return err
	}
	if s.has(selector) {
		s.Match = append(s.Match, selector)
		mad.FieldNamed(s.Like, selector).Value(&s.Like).SetUint(number >> field.Bits)
	}
	if target := field.Value(&s.Like); target.Kind() == reflect.Bool {
		target.SetBool(number != 0)
	} else {
		target.SetUint(number & highest)
	}
	return nil
}

// resolve looks up the LIDs that were given as names.
func (s *selection[T]) resolve(ctx context.Context, r resolve.Resolver) error {
	for _, f := range s.names {
		node, err := r.Named(ctx, f.Text)
		if err != nil {
			return unresolved(err)
		}
		mad.FieldNamed(s.Like, f.Field).Value(&s.Like).SetUint(uint64(node.LID))
	}
	return nil
}

// unresolved words a failure to find a name for saquery, which takes no GUID in its place. A search
// that was cut short is such a failure too, and must not pass for a part of the answer.
func unresolved(err error) error {
	switch fault.KindOf(err) {
	case fault.NotFound, fault.Incomplete:
		return fault.New(fault.NotFound, "%s", err).Advise("'ibkit saquery --table' lists the names and their LIDs")
	case fault.Ambiguous:
		return fault.New(fault.Ambiguous, "%w", err).Advise("use the LID")
	}
	return err
}
