package ibroute

import (
	"fmt"
	"io"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Load is how many LIDs of adapters and routers a switch sends through each of its ports.
type Load struct {
	NodeGUID mad.GUID
	Name     string
	LIDs     [256]int // by port
}

// Loads counts the routes of a dump that names its destinations. A switch whose table has a gap is left out.
func (d *Dump) Loads() []Load {
	owner := owners(d.Destinations)
	var loads []Load
	for _, t := range d.Switches {
		if slices.ContainsFunc(d.Gaps, func(g fabric.Gap) bool { return g.Node == t.node }) {
			continue
		}
		load := Load{NodeGUID: t.NodeGUID, Name: t.Name}
		for e := range t.Unicast() {
			if to := owner[e.LID]; to != nil && to.NodeType != mad.NodeSwitch {
				load.LIDs[e.Port]++
			}
		}
		loads = append(loads, load)
	}
	return loads
}

// Balance is how evenly each switch spreads its routes.
type Balance struct {
	// Switches has one entry for each switch.
	Switches []SwitchBalance
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap
}

// SwitchBalance is how one switch spreads its routes.
type SwitchBalance struct {
	// NodeGUID is the GUID of the switch.
	NodeGUID mad.GUID
	// Name is the node's name from the node name map, or else its description.
	Name string
	// Balanced is true if the switch spreads its routes evenly.
	Balanced bool
	// Ports lists the ports that lead to other switches, and those that are down but still have routes.
	Ports []PortLoad
}

// PortLoad is the number of LIDs routed through a port.
type PortLoad struct {
	// Port is the number of the port.
	Port mad.PortNum
	// LIDs is how many LIDs are routed through the port.
	LIDs int
}

// Weigh judges loads against the cabling in f. A switch is balanced if its ports differ by at most one
// LID; lenient also passes the patterns that line boards and half-filled switches have by design.
func Weigh(f *fabric.Fabric, loads []Load, lenient bool) (Balance, error) {
	var b Balance
	for _, load := range loads {
		n := f.Node(load.NodeGUID)
		if n == nil {
			return b, fault.New(fault.BadInput, "the switch %s has a forwarding table, but is not in the topology", load.NodeGUID).
				Advise("take both from the same fabric at the same time")
		}
		s := SwitchBalance{NodeGUID: load.NodeGUID, Name: load.Name}
		var counts []int
		inUse := 0
		for p := range n.Ports() {
			lids := load.LIDs[p.Number]
			if p.Number == 0 || lids == 0 && p.Peer == nil {
				continue
			}
			inUse++
			if p.Peer == nil || p.Peer.Node.IsSwitch() {
				s.Ports, counts = append(s.Ports, PortLoad{p.Number, lids}), append(counts, lids)
			}
		}
		s.Balanced = even(counts) || lenient && evenByDesign(counts, inUse)
		b.Switches = append(b.Switches, s)
	}
	return b, nil
}

func even(counts []int) bool { return len(counts) == 0 || slices.Max(counts)-slices.Min(counts) <= 1 }

// evenByDesign sets aside the busiest and the unused ports of a large switch. What remains must be
// nothing, or about half of the ports and even in itself.
func evenByDesign(counts []int, inUse int) bool {
	const small = 12
	most := slices.Max(counts)
	rest := slices.DeleteFunc(slices.Clone(counts), func(n int) bool { return n == 0 || n >= most-1 })
	offHalf := len(rest) - inUse/2
	aboutHalf := -1 <= offHalf && offHalf <= 1
	return inUse > small && (len(rest) == 0 || aboutHalf && even(rest))
}

// WriteText prints the unbalanced switches, or all of them, as check_lft_balance does.
func (b Balance) WriteText(w io.Writer, all bool) {
	for _, s := range b.Switches {
		switch {
		case !s.Balanced:
			fmt.Fprint(w, "Unbalanced ")
		case !all:
			continue
		}
		fmt.Fprintf(w, "Switch Port Usage: %s, %s\n", s.Name, s.NodeGUID)
		for _, p := range s.Ports {
			fmt.Fprintf(w, "Port %03d: %d\n", p.Port, p.LIDs)
		}
	}
}
