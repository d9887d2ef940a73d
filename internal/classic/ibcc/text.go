package ibcc

import (
	"encoding/hex"
	"fmt"
	"io"

	"ibkit/format"
	"ibkit/internal/names/portid"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// WriteText prints the result as the classic ibccquery does.
func (r Result) WriteText(w io.Writer, classic format.Classic) { r.write(printer{w, classic}, "") }

// WriteText prints what a dry run would set. A real change prints nothing.
func (c *Change) WriteText(w io.Writer, classic format.Classic) {
	if c.DryRun {
		c.write(printer{w, classic}, "Would set ")
	}
}

func (r Result) write(p printer, verb string) {
	fmt.Fprintf(p, "# %s%s: %s\n", verb, r.Operation, portid.Of(umad.ByLID(r.LID), 0))
	switch {
	case r.ClassPortInfo != nil:
		p.fields(r.ClassPortInfo)
	case r.Info != nil:
		p.fields(r.Info)
	case r.KeyInfo != nil:
		p.fields(r.KeyInfo)
	case r.SwitchSetting != nil:
		p.fields(r.SwitchSetting)
	case r.Clock != nil:
		p.fields(r.Clock)
	case r.onePort:
		p.fields(r.Ports[0].PortSetting)
	case r.SwitchLog != nil:
		p.paragraph(r.SwitchLog)
	case r.AdapterLog != nil:
		p.paragraph(r.AdapterLog)
	case r.AdapterSetting != nil:
		p.paragraph(r.AdapterSetting)
	case r.Table != nil:
		p.paragraph(r.Table)
	}
	r.writeLists(p)
}

func (r Result) writeLists(p printer) {
	for _, event := range r.SwitchEvents {
		p.paragraph(event)
	}
	for _, event := range r.AdapterEvents {
		p.paragraph(event)
	}
	for _, port := range r.Ports {
		if !r.onePort {
			p.numbered("Port", int(port.Port), port.PortSetting)
		}
	}
	for _, level := range r.Levels {
		p.numbered("SL", int(level.SL), level.LevelSetting)
	}
	for _, entry := range r.Entries {
		p.numbered("Entry", entry.Index, entry.Delay)
	}
}

type printer struct {
	io.Writer
	classic format.Classic
}

// fields prints a layout. This tool spells a GID as plain hex digits.
func (p printer) fields(layout any) {
	for _, f := range mad.Fields(layout) {
		if gid, ok := f.Value(layout).Interface().(mad.GID); ok {
			p.classic.Line(p, f.Label, hex.EncodeToString(gid[:]))
		} else {
			p.classic.Fields(p, layout, f.Name)
		}
	}
}

func (p printer) paragraph(layout any) {
	p.fields(layout)
	fmt.Fprintln(p)
}

func (p printer) numbered(label string, n int, layout any) {
	p.classic.Line(p, label, fmt.Sprint(n))
	p.paragraph(layout)
}
