package mad

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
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
	components int // how many mask bits it takes up
}

// Has reports whether the field has the hint.
func (f Field) Has(h Hint) bool { return f.Hints&h != 0 }

// Value returns the field's value in v, a layout of the type that f came from or a pointer to one.
func (f Field) Value(v any) reflect.Value {
	return reflect.Indirect(reflect.ValueOf(v)).FieldByIndex(f.index)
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
	name       string
	fields     []Field
	cells      []cell
	counters   Counters // without values
	counted    []cell   // where each of those is
	bits       int      // the end of the last field, reserved ones included
	components int      // the next component mask bit
}

func (l *layout) size() int { return (l.bits + 7) / 8 }

// layouts has the address of a type for its key. Every packet needs one, so it takes no lock: a new map replaces it.
var layouts = noLayouts()

func noLayouts() *atomic.Pointer[map[uintptr]*layout] {
	empty := new(atomic.Pointer[map[uintptr]*layout])
	empty.Store(&map[uintptr]*layout{})
	return empty
}

// layoutOf takes the type of a layout, or of a pointer to one.
func layoutOf(t reflect.Type) *layout {
	key := reflect.ValueOf(t).Pointer()
	if l := (*layouts.Load())[key]; l != nil {
		return l
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	l := &layout{name: t.Name()}
	l.add(t, Field{}, 0)
	more := maps.Clone(*layouts.Load())
	more[key] = l
	layouts.Store(&more) // a layout that another goroutine has just added is worked out again
	return l
}

// add appends the fields of the struct t, which lies at parent on the wire and at base in memory.
func (l *layout) add(t reflect.Type, parent Field, base uintptr) {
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
			l.add(decl.Type, f, base+decl.Offset)
		default:
			place := cell{offset: f.Offset, bits: f.Bits, at: base + decl.Offset}
			l.fields, l.cells = append(l.fields, f), appendCells(l.cells, decl.Type, place)
			if f.Has(HintCounter) {
				l.addCounters(f, decl.Type, place)
			}
		}
	}
}

func parseTag(decl reflect.StructField, component int) (f Field, err error) {
	f = Field{Name: decl.Name, Label: decl.Name, Component: component, components: 1}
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
