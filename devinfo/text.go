package devinfo

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"ibkit/format"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// page writes the lines of ibv_devinfo, whose values mostly start at the fifth tab stop.
type page struct {
	w     io.Writer
	depth int
}

const valueStop = 5

func (p page) deeper() page { return page{p.w, p.depth + 1} }

// line writes a line as given, after the page's indent.
func (p page) line(layout string, args ...any) {
	fmt.Fprintf(p.w, "%s%s\n", strings.Repeat("\t", p.depth), fmt.Sprintf(layout, args...))
}

// field writes a label and its value, with as many tabs between them as reach the values' column.
func (p page) field(label, layout string, args ...any) {
	stop := valueStop
	if p.depth > 1 {
		stop++ // a port's values stand further right
	}
	tabs := max(1, stop-p.depth-(len(label)+1)/8)
	p.line("%s:%s%s", label, strings.Repeat("\t", tabs), format.Printable(fmt.Sprintf(layout, args...)))
}

// known writes a field unless its value could not be read.
func known[T any](p page, label, layout string, value *T) {
	if value != nil {
		p.field(label, layout, *value)
	}
}

// coded writes a code after its word.
func coded[T ~uint8 | ~uint16 | ~uint32](p page, label string, code T, invalid string, words ...string) {
	if uint64(code) < uint64(len(words)) && words[code] != "" {
		invalid = words[code]
	}
	p.field(label, "%s (%d)", invalid, uint32(code))
}

// WriteText prints the result as ibv_devinfo does, with -v if verbose. It leaves out the line of a
// value that could not be read.
func (r Result) WriteText(w io.Writer, verbose bool) {
	for _, d := range r.Devices {
		if d.lacksPort {
			continue
		}
		fmt.Fprintf(w, "hca_id:\t%s\n", format.Printable(d.Name))
		d.writeIdentity(page{w, 1})
		if verbose && d.Attributes != nil {
			writeAttributes(page{w, 1}, d.Attributes)
		}
		for _, port := range d.Ports {
			fmt.Fprintf(w, "\t\tport:\t%d\n", port.Number)
			port.writeStatus(page{w, 3})
			if verbose {
				port.writeDetails(page{w, 3}, d.NodeType == nil || d.NodeType.InfiniBand())
			}
			fmt.Fprintln(w)
		}
	}
}

func (d Device) writeIdentity(p page) {
	switch {
	case d.NodeType == nil:
	case d.NodeType.InfiniBand():
		p.field("transport", "InfiniBand (0)")
	case *d.NodeType >= mad.NodeRNIC && *d.NodeType <= mad.NodeUnspecified:
		coded(p, "transport", *d.NodeType-mad.NodeRouter, "", "", "iWARP", "usNIC", "usNIC UDP", "unspecified")
	default:
		p.field("transport", "invalid transport (-1)")
	}
	known(p, "fw_ver", "%s", d.FirmwareVersion)
	if d.NodeGUID != nil {
		p.field("node_guid", "%s", d.NodeGUID.Colons())
	}
	if d.SystemImageGUID != nil {
		p.field("sys_image_guid", "%s", d.SystemImageGUID.Colons())
	}
	if a := d.Attributes; a != nil {
		p.field("vendor_id", "0x%04x", a.VendorID)
		p.field("vendor_part_id", "%d", int32(a.VendorPartID))
		p.field("hw_ver", "0x%X", a.HardwareVersion)
	} else if d.HardwareVersion != nil {
		if revision, err := strconv.ParseUint(strings.TrimPrefix(*d.HardwareVersion, "0x"), 16, 32); err == nil {
			p.field("hw_ver", "0x%X", revision)
		}
	}
	known(p, "board_id", "%s", d.BoardID)
	p.field("phys_port_cnt", "%d", d.NumPorts)
}

func (port Port) writeStatus(p page) {
	if port.State != nil {
		coded(p, "state", *port.State, "invalid state", "", "PORT_DOWN", "PORT_INIT", "PORT_ARMED", "PORT_ACTIVE")
	}
	if a := port.Attributes; a != nil {
		p.field("max_mtu", "%s (%d)", amount(a.MaxMTU.Bytes(), "invalid MTU"), a.MaxMTU)
		p.field("active_mtu", "%s (%d)", amount(a.ActiveMTU.Bytes(), "invalid MTU"), a.ActiveMTU)
	}
	known(p, "sm_lid", "%d", port.SMLID)
	known(p, "port_lid", "%d", port.LID)
	known(p, "port_lmc", "0x%02x", port.LMC)
	if port.LinkLayer != nil && *port.LinkLayer == sysfs.UnknownLayer {
		p.field("link_layer", "Unspecified")
	} else {
		known(p, "link_layer", "%s", port.LinkLayer)
	}
}

