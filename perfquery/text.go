package perfquery

import (
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"ibkit/format"
	"ibkit/internal/attr/opa"
	"ibkit/internal/names/portid"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// WriteText prints the ports that were read as the classic perfquery does, and then what a dry run would clear.
func (r Result) WriteText(w io.Writer) {
	for _, p := range r.Ports {
		if p.Layout != nil {
			fmt.Fprintln(w, "#", r.heading(p))
			r.writeFields(w, p)
		}
	}
	for _, p := range r.Ports {
		if p.Cleared != nil && p.Cleared.DryRun {
			r.writeDryRun(w, p)
		}
	}
}

// place spells a port as headings do: "Lid 3 port 1".
func (a Agent) place(port mad.PortNum) string {
	to := umad.ByLID(a.LID)
	if a.GID != nil {
		to.GID = *a.GID
	}
	return fmt.Sprintf("%s port %d", portid.Of(to, 0), port)
}

func (r Result) heading(p Port) string {
	place := r.place(p.Number)
	switch p.Layout.(type) {
	case *mad.PortCounters:
		return fmt.Sprintf("Port counters: %s (CapMask: 0x%02X)", place, r.CapabilityMask)
	case *mad.PortCountersExtended:
		return fmt.Sprintf("Port extended counters: %s (CapMask: 0x%02X CapMask2: 0x%07X)", place, r.CapabilityMask, r.CapabilityMask2)
	case *mad.PortReedSolomonCounters:
		return fmt.Sprintf("%s with RS-FEC Active counters: %s", r.Attribute, place)
	case *opa.PortStatus:
		return fmt.Sprintf("Omni-Path port status: %s (data in flits of 8 bytes)", place)
	case *mad.PortSamplesControl:
		return fmt.Sprintf("%s: %s", r.Attribute, place)
	}
	return fmt.Sprintf("%s counters: %s", r.Attribute, place)
}

// writeFields takes the counts from p.Counters, which may be sums, and the other fields from p.Layout.
func (r Result) writeFields(w io.Writer, p Port) {
	var classic format.Classic
	counters := p.Counters
	for _, f := range mad.Fields(p.Layout) {
		if r.endsBefore(f) {
			return
		}
		if !f.Has(mad.HintCounter) {
			classic.Fields(w, p.Layout, f.Name)
			continue
		}
		count := 1
		if v := f.Value(p.Layout); v.Kind() == reflect.Array {
			count = v.Len()
		}
		for _, c := range counters[:count] {
			if value, shown := r.classicValue(c); shown {
				classic.Line(w, c.Name, strconv.FormatUint(value, 10))
			}
		}
		counters = counters[count:]
	}
}

// endsBefore reports whether f starts the 64-bit error counters of an agent that keeps none.
func (r Result) endsBefore(f mad.Field) bool {
	return r.Attribute == Extended && f.Name == "CounterSelect2" && !r.Caps().Any(mad.PerfExtendedErrors)
}

// classicValue deals with the counters that a port does not keep. Programs that parse the text expect
// most of their lines all the same.
func (r Result) classicValue(c mad.Counter) (value uint64, shown bool) {
	if c.Unsupported && r.Attribute == Basic {
		return 0, true
	}
	return c.Value, !c.Unsupported || !strings.Contains(c.Name, "cast")
}

func (r Result) writeDryRun(w io.Writer, p Port) {
	ports := p.SumOf
	if len(ports) == 0 {
		ports = []mad.PortNum{p.Number}
	}
	for _, port := range ports {
		fmt.Fprintf(w, "Would clear %s of %s with mask %#x", r.Attribute, r.place(port), uint64(p.Cleared.Mask))
		if len(p.Cleared.Counters) > 0 {
			fmt.Fprint(w, ": ", strings.Join(p.Cleared.Counters, " "))
		}
		fmt.Fprintln(w)
	}
}

// WriteText prints a dotted line for each counter that a port keeps: its rise, and then its rate.
func (in Interval) WriteText(w io.Writer) {
	for _, c := range in.Ports {
		if c.Err != nil {
			continue
		}
		fmt.Fprintf(w, "# Counter changes: %s (%.3f s to %s)\n", in.place(c.Number), c.Elapsed.Seconds(), c.Time.UTC().Format(time.RFC3339))
		for _, r := range c.Rises {
			if !r.Unknown {
				format.Classic{}.Line(w, r.Counter.Name, fmt.Sprintf("%d (%s)", r.Value, describeRate(r)))
			}
		}
	}
}

// describeRate gives data in bits, as links are rated, and says when a rate is only a lower bound.
func describeRate(r mad.Rise) string {
	text := strconv.FormatFloat(r.Rate, 'f', 1, 64) + "/s"
	if r.Counter.UnitBytes() != 0 {
		text = bitRate(r.Rate * 8)
	}
	switch {
	case r.Saturated:
		return ">=" + text + ", saturated"
	case r.Reset:
		return ">=" + text + ", cleared"
	}
	return text
}

func bitRate(bits float64) string {
	units := []string{"b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s"}
	for bits >= 1000 && len(units) > 1 {
		bits, units = bits/1000, units[1:]
	}
	return fmt.Sprintf("%.2f %s", bits, units[0])
}
