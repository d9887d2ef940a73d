// Package picture draws a fabric by tier, as SVG for a page that has [Style] and, if it likes, [Script].
//
// Each switch is a named box, and each adapter a square in the box of its switch. Tiers wrap in rows, so a
// large fabric makes the picture longer, not smaller.
package picture

import (
	_ "embed" // for the style and the script
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/format"
)

// Style is the picture's CSS. It takes the colours --ink, --faint, --line, --paper, --card, --accent, --error
// and --warning from the page.
//
//go:embed picture.css
var Style string

// Script shows the cables of the switch under the pointer, and finds the nodes that match the input #find.
// It holds nothing of the fabric.
//
//go:embed picture.js
var Script string

// More lines than these would hide the switches.
const (
	maxCables       = 700
	maxFaultyCables = 40
	maxMarkCables   = 12
	maxBadges       = 3 // on one box
)

// Scene is what to draw.
type Scene struct {
	Fabric *fabric.Fabric
	Tiers  *fabric.Tiers
	Name   func(*fabric.Node) string
	// Marks are the faults. Where several meet, the first gives the colour.
	Marks []Mark
	// Chosen, if not nil, is the adapters' ports that stand out from the rest.
	Chosen map[*fabric.Port]bool
}

// Mark is a fault.
type Mark struct {
	Number int    // its badge bears this, and links to #f1 and so on
	Class  string // error or warning
	// Ports stand for their cables, and port 0 for a whole switch.
	Ports []*fabric.Port
	// Missing means that two ports without a link should have a cable between them.
	Missing bool
}

// Picture is a scene that is laid out.
type Picture struct {
	*Scene
	*layout
	peers   map[*box][]*box
	bundles int // the pairs of boxes that have cables between them
}

// New lays a scene out.
func New(s *Scene) *Picture {
	p := &Picture{Scene: s, layout: arrange(s), peers: map[*box][]*box{}}
	for a, b := range s.Fabric.Links() {
		if a, b := p.boxes[a.Node], p.boxes[b.Node]; a != nil && b != nil && !slices.Contains(p.peers[a], b) {
			p.peers[a], p.peers[b] = append(p.peers[a], b), append(p.peers[b], a)
			p.bundles++
		}
	}
	return p
}

// Text returns text as it may stand in HTML or SVG, in an element or in a quoted attribute.
func Text(text string) string { return html.EscapeString(format.Printable(text)) }

// ShowsCables reports whether the sound cables are few enough to be drawn.
func (p *Picture) ShowsCables() bool { return p.bundles <= maxCables }

// Anchor returns the id of the element that shows a port.
func (p *Picture) Anchor(port *fabric.Port) string {
	b, slot := p.find(port)
	if slot != nil {
		return fmt.Sprintf("n%d-%d", b.index, slot.Number)
	}
	return fmt.Sprintf("n%d", b.index)
}

// find returns the box that shows a port, and its slot if it has one. A port of an adapter that has no
// cable to a switch is shown with one that has.
func (p *Picture) find(port *fabric.Port) (b *box, slot *fabric.Port) {
	if p.boxes[port.Node] == nil {
		for _, own := range slices.Insert(slices.Collect(port.Node.Ports()), 0, port) {
			if own.Peer != nil && own.Peer.Node.IsSwitch() {
				port = own.Peer
				break
			}
		}
	}
	b = p.boxes[port.Node]
	if slices.Contains(b.slots, port) {
		return b, port
	}
	return b, nil
}

// faults is where the marks fall.
type faults struct {
	boxes  map[*box]*Mark
	slots  map[*fabric.Port]*Mark
	badges map[*box][]*Mark
	cables []string
}

func (p *Picture) place() faults {
	f := faults{boxes: map[*box]*Mark{}, slots: map[*fabric.Port]*Mark{}, badges: map[*box][]*Mark{}}
	for i := range slices.Backward(p.Marks) {
		m := &p.Marks[i]
		for _, port := range m.Ports {
			b, slot := p.find(port)
			if !slices.Contains(f.badges[b], m) {
				f.badges[b] = append(f.badges[b], m)
			}
			if slot != nil {
				f.slots[slot] = m
			} else {
				f.boxes[b] = m
			}
		}
		f.cables = append(f.cables, p.cablesOf(m)...)
	}
	f.cables = f.cables[max(len(f.cables)-maxFaultyCables, 0):]
	return f
}

