// Package register declares the access registers of NVIDIA's switches and adapters, which describe the physical layer.
//
// A register is read by a Get of attribute 0x51 in the vendor class. Some bits of a request clear counters or reset a
// module, even in a Get, so a request is made only from a [Query], which holds nothing but the register's index.
//
// NVIDIA's manuals give a field as a word's offset in hex and its bits: 68[15:8] is at bit 0x68*8 + 31 - 15 of a layout here.
package register

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"ibkit/internal/attr/mlnx"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Block is the attribute that carries a block of a register. Its modifier is the register's ID.
type Block struct {
	Key    mad.Key `mad:"0,64"`
	Number uint8   `mad:"72,8"`
	// Index is the first two words of the register, which say which instance of it is meant.
	Index uint64 `mad:"96,64"`
}

// Kind implements mad.Attribute.
func (Block) Kind() mad.Kind { return mad.Kind{Class: mlnx.Class, ID: 0x51} }

// A register starts at this byte of the attribute, and one reply holds this much of it.
const (
	registerAt = 12
	blockSize  = 220
)

// StatusUnknownRegister is the refusal of firmware that serves registers, but not the one asked for.
const StatusUnknownRegister mad.Status = 0x14

// ID is the number of a register.
type ID uint16

// The registers, under NVIDIA's names.
const (
	PMLP  ID = 0x5002
	PPCNT ID = 0x5008
	PLIB  ID = 0x500a
	PDDR  ID = 0x5031
	PPHCR ID = 0x503e
	PLLP  ID = 0x504a
	MFCR  ID = 0x9001
	MFSM  ID = 0x9003
	FORE  ID = 0x9007
	MTMP  ID = 0x900a
	MSPS  ID = 0x900d
	MGIR  ID = 0x9020
	MSGI  ID = 0x9021
	MLCR  ID = 0x902b
)

var names = sync.OnceValue(func() map[ID]string {
	return map[ID]string{
		PMLP: "PMLP", PPCNT: "PPCNT", PLIB: "PLIB", PDDR: "PDDR", PPHCR: "PPHCR", PLLP: "PLLP", MFCR: "MFCR",
		MFSM: "MFSM", FORE: "FORE", MTMP: "MTMP", MSPS: "MSPS", MGIR: "MGIR", MSGI: "MSGI", MLCR: "MLCR",
	}
})

func (id ID) String() string { return nameOf(id, names()) }

// Query asks for one instance of a register, whose layout is T.
type Query[T any] struct {
	id    ID
	index uint64 // the register's first two words
	block uint8
}

// ID returns the register that is asked for.
func (q Query[T]) ID() ID { return q.id }

// Request returns the Get.
func (q Query[T]) Request(to umad.Address) umad.Request {
	request := umad.NewRequest(to, Block{Number: q.block, Index: q.index}, uint32(q.id))
	request.Name = "register " + q.id.String()
	return request
}

// Decode reads the attribute of a reply.
func (q Query[T]) Decode(attribute []byte) (T, error) {
	value, err := mad.Decode[T](attribute[min(registerAt, len(attribute)):])
	if err != nil {
		return value, fault.New(fault.BadReply, "the reply is too short for register %s", q.id)
	}
	return value, nil
}

// Reply returns the attribute with which firmware would answer.
func (q Query[T]) Reply(value T) []byte {
	header := Block{Number: q.block}
	if q.block == 0 {
		header.Index = q.index
	}
	data := make([]byte, registerAt+blockSize)
	mad.Patch(data, &header)
	mad.Patch(data[registerAt:], &value)
	return data
}

// Text returns a text field as printable ASCII, without the NULs and spaces that pad it.
func Text(field []byte) string {
	text, _, _ := bytes.Cut(bytes.TrimLeft(field, "\x00"), []byte{0})
	printable := bytes.Clone(text)
	for i, c := range printable {
		if c < ' ' || c > '~' {
			printable[i] = ' '
		}
	}
	return strings.TrimSpace(string(printable))
}

func nameOf[T ~uint8 | ~uint16](code T, names map[T]string) string {
	if name, known := names[code]; known {
		return name
	}
	return fmt.Sprintf("unknown(%d)", uint16(code))
}
