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
		if c := &l.cells[i]; c.kind == reflect.Array {
			copy(c.bytes(value), data[c.offset/8:])
		} else {
			c.store(value, getBits(data, c.offset, c.bits))
		}
	}
	return nil
}

func (l *layout) encode(data []byte, value unsafe.Pointer) {
	for i := range l.cells {
		if c := &l.cells[i]; c.kind == reflect.Array {
			copy(data[c.offset/8:(c.offset+c.bits)/8], c.bytes(value))
		} else {
			putBits(data, c.offset, c.bits, c.load(value))
		}
	}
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
