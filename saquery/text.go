package saquery

import (
	"fmt"
	"io"
	"strings"

	"ibkit/format"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

// Style varies the classic text.
type Style struct {
	ShowKeys     bool
	ServicePorts bool // put the port space and port after a service id of the RDMA connection manager
}

// WriteText prints the records as rdma-core's saquery does. It ignores w's errors.
func (r Result[T]) WriteText(w io.Writer, style Style) {
	d := &dump{w: w, Style: style, multicastTop: r.multicastTop}
	if managers, ok := any(r.Records).([]Manager); ok {
		d.managers(managers)
		return
	}
	for i := range r.Records {
		d.wire = nil
		if i < len(r.wire) {
			d.wire = r.wire[i]
		}
		d.record(&r.Records[i])
	}
}

// dump prints records as a title and dotted lines.
type dump struct {
	Style
	w            io.Writer
	multicastTop bool
	wire         []byte // of the current record, if known
	column       int    // where its values start
}

func (d *dump) record(record any) {
	switch r := record.(type) {
	case *mad.ClassPortInfo:
		d.classPortInfo(r)
	case *mad.NodeRecord:
		d.node(r, r.Description.String())
	case *Node:
		d.node(&r.NodeRecord, r.Name)
	case *mad.PortInfoRecord:
		d.portInfo(r)
	case *mad.SwitchInfoRecord:
		d.switchInfo(r)
	case *mad.SMInfoRecord:
		d.smInfo(r)
	case *mad.LinkRecord:
		d.link(r)
	case *mad.PathRecord:
		d.path(r)
	case *mad.MCMemberRecord:
		d.membership(r)
	case *Group:
		d.group(&r.MCMemberRecord)
	case *Member:
		d.member(r)
	case *mad.ServiceRecord:
		d.service(r)
	case *mad.InformInfoRecord:
		d.informInfo(r)
	case *mad.SLToVLTableRecord:
		d.slToVL(r)
	case *mad.VLArbitrationTableRecord:
		d.vlArbitration(r)
	case *mad.PKeyTableRecord:
		d.pKeys(r)
	case *mad.GUIDInfoRecord:
		d.guids(r)
	case *mad.LFTRecord:
		d.linearForwarding(r)
	case *mad.MFTRecord:
		d.multicastForwarding(r)
	}
}

func (d *dump) title(text string, column int) {
	d.column = column
	fmt.Fprintln(d.w, text)
}

func (d *dump) printf(layout string, args ...any) { fmt.Fprintf(d.w, "\t\t"+layout+"\n", args...) }

const dots = "........................................"

func (d *dump) line(label string, value any) {
	fmt.Fprintf(d.w, "\t\t%s%s%v\n", label, dots[:d.column-len(label)], value)
}

// bytes returns the wire form of the current record, with its reserved bits as they arrived.
func (d *dump) bytes(record any) []byte {
	data := make([]byte, mad.Size(record))
	copy(data, d.wire)
	mad.Patch(data, record)
	return data
}

// packed returns, as one number, the size bytes of the record that end with the named field's last.
// The classic text shows neighbouring fields together in this way.
func (d *dump) packed(record any, size int, last string) uint32 {
	f := mad.FieldNamed(record, last)
	end := (f.Offset + f.Bits + 7) / 8
	var value uint32
	for _, b := range d.bytes(record)[end-size : end] {
		value = value<<8 | uint32(b)
	}
	return value
}

func (d *dump) secret(text string) string {
	if d.ShowKeys {
		return text
	}
	return mad.Key(0).String()
}

func (d *dump) serviceID(id mad.ServiceID) string {
	if port := servicePort(id); d.ServicePorts && port != format.Unread {
		return fmt.Sprintf("%s (%s)", id, port)
	}
	return id.String()
}

func servicePort(id mad.ServiceID) string {
	space, port, ok := id.Port()
	if !ok {
		return format.Unread
	}
	return fmt.Sprintf("%s:%d", strings.ToLower(space.String()), port)
}

func upperHex[T cnum.Unsigned](value T) string { return paddedHex(value, 1) }

func paddedHex[T cnum.Unsigned](value T, digits int) string {
	return fmt.Sprintf("0x%0*X", digits, uint64(value))
}

func lowerHex[T cnum.Unsigned](value T) string { return fmt.Sprintf("0x%x", uint64(value)) }

func hex64[T ~uint64](value T) string { return fmt.Sprintf("0x%016x", uint64(value)) }

// withSelector returns the byte in which an MTU, rate or lifetime follows its selector.
func withSelector[T ~uint8](selector mad.Selector, value T) uint8 {
	return uint8(selector)<<6 | uint8(value)
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}