// cablesOf draws a mark's cables between boxes. A missing one is dashed.
func (p *Picture) cablesOf(m *Mark) (lines []string) {
	draw := func(a, b *fabric.Port, class string) {
		if from, to := p.boxes[a.Node], p.boxes[b.Node]; from != nil && to != nil {
			lines = append(lines, fmt.Sprintf(`<path class="%s %s" d="%s"/>`, class, m.Class, cable(from, to)))
		}
	}
	var idle []*fabric.Port
	drawn := map[*fabric.Port]bool{}
	for _, port := range m.Ports {
		if port.Peer != nil && !drawn[port] {
			drawn[port], drawn[port.Peer] = true, true
			draw(port, port.Peer, "fault")
		} else if port.Number > 0 && !port.Up() {
			idle = append(idle, port)
		}
	}
	if m.Missing && len(idle) == 2 && idle[0].Node != idle[1].Node && p.ShowsCables() {
		draw(idle[0], idle[1], "fault missing")
	}
	if len(lines) > maxMarkCables {
		return nil
	}
	return lines
}

// Write prints the svg element.
func (p *Picture) Write(w io.Writer) {
	f := p.place()
	fmt.Fprintf(w, `<svg id="picture" viewBox="0 0 %d %d" role="group" aria-label="The fabric by tier">`+"\n", width, p.height)
	if p.ShowsCables() {
		p.writeCables(w)
	}
	for _, band := range p.bands {
		fmt.Fprintf(w, `<text class="tier" x="%d" y="%d">%s</text>`+"\n", edge, band.y+labelRow, Text(band.title))
		for _, b := range band.boxes {
			p.writeBox(w, b, f)
		}
	}
	fmt.Fprintln(w, strings.Join(f.cables, "\n"), `<path id="traced"/>`)
	for _, band := range p.bands {
		for _, b := range band.boxes {
			writeBadges(w, b, f.badges[b])
		}
	}
	fmt.Fprintln(w, "</svg>")
}

func (p *Picture) writeCables(w io.Writer) {
	fmt.Fprint(w, `<path class="cables" d="`)
	for _, band := range p.bands {
		for _, b := range band.boxes {
			for _, peer := range p.peers[b] {
				if b.index < peer.index {
					fmt.Fprint(w, cable(b, peer))
				}
			}
		}
	}
	fmt.Fprintln(w, `"/>`)
}

func (p *Picture) writeBox(w io.Writer, b *box, f faults) {
	peers := make([]string, len(p.peers[b]))
	for i, peer := range p.peers[b] {
		peers[i] = strconv.Itoa(peer.index)
	}
	fmt.Fprintf(w, `<g data-peers="%s"><rect id="n%d" class="box%s" x="%d" y="%d" width="%d" height="%d" rx="3">`+
		"<title>%s\n%s</title></rect>",
		strings.Join(peers, " "), b.index, f.boxes[b].class(), b.x, b.y, b.w, b.h, Text(b.name), b.node.GUID())
	fmt.Fprintf(w, `<text x="%d" y="%d">%s</text>`+"\n", b.x+b.w/2, b.y+labelRow-gap, html.EscapeString(b.label()))
	for i, slot := range b.slots {
		class, name := "slot silent", "a node that does not answer"
		if slot.Peer != nil {
			class, name = "slot", p.Name(slot.Peer.Node)
		}
		if p.Chosen[slot.Peer] {
			class += " chosen"
		}
		x, y := b.slotAt(i)
		fmt.Fprintf(w, `<rect id="n%d-%d" class="%s%s" x="%d" y="%d" width="%d" height="%[7]d">`+
			"<title>%s\non port %[2]d</title></rect>\n",
			b.index, slot.Number, class, f.slots[slot].class(), x, y, b.pitch-2, Text(name))
	}
	fmt.Fprintln(w, "</g>")
}

func (m *Mark) class() string {
	if m == nil {
		return ""
	}
	return " " + m.Class
}

// writeBadges puts the numbers of a box's first marks along its top. marks has the first one last.
func writeBadges(w io.Writer, b *box, marks []*Mark) {
	const height = 14
	x := b.x
	for i, m := range slices.Backward(marks) {
		text := strconv.Itoa(m.Number)
		size := max(height, 7*len(text)+4)
		last := i > 0 && (len(marks)-i == maxBadges || x+2*size+height > b.x+b.w)
		if last {
			text, size = text+"+", size+7
		}
		fmt.Fprintf(w, `<a href="#f%d" class="badge %s"><rect x="%d" y="%d" width="%d" height="%d" rx="7"/>`+
			`<text x="%d" y="%d">%s</text></a>`+"\n",
			m.Number, m.Class, x, b.y-height+4, size, height, x+size/2, b.y+1, text)
		x += size + 1
		if last {
			return
		}
	}
}
