package mad

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Hint says how a field is to be understood.
type Hint uint8

// The hints; the package comment describes them.
const (
	HintHex Hint = 1 << iota
	HintCounter
	HintWords
	HintSecret
	HintErrors
	HintNamed
	HintFlits
)

// Field describes one field of a layout. The fields of a nested layout appear in its place.
type Field struct {
	Name      string // the Go name; "NodeInfo.NodeGUID" inside a nested layout
	Label     string // the name in classic text
	Offset    int    // in bits from the top bit of the first byte
	Bits      int
	Hints     Hint
	Component int // its bit in an SA component mask; with the hint each, its first element's

	index      []int
	kind       reflect.Kind
	components int // how many mask bits it takes up
}

// Has reports whether the field has the hint.
func (f Field) Has(h Hint) bool { return f.Hints&h != 0 }

// Value returns the field's value in v, a layout of the type that f came from or a pointer to one.
func (f Field) Value(v any) reflect.Value {
	return f.in(reflect.Indirect(reflect.ValueOf(v)))
}

func (f *Field) in(layout reflect.Value) reflect.Value {
	for _, i := range f.index {
		layout = layout.Field(i)
	}
	return layout
}

// Fields lists the fields of v, a layout or a pointer to one, in the order declared. Like every
// function of the codec, it panics if v is not a valid layout, which is a mistake in the program.
func Fields(v any) []Field { return slices.Clone(layoutOf(reflect.TypeOf(v)).fields) }

// FieldNamed returns one field of v, and panics if there is none.
func FieldNamed(v any, name string) Field {
	l := layoutOf(reflect.TypeOf(v))
	i := slices.IndexFunc(l.fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("mad: %T has no field %s", v, name))
	}
	return l.fields[i]
}

type layout struct {
	fields     []Field
	counters   Counters // without values
	bits       int      // the end of the last field, reserved ones included
	components int      // the next component mask bit
}

func (l *layout) size() int { return (l.bits + 7) / 8 }

var layouts sync.Map // reflect.Type -> *layout

func layoutOf(t reflect.Type) *layout {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := new(layout)
	l.add(t, Field{})
	layouts.Store(t, l)
	return l
}

// add appends the fields of the struct t, which lies at parent.
func (l *layout) add(t reflect.Type, parent Field) {
	for i := range t.NumField() {
		decl := t.Field(i)
		f, err := parseTag(decl, l.components)
		if err != nil {
			panic(fmt.Sprintf("mad: %s.%s: %v", t, decl.Name, err))
		}
		f.Name, f.Offset, f.index = parent.Name+f.Name, parent.Offset+f.Offset, append(slices.Clone(parent.index), i)
		l.bits, l.components = max(l.bits, f.Offset+f.Bits), f.Component+f.components
		switch {
		case decl.Name == "_":
		case decl.Type.Kind() == reflect.Struct:
			f.Name += "."
			l.components--
			l.add(decl.Type, f)
		default:
			l.fields = append(l.fields, f)
			l.counters = append(l.counters, blankCounters(f, decl.Type)...)
		}
	}
}

func parseTag(decl reflect.StructField, component int) (f Field, err error) {
	f = Field{Name: decl.Name, Label: decl.Name, Component: component, kind: decl.Type.Kind(), components: 1}
	if label, ok := decl.Tag.Lookup("label"); ok {
		f.Label = label
	}
	if decl.Type == reflect.TypeFor[Key]() {
		f.Hints = HintSecret | HintHex
	}
	parts := strings.Split(decl.Tag.Get("mad"), ",")
	if len(parts) < 2 {
		return f, fmt.Errorf("tag %q lacks an offset and a width", decl.Tag)
	}
	if f.Offset, err = strconv.Atoi(parts[0]); err != nil {
		return f, err
	}
	if f.Bits, err = strconv.Atoi(parts[1]); err != nil {
		return f, err
	}
	for _, hint := range parts[2:] {
		switch word, number, _ := strings.Cut(hint, "="); word {
		case "hex":
			f.Hints |= HintHex
		case "counter":
			f.Hints |= HintCounter
		case "words":
			f.Hints |= HintCounter | HintWords
		case "flits":
			f.Hints |= HintCounter | HintFlits
		case "errors":
			f.Hints |= HintCounter | HintErrors
		case "secret":
			f.Hints |= HintSecret
		case "each":
			f.components = decl.Type.Len()
		case "named":
			f.Hints |= HintNamed
		case "comp":
			if f.Component, err = strconv.Atoi(number); err != nil {
				return f, err
			}
		default:
			return f, fmt.Errorf("unknown hint %q", hint)
		}
	}
	if decl.Name != "_" && !fits(decl.Type, f.Bits) {
		return f, fmt.Errorf("%s cannot hold %d bits", decl.Type, f.Bits)
	}
	return f, nil
}

func fits(t reflect.Type, bits int) bool {
	switch t.Kind() {
	case reflect.Bool:
		return bits == 1
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return 0 < bits && bits <= t.Bits()
	case reflect.Array:
		return bits%t.Len() == 0 && fits(t.Elem(), bits/t.Len())
	case reflect.Struct:
		return layoutOf(t).bits <= bits
	}
	return false
}
