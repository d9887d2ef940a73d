package replay

import (
	"bytes"
	"cmp"

	"ibkit/fabric"
	"ibkit/internal/offline/catalog"
	"ibkit/umad/mad"
)

// Key tells a node's answers apart. Requests that mean the same have the same key.
type Key struct {
	Kind     mad.Kind
	Modifier uint32
	Entry    mad.PortNum   // the port of an adapter or router that was asked, where the answer depends on it
	Sample   uint8         // which reading of the counters the request belongs to, from 0
	Index    catalog.Index // the bytes of the request that choose the answer, such as a PortSelect
}

// Compare orders keys so that like answers are together.
func (k *Key) Compare(o *Key) int {
	switch a, b := k.head(), o.head(); {
	case a != b:
		return cmp.Compare(a, b)
	case k.Index != o.Index:
		return bytes.Compare(k.Index[:], o.Index[:])
	}
	return cmp.Compare(k.Modifier, o.Modifier)
}

// head is the fields that sort before the index.
func (k *Key) head() uint64 {
	return uint64(k.Kind.Class)<<32 | uint64(k.Kind.ID)<<16 | uint64(k.Sample)<<8 | uint64(k.Entry)
}

// KeyOf returns the key of a request that enters its node by a port. data is the request's attribute.
func KeyOf(entry *fabric.Port, kind mad.Kind, modifier uint32, data []byte, sample int) Key {
	if !kind.Class.SMP() { // the planes of a port share a LID, and a request may enter by any of them
		entry = entry.FirstPlane()
	}
	key := Key{Kind: kind, Modifier: modifier, Entry: entry.Base().Number, Sample: uint8(sample)}
	row := catalog.Find(kind)
	if row == nil {
		return key
	}
	key.Index = row.IndexOf(data)
	if row.Address != nil {
		key.Entry, key.Modifier = row.Address(entry, modifier)
	}
	return key
}

// counts reports whether the attribute holds counters, so that each of its samples stands alone.
func (k *Key) counts() bool {
	row := catalog.Find(k.Kind)
	return row != nil && row.Counts
}
