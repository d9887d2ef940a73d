package ibnetdiscover

import (
	"fmt"
	"io"

	"ibkit/fabric"
	"ibkit/internal/classic/chassis"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/offline/listing"
	"ibkit/umad/mad"
)

// Style is what a listing shows beyond the usual.
type Style struct {
	Grouped bool // chassis, slots and sockets
	Full    bool // the codes of each port's speed, width and virtual lanes
}

// nodeWriter writes the lines of nodes, each after a mark if they are one side of a difference.
type nodeWriter struct {
	Style
	w     io.Writer
	scene *nodeview.Scene
	mark  string
}

func (o nodeWriter) printf(layout string, args ...any) { fmt.Fprintf(o.w, layout, args...) }

func (o nodeWriter) nodes(nodes []*fabric.Node) {
	for _, n := range nodes {
		o.node(n)
	}
}

func (o nodeWriter) node(n *fabric.Node) {
	o.ids(n)
	o.heading(n)
	for p := range n.Ports() {
		o.cable(p)
	}
}

func (o nodeWriter) ids(n *fabric.Node) {
	o.printf("\n%svendid=%#x\n%[1]sdevid=%#[3]x\n", o.mark, n.Info.VendorID, n.Info.DeviceID)
	if guid := n.Info.SystemImageGUID; guid != 0 {
		o.printf("%ssysimgguid=%#x%s\n", o.mark, uint64(guid), o.chassisRemark(n))
	}
	o.printf("%s%s%#x", o.mark, listing.SpellingOf(n.Type()).GUIDKey, uint64(n.GUID()))
	if n.IsSwitch() {
		o.printf("(%x)%s", uint64(n.Info.PortGUID), o.boardRemark(n))
	}
	o.printf("\n")
}

func (o nodeWriter) chassisRemark(n *fabric.Node) string {
	c := o.scene.Layout.Of(n)
	if !o.Grouped || c == nil {
		return ""
	}
	remark := fmt.Sprintf("\t\t# Chassis %d", c.Number)
	if c.Hostname != "" {
		remark += " (" + c.Hostname + ")"
	}
	if p := n.Port(1); chassis.IsXsigoModule(n.GUID()) && p != nil && p.Peer != nil {
		remark += fmt.Sprintf(" slot %d", p.Peer.Number)
	}
	return remark
}

func (o nodeWriter) boardRemark(n *fabric.Node) string {
	switch b := o.scene.Layout.Board(n); {
	case !o.Grouped:
		return ""
	case b.Role == 0:
		return "\t# "
	default:
		return fmt.Sprintf("\t# %s %s %d Chip %d", b.Model, b.Role, b.Slot, b.Chip)
	}
}

func (o nodeWriter) heading(n *fabric.Node) {
	s := listing.SpellingOf(n.Type())
	o.printf("%s%s\t%d %s%016x\"\t\t# %s", o.mark, s.Heading, n.Info.NumPorts, s.ID, uint64(n.GUID()), describe(o.scene, n))
	if o.Grouped && !n.IsSwitch() && chassis.IsXsigoHost(n.GUID()) {
		o.printf(" (scp)")
	}
	o.printf("\n")
}

// describe returns the comment on a node's own line. Only a switch goes by its mapped name there.
func describe(s *nodeview.Scene, n *fabric.Node) string {
	if !n.IsSwitch() {
		return `"` + n.Name() + `"`
	}
	kind := "base"
	if n.Switch != nil && n.Switch.EnhancedPort0 {
		kind = "enhanced"
	}
	return fmt.Sprintf(`"%s" %s port 0 lid %d lmc %d`, s.Name(n), kind, n.Port(0).LID(), n.Port(0).LMC())
}

// cable writes the line of p, if it has a cable.
func (o nodeWriter) cable(p *fabric.Port) {
	if p == nil || p.Peer == nil {
		return
	}
	far, nearGUID, farGUID, address := p.Peer, guidRemark(p), guidRemark(p.Peer), ""
	if !p.Node.IsSwitch() {
		address = fmt.Sprintf("lid %d lmc %d ", p.LID(), p.LMC())
		if farGUID != "" {
			farGUID = " " + farGUID
		}
	}
	width, speed := rateOf(p)
	o.printf("%s[%d]%s%s\t%s%016x\"[%d]%s%s\t\t# %s\"%s\" lid %d %s%s%s\n",
		o.mark, uint8(p.Number), o.socket(p), nearGUID,
		listing.SpellingOf(far.Node.Type()).ID, uint64(far.Node.GUID()), uint8(far.Number), o.socket(far), farGUID,
		address, o.scene.Name(far.Node), uint16(far.LID()), width, speed, o.cableRemark(p))
}

func guidRemark(p *fabric.Port) string {
	if p.Node.IsSwitch() {
		return ""
	}
	return fmt.Sprintf("(%x) ", uint64(p.GUID))
}

func (o nodeWriter) socket(p *fabric.Port) string {
	if !o.Grouped || o.scene.Layout.External(p) == 0 {
		return ""
	}
	return fmt.Sprintf("[ext %d]", o.scene.Layout.External(p))
}

func (o nodeWriter) cableRemark(p *fabric.Port) (remark string) {
	if o.Full && p.Info != nil && !o.scene.Unknown.Has(fabric.UnknownSettings) {
		remark = fmt.Sprintf(" s=%d w=%d v=%d", p.Info.LinkSpeedActive, p.Info.LinkWidthActive, p.Info.VLCap)
	}
	switch {
	case !p.Node.IsSwitch():
	case chassis.IsXsigoModule(p.Peer.GUID):
		remark += fmt.Sprintf(" slot %d", p.Number)
	case chassis.IsXsigoHost(p.Peer.GUID):
		remark += " (scp)"
	}
	return remark
}

// rateOf spells the width and speed that a port reports. One that is down reports fillers, which are shown.
func rateOf(p *fabric.Port) (width, speed string) {
	link := p.Link()
	if p.Info != nil && p.Info.PortState == mad.PortDown {
		port, info := *p, *p.Info
		port.Info, info.PortState = &info, 0
		link = port.Link()
	}
	width, speed = listing.UnknownWidth, listing.UnknownSpeed
	if link.Width.Lanes() != 0 {
		width = link.Width.String()
	}
	if link.Speed.Known() {
		speed = link.Speed.String()
	}
	return width, speed
}
