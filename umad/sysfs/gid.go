package sysfs

import (
	"errors"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"syscall"

	"ibkit/umad/mad"
)

// GIDType is the protocol that a GID is used with.
type GIDType string

// The GID types.
const (
	GIDInfiniBand GIDType = "IB"
	GIDRoCEv1     GIDType = "RoCE v1"
	GIDRoCEv2     GIDType = "RoCE v2"
	GIDUnknown    GIDType = "unknown" // it could not be read, or the transport has no types
)

// GIDEntry is a slot of a GID table that is in use.
type GIDEntry struct {
	// Index is the position of the entry in the table.
	Index int
	// GID is the GID in that position.
	GID mad.GID
	// Type is one of "IB", "RoCE v1", "RoCE v2" and "unknown" (it could not be read, or the transport has no types).
	Type GIDType
	// Netdev is the name of the network interface. It is nil on InfiniBand, or if the interface is in another network namespace.
	Netdev *string
}

// Rank is lower for a GID that reaches further: RoCE v1 and link-local addresses cross no router.
func (e GIDEntry) Rank() int {
	v2, ip := e.Type == GIDRoCEv2, netip.AddrFrom16(e.GID).Unmap()
	routable := v2 && !ip.IsLinkLocalUnicast()
	return slices.Index([]bool{routable && ip.Is4(), routable, v2, true}, true)
}

// GIDs reads the slots of the GID table that are in use. If some cannot be read, the rest come with
// the first error.
func (p Port) GIDs() ([]GIDEntry, error) { return p.GIDsUntil(func(GIDEntry) bool { return false }) }

// GIDsUntil is GIDs, but ends with the first entry that is wanted. A table can have hundreds of slots.
func (p Port) GIDsUntil(wanted func(GIDEntry) bool) ([]GIDEntry, error) {
	names, failure := p.List("gids")
	layer, _ := p.LinkLayer() // without it, only the types are lost
	var entries []GIDEntry
	for _, name := range names {
		index, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		gid, err := p.GID(index)
		if failure == nil && !errors.Is(err, syscall.EINVAL) { // some kernels answer so for an empty slot
			failure = err
		}
		if gid.GUID() == 0 {
			continue
		}
		entry := p.entry(layer, index, gid)
		entries = append(entries, entry)
		if wanted(entry) {
			break
		}
	}
	return entries, failure
}

// FindGID returns the slots that hold a GID, as far as they can be read. A table may have a thousand slots, so it
// stops at the last that can match: Linux enters an address for RoCE v1 before v2, and only a link-local address is
// on several interfaces of a port.
func (p Port) FindGID(gid mad.GID) []GIDEntry {
	layer, _ := p.LinkLayer()
	shared := layer == Ethernet && gid.Prefix() == mad.DefaultPrefix
	var entries []GIDEntry
	for index := range math.MaxUint16 {
		held, err := p.GID(index)
		if err != nil && !errors.Is(err, syscall.EINVAL) {
			break
		}
		if err != nil || held != gid {
			continue
		}
		entry := p.entry(layer, index, gid)
		entries = append(entries, entry)
		if entry.Type != GIDRoCEv1 && !shared {
			break
		}
	}
	return entries
}

func (p Port) entry(layer LinkLayer, index int, gid mad.GID) GIDEntry {
	entry, slot := GIDEntry{Index: index, GID: gid, Type: GIDUnknown}, strconv.Itoa(index)
	switch layer {
	case InfiniBand:
		entry.Type = GIDInfiniBand
	case Ethernet:
		entry.Type = p.roceVersion(slot)
		entry.Netdev = p.Optional(new(Gaps), "gid_attrs/ndevs/"+slot)
	}
	return entry
}

func (p Port) roceVersion(slot string) GIDType {
	switch text, _ := p.Text("gid_attrs/types/" + slot); text {
	case "IB/RoCE v1":
		return GIDRoCEv1
	case "RoCE v2":
		return GIDRoCEv2
	}
	return GIDUnknown
}
