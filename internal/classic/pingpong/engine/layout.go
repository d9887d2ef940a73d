package engine

import "ibkit/internal/classic/pingpong"

const (
	cacheLine   = 64
	routeHeader = 40 // comes before each datagram that is received

	usualSlots   = 2 << 20   // bytes, which hold the default of 500 messages
	largestSlots = 256 << 20 // bytes
)

// Layout divides the buffer. The message to send is at its start. Each posted receive has a slot of its own after
// that, so that one message can be checked while the next is on its way.
type Layout struct {
	Size   int // of a message
	Header int // the bytes before the message in a slot
	Slots  int
}

// newLayout gives up some of the depth that was asked for, rather than pin much memory. lockable is the limit on that.
func newLayout(o pingpong.Options, lockable uint64) Layout {
	l := Layout{Size: int(o.Size)}
	if o.Kind == pingpong.UD {
		l.Header = routeHeader
	}
	budget := int(min(usualSlots, lockable/4))
	if o.DeviceMemory { // an adapter has very little
		budget = 0
	}
	twoForEachPair := min(2*int(o.QueuePairs), max(2, largestSlots/l.stride()))
	l.Slots = min(int(o.Depth), max(budget/l.stride(), twoForEachPair))
	return l
}

func (l Layout) stride() int { return max(1, (l.Header+l.Size+cacheLine-1)/cacheLine) * cacheLine }

// Slot returns the offset of a slot.
func (l Layout) Slot(slot int) int { return (1 + slot) * l.stride() }

// Bytes returns the length of the buffer.
func (l Layout) Bytes() int { return l.Slot(l.Slots) }
