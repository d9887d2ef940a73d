package sweep

import "time"

// MaxWindow is the highest number of SMPs in flight that can be pinned.
const MaxWindow = 128

// limits says how hard one kind of agent may be pressed.
type limits struct {
	least, first, most int // the window
	perAgent           int
	mostLate           int // overdue requests that may wait outside the window
}

var (
	// SMPs travel on VL15, which has no flow control, and compete with the subnet manager's.
	smpLimits = limits{least: 2, first: 8, most: 16, perAgent: 2, mostLate: 32}
	pmaLimits = limits{least: 8, first: 128, most: 128, perAgent: 4, mostLate: 64}
)

// A request is late after lateFactor usual round trips, but never before leastLate.
const (
	lateFactor = 8
	leastLate  = 40 * time.Millisecond
)

// lane is the window that all agents of one kind share.
type lane struct {
	limits
	ready          []*Agent // those with a job to send and room for it
	warm           []*Agent // those that go before them; see Engine.Linger
	window         int
	inWindow, late int
	clean          int           // answers since the window last changed
	epoch          int           // how often the window has shrunk
	roundTrip      time.Duration // a moving average
}

// next takes the agent whose turn it is. There must be one.
func (l *lane) next() (a *Agent) {
	if last := len(l.warm) - 1; last >= 0 {
		a, l.warm = l.warm[last], l.warm[:last]
		return a
	}
	a, l.ready = l.ready[0], l.ready[1:]
	a.listed = false
	return a
}

func (l *lane) lateAfter() time.Duration { return max(leastLate, lateFactor*l.roundTrip) }

// delivered widens the window by one for each windowful of answers to first attempts.
func (l *lane) delivered(took time.Duration) {
	l.roundTrip += (took - l.roundTrip) / 8
	l.clean++
	if l.clean >= l.window {
		l.window, l.clean = min(l.window+1, l.most), 0
	}
}

// recovered halves the window because a repeated request was answered. Only that tells loss from a
// silent node. Requests that left before the last halving do not halve it again.
func (l *lane) recovered(epoch int) {
	if epoch == l.epoch {
		l.window, l.clean = max(l.window/2, l.least), 0
		l.epoch++
	}
}
