package fabricdiff

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// shown is how many changes of one kind the short text lists.
const shown = 20

// WriteText prints the summary, then the changes by kind: all of them, or the first few of each.
func (r Result) WriteText(w io.Writer, all bool) {
	var counts []string
	var details strings.Builder
	changes := r.Changes
	for _, words := range wording {
		n := r.Summary[words.kind]
		if n == 0 {
			continue
		}
		count := fmt.Sprint(n, " ", words.many)
		if n == 1 {
			count = "1 " + words.one
		}
		counts = append(counts, count)
		fmt.Fprintf(&details, "\n%s\n", count)
		for i, change := range changes[:n] {
			if i == shown && !all {
				fmt.Fprintf(&details, "  and %d more, which -v lists\n", n-shown)
				break
			}
			fmt.Fprintf(&details, "  %s\n", change.Text)
		}
		changes = changes[n:]
	}
	if r.Same {
		counts = []string{"No differences"}
	}
	fmt.Fprintf(w, "%s.\n", strings.Join(counts, ", "))
	if !r.OldTime.IsZero() && !r.NewTime.IsZero() {
		fmt.Fprintf(w, "From %s to %s UTC.\n", r.OldTime.UTC().Format(time.DateTime), r.NewTime.UTC().Format(time.DateTime))
	}
	for _, what := range r.NotCompared {
		fmt.Fprintf(w, "Not compared: %s.\n", what)
	}
	if len(r.OldGaps)+len(r.NewGaps) > 0 {
		fmt.Fprintf(w, "Not compared: what could not be read (gaps: %d before, %d now).\n", len(r.OldGaps), len(r.NewGaps))
	}
	io.WriteString(w, details.String())
}
