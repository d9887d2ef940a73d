package picture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/text/natural"
)

// The measures, in pixels at full size.
const (
	width      = 1040
	edge       = 12
	gap        = 6
	rowGap     = 9 // leaves room for the badges
	headingGap = 34
	tierGap    = 130 // for the cables; less once there are more than roomy boxes
	roomy      = 40
	labelRow   = 20
	charWidth  = 6.7
	narrowest  = 64
	widest     = 200
	maxLabel   = 22 // characters
)

// box is a switch, or an adapter that is connected to none.
type box struct {
	node       *fabric.Node
	name       string
	index      int
	x, y, w, h int
	// slots is the ports that lead to an adapter, or to something silent. They stand pitch apart.
	slots []*fabric.Port
	pitch int
}

// band is the boxes of one tier.
type band struct {
	title string
	y     int
	boxes []*box
}

type layout struct {
	bands  []band
	boxes  map[*fabric.Node]*box
	height int
}

// arrange stacks the tiers, the highest first, and wraps each in rows.
func arrange(s *Scene) *layout {
	l := &layout{boxes: map[*fabric.Node]*box{}}
	byTier := map[fabric.Tier][]*box{}
	for _, n := range s.Fabric.Nodes {
		if n.IsSwitch() || !hasSwitch(n) {
			byTier[s.Tiers.Of(n)] = append(byTier[s.Tiers.Of(n)], &box{node: n, name: format.Printable(s.Name(n)), slots: slotsOf(n)})
		}
	}
	for _, tier := range slices.Backward(slices.Sorted(maps.Keys(byTier))) {
		boxes := byTier[tier]
		slices.SortStableFunc(boxes, func(a, b *box) int { return natural.Compare(a.name, b.name) })
		for _, b := range boxes {
			b.index, l.boxes[b.node] = len(l.boxes), b
		}
		if len(l.bands) > 0 {
			l.height += min(tierGap, tierGap*roomy/len(l.boxes))
		}
		l.bands = append(l.bands, band{title(tier, boxes), l.height, boxes})
		l.height = wrap(boxes, l.height+headingGap)
	}
	return l
}

func hasSwitch(n *fabric.Node) bool {
	return slices.ContainsFunc(slices.Collect(n.Ports()), func(p *fabric.Port) bool { return p.Peer != nil && p.Peer.Node.IsSwitch() })
}

func slotsOf(n *fabric.Node) (slots []*fabric.Port) {
	for p := range n.Ports() {
		silent := p.Peer == nil && p.Number > 0 && p.Up()
		toAdapter := p.Peer != nil && !p.Peer.Node.IsSwitch() && !p.Peer.Node.IsAggregationNode()
		if silent || n.IsSwitch() && toAdapter {
			slots = append(slots, p)
		}
	}
	return slots
}

func title(tier fabric.Tier, boxes []*box) string {
	if tier == 0 {
		return fmt.Sprintf("not in a tier (%d)", len(boxes))
	}
	return fmt.Sprintf("%s switches (%d)", tier, len(boxes))
}

// wrap places boxes in rows from top down, and returns where they end.
func wrap(boxes []*box, top int) int {
	longest := slices.MaxFunc(boxes, func(a, b *box) int { return cmp.Compare(len(a.name), len(b.name)) })
	least := max(narrowest, int(float64(min(len(longest.name), maxLabel))*charWidth)+2*gap)
	columns := min((width-2*edge+gap)/(least+gap), len(boxes))
	step := (width - 2*edge + gap) / columns
	w := min(step-gap, widest)
	pitch := min(max(w/10, 9), 16)
	for row := range slices.Chunk(boxes, columns) {
		tallest := 0
		for i, b := range row {
			b.x, b.y, b.w, b.h, b.pitch = edge+i*step+(step-gap-w)/2, top, w, labelRow, pitch
			if len(b.slots) > 0 {
				_, y := b.slotAt(len(b.slots) - 1)
				b.h = y - top + pitch + 2
			}
			tallest = max(tallest, b.h)
		}
		top += tallest + rowGap
	}
	return top
}

// slotAt returns the top left corner of a slot.
func (b *box) slotAt(i int) (x, y int) {
	across := (b.w - gap) / b.pitch
	return b.x + (b.w-across*b.pitch)/2 + 1 + i%across*b.pitch, b.y + labelRow + i/across*b.pitch
}

// label is the name, without its middle if it is too long.
func (b *box) label() string {
	name := []rune(b.name)
	if len(name) <= maxLabel {
		return b.name
	}
	return string(name[:maxLabel/2-1]) + "…" + string(name[len(name)-maxLabel/2:])
}

// cable returns the path between two boxes, from the bottom of the upper to the top of the lower. Within a
// row it arches over them.
func cable(a, b *box) string {
	if a.y > b.y {
		a, b = b, a
	}
	ax, bx := a.x+a.w/2, b.x+b.w/2
	if a.y == b.y {
		return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", ax, a.y, ax-gap, a.y-headingGap, bx+gap, b.y-headingGap, bx, b.y)
	}
	return fmt.Sprintf("M%d %dL%d %d", ax, a.y+a.h, bx, b.y)
}
