package local

import (
	"cmp"
	"fmt"
	"net/netip"

	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// The kinds of a RoCE port's setup.
var (
	NoUsableGID = report.Kind{Name: "no_usable_gid", Rank: report.RankHosts + 16}
	SmallMTU    = report.Kind{Name: "roce_small_mtu", Rank: report.RankHosts + 30}
)

const (
	largestMTU = 4096
	// roceHeaders is what the kernel takes off an interface's MTU to find RoCE's.
	roceHeaders = 96
)

var leastMTU = settings.Threshold{Name: "roce_mtu", Unit: settings.Unit{Most: largestMTU, Example: "bytes, like 4096"}}

// RoCE is how a RoCE port is set up.
type RoCE struct {
	// Address is the first IP address in the GID table that is not link-local. It is nil if there is none.
	Address *string
	// Netdev is the network interface of that address, or else of the first GID. It is nil if that is not known.
	Netdev *string
	// MTU is the largest payload of a RoCE packet on that interface, in bytes. It is nil if that is not known.
	MTU *int `json:"mtu"`

	gidsRead, hasGID bool
	netdevMTU        int
	carrierLosses    map[string]uint64 // of the interface, and of each member if it is a bond
	members          []sysfs.Netdev    // of a bond
	membersDown      []sysfs.Netdev
}

// isRoCE leaves out iWARP, which needs no GID.
func (p *Port) isRoCE() bool {
	if p.LinkLayer == nil || *p.LinkLayer != sysfs.Ethernet {
		return false
	}
	kind, _ := p.source.Device.NodeType()
	return kind != mad.NodeRNIC
}

func readRoCE(source sysfs.Port, gaps *sysfs.Gaps) *RoCE {
	address := func(e sysfs.GIDEntry) netip.Addr { return netip.AddrFrom16(e.GID).Unmap() }
	usable := func(e sysfs.GIDEntry) bool { return !address(e).IsLinkLocalUnicast() }
	entries, err := source.GIDsUntil(usable)
	r := &RoCE{gidsRead: err == nil, hasGID: len(entries) > 0}
	if r.hasGID {
		r.Netdev = entries[0].Netdev
		if last := entries[len(entries)-1]; usable(last) {
			r.Address, r.Netdev, r.gidsRead = new(address(last).String()), last.Netdev, true
		}
	}
	if !r.gidsRead {
		gaps.Note(err)
	}
	if r.Netdev != nil {
		r.readNetdev(source.Netdev(*r.Netdev))
	}
	return r
}

// readNetdev finds nothing if the interface is in another network namespace.
func (r *RoCE) readNetdev(n sysfs.Netdev) {
	r.members, r.carrierLosses = n.BondMembers(), map[string]uint64{}
	for _, each := range append([]sysfs.Netdev{n}, r.members...) {
		if losses, err := each.CarrierLosses(); err == nil {
			r.carrierLosses[each.Name] = losses
		}
	}
	r.membersDown = lists.Filter(r.members, sysfs.Netdev.Down)
	mtu, err := n.MTU()
	if err != nil {
		return
	}
	const smallestMTU = 256
	payload := largestMTU
	for payload > smallestMTU && payload+roceHeaders > mtu {
		payload /= 2
	}
	r.netdevMTU, r.MTU = mtu, &payload
}

func (r *RoCE) lacksAddress() bool { return r != nil && r.gidsRead && r.Address == nil }

func (j *judge) roce(p *Port) []report.Finding {
	switch {
	case p.RoCE == nil || !p.active():
		return nil
	case p.RoCE.lacksAddress():
		return []report.Finding{noUsableGID(p.RoCE)}
	}
	return append(bond(p), j.mtu(p)...)
}

func noUsableGID(r *RoCE) report.Finding {
	f := report.Finding{
		Kind: NoUsableGID, Severity: report.Error, Summary: "its GID table is empty, so it can make no connection",
		Advice: "give " + *cmp.Or(r.Netdev, new("its network interface")) + " an IP address, and look at the table with 'ibkit gids'",
	}
	if r.hasGID {
		f.Severity, f.Summary = report.Warning, "it has only link-local GIDs, so it reaches no peer by IP address"
	}
	return f
}

// bond finds the loss that a bond hides: its port stays Active while any member has a link.
func bond(p *Port) []report.Finding {
	r := p.RoCE
	if len(r.membersDown) == 0 {
		return nil
	}
	down := words.Series(lists.Map(r.membersDown, func(n sysfs.Netdev) string { return n.Name }))
	up := len(r.members) - len(r.membersDown)
	return []report.Finding{{
		Kind: report.LinkDegraded, Severity: report.Warning,
		Summary:  fmt.Sprintf("its bond has a link on only %d of %d members", up, len(r.members)),
		Advice:   "check the cable and the switch's port of " + down,
		Measures: []report.Measure{report.Compared(p.place(), "bond_members", up, len(r.members))},
	}}
}

// mtu is a fault only beside something better, since many sound networks have no jumbo frames.
func (j *judge) mtu(p *Port) []report.Finding {
	r := p.RoCE
	if r.MTU == nil || *r.MTU == largestMTU {
		return nil
	}
	mtus := lists.Census[int]{}
	for _, other := range j.peers(p) {
		if other.RoCE != nil && other.RoCE.MTU != nil {
			mtus[*other.RoCE.MTU]++
		}
	}
	f := report.Finding{
		Kind: SmallMTU, Severity: report.Warning,
		Summary: fmt.Sprintf("its RoCE MTU is %d, since %s has an MTU of %d", *r.MTU, *r.Netdev, r.netdevMTU),
	}
	wanted, least := mtus.Commonest(cmp.Compare), int(j.settings.Value(leastMTU))
	switch {
	case *r.MTU < least:
		wanted = least
		f.Summary += fmt.Sprintf("; the settings ask for %d", least)
	case *r.MTU < wanted && mtus[*r.MTU] < mtus[wanted]:
		f.Summary += fmt.Sprintf("; ports of the same model have %d", wanted)
	case least > 0:
		return nil
	default:
		f.Severity, wanted = report.Info, largestMTU
	}
	f.Advice = fmt.Sprintf("if the switches allow it, set the MTU of %s to %d or more", *r.Netdev, wanted+roceHeaders)
	f.Measures = []report.Measure{report.Compared(p.place(), "mtu", *r.MTU, wanted)}
	return []report.Finding{f}
}
