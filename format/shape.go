package format

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unicode"

	"ibkit/umad/mad"
)

// form is the JSON that a Go type takes. The encoder and the schema both follow it.
type form uint8

const (
	formPlain    form = iota // by its kind: bool, number, string, object or array
	formView                 // as another value; see viewOf
	formStringer             // a string, from its String method
	formHex                  // a string of hex digits
	formSecret               // as formHex, or "hidden"
	formCounter              // a field of a layout, shown as a mad.Counter
	formCounters             // an object with a key for each counter
	formError                // a Problem, or null
)

func formOf(t reflect.Type, hints mad.Hint) form {
	element := t.Kind() != reflect.Array && t.Kind() != reflect.Slice && t.Kind() != reflect.Pointer
	bytes := (t.Kind() == reflect.Array || t.Kind() == reflect.Slice) && t.Elem() == reflect.TypeFor[byte]()
	switch {
	case t.Kind() == reflect.Pointer, t == reflect.TypeFor[json.Number]():
		return formPlain
	case t == reflect.TypeFor[mad.Key](), hints&mad.HintSecret != 0:
		return formSecret
	case hints&mad.HintCounter != 0 && element:
		return formCounter
	case t == reflect.TypeFor[mad.Counters]():
		return formCounters
	case t == reflect.TypeFor[error]():
		return formError
	case viewOf(t) != nil:
		return formView
	case t.Kind() != reflect.Struct && t.Implements(reflect.TypeFor[fmt.Stringer]()):
		return formStringer
	case hints&mad.HintHex != 0 && (bytes || t.Kind() == reflect.Uint64), bytes && t.Kind() == reflect.Slice:
		return formHex
	}
	return formPlain
}

// node is a Go type in one place of a result: the same integer type may be a number here and a
// counter there.
type node struct {
	typ   reflect.Type
	hints mad.Hint
	bits  int // of its field, in a layout
}

// shape is what is worked out once for each node.
type shape struct {
	node
	form    form
	members []member // of a struct
}

type member struct {
	key       string
	index     []int
	omitEmpty bool
	node      node
}

var shapes sync.Map // node -> *shape

func shapeOf(n node) *shape {
	if s, ok := shapes.Load(n); ok {
		return s.(*shape)
	}
	s := &shape{node: n, form: formOf(n.typ, n.hints)}
	if s.form == formPlain && n.typ.Kind() == reflect.Struct {
		s.members = membersOf(n.typ)
	}
	shapes.Store(n, s)
	return s
}

// element is the shape of what a pointer, slice, array or map holds.
func (s *shape) element() *shape {
	n := node{s.typ.Elem(), s.hints, s.bits}
	if s.typ.Kind() == reflect.Array && s.typ.Len() > 0 {
		n.bits /= s.typ.Len()
	}
	return shapeOf(n)
}

func membersOf(t reflect.Type) []member {
	var members []member
	for i := range t.NumField() {
		decl := t.Field(i)
		key, options, _ := strings.Cut(decl.Tag.Get("json"), ",")
		m := member{key: key, index: []int{i}, omitEmpty: options == "omitempty", node: node{typ: decl.Type}}
		switch {
		case key == "-" || !decl.IsExported() && !decl.Anonymous:
			continue
		case decl.Anonymous && key == "" && decl.Type.Kind() == reflect.Struct:
			for _, inner := range membersOf(decl.Type) {
				inner.index = append([]int{i}, inner.index...)
				members = append(members, inner)
			}
			continue
		case key == "":
			m.key = Key(decl.Name)
		}
		if _, wire := decl.Tag.Lookup("mad"); wire && decl.Type.Kind() != reflect.Struct {
			f := mad.FieldNamed(reflect.New(t).Interface(), decl.Name)
			m.node.hints, m.node.bits = f.Hints, f.Bits
		} else if options == "hex" {
			m.node.hints = mad.HintHex
		}
		members = append(members, m)
	}
	return members
}

// Key returns the JSON key of a Go name: PortXmitData becomes port_xmit_data, and PKeys pkeys.
func Key(name string) string {
	runes := []rune(name)
	upper := func(i int) bool { return i >= 0 && i < len(runes) && unicode.IsUpper(runes[i]) }
	lower := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	var key []rune
	for i, r := range runes {
		plural := i+1 < len(runes) && runes[i+1] == 's' && !lower(i+2) // the D of LIDs
		oneLetter := upper(i-1) && !upper(i-2)                         // the K of PKey
		followsAcronym := lower(i+1) && !plural && !oneLetter          // the M of LIDMask
		if i > 0 && upper(i) && (!upper(i-1) || followsAcronym) {
			key = append(key, '_')
		}
		key = append(key, unicode.ToLower(r))
	}
	return string(key)
}
