package ibportstate

import (
	"fmt"
	"io"
	"slices"

	"ibkit/format"
	"ibkit/umad/mad"
)

// WriteText prints the classic report, or for a dry run its first part and then what would change.
func (r *Result) WriteText(w io.Writer, c format.Classic) {
	kind := "CA/RT"
	if r.Port.NodeType == mad.NodeSwitch {
		kind = "Switch"
	}
	if r.change.Writes() {
		kind = "Initial " + kind
	}
	fmt.Fprintf(w, "%s PortInfo:\n", kind)
	r.Port.writeInfo(w, c)
	r.Port.writeVendor(w, c)
	switch {
	case r.Peer != nil:
		fmt.Fprintln(w, "Peer PortInfo:")
		r.Peer.writeInfo(w, c)
		r.Peer.writeVendor(w, c)
	case r.needless():
		fmt.Fprintln(w, "Port is already in enable state")
	case r.DryRun:
		r.writeDryRun(w, c)
	default:
		r.writeOutcome(w, c)
	}
}

func (r *Result) writeOutcome(w io.Writer, c format.Classic) {
	if r.change.Disables() {
		fmt.Fprintln(w, "Disable may be irreversible")
	}
	if r.vendorAfter != nil {
		fmt.Fprint(w, "\nAfter MLNXExtendedPortInfo set:\n")
		r.vendorAfter.writeVendor(w, c)
	}
	if r.After != nil {
		fmt.Fprint(w, "\nAfter PortInfo set:\n")
		r.After.writeInfo(w, c)
	}
}

func (p *Port) writeInfo(w io.Writer, c format.Classic) {
	fmt.Fprintf(w, "# Port info: %s\n", p.address())
	c.Fields(w, p.Info, "PortState", "PhysState", "LID", "MasterSMLID", "LMC",
		"LinkWidthSupported", "LinkWidthEnabled", "LinkWidthActive", "LinkSpeedSupported", "LinkSpeedEnabled", "LinkSpeedActive")
	if p.hasExtSpeeds() {
		c.Fields(w, p.Info, "LinkSpeedExtSupported", "LinkSpeedExtEnabled", "LinkSpeedExtActive")
	}
	if p.hasExt2Speeds() {
		c.Fields(w, p.Info, "LinkSpeedExtSupported2", "LinkSpeedExtEnabled2", "LinkSpeedExtActive2")
	}
	if !p.external() {
		c.Fields(w, p.Info, "MKey", "MKeyLeasePeriod", "MKeyProtectBits")
	}
}

func (p *Port) writeVendor(w io.Writer, c format.Classic) {
	if p.Vendor != nil {
		fmt.Fprintf(w, "# MLNX ext Port info: %s\n", p.address())
		c.Fields(w, p.Vendor)
	}
}

func (r *Result) writeDryRun(w io.Writer, c format.Classic) {
	if len(r.Changes) == 0 {
		fmt.Fprint(w, "\nDry run: the port already has these values.\n")
	} else {
		fmt.Fprint(w, "\nDry run: nothing was set. This would change:\n")
	}
	now, next := r.Port.Info, r.change.outcome(r.Port.Info)
	for _, d := range r.Changes {
		if d.name == "" {
			c.Line(w, "FDR10", fmt.Sprintf("%v -> %v", d.Old, d.New))
		} else {
			c.Line(w, mad.FieldNamed(now, d.name).Label, c.Value(now, d.name)+" -> "+c.Value(next, d.name))
		}
	}
	if r.Impact != nil {
		r.Impact.writeText(w)
	}
}

func (n Node) String() string { return fmt.Sprintf("%q (%s)", n.Name, n.NodeGUID) }

func (e End) String() string { return fmt.Sprintf("%s port %d", e.Node, e.Port) }

func (i *Impact) writeText(w io.Writer) {
	if i.Peer == nil {
		fmt.Fprintf(w, "\nCable:         none known at %s\n", i.Port)
	} else {
		fmt.Fprintf(w, "\nCable:         %s to %s\nHosts cut off: %d\n", i.Port, i.Peer, len(i.CutOff))
	}
	for _, n := range i.CutOff {
		if slices.Contains(i.ManagersCutOff, n) {
			fmt.Fprintf(w, "  %s, which runs a subnet manager\n", n)
		} else {
			fmt.Fprintf(w, "  %s\n", n)
		}
	}
	if u := i.Uplinks; u != nil {
		fmt.Fprintf(w, "Uplinks left:  %d of %d on %s\n", u.Remaining, u.Now, u.Switch)
	}
	if i.Undo == nil {
		fmt.Fprintln(w, "To undo:       not possible from this port")
	} else {
		fmt.Fprintf(w, "To undo:       %s\n", *i.Undo)
	}
	if !i.Complete {
		fmt.Fprintln(w, "Part of the fabric could not be read, and is left out of this.")
	}
}
