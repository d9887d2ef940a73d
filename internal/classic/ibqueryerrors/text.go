package ibqueryerrors

import (
	"fmt"
	"io"
	"math/bits"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/classic/iblinkinfo"
	"ibkit/umad/mad"
)

// WriteText prints the result as rdma-core does. links adds a line about the cable of each port.
func (r *Result) WriteText(w io.Writer, links bool) {
	for _, n := range r.Nodes {
		r.writeHeading(w, n)
		for _, p := range n.Ports {
			guid := p.PortGUID
			if r.query.TrafficOnly {
				guid = n.node.GUID()
			}
			r.writeCounts(w, guid, fmt.Sprint(p.port.Number), &p.Counts)
			if links {
				r.writeLink(w, p.port)
			}
		}
	}
	r.writeSummary(w)
	if r.dryRun {
		r.writeResets(w)
	}
}

func (r *Result) writeHeading(w io.Writer, n *Node) {
	switch name := r.scene.Name(n.node); {
	case r.query.TrafficOnly:
		fmt.Fprintf(w, "Data Counters for 0x%x \"%s\"\n", uint64(n.node.GUID()), name)
	case n.node.IsSwitch():
		guid := n.node.Port(0).GUID
		fmt.Fprintf(w, "Errors for 0x%x \"%s\"\n", uint64(guid), name)
		if n.AllPorts != nil {
			r.writeCounts(w, guid, "ALL", n.AllPorts)
		}
	default:
		fmt.Fprintf(w, "Errors for \"%s\"\n", name)
	}
}

func (r *Result) writeCounts(w io.Writer, guid mad.GUID, port string, counts *Counts) {
	fmt.Fprintf(w, "   GUID 0x%x port %s:", uint64(guid), port)
	for _, c := range counts.Errors {
		writeCounter(w, c, c.Bits == 64)
		for _, cause := range counts.Details[format.Key(c.Name)] {
			if cause.Value != 0 {
				writeCounter(w, cause, false)
			}
		}
	}
	for _, c := range counts.Traffic {
		if c.Value != 0 || r.query.TrafficOnly {
			writeCounter(w, c, true)
		}
	}
	fmt.Fprintln(w)
}

func (r *Result) writeLink(w io.Writer, p *fabric.Port) {
	farEnd := `           [  ] "" ( )`
	if q := p.Peer; q != nil {
		farEnd = fmt.Sprintf(`%s %6d %4d[%2s] "%s" %s`,
			q.GUID, q.LID(), q.Number, iblinkinfo.Socket(r.scene, q), r.scene.Name(q.Node), iblinkinfo.Hints(p))
	}
	fmt.Fprintf(w, "       Link info: %6d%4d[%2s] ==%s==>  %s\n",
		p.LID(), p.Number, iblinkinfo.Socket(r.scene, p), iblinkinfo.Describe(p), farEnd)
}

func writeCounter(w io.Writer, c mad.Counter, scale bool) {
	if scale {
		fmt.Fprintf(w, " [%s == %d (%s)]", c.Name, c.Value, scaled(c))
	} else {
		fmt.Fprintf(w, " [%s == %d]", c.Name, c.Value)
	}
}

// scaled gives a count with a binary prefix, and one of words in bytes. It works in single precision, since
// the last digit must agree with rdma-core's.
func scaled(c mad.Counter) string {
	const step = 1024
	prefix := max(bits.Len64(c.Value)-1, 0) / 10
	value, unit := float32(c.Value)/float32(uint64(1)<<(10*prefix)), ""
	if c.Words {
		value, unit = value*4, "B"
		if value > step {
			value /= step
			prefix++
		}
	}
	return fmt.Sprintf("%.3f%s%s", value, [...]string{"", "K", "M", "G", "T", "P", "E"}[prefix], unit)
}

func (r *Result) writeSummary(w io.Writer) {
	s := r.Summary
	fmt.Fprintf(w, "\n## Summary: %d nodes checked, %d bad nodes found\n", s.NodesChecked, s.BadNodes)
	fmt.Fprintf(w, "##          %d ports checked, %d ports have errors beyond threshold\n", s.PortsChecked, s.BadPorts)
	fmt.Fprint(w, "## Thresholds: ")
	for _, t := range r.Thresholds {
		fmt.Fprintf(w, "[%s = %d]", t.Counter, t.Value)
	}
	if s.QueryFailures > 0 {
		fmt.Fprintf(w, "\n##          %d PMA query failures", s.QueryFailures)
	}
	fmt.Fprint(w, "\n## Suppressed:")
	for _, name := range r.Suppressed {
		fmt.Fprint(w, " ", name)
	}
	fmt.Fprintln(w)
}

func (r *Result) writeResets(w io.Writer) {
	for _, reset := range r.Resets {
		port := fmt.Sprint("port ", reset.Port)
		if reset.Port == mad.AllPorts {
			port = "all ports"
		}
		fmt.Fprintf(w, "Would clear %s of %s \"%s\", %s\n", reset.Attribute, reset.NodeGUID, reset.Name, port)
	}
}
