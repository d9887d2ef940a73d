package commands

import (
	"fmt"
	"io"
	"time"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/offline/replay"
	"ibkit/internal/offline/snapshot"
	"ibkit/internal/text/words"
)

// snapshotSummary says what was saved.
type snapshotSummary struct {
	File      string
	Bytes     int64
	Time      *time.Time // when it was taken; nil for a listing or cache file
	Anonymous bool
	Switches  int
	Adapters  int // and routers
	Links     int
	Samples   int
	Gaps      []fabric.Gap
	SAErrors  []error `json:"sa_errors"`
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
