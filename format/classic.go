package format

import (
	"fmt"
	"io"
	"reflect"
	"strings"

	"ibkit/umad/mad"
)

// valueColumn is where the value of a dotted line starts.
const valueColumn = 33

// Classic prints attributes as the classic tools do, a field to a line:
//
//	NumPorts:........................36
type Classic struct {
	Indent   string // put before each line
	ShowKeys bool
}

// Line prints one dotted line.
func (c Classic) Line(w io.Writer, label, value string) {
	fmt.Fprintf(w, "%s%s:%s%s\n", c.Indent, label, strings.Repeat(".", max(valueColumn-len(label)-1, 0)), value)
}

// Fields prints the named fields of a layout, or all of them in the order declared. An array takes a
// line for each element, with the index after the label.
func (c Classic) Fields(w io.Writer, layout any, names ...string) {
	fields := mad.Fields(layout)
	if len(names) > 0 {
		fields = fields[:0]
		for _, name := range names {
			fields = append(fields, mad.FieldNamed(layout, name))
		}
	}
	for _, f := range fields {
		v := f.Value(layout)
		if _, whole := v.Interface().(fmt.Stringer); whole || v.Kind() != reflect.Array {
			c.Line(w, f.Label, c.value(f, v))
			continue
		}
		f.Bits /= v.Len()
		for i := range v.Len() {
			c.Line(w, fmt.Sprint(f.Label, i), c.value(f, v.Index(i)))
		}
	}
}

// Value returns the classic spelling of one field of a layout.
func (c Classic) Value(layout any, name string) string {
	f := mad.FieldNamed(layout, name)
	return c.value(f, f.Value(layout))
}

func (c Classic) value(f mad.Field, v reflect.Value) string {
	if f.Has(mad.HintSecret) && !c.ShowKeys {
		return mad.Key(0).String()
	}
	if text, ok := spellField(f, v.Interface()); ok {
		return text
	}
	switch {
	case v.Kind() == reflect.Bool && v.Bool():
		return "1"
	case v.Kind() == reflect.Bool:
		return "0"
	case !v.CanUint(), f.Has(mad.HintNamed):
		return fmt.Sprint(v.Interface())
	case f.Has(mad.HintHex):
		return fmt.Sprintf("0x%0*x", (f.Bits+7)/8*2, v.Uint())
	}
	return fmt.Sprint(v.Uint())
}
