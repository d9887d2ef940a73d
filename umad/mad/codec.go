package mad

import (
	"encoding/binary"
	"reflect"

	"ibkit/internal/fault"
)

// Size returns the number of bytes that the layout v covers.
func Size(v any) int { return layoutOf(reflect.TypeOf(v)).size() }

// Decode reads the layout T from the start of data. It fails only if data is too short.
func Decode[T any](data []byte) (T, error) {
	var v T
	err := Unmarshal(data, &v)
	return v, err
}

// Unmarshal is Decode into the layout that v points to.
func Unmarshal(data []byte, v any) error {
	t := reflect.TypeOf(v)
	l := layoutOf(t)
	if len(data) < l.size() {
		return fault.New(fault.BadReply, "%s needs %d bytes, not %d", t.Elem().Name(), l.size(), len(data))
	}
	value := reflect.ValueOf(v).Elem()
	value.SetZero()
	l.decode(data, 0, value)
	return nil
}

// Encode returns the wire bytes of the layout v. A value too wide for its field loses its high bits.
func Encode(v any) []byte {
	l, value := layoutOf(reflect.TypeOf(v)), reflect.Indirect(reflect.ValueOf(v))
	data := make([]byte, l.size())
	if !value.IsZero() { // as most questions are
		l.encode(data, 0, value)
	}
	return data
}

// Patch writes the fields of v over data and keeps every bit that v does not declare, as a Set must
// after reading. It panics if data is shorter than Size(v).
func Patch(data []byte, v any) {
	layoutOf(reflect.TypeOf(v)).encode(data, 0, reflect.Indirect(reflect.ValueOf(v)))
}

// Redact zeroes the secret fields of the layout v in its wire bytes, as far as data reaches.
func Redact(data []byte, v any) {
	for _, f := range layoutOf(reflect.TypeOf(v)).fields {
		if f.Has(HintSecret) {
			clear(data[min(f.Offset/8, len(data)):min((f.Offset+f.Bits+7)/8, len(data))])
		}
	}
}

// decode fills in v, which is blank. Most numbers on the wire are zero, and those need no reflection.
func (l *layout) decode(data []byte, offset int, v reflect.Value) {
	for i := range l.fields {
		f := &l.fields[i]
		if f.kind == reflect.Array {
			decodeArray(data, offset+f.Offset, f.Bits, f.in(v))
		} else if n := getBits(data, offset+f.Offset, f.Bits); n != 0 {
			setNumber(f.in(v), n)
		}
	}
}

func decodeArray(data []byte, offset, bits int, v reflect.Value) {
	each := bits / v.Len()
	if wholeBytes(offset, each, v) {
		copy(v.Bytes(), data[offset/8:])
		return
	}
	kind := v.Type().Elem().Kind()
	for i := range v.Len() {
		switch at := offset + i*each; kind {
		case reflect.Struct:
			layoutOf(v.Type().Elem()).decode(data, at, v.Index(i))
		case reflect.Array:
			decodeArray(data, at, each, v.Index(i))
		default:
			if n := getBits(data, at, each); n != 0 {
				setNumber(v.Index(i), n)
			}
		}
	}
}

func setNumber(v reflect.Value, n uint64) {
	if v.Kind() == reflect.Bool {
		v.SetBool(n != 0)
	} else {
		v.SetUint(n)
	}
}

func (l *layout) encode(data []byte, offset int, v reflect.Value) {
	for i := range l.fields {
		f := &l.fields[i]
		encode(data, offset+f.Offset, f.Bits, f.in(v))
	}
}

func encode(data []byte, offset, bits int, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		layoutOf(v.Type()).encode(data, offset, v)
	case reflect.Array:
		each := bits / v.Len()
		if wholeBytes(offset, each, v) {
			copy(data[offset/8:], v.Bytes())
			return
		}
		for i := range v.Len() {
			encode(data, offset+i*each, each, v.Index(i))
		}
	case reflect.Bool:
		var bit uint64
		if v.Bool() {
			bit = 1
		}
		putBits(data, offset, 1, bit)
	default:
		putBits(data, offset, bits, v.Uint())
	}
}

func wholeBytes(offset, each int, array reflect.Value) bool {
	return each == 8 && offset%8 == 0 && array.CanAddr() && array.Type().Elem().Kind() == reflect.Uint8
}

// window is the 64 bits from the byte in which a field starts, if they hold all of it and are within data.
// Most fields are read and written through one.
func window(data []byte, offset, bits int) (word []byte, shift int, ok bool) {
	word, shift = data[offset>>3:], 64-(offset&7)-bits
	return word, shift & 63, shift >= 0 && len(word) >= 8 // the mask spares each caller a range check
}

func getBits(data []byte, offset, bits int) uint64 {
	if word, shift, ok := window(data, offset, bits); ok {
		return binary.BigEndian.Uint64(word) >> shift & (1<<bits - 1)
	}
	var value uint64
	for bits > 0 {
		room := 8 - offset%8
		n := min(room, bits)
		value = value<<n | uint64(data[offset/8]>>(room-n)&(0xff>>(8-n)))
		offset, bits = offset+n, bits-n
	}
	return value
}

func putBits(data []byte, offset, bits int, value uint64) {
	if word, shift, ok := window(data, offset, bits); ok {
		mask := uint64(1<<bits-1) << shift
		binary.BigEndian.PutUint64(word, binary.BigEndian.Uint64(word)&^mask|value<<shift&mask)
		return
	}
	for bits > 0 {
		room := 8 - offset%8
		n := min(room, bits)
		mask := byte(0xff) >> (8 - n) << (room - n)
		data[offset/8] = data[offset/8]&^mask | byte(value>>(bits-n))<<(room-n)&mask
		offset, bits = offset+n, bits-n
	}
}
