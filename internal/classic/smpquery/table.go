package smpquery

import (
	"context"
	"fmt"
	"io"

	"ibkit/format"
	"ibkit/umad/mad"
)

// readBlocks reads count entries from blocks with consecutive modifiers, and stops at the first failure.
// The rest of the last block stays within the capacity of the result.
func readBlocks[B mad.Attribute, E any](
	ctx context.Context, q Query, count int, modifier func(block uint32) uint32, entries func(*B) []E,
) ([]E, error) {
	var list []E
	for i := uint32(0); len(list) < count; i++ {
		block, err := get[B](ctx, q, modifier(i))
		if err != nil {
			return list, err
		}
		list = append(list, entries(&block)...)
	}
	return list[:count], nil
}

// writeRows prints whole rows of entries from readBlocks, as the classic tool does, and the capacity
// once all were read.
func writeRows[E fmt.Stringer](w io.Writer, entries []E, perRow, capacity int, noun string) {
	for i := 0; i < len(entries); i += perRow {
		fmt.Fprintf(w, "%4d:", i)
		for _, entry := range entries[i : i+perRow] {
			fmt.Fprintf(w, " %s", entry)
		}
		fmt.Fprintln(w)
	}
	if len(entries) == capacity {
		fmt.Fprintf(w, "%d %s capacity for this port\n", capacity, noun)
	}
}

// PKeys is a port's table of partition keys.
type PKeys struct {
	// Capacity is how many P_Keys the table can hold.
	Capacity uint16
	// PKeys lists the entries that were read.
	PKeys []mad.PKey
	// Error says why only a part of the table was read.
	Error error `json:",omitempty"`
}

// WriteText prints eight keys to a row.
func (t PKeys) WriteText(w io.Writer, _ format.Classic) {
	writeRows(w, t.PKeys, 8, int(t.Capacity), "pkeys")
}

func (q Query) pkeys(ctx context.Context) (Result, error) {
	node, err := q.nodeWithPort(ctx)
	if err != nil {
		return nil, err
	}
	t := PKeys{Capacity: node.PartitionCap}
	if node.BasePort(q.Port) != q.Port {
		info, err := get[mad.SwitchInfo](ctx, q, 0)
		if err != nil {
			return nil, err
		}
		t.Capacity = info.PartitionEnforcementCap
	}
	t.PKeys, t.Error = readBlocks(ctx, q, int(t.Capacity),
		func(block uint32) uint32 { return uint32(q.Port)<<16 | block },
		func(b *mad.PKeyTable) []mad.PKey { return b.PKeys[:] })
	return t, t.Error
}

// GUIDs is a port's table of GUIDs.
type GUIDs struct {
	// Capacity is how many GUIDs the table can hold.
	Capacity uint8
	// GUIDs lists the entries that were read.
	GUIDs []mad.GUID
	// Error says why only a part of the table was read.
	Error error `json:",omitempty"`
}

// WriteText prints two GUIDs to a row.
func (t GUIDs) WriteText(w io.Writer, _ format.Classic) {
	writeRows(w, t.GUIDs, 2, int(t.Capacity), "guids")
}

func (q Query) guids(ctx context.Context) (Result, error) {
	info, err := get[mad.PortInfo](ctx, q, 0)
	if err != nil {
		return nil, err
	}
	t := GUIDs{Capacity: info.GUIDCap}
	t.GUIDs, t.Error = readBlocks(ctx, q, int(t.Capacity),
		func(block uint32) uint32 { return block },
		func(b *mad.GUIDInfo) []mad.GUID { return b.GUIDs[:] })
	return t, t.Error
}
