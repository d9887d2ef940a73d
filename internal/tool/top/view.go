package top

import (
	"cmp"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Order is what links are sorted by. Each but ByName puts the greatest first.
type Order string

// The orders. The first letter of each is its key on the screen.
const (
	ByLoad    Order = "load"
	ByTraffic Order = "traffic"
	ByStall   Order = "stall"
	ByErrors  Order = "errors"
	ByName    Order = "name"
)

var orders = [...]Order{ByLoad, ByTraffic, ByStall, ByErrors, ByName}

// ParseOrder reads the name of an order.
func ParseOrder(text string) (Order, error) {
	if !slices.Contains(orders[:], Order(text)) {
		return "", fault.New(fault.BadInput, "the order is load, traffic, stall, errors or name, not %q", text)
	}
	return Order(text), nil
}

// View chooses and sorts links.
type View struct {
	Order   Order
	Reverse bool
	Filter  string // words that must all appear
	Switch  *End   // if set, only the links of its node, which is then their first end
}

// Select returns the links of f that v shows.
func (v View) Select(f *Frame) []*Link {
	type keyed struct {
		link         *Link
		major, minor float64
	}
	words := strings.Fields(strings.ToLower(v.Filter))
	var rows []keyed
	for _, l := range f.Links {
		l = v.facing(l)
		if l != nil && l.matches(words) {
			major, minor := v.Order.weigh(l)
			rows = append(rows, keyed{l, major, minor})
		}
	}
	slices.SortFunc(rows, func(x, y keyed) int {
		return cmp.Or(cmp.Compare(y.major, x.major), cmp.Compare(y.minor, x.minor), cmp.Compare(x.link.order, y.link.order))
	})
	links := make([]*Link, len(rows))
	for i, row := range rows {
		links[i] = row.link
	}
	if v.Reverse {
		slices.Reverse(links)
	}
	return links
}

// facing returns l as seen from the open switch, or nil if it is not cabled to it.
func (v View) facing(l *Link) *Link {
	if v.Switch == nil {
		return l
	}
	var turned Link
	switch guid := v.Switch.id().guid; {
	case l.A.id().guid == guid:
		turned = *l
	case l.B != nil && l.B.id().guid == guid:
		turned = *l
		turned.A, turned.B = *l.B, &l.A
	default:
		return nil
	}
	turned.order = turned.A.Port
	return &turned
}

func (l *Link) matches(words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := l.Rate + "\n" + l.note()
	for _, e := range l.ends() {
		text += "\n" + e.label()
		if e.NodeGUID != nil && slices.ContainsFunc(words, likeGUID) {
			text += "\n" + e.NodeGUID.String()
		}
	}
	text = strings.ToLower(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// likeGUID keeps a short word, such as the 014 of a host's name, from matching GUIDs by chance.
func likeGUID(word string) bool { return strings.HasPrefix(word, "0x") || len(word) >= 6 }

// weigh puts what is not known below zero.
func (o Order) weigh(l *Link) (major, minor float64) {
	known := func(v *float64) float64 {
		if v == nil {
			return -1
		}
		return *v
	}
	switch o {
	case ByLoad:
		return known(l.share(l.busier().gbps)), 0
	case ByTraffic:
		return known(l.busier().gbps), 0
	case ByStall:
		share, ticks := l.stall()
		return max(known(share), 0), known(ticks)
	case ByErrors:
		if l.note() != "" {
			minor = 1
		}
		return float64(l.errors().SinceStart), minor
	}
	return 0, 0
}

func greater(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

// busier is the greater of the two directions.
func (l *Link) busier() flow {
	out, in := l.A.sent(), l.inbound()
	return flow{greater(out.gbps, in.gbps), out.lowerBound || in.lowerBound || out.gbps == nil || in.gbps == nil}
}

func (l *Link) stall() (share, ticks *float64) {
	for _, e := range l.ends() {
		share, ticks = greater(share, e.Stalled), greater(ticks, e.WaitTicksRate)
	}
	return share, ticks
}

// errors sums the counts of both ends.
func (l *Link) errors() (sum ErrorCount) {
	for _, e := range l.ends() {
		for _, c := range e.Errors {
			sum.Delta, sum.SinceStart = plus(sum.Delta, c.Delta), plus(sum.SinceStart, c.SinceStart)
			sum.Saturated = sum.Saturated || c.Saturated
		}
	}
	return sum
}

// FindSwitch returns an end on the switch that has that name or GUID.
func (f *Frame) FindSwitch(name string) (*End, error) {
	guid, notGUID := mad.ParseGUID(name)
	meant := func(e *End) bool {
		return strings.EqualFold(e.Name, name) || strings.EqualFold(e.name(), name) || notGUID == nil && *e.NodeGUID == guid
	}
	var found *End
	for _, l := range f.Links {
		for _, e := range l.ends() {
			switch {
			case !e.Switch || !meant(e):
			case found != nil && *found.NodeGUID != *e.NodeGUID:
				return nil, fault.New(fault.Ambiguous, "several switches are named %q", name).
					Advise("give a GUID, such as %s", found.NodeGUID)
			default:
				found = e
			}
		}
	}
	if found == nil {
		return nil, fault.New(fault.NotFound, "no switch is named %q", name).
			Advise("give its name as top shows it, or its GUID from 'ibkit ibswitches'")
	}
	return found, nil
}
