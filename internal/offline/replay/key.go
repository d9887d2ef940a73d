package replay

import (
	"bytes"
	"encoding/binary"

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
func (k Key) Compare(o Key) int {
	a, b := k.pack(), o.pack()
	return bytes.Compare(a[:], b[:])
}

// packedKey is the fields of a Key without padding, in the order in which they sort.
type packedKey [5 + len(catalog.Index{}) + 4]byte

const modifierAt = len(packedKey{}) - 4

func (k *Key) pack() (p packedKey) {
	p[0], p[3], p[4] = byte(k.Kind.Class), k.Sample, byte(k.Entry)
	binary.BigEndian.PutUint16(p[1:], uint16(k.Kind.ID))
	*(*catalog.Index)(p[5:]) = k.Index
	binary.BigEndian.PutUint32(p[modifierAt:], k.Modifier)
	return p
}

func (p *packedKey) unpack() Key {
	return Key{
		Kind:   mad.Kind{Class: mad.Class(p[0]), ID: mad.AttributeID(binary.BigEndian.Uint16(p[1:]))},
		Sample: p[3], Entry: mad.PortNum(p[4]), Index: catalog.Index(p[5:]), Modifier: binary.BigEndian.Uint32(p[modifierAt:]),
	}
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
func (k Key) counts() bool {
	row := catalog.Find(k.Kind)
	return row != nil && row.Counts
}
