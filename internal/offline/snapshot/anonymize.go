package snapshot

import (
	"bytes"
	"encoding/binary"
	"maps"
	"net/netip"
	"reflect"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/offline/catalog"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// Anonymize replaces the names, GUIDs, GIDs, subnet prefixes and serial numbers in a capture, each by the same stand-in
// wherever it appears. Stand-ins are numbered, not hashed, so nothing leads back. It drops what it cannot
// vouch for: the attributes for which package catalog has no rule, and the resources of local processes.
func Anonymize(c *replay.Capture) {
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
	owner     mad.NodeType // of the node whose answers are being rewritten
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
	isIPv4 := netip.AddrFrom16(g).Is4In6()
	wellKnownID := g.GUID() <= wellKnown || g.GUID() == broadcast
	wellKnownGroup := wellKnownID && g[groupAt]|g[groupAt+1] == 0
	switch {
	case g[0] != multicast && !isIPv4:
		return mad.MakeGID(a.prefix(g.Prefix()), a.interfaceID(g.GUID()))
	case !a.replacing:
	case isIPv4:
		binary.BigEndian.PutUint32(g[12:], benchmarkNet+a.number(g))
	case !wellKnownGroup:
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
			a.answers(c, n)
		}
		f.Index()
	}
	a.owner = 0
	for _, id := range slices.Sorted(maps.Keys(c.Tables)) {
		if table, keep := a.table(id, c.Tables[id]); keep {
			c.Tables[id] = table
		} else {
			delete(c.Tables, id)
		}
	}
	if c.Machine != nil {
		a.machine(c.Machine)
	}
}

func (a *anonymizer) answers(c *replay.Capture, n *fabric.Node) {
	a.owner = n.Type()
	buffer := make([]byte, mad.PacketSize)
	for key, answer := range c.Answers(n) {
		row := catalog.Find(key.Kind)
		if row == nil || row.Anonymize == nil {
			c.Delete(n, key)
			continue
		}
		data := padded(buffer, answer.Data)
		if answer.OK() {
			keep := row.Anonymize(a, catalog.Answer{Layout: row.Layout, Modifier: key.Modifier, Index: key.Index, Data: data})
			if !keep {
				c.Delete(n, key)
				continue
			}
		} else {
			clear(data)
		}
		data = bytes.TrimRight(data, "\x00")
		if !bytes.Equal(data, bytes.TrimRight(answer.Data, "\x00")) {
			answer.Data = data
			c.Put(n, key, answer)
		}
	}
}

// table returns a table of the SA with its records rewritten, or false if it is to be dropped.
func (a *anonymizer) table(id mad.AttributeID, table replay.Table) (replay.Table, bool) {
	row := catalog.Find(mad.Kind{Class: mad.ClassSA, ID: id})
	if row == nil || row.Anonymize == nil {
		return table, false
	}
	if id == mad.ClassPortInfoID {
		data := padded(make([]byte, mad.PacketSize), table.Data)
		keep := row.Anonymize(a, catalog.Answer{Layout: row.Layout, Data: data})
		table.Data = bytes.TrimRight(data, "\x00")
		return table, keep
	}
	records := table.Rows()
	table.Data = table.Data[:len(records)*table.Stride]
	for _, record := range records {
		keep := row.Anonymize(a, catalog.Answer{Layout: row.Layout, Data: record})
		if !keep {
			return table, false
		}
	}
	return table, true
}

// Fields implements [catalog.StandIns].
func (a *anonymizer) Fields(data []byte, layout any) {
	value := reflect.New(reflect.TypeOf(layout))
	whole := padded(make([]byte, mad.Size(layout)), data)
	_ = mad.Unmarshal(whole, value.Interface()) // it is as long as the layout
	owner := a.owner
	if record, ok := value.Interface().(*mad.NodeRecord); ok {
		owner = record.NodeInfo.NodeType
	}
	a.value(value.Elem(), owner)
	mad.Patch(whole, value.Interface())
	padded(data, whole)
}

// Serial implements [catalog.StandIns].
func (a *anonymizer) Serial(text []byte) {
	original, _, _ := bytes.Cut(text, []byte{0})
	original = bytes.TrimSpace(original)
	if len(original) == 0 {
		clear(text)
		return
	}
	standIn := a.names.standIn("SN", string(original))
	if a.replacing {
		padded(text, []byte(standIn[max(len(standIn)-len(text), 0):]))
	}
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
