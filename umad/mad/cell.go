package mad

import (
	"reflect"
	"unsafe"
)

// cell pairs a number's place on the wire with its place in a Go value. A layout is flattened into cells once,
// so that no packet needs reflection.
type cell struct {
	offset, bits int
	at           uintptr
	kind         reflect.Kind // Array stands for a run of whole bytes

	// Most numbers are read and written within the 8 bytes from word. The mask is 0 for one that spans more.
	word  int
	shift uint8
	mask  uint64
}

// withWord chooses the word that ends with the number, so that it does not reach past the layout.
func (c cell) withWord() cell {
	end := c.offset + c.bits
	c.word, c.mask = max((end+7)/8-8, 0), 0
	if c.offset >= 8*c.word {
		c.shift = uint8(8*c.word + 64 - end)
		c.mask = (1<<c.bits - 1) << c.shift
	}
	return c
}

func (c *cell) inWord(data []byte) bool { return c.mask != 0 && c.word+8 <= len(data) }

// appendCells adds the cells of a value of type t, which lies at c.
func appendCells(cells []cell, t reflect.Type, c cell) []cell {
	c.kind = t.Kind()
	switch {
	case c.kind == reflect.Struct:
		for _, f := range layoutOf(t).fields {
			inner, fieldType := cell{offset: c.offset + f.Offset, bits: f.Bits, at: c.at}, t
			for _, i := range f.index {
				inner.at, fieldType = inner.at+fieldType.Field(i).Offset, fieldType.Field(i).Type
			}
			cells = appendCells(cells, fieldType, inner)
		}
	case c.kind != reflect.Array, t.Elem().Kind() == reflect.Uint8 && c.bits == 8*t.Len() && c.offset%8 == 0:
		cells = append(cells, c.withWord())
	default:
		cells = appendElements(cells, t, c)
	}
	return cells
}

func appendElements(cells []cell, array reflect.Type, c cell) []cell {
	each := c.bits / array.Len()
	for i := range array.Len() {
		cells = appendCells(cells, array.Elem(), cell{offset: c.offset + i*each, bits: each, at: c.at + uintptr(i)*array.Elem().Size()})
	}
	return cells
}

// In these methods, value points to a layout of the type that the cell came from.

func (c *cell) bytes(value unsafe.Pointer) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(value, c.at)), c.bits/8)
}

func (c *cell) load(value unsafe.Pointer) uint64 {
	switch p := unsafe.Add(value, c.at); c.kind {
	case reflect.Uint16:
		return uint64(*(*uint16)(p))
	case reflect.Uint32:
		return uint64(*(*uint32)(p))
	case reflect.Uint64:
		return *(*uint64)(p)
	default: // a bool is a byte that holds 0 or 1
		return uint64(*(*uint8)(p))
	}
}

func (c *cell) store(value unsafe.Pointer, n uint64) {
	switch p := unsafe.Add(value, c.at); c.kind {
	case reflect.Uint16:
		*(*uint16)(p) = uint16(n)
	case reflect.Uint32:
		*(*uint32)(p) = uint32(n)
	case reflect.Uint64:
		*(*uint64)(p) = n
	default:
		*(*uint8)(p) = uint8(n)
	}
}
