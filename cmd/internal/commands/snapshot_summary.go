package commands

import (
	"fmt"
	"io"
	"time"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/lists"
	"ibkit/internal/offline/replay"
	"ibkit/internal/offline/snapshot"
	"ibkit/internal/text/words"
)

// snapshotSummary is a summary of what was saved.
type snapshotSummary struct {
	// File is the name of the file that was written.
	File string
	// Bytes is the size of the file, in bytes.
	Bytes int64
	// Time is when the snapshot was taken, or nil if it was made from a listing or a cache file.
	Time *time.Time
	// Anonymous is true if names, GUIDs and GIDs were replaced.
	Anonymous bool
	// Switches is the number of switches.
	Switches int
	// Adapters is the number of adapters and routers.
	Adapters int
	// Links is the number of links. As in check, it includes those that lead to a node that did not answer.
	Links int
	// Samples is how many samples of the counters the file holds.
	Samples int
	// Gaps lists the parts of the fabric that could not be read. It is empty with --from.
	Gaps []fabric.Gap
	// SAErrors has a failure for each table of the subnet administrator that was not read. It is empty with --from.
	SAErrors []error `json:"sa_errors"`
}

// summarizeSnapshot describes a capture that was written to a file of that size.
func summarizeSnapshot(c *replay.Capture, trouble snapshot.Trouble, file string, size int64) snapshotSummary {
	s := snapshotSummary{File: file, Bytes: size, Anonymous: c.Anonymous, Samples: c.Samples, Gaps: trouble.Gaps, SAErrors: trouble.SA}
	if !c.Time.IsZero() {
		s.Time = &c.Time
	}
	if f := c.Fabric; f != nil {
		s.Switches = len(f.Switches())
		s.Adapters = len(f.Nodes) - s.Switches
		for range f.Links() {
			s.Links++
		}
		s.Links += lists.Count(f.CabledPorts(), func(p *fabric.Port) bool { return p.Peer == nil })
	}
	return s
}

// WriteText writes one line.
func (s snapshotSummary) WriteText(w io.Writer) {
	samples := [...]string{"no counters", "one sample of counters", "two samples of counters"}[min(s.Samples, 2)]
	fmt.Fprintf(w, "%s: %s, %s, %s, %s; %d kB", format.Printable(s.File),
		words.Count(s.Switches, "switch", "switches"), words.Count(s.Adapters, "adapter", "adapters"),
		words.Count(s.Links, "link", "links"), samples, (s.Bytes+999)/1000)
	if missing := len(s.Gaps) + len(s.SAErrors); missing > 0 {
		fmt.Fprintf(w, "; gaps: %d", missing)
	}
	fmt.Fprintln(w)
}