// amount prints what a code stands for, where 0 means that the code is unknown.
func amount(n int, invalid string) string {
	if n == 0 {
		return invalid
	}
	return strconv.Itoa(n)
}

func (port Port) writeDetails(p page, hasPhysState bool) {
	a := port.Attributes
	if a == nil {
		known(p, "port_cap_flags", "0x%08x", port.CapabilityMask)
		known(p, "sm_sl", "%d", port.SMSL)
	} else {
		port.writeAttributes(p, a)
	}
	if rate := port.Rate; rate != nil && (a != nil || rate.Width != 0 && rate.Speed != 0) {
		speed := "invalid speed"
		if rate.Speed.Known() {
			speed = fmt.Sprintf("%.1f Gbps", rate.Speed.NominalGbps())
		}
		p.field("active_width", "%sX (%d)", amount(rate.Width.Lanes(), "invalid width"), rate.Width)
		p.field("active_speed", "%s (%d)", speed, rate.Speed)
	}
	if a != nil {
		known(p, "effective_speed", "%.1f Gbps", a.EffectiveGbps)
	}
	if hasPhysState && port.PhysState != nil {
		coded(p, "phys_state", *port.PhysState, "invalid physical state", "", "SLEEP", "POLLING", "DISABLED",
			"PORT_CONFIGURATION TRAINNING", "LINK_UP", "LINK_ERROR_RECOVERY", "PHY TEST")
	}
	for _, entry := range port.GIDs {
		p.field(fmt.Sprintf("GID[%3d]", entry.Index), "%s", gidText(entry))
	}
}

func (port Port) writeAttributes(p page, a *verbs.PortAttributes) {
	p.field("max_msg_sz", "0x%x", a.MaxMessageBytes)
	if flags := port.CapabilityMask; flags != nil && a.IPBasedGIDs {
		p.field("port_cap_flags", "0x%08x", *flags|verbs.IPBasedGIDsFlag)
	} else {
		known(p, "port_cap_flags", "0x%08x", flags)
	}
	known(p, "port_cap_flags2", "0x%04x", a.CapabilityMask2)
	p.field("max_vl_num", "%s (%d)", amount(a.MaxVLs.Count(), "invalid value"), a.MaxVLs)
	p.field("bad_pkey_cntr", "0x%x", a.PKeyViolations)
	p.field("qkey_viol_cntr", "0x%x", a.QKeyViolations)
	known(p, "sm_sl", "%d", port.SMSL)
	p.field("pkey_tbl_len", "%d", a.PKeyTableLength)
	p.field("gid_tbl_len", "%d", int32(a.GIDTableLength))
	p.field("subnet_timeout", "%d", a.SubnetTimeout)
	p.field("init_type_reply", "%d", a.InitTypeReply)
}

func gidText(entry sysfs.GIDEntry) string {
	switch entry.Type {
	case sysfs.GIDRoCEv2:
		return fmt.Sprintf("%s, %s", entry.GID, entry.Type)
	case sysfs.GIDRoCEv1:
		return fmt.Sprintf("%s, %s", entry.GID.Expanded(), entry.Type)
	}
	return entry.GID.Expanded()
}

// Table has a row for each port.
func (r Result) Table() format.Table {
	table := format.Table{Header: []string{
		"DEVICE", "PORT", "STATE", "GB/S", "LINK", "MTU", "LID", "LAYER", "FIRMWARE", "BOARD", "NODE GUID",
	}}
	for _, d := range r.Devices {
		for _, p := range d.Ports {
			mtu := format.Unread
			if p.Attributes != nil {
				mtu = format.MTU(p.Attributes.ActiveMTU)
			}
			table.Add(d.Name, strconv.Itoa(p.Number), format.Cell(p.State), format.Cell(p.Gbps()), format.Cell(p.Link()), mtu,
				format.Cell(p.LID), format.Cell(p.LinkLayer),
				format.Cell(d.FirmwareVersion), format.Cell(d.BoardID), format.Cell(d.NodeGUID))
		}
	}
	return table
}
