package mad

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"ibkit/internal/fault"
)

// Size returns the number of bytes that the layout v covers.
func Size(v any) int { return layoutOf(reflect.TypeOf(v)).size() }

// Decode reads the layout T from the start of data. It fails only if data is too short.
func Decode[T any](data []byte) (v T, err error) {
	err = layoutOf(reflect.TypeFor[*T]()).decode(data, unsafe.Pointer(&v))
	return v, err
}

// Unmarshal is Decode into the layout that v points to.
func Unmarshal(data []byte, v any) error {
	pointer := reflect.ValueOf(v).Elem().Addr()
	return layoutOf(pointer.Type()).decode(data, pointer.UnsafePointer())
}

// Encode returns the wire bytes of the layout v. A value too wide for its field loses its high bits.
func Encode(v any) []byte {
	data := make([]byte, Size(v))
	if !reflect.Indirect(reflect.ValueOf(v)).IsZero() { // as most questions are
		Patch(data, v)
	}
	return data
}

// Patch writes the fields of v over data and keeps every bit that v does not declare, as a Set must
// after reading. It panics if data is shorter than Size(v).
func Patch(data []byte, v any) {
	l, value := locate(v)
	l.encode(data, value)
}

// Redact zeroes the secret fields of the layout v in its wire bytes, as far as data reaches.
func Redact(data []byte, v any) {
	for _, f := range layoutOf(reflect.TypeOf(v)).fields {
		if f.Has(HintSecret) {
			clear(data[min(f.Offset/8, len(data)):min((f.Offset+f.Bits+7)/8, len(data))])
		}
	}
}

// locate returns the layout of v, which is a layout or a pointer to one, and where its value is.
func locate(v any) (*layout, unsafe.Pointer) {
	value := reflect.ValueOf(v)
	if value.Kind() != reflect.Pointer {
		addressed := reflect.New(value.Type())
		addressed.Elem().Set(value)
		value = addressed
	}
	return layoutOf(value.Type()), value.UnsafePointer()
}

func (l *layout) decode(data []byte, value unsafe.Pointer) error {
	if len(data) < l.size() {
		return fault.New(fault.BadReply, "%s needs %d bytes, not %d", l.name, l.size(), len(data))
	}
	for i := range l.cells {
		switch c := &l.cells[i]; {
		case c.kind == reflect.Array:
			copy(c.bytes(value), data[c.offset/8:])
		case c.inWord(data):
			c.store(value, binary.BigEndian.Uint64(data[c.word:])&c.mask>>(c.shift&63))
		default:
			c.store(value, getBits(data, c.offset, c.bits))
		}
	}
	return nil
}

func (l *layout) encode(data []byte, value unsafe.Pointer) {
	for i := range l.cells {
		switch c := &l.cells[i]; {
		case c.kind == reflect.Array:
			copy(data[c.offset/8:(c.offset+c.bits)/8:len(data)], c.bytes(value))
		case c.inWord(data):
			word := data[c.word:]
			binary.BigEndian.PutUint64(word, binary.BigEndian.Uint64(word)&^c.mask|c.load(value)<<(c.shift&63)&c.mask)
		default:
			putBits(data, c.offset, c.bits, c.load(value))
		}
	}
}

func getBits(data []byte, offset, bits int) (value uint64) {
	for bits > 0 {
		room := 8 - offset%8
		n := min(room, bits)
		value = value<<n | uint64(data[offset/8]>>(room-n)&(0xff>>(8-n)))
		offset, bits = offset+n, bits-n
	}
	return value
}

func putBits(data []byte, offset, bits int, value uint64) {
	for bits > 0 {
		room := 8 - offset%8
		n := min(room, bits)
		mask := byte(0xff) >> (8 - n) << (room - n)
		data[offset/8] = data[offset/8]&^mask | byte(value>>(bits-n))<<(room-n)&mask
		offset, bits = offset+n, bits-n
	}
}
