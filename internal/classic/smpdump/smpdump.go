// Package smpdump reads the raw bytes of any subnet management attribute.
package smpdump

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Result is one answer, which may carry a failure status.
type Result struct {
	// Attribute is the ID of the attribute.
	Attribute mad.AttributeID
	// Modifier is the attribute modifier.
	Modifier uint32
	// Status is the status of the answer.
	Status mad.Status
	// Data is the bytes of the attribute, in hex.
	Data []byte
	// KeyHidden is true if a key in Data was replaced by zeros.
	KeyHidden bool
}

// Query sends one Get.
func Query(ctx context.Context, client *umad.Client, to umad.Address, id mad.AttributeID, modifier uint32) (Result, error) {
	reply, err := client.Do(ctx, umad.Request{To: to, Kind: mad.Kind{Class: mad.ClassSubnet, ID: id}, Modifier: modifier})
	if _, answered := errors.AsType[*umad.StatusError](err); err != nil && !answered {
		return Result{}, err
	}
	return Result{Attribute: id, Modifier: modifier, Status: reply.Header.Status, Data: slices.Clone(reply.Data)}, nil
}

// HideKey zeroes the key of an attribute that is known to have one.
func (r *Result) HideKey() {
	for _, layout := range []mad.Attribute{mad.PortInfo{}, mad.SMInfo{}} {
		if layout.Kind().ID == r.Attribute {
			read := slices.Clone(r.Data)
			mad.Redact(r.Data, layout)
			r.KeyHidden = !bytes.Equal(r.Data, read)
		}
	}
}

// WriteText prints the data in hex or as a string, then any failure status.
func (r Result) WriteText(w io.Writer, asString bool) {
	if asString {
		fmt.Fprintln(w, mad.MakeText(string(r.Data)))
	} else {
		for row := range slices.Chunk(r.Data, 16) {
			separator := ""
			for word := range slices.Chunk(row, 2) {
				fmt.Fprintf(w, "%s%x", separator, word)
				separator = " "
			}
			fmt.Fprintln(w)
		}
	}
	if r.Status != 0 {
		fmt.Fprintf(w, "SMP status: %#x\n", uint16(r.Status))
	}
}
