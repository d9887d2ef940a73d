package engine

import (
	"cmp"
	"math"
	"math/bits"
	"net/netip"
	"slices"

	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// hints is what is known of the other end when a GID is chosen. Either part may be missing.
type hints struct {
	local netip.Addr // this end of the TCP connection
	peer  mad.GID    // only a server knows it in time
}

// chooseGID returns the entry that is most likely to reach the other end. There must be at least one.
func chooseGID(entries []sysfs.GIDEntry, h hints) sysfs.GIDEntry {
	peer, peerKnown := ipOf(h.peer), h.peer.GUID() != 0
	merits := func(e sysfs.GIDEntry) []int {
		ip := ipOf(e.GID)
		sameSort := peerKnown && ip.Is4() == peer.Is4() && ip.IsLinkLocalUnicast() == peer.IsLinkLocalUnicast()
		nearness := 0
		if sameSort {
			nearness = sharedBits(e.GID, h.peer)
		}
		return []int{
			count(sameSort),
			count(e.Type == sysfs.GIDRoCEv2),
			nearness,
			count(ip == h.local.Unmap().WithZone("")),
			-e.Rank(),
		}
	}
	return slices.MinFunc(entries, func(a, b sysfs.GIDEntry) int {
		return cmp.Or(slices.Compare(merits(b), merits(a)), a.Index-b.Index)
	})
}

// addressable drops the slots that a queue pair cannot name.
func addressable(entries []sysfs.GIDEntry) []sysfs.GIDEntry {
	return slices.DeleteFunc(entries, func(e sysfs.GIDEntry) bool { return e.Index > math.MaxUint8 })
}

func ipOf(gid mad.GID) netip.Addr { return netip.AddrFrom16(gid).Unmap() }

func sharedBits(a, b mad.GID) int {
	if a.Prefix() != b.Prefix() {
		return bits.LeadingZeros64(uint64(a.Prefix() ^ b.Prefix()))
	}
	return 64 + bits.LeadingZeros64(uint64(a.GUID()^b.GUID()))
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}
