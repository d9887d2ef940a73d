// Package format turns values into what people and scripts read: names for codes and masks, the
// dotted lines of the classic tools, tables, and JSON. It knows values only, and sends nothing.
//
// Functions that write text to an [io.Writer] ignore its errors. Give them a [bufio.Writer], which
// remembers the first one until Flush.
package format
