package ibstat

import (
	"fmt"
	"io"

	"ibkit/format"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// unread stands in the text for a value that could not be read.
const unread = "unknown"

// WriteText prints the result as ibstat does.
func (r Result) WriteText(w io.Writer) {
	for _, d := range r.Devices {
		kind, name := "???", format.Printable(d.Name)
		if d.NodeType != nil {
			kind = d.NodeType.String()
		}
		if r.onePort {
			for _, p := range d.Ports {
				fmt.Fprintf(w, "%s: '%s'\n", kind, name)
				p.writeText(w, "", "")
			}
			continue
		}
		fmt.Fprintf(w, "%s '%s'\n", kind, name)
		fmt.Fprintf(w, "\t%s type: %s\n", kind, orBlank(d.Model))
		fmt.Fprintf(w, "\tNumber of ports: %d\n", d.NumPorts)
		fmt.Fprintf(w, "\tFirmware version: %s\n", orBlank(d.FirmwareVersion))
		fmt.Fprintf(w, "\tHardware version: %s\n", orBlank(d.HardwareVersion))
		fmt.Fprintf(w, "\tNode GUID: %s\n", show("%s", d.NodeGUID))
		fmt.Fprintf(w, "\tSystem image GUID: %s\n", show("%s", d.SystemImageGUID))
		for _, p := range d.Ports {
			p.writeText(w, "\t", "\t\t")
		}
	}
}

func (p Port) writeText(w io.Writer, heading, indent string) {
	line := func(label, value string) { fmt.Fprintf(w, "%s%s: %s\n", indent, label, value) }
	fmt.Fprintf(w, "%sPort %d:\n", heading, p.Number)
	line("State", spell(p.State, "???", "Down", "Initializing", "Armed", "Active"))
	line("Physical state", spell(p.PhysState, "No state change", "Sleep", "Polling", "Disabled",
		"PortConfigurationTraining", "LinkUp", "LinkErrorRecovery", "PhyTest"))
	line("Rate", rateText(p.Rate))
	if p.EffectiveGbps != nil {
		line("Effective speed", show("%g", p.EffectiveGbps))
	}
	line("Base lid", show("%d", p.LID))
	line("LMC", show("%d", p.LMC))
	line("SM lid", show("%d", p.SMLID))
	line("Capability mask", show("0x%08x", p.CapabilityMask))
	line("Port GUID", show("%s", p.GUID))
	if p.layerAssumed {
		line("Link layer", "IB")
	} else {
		line("Link layer", show("%s", p.LinkLayer))
	}
}

func show[T any](layout string, value *T) string {
	if value == nil {
		return unread
	}
	return format.Printable(fmt.Sprintf(layout, *value))
}

func orBlank(text *string) string {
	if text == nil {
		return ""
	}
	return format.Printable(*text)
}

func spell[T ~uint8](code *T, words ...string) string {
	switch {
	case code == nil:
		return unread
	case int(*code) < len(words):
		return words[*code]
	}
	return "???"
}

func rateText(rate *sysfs.Rate) string {
	switch {
	case rate == nil:
		return unread
	case rate.Speed == mad.FDR10:
		return fmt.Sprintf("%g (FDR10)", rate.Gbps)
	}
	return fmt.Sprintf("%g", rate.Gbps)
}

// Table has a row for each port, or for each adapter if no ports were read.
func (r Result) Table() format.Table {
	ports := portTable()
	devices := format.Table{Header: []string{"DEVICE", "TYPE", "MODEL", "PORTS", "FIRMWARE", "HARDWARE", "NODE GUID", "SYSTEM GUID"}}
	for _, d := range r.Devices {
		devices.Add(d.Name, format.Cell(d.NodeType), format.Cell(d.Model), fmt.Sprint(d.NumPorts), format.Cell(d.FirmwareVersion),
			format.Cell(d.HardwareVersion), format.Cell(d.NodeGUID), format.Cell(d.SystemImageGUID))
		for _, p := range d.Ports {
			ports.Add(p.row(d.Name)...)
		}
	}
	if len(ports.Rows) == 0 && !r.onePort {
		return devices
	}
	return ports
}

func portTable() format.Table {
	return format.Table{Header: []string{"DEVICE", "PORT", "STATE", "PHYSICAL", "GB/S", "LINK", "LID", "SM LID", "PORT GUID", "LAYER"}}
}

func (p Port) row(device string) []string {
	return []string{
		device, fmt.Sprint(p.Number), format.Cell(p.State), format.Cell(p.PhysState), format.Cell(p.Gbps()), format.Cell(p.Link()),
		format.Cell(p.LID), format.Cell(p.SMLID), format.Cell(p.GUID), format.Cell(p.LinkLayer),
	}
}

// WriteText prints a name on each line.
func (n Names) WriteText(w io.Writer) {
	for _, name := range n.Devices {
		fmt.Fprintln(w, format.Printable(name))
	}
}

// Table has a row for each name.
func (n Names) Table() format.Table {
	table := format.Table{Header: []string{"DEVICE"}}
	for _, name := range n.Devices {
		table.Add(name)
	}
	return table
}

// WriteText prints each GUID other than zero on a line.
func (g GUIDs) WriteText(w io.Writer) {
	for _, p := range g.Ports {
		if p.GUID != nil && *p.GUID != 0 {
			fmt.Fprintln(w, p.GUID)
		}
	}
}

// Table has a row for each port.
func (g GUIDs) Table() format.Table {
	table := format.Table{Header: []string{"DEVICE", "PORT", "PORT GUID"}}
	for _, p := range g.Ports {
		table.Add(p.Device, fmt.Sprint(p.Number), format.Cell(p.GUID))
	}
	return table
}
