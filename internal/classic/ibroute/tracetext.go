package ibroute

import (
	"fmt"
	"io"
	"strings"

	"ibkit/umad/mad"
)

// WriteText prints the path as ibtracert does. brief leaves out LIDs and names; verbose adds the approach.
func (t Trace) WriteText(w io.Writer, brief, verbose bool) {
	if verbose {
		for _, hop := range t.Approach {
			hop.writeUnicast(w, false)
		}
	}
	if t.Source == nil {
		return
	}
	end := *t.Source
	if len(t.Hops) > 0 {
		end = t.Hops[len(t.Hops)-1].Stop
	}
	if t.MLID != nil {
		t.writeMulticast(w, end, brief)
		return
	}
	t.Source.writeEnd(w, "From", brief)
	for _, hop := range t.Hops {
		hop.writeUnicast(w, brief)
	}
	if t.Error == nil {
		end.writeEnd(w, "To", brief)
	}
}

func (s Stop) kind() string {
	if !s.NodeType.InfiniBand() {
		return "???"
	}
	return strings.ToLower(s.NodeType.String())
}

func (s Stop) lidsAndName() string {
	return fmt.Sprintf(`lid %d-%d "%s"`, s.LID, int(s.LID)+s.LMC.Count()-1, s.Name)
}

func (s Stop) writeEnd(w io.Writer, word string, brief bool) {
	if s.NodeType == mad.NodeSwitch {
		s.Port = 0
	}
	if brief {
		fmt.Fprintf(w, "%s {%s}[%d]\n", word, s.NodeGUID, s.Port)
	} else {
		fmt.Fprintf(w, "%s %s {%s} portnum %d %s\n", word, s.kind(), s.NodeGUID, s.Port, s.lidsAndName())
	}
}

func (h Hop) writeUnicast(w io.Writer, brief bool) {
	if brief {
		fmt.Fprintf(w, "[%d] -> {%s}[%d]\n", h.OutPort, h.PortGUID, h.Port)
	} else {
		fmt.Fprintf(w, "[%d] -> %s port {%s}[%d] %s\n", h.OutPort, h.kind(), h.PortGUID, h.Port, h.lidsAndName())
	}
}

func (t Trace) writeMulticast(w io.Writer, end Stop, brief bool) {
	if t.Error != nil {
		return
	}
	writeEnd := func(word string, s Stop) {
		fmt.Fprintf(w, "%s %s %#x port %d %s\n", word, s.kind(), uint64(s.NodeGUID), s.Port, s.lidsAndName())
	}
	writeEnd("From", *t.Source)
	for _, h := range t.Hops {
		if brief {
			fmt.Fprintf(w, "[%d] -> %s {%s}[%d]\n", h.OutPort, h.kind(), h.NodeGUID, h.Port)
		} else {
			fmt.Fprintf(w, "[%d] -> %s %#x[%d] lid %d \"%s\"\n", h.OutPort, h.kind(), uint64(h.NodeGUID), h.Port, h.LID, h.Name)
		}
	}
	writeEnd("To", end)
}
