package format

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"ibkit/umad/mad"
)

// JSON writes results as JSON, by the rules in docs/json.md.
//
// A struct is an object with a key for each exported field, named by [Key] or by a json tag; the tag's
// options are "-", "omitempty" and "hex", and an embedded struct adds its fields. A nil pointer is null
// and a nil slice is []. A value other than a struct that has a String method is that string. An error
// is a [Problem], a duration is seconds, and a [Viewer] is its view.
type JSON struct {
	ShowKeys bool
	Compact  bool // on one line
}

// Write prints value and a newline.
func (j JSON) Write(w io.Writer, value any) error {
	e := encoder{JSON: j, out: bufio.NewWriter(w)}
	e.dynamic(reflect.ValueOf(value))
	e.put("\n")
	return e.out.Flush()
}

type encoder struct {
	JSON
	out   *bufio.Writer
	depth int
}

func (e *encoder) put(text string) { _, _ = e.out.WriteString(text) } // Flush reports a failure

func (e *encoder) dynamic(v reflect.Value) {
	if !v.IsValid() {
		e.put("null")
		return
	}
	e.value(shapeOf(node{typ: v.Type()}), v)
}

func (e *encoder) value(s *shape, v reflect.Value) {
	if (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && v.IsNil() {
		e.put("null")
		return
	}
	switch s.form {
	case formView:
		e.dynamic(viewOf(s.typ)(v))
	case formStringer:
		e.text(v.Interface().(fmt.Stringer).String())
	case formSecret, formHex:
		e.hex(s, v)
	case formCounter:
		words, flits := s.hints&mad.HintWords != 0, s.hints&mad.HintFlits != 0
		e.dynamic(reflect.ValueOf(mad.Counter{Value: v.Uint(), Bits: uint8(s.bits), Words: words, Flits: flits}))
	case formCounters:
		list := v.Interface().(mad.Counters)
		e.nest("{}", len(list), func(i int) {
			e.key(Key(list[i].Name))
			e.dynamic(reflect.ValueOf(list[i]))
		})
	case formError:
		e.dynamic(reflect.ValueOf(ProblemOf(v.Interface().(error))))
	case formPlain:
		e.plain(s, v)
	}
}

func (e *encoder) hex(s *shape, v reflect.Value) {
	switch {
	case s.form == formSecret && !e.ShowKeys:
		e.text("hidden")
	case v.CanUint():
		e.text(fmt.Sprintf("0x%016x", v.Uint()))
	default:
		e.text(fmt.Sprintf("%x", v.Interface()))
	}
}

func (e *encoder) plain(s *shape, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		e.value(s.element(), v.Elem())
	case reflect.Interface:
		e.dynamic(v.Elem())
	case reflect.Struct:
		members := s.members
		if slices.ContainsFunc(members, func(m member) bool { return m.omitEmpty }) {
			omitted := func(m member) bool { return m.omitEmpty && v.FieldByIndex(m.index).IsZero() }
			members = slices.DeleteFunc(slices.Clone(members), omitted)
		}
		e.nest("{}", len(members), func(i int) {
			e.key(members[i].key)
			e.value(shapeOf(members[i].node), v.FieldByIndex(members[i].index))
		})
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		e.nest("{}", len(keys), func(i int) {
			e.key(fmt.Sprint(keys[i]))
			e.value(s.element(), v.MapIndex(keys[i]))
		})
	case reflect.Slice, reflect.Array:
		element := s.element()
		e.nest("[]", v.Len(), func(i int) { e.value(element, v.Index(i)) })
	default:
		e.scalar(v)
	}
}

func (e *encoder) scalar(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Bool:
		e.put(strconv.FormatBool(v.Bool()))
	case v.CanUint():
		e.put(strconv.FormatUint(v.Uint(), 10))
	case v.CanInt():
		e.put(strconv.FormatInt(v.Int(), 10))
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		e.put("null")
	case v.CanFloat():
		number, _ := json.Marshal(v.Float()) // every finite number can be written
		e.put(string(number))
	case v.Type() == reflect.TypeFor[json.Number](), v.Type() == reflect.TypeFor[quantity]() && v.String()[0] != 'u':
		e.put(v.String())
	case v.Kind() == reflect.String:
		e.text(v.String())
	default:
		panic("format: no JSON form for " + v.Type().String())
	}
}

func (e *encoder) nest(brackets string, count int, item func(i int)) {
	e.put(brackets[:1])
	e.depth++
	for i := range count {
		if i > 0 {
			e.put(",")
		}
		e.newline()
		item(i)
	}
	e.depth--
	if count > 0 {
		e.newline()
	}
	e.put(brackets[1:])
}

func (e *encoder) newline() {
	if !e.Compact {
		e.put("\n")
		for range e.depth {
			e.put("  ")
		}
	}
}

func (e *encoder) key(key string) {
	e.text(key)
	e.put(":")
	if !e.Compact {
		e.put(" ")
	}
}

// text escapes all that is not printable, so that JSON too is safe on a terminal.
func (e *encoder) text(text string) {
	quoted := append(e.out.AvailableBuffer(), '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted = append(quoted, '\\', byte(r))
		case unicode.IsPrint(r):
			quoted = append(quoted, string(r)...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				quoted = fmt.Appendf(quoted, `\u%04x`, unit)
			}
		}
	}
	_, _ = e.out.Write(append(quoted, '"')) // Flush reports a failure
}
