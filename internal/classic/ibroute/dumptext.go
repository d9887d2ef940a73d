package ibroute

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ibkit/format"
	"ibkit/internal/names/portid"
	"ibkit/umad/mad"
)

// WriteText prints the tables as ibroute and dump_fts do.
func (d *Dump) WriteText(w io.Writer, verbose bool) {
	labels := labeller{dump: d, owner: owners(d.Destinations), cache: map[*Destination]string{}}
	valid := "valid "
	if d.query.All {
		valid = ""
	}
	for _, t := range d.Switches {
		route := portid.Of(t.node.Route, 0)
		if d.fromAll {
			route = "DR path slid 0; dlid 0; " + t.node.Route.Path.String()
		}
		title := fmt.Sprintf("[%#x-%#x] of switch %s guid %s (%s):", t.FirstLID, t.LastLID, route, t.NodeGUID, t.Name)
		if d.query.Multicast {
			fmt.Fprintln(w, "Multicast mlids", title)
			t.writeMulticast(w, d.query.NoNames, verbose)
			fmt.Fprintf(w, "%d %smlids dumped \n", len(t.Multicast), valid)
			continue
		}
		fmt.Fprintf(w, "Unicast lids %s\n  Lid  Out   Destination\n       Port     Info \n", title)
		count := labels.writeUnicast(w, t)
		fmt.Fprintf(w, "%d %slids dumped \n", count, valid)
	}
}

// labeller words the destinations. A fabric has millions of entries, but only thousands of labels.
type labeller struct {
	dump  *Dump
	owner []*Destination
	cache map[*Destination]string
}

func (l labeller) writeUnicast(w io.Writer, t Table) (count int) {
	const hex = "0123456789abcdef"
	var line []byte
	var named *Destination // the last one named in full
	for e := range t.Unicast() {
		count++
		lid, port := e.LID, byte(e.Port)
		line = append(line[:0], '0', 'x', hex[lid>>12], hex[lid>>8&15], hex[lid>>4&15], hex[lid&15], ' ')
		line = append(line, '0'+port/100, '0'+port/10%10, '0'+port%10, ' ')
		switch to := l.owner[lid]; {
		case l.dump.query.NoNames:
		case to != nil && to == named && t.routes(e.Port):
			line = fmt.Appendf(line, ": (path #%d out of %d: portguid %s)", lid-to.LID+1, to.LMC.Count(), to.PortGUID)
		case to != nil && to == named:
			line = fmt.Appendf(line, ": (path #%d - illegal port)", lid-to.LID)
		case lid == 0 && !t.routes(e.Port):
			line = append(line, ": (path #0 - illegal port)"...)
		case !t.routes(e.Port):
			line = append(line, ": (illegal port)"...)
		default:
			line, named = append(line, l.label(to)...), to
		}
		_, _ = w.Write(append(line, '\n')) // w keeps its first error
	}
	return count
}

func (l labeller) label(to *Destination) string {
	switch {
	case to == nil && l.dump.fromAll:
		return ": (node info not available fabric scan)"
	case to == nil:
		return ": (unknown node and type)"
	case l.cache[to] == "":
		kind := format.Classic{}.Value(mad.NodeInfo{NodeType: to.NodeType}, "NodeType")
		l.cache[to] = fmt.Sprintf(": (%s portguid %s: '%s')", kind, to.PortGUID, to.Name)
	}
	return l.cache[to]
}

func (t Table) writeMulticast(w io.Writer, asMasks, verbose bool) {
	columns := func(cell func(port int) byte) string {
		row := make([]byte, 0, 2*int(t.NumPorts)+2)
		for port := range int(t.NumPorts) + 1 {
			row = append(row, cell(port), ' ')
		}
		return string(row)
	}
	mark := func(on bool, c byte) byte {
		if on {
			return c
		}
		return ' '
	}
	if asMasks {
		fmt.Fprintln(w, " MLid       Port Mask")
	} else {
		if t.NumPorts > 9 {
			fmt.Fprintf(w, "%12s%s\n", "", columns(func(port int) byte { return mark(port%10 == 0, '0'+byte(port/10%10)) }))
		}
		fmt.Fprintf(w, "     Ports: %s\n MLid\n", columns(func(port int) byte { return '0' + byte(port%10) }))
	}
	if verbose {
		fmt.Fprintf(w, "Switch multicast mlid capability is %d top is %#x\n", t.node.Switch.MulticastFDBCap, t.node.Switch.MulticastFDBTop)
	}
	for _, g := range t.Multicast {
		row := t.masks(g)
		if !asMasks {
			row = columns(func(port int) byte { return mark(slices.Contains(g.Ports, mad.PortNum(port)), 'x') })
		}
		fmt.Fprintf(w, "0x%04x      %s\n", g.MLID, row)
	}
}

// masks gives four hex digits for each 16 ports, the lowest ports first.
func (t Table) masks(g Group) string {
	masks, _ := t.node.MulticastMasks(g.MLID) // a Group is of an entry that was read
	var text strings.Builder
	for _, mask := range masks {
		fmt.Fprintf(&text, "%04x", mask)
	}
	return text.String()
}
