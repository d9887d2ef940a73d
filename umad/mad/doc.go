// Package mad holds InfiniBand's management vocabulary: identifiers, enumerations, attributes, and
// the codec between attributes and wire bytes. It does no I/O.
//
// # Declaring a layout
//
// A layout is a struct whose fields carry a tag:
//
//	SymbolErrorCounter uint16 `mad:"32,16,counter"`
//	LID                LID    `mad:"128,16" label:"Lid"`
//
// The tag gives the offset in bits from the top bit of the first byte, the width in bits, and hints:
//
//	hex      shown in hexadecimal
//	counter  a count that stops at its largest value
//	words    a counter of 4-byte words
//	flits    a counter of Omni-Path's 8-byte flits
//	errors   a counter of faults or of packets dropped
//	secret   a key, hidden unless asked for; implied by the type Key
//	each     each element of this array has its own bit in an SA component mask
//	named    shown by the String method of its type, in classic text too
//	comp=N   this field is bit N of an SA component mask, and later fields count on from it
//
// A field is an unsigned integer, a bool, another layout, or an array of these; an array's width is
// that of the whole array. A blank field (_) declares reserved bits, which matters only where they
// take up a component mask bit. The label is the field's name in classic text, where that is not its
// Go name. This one declaration drives decoding, encoding, SA matching, counters, text and JSON.
package mad
