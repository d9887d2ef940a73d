package iblinkinfo

import (
	"fmt"
	"io"
	"strconv"

	"ibkit/fabric"
	"ibkit/internal/classic/nodeview"
)

// Style is the form of the text.
type Style struct {
	Lines    bool // no headings; each line names its own node
	Settings bool // each port's head-of-queue lifetime and stall count
}

// writer writes the lines of nodes, each after a mark if they are one side of a difference.
type writer struct {
	Style
	Filter
	w     io.Writer
	scene *nodeview.Scene
	mark  string
	room  []byte // for a line
}

func (o writer) node(n *fabric.Node) {
	ports, listed := o.ports(n)
	if listed {
		o.heading(n)
	}
	for _, p := range ports {
		o.port(p)
	}
}

func (o writer) heading(n *fabric.Node) {
	switch {
	case o.Lines:
	case n.IsSwitch():
		fmt.Fprintf(o.w, "%sSwitch: %s %s:\n", o.mark, n.Port(0).GUID, o.scene.Name(n))
	default:
		fmt.Fprintf(o.w, "%s%s: %s:\n", o.mark, n.Type(), o.scene.Name(n))
	}
}

func (o writer) port(p *fabric.Port) {
	if p == nil || o.wasDown(p) {
		return
	}
	line := append(o.room, o.mark...)
	switch {
	case o.Lines:
		line = fmt.Appendf(line, `%s "%30s" `, p.GUID, o.scene.Name(p.Node))
	case p.Node.IsSwitch():
		line = add(line, "      ")
	default:
		line = add(line, "      ", p.GUID.String(), " ")
	}
	line = add(o.end(line, p), " ==", Describe(p), o.settings(p), "==>  ")
	_, _ = o.w.Write(append(o.farEnd(line, p), '\n'))
}

// add appends to a line. A large fabric has too many lines for fmt.
func add(line []byte, texts ...string) []byte {
	for _, text := range texts {
		line = append(line, text...)
	}
	return line
}

func (o writer) end(line []byte, p *fabric.Port) []byte {
	lid, number, socket := strconv.Itoa(int(p.LID())), strconv.Itoa(int(p.Number)), Socket(o.scene, p)
	return add(line, pad(lid, 6), lid, " ", pad(number, 4), number, "[", pad(socket, 2), socket, "]")
}

func (o writer) settings(p *fabric.Port) string {
	if !o.Settings || p.Info == nil || isDown(p) || o.scene.Unknown.Has(fabric.UnknownSettings) {
		return ""
	}
	return fmt.Sprintf(" (HOQ:%d VL_Stall:%d)", p.Info.HOQLife, p.Info.VLStallCount)
}

func (o writer) farEnd(line []byte, p *fabric.Port) []byte {
	switch {
	case p.Peer == nil && isDown(p):
		return add(line, `           [  ] "" ( )`)
	case p.Peer == nil:
		return add(line, `    "Port not available"`)
	case o.Lines:
		line = add(line, p.Peer.GUID.String(), " ")
	}
	return add(o.end(line, p.Peer), ` "`, o.scene.Name(p.Peer.Node), `" `, Hints(p))
}
