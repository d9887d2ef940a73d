package cachediff

import (
	"fmt"
	"io"

	"ibkit/fabric"
	"ibkit/internal/classic/nodeview"
)

// The marks that start the lines of each side.
const (
	oldMark = "< "
	newMark = "> "
)

// Printer writes the parts of a listing in one command's form.
type Printer struct {
	Node    func(*fabric.Node) // all of it
	Prelude func(*fabric.Node) // what comes before the heading, if anything
	Heading func(*fabric.Node)
	Port    func(*fabric.Port) // is also given nil
}

// Write writes the parts that differ. printer returns what writes a scene to w, with a mark before each line.
func (d *Diff) Write(w io.Writer, printer func(scene *nodeview.Scene, mark string) Printer) {
	both, old, now := printer(d.Old, ""), printer(d.Old, oldMark), printer(d.New, newMark)
	for _, c := range d.Changes {
		if c.Old != nil && c.New != nil && both.Prelude != nil {
			both.Prelude(c.Old)
		}
		switch {
		case c.New == nil:
			old.Node(c.Old)
		case c.Old == nil:
			now.Node(c.New)
		case c.Heading:
			old.Heading(c.Old)
			now.Heading(c.New)
		default:
			both.Heading(c.Old)
		}
		if c.resized() {
			fmt.Fprintf(w, "%snumports = %d\n%snumports = %d\n", oldMark, c.Old.Info.NumPorts, newMark, c.New.Info.NumPorts)
		}
		for _, p := range c.Ports {
			old.Port(p.Old)
			now.Port(p.New)
		}
	}
}
