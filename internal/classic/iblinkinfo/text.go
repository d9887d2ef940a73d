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
	switch {
	case p == nil || o.wasDown(p):
		return
	case o.Lines:
		fmt.Fprintf(o.w, `%s%s "%30s" `, o.mark, p.GUID, o.scene.Name(p.Node))
	case p.Node.IsSwitch():
		io.WriteString(o.w, o.mark+"      ")
	default:
		fmt.Fprintf(o.w, "%s      %s ", o.mark, p.GUID)
	}
	io.WriteString(o.w, o.end(p)+" =="+Describe(p)+o.settings(p)+"==>  "+o.farEnd(p)+"\n")
}

func (o writer) end(p *fabric.Port) string {
	return right(strconv.Itoa(int(p.LID())), 6) + " " + right(strconv.Itoa(int(p.Number)), 4) + "[" + right(Socket(o.scene, p), 2) + "]"
}

func (o writer) settings(p *fabric.Port) string {
	if !o.Settings || p.Info == nil || isDown(p) || o.scene.Unknown.Has(fabric.UnknownSettings) {
		return ""
	}
	return fmt.Sprintf(" (HOQ:%d VL_Stall:%d)", p.Info.HOQLife, p.Info.VLStallCount)
}

func (o writer) farEnd(p *fabric.Port) string {
	switch {
	case p.Peer == nil && isDown(p):
		return `           [  ] "" ( )`
	case p.Peer == nil:
		return `    "Port not available"`
	}
	text := o.end(p.Peer) + ` "` + o.scene.Name(p.Peer.Node) + `" ` + Hints(p)
	if o.Lines {
		return p.Peer.GUID.String() + " " + text
	}
	return text
}
