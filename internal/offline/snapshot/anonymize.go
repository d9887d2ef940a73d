package snapshot

import (
	"bytes"
	"encoding/binary"
	"maps"
	"net/netip"
	"reflect"
	"slices"

	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// Anonymize replaces the names, GUIDs, GIDs and subnet prefixes in a capture, each by the same stand-in
// wherever it appears. Stand-ins are numbered, not hashed, so nothing leads back. It drops what it cannot
// vouch for: the SA's service records and the resources of local processes.
func Anonymize(c *replay.Capture) {
	delete(c.Tables, mad.ServiceRecord{}.Kind().ID)
	a := &anonymizer{guids: map[mad.GUID]mad.GUID{}, vendors: map[mad.GUID]bool{}, names: newNamer(), numbers: map[any]uint32{}}
	// The first pass only collects, so that stand-ins can keep the order of what they stand for.
	a.rewrite(c)
	a.assignGUIDs()
	a.names.assign()
	a.replacing = true
	a.rewrite(c)
	c.Anonymous = true
}

type anonymizer struct {
	replacing bool
	guids     map[mad.GUID]mad.GUID
	vendors   map[mad.GUID]bool // the vendorBits of what is known to be a GUID
	names     *namer
	numbers   map[any]uint32 // for whatever else needs a stand-in
}

// number returns the same number from 1 for the same thing.
func (a *anonymizer) number(thing any) uint32 {
	if a.numbers[thing] == 0 {
		a.numbers[thing] = uint32(len(a.numbers) + 1)
	}
	return a.numbers[thing]
}

const vendorBits = 0xffffff << 40

func (a *anonymizer) guid(g mad.GUID) mad.GUID {
	if !a.replacing {
		a.vendors[g&vendorBits] = true
	}
	return a.interfaceID(g)
}

// interfaceID is for the low half of a GID, which is a GUID or else any part of an IPv6 address.
func (a *anonymizer) interfaceID(g mad.GUID) mad.GUID {
	if a.replacing || g == 0 {
		return a.guids[g]
	}
	a.guids[g] = g
	return g
}

// assignGUIDs keeps each GUID's vendor, and the small distances between those of one device.
func (a *anonymizer) assignGUIDs() {
	const near, step = 16, 0x100
	var previous, serial mad.GUID
	for _, g := range slices.Sorted(maps.Keys(a.guids)) {
		if previous != 0 && g-previous <= near {
			serial += g - previous
		} else {
			serial += step - serial%step
		}
		a.guids[g], previous = serial, g
		if a.vendors[g&vendorBits] {
			a.guids[g] |= g & vendorBits
		}
	}
}

func (a *anonymizer) prefix(p mad.Prefix) mad.Prefix {
	const siteLocal = 0xfec0 << 48
	if !a.replacing || p == 0 || p == mad.DefaultPrefix {
		return p
	}
	return siteLocal | mad.Prefix(a.number(p))
}

func (a *anonymizer) gid(g mad.GID) mad.GID {
	const multicast, groupAt, wellKnown, broadcast, benchmarkNet = 0xff, 6, 0xff, 0xffffffff, 198<<24 | 18<<16
	switch isIPv4 := netip.AddrFrom16(g).Is4In6(); {
	case g[0] != multicast && !isIPv4:
		return mad.MakeGID(a.prefix(g.Prefix()), a.interfaceID(g.GUID()))
	case !a.replacing:
	case isIPv4:
		binary.BigEndian.PutUint32(g[12:], benchmarkNet+a.number(g))
	case g.GUID() > wellKnown && g.GUID() != broadcast || g[groupAt]|g[groupAt+1] != 0:
		// The rest of a group's GID can be an IP address, or a part of a member's GUID.
		number := a.number(g)
		clear(g[groupAt:])
		binary.BigEndian.PutUint32(g[11:], number)
	}
	return g
}

func (a *anonymizer) rewrite(c *replay.Capture) {
	if f := c.Fabric; f != nil {
		for _, n := range f.Nodes {
			a.value(reflect.ValueOf(&n.Info).Elem(), n.Type())
			for p := range n.Ports() {
				p.GUID = a.guid(p.GUID)
			}
			for key, answer := range c.Answers(n) {
				if layout := layoutOf(key.Kind); layout != nil && answer.OK() {
					answer.Data = a.attribute(answer.Data, layout, n.Type())
					c.Put(n, key, answer)
				}
			}
		}
		f.Index()
	}
	for _, id := range slices.Sorted(maps.Keys(c.Tables)) {
		table, layout := c.Tables[id], layoutOf(mad.Kind{Class: mad.ClassSA, ID: id})
		if id == mad.ClassPortInfoID {
			table.Data = bytes.TrimRight(a.attribute(table.Data, layout, 0), "\x00")
			c.Tables[id] = table
		} else if layout != nil {
			for _, row := range table.Rows() {
				copy(row, a.attribute(row, layout, 0))
			}
		}
	}
	if c.Machine != nil {
		a.machine(c.Machine)
	}
}

// attribute returns the rewritten bytes of a layout. Whatever follows the layout is cleared.
func (a *anonymizer) attribute(data []byte, layout any, owner mad.NodeType) []byte {
	size := mad.Size(layout)
	out := make([]byte, max(size, len(data)))
	copy(out[:size], data)
	_ = mad.Unmarshal(out, layout) // out is long enough
	if record, ok := layout.(*mad.NodeRecord); ok {
		owner = record.NodeInfo.NodeType
	}
	a.value(reflect.ValueOf(layout).Elem(), owner)
	mad.Patch(out, layout)
	return out
}

// value rewrites by type, so that a field cannot be forgotten.
func (a *anonymizer) value(v reflect.Value, owner mad.NodeType) {
	if !v.CanSet() {
		return
	}
	switch field := v.Addr().Interface().(type) {
	case *mad.GUID:
		*field = a.guid(*field)
	case *mad.GID:
		*field = a.gid(*field)
	case *mad.Prefix:
		*field = a.prefix(*field)
	case *mad.Text:
		*field = a.names.text(*field, owner)
	default:
		for i := 0; v.Kind() == reflect.Struct && i < v.NumField(); i++ {
			a.value(v.Field(i), owner)
		}
		for i := 0; v.Kind() == reflect.Array && i < v.Len(); i++ {
			a.value(v.Index(i), owner)
		}
	}
}
