package fabric_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ibkit/fabric"
	"ibkit/internal/loopback"
	"ibkit/umad"
	"ibkit/umad/mad"
)

const service = time.Millisecond

// pacedWire is a transport on which each node of a model serves one request at a time. Unlike the lab's
// wire it knows which node a route leads to, and it runs in virtual time.
type pacedWire struct {
	*model
	inbox *loopback.Queue[umad.Packet]

	queueMu  sync.Mutex
	random   *rand.Rand
	freeAt   map[*fabric.Node]time.Time
	mostHeld int
}

func (w *pacedWire) Send(p umad.Packet) error {
	w.queueMu.Lock()
	defer w.queueMu.Unlock()
	p.MAD = slices.Clone(p.MAD)
	h, _ := mad.Decode[mad.Header](p.MAD)
	n := w.follow(p, h).Node
	wait := max(time.Until(w.freeAt[n]), 0) + service
	w.freeAt[n], w.mostHeld = time.Now().Add(wait), max(w.mostHeld, int((wait+service-1)/service))
	// A little unevenness keeps answers from arriving in step.
	time.AfterFunc(wait+time.Duration(w.random.IntN(1000)), func() { w.inbox.Put(w.answer(p)[0]) })
	return nil
}

func (w *pacedWire) Receive() (umad.Packet, error) { return w.inbox.Take() }

func (w *pacedWire) Close() error {
	w.inbox.Close(os.ErrClosed)
	return nil
}

func TestDiscoverFillsItsWindowWithoutCrowdingANode(t *testing.T) {
	for name, c := range map[string]struct {
		*model
		mostHeld int
	}{
		"two tiers": {fatTree(36, 18, 18), 2},
		// Here cables from different port numbers lead to one core switch, which is not known until it answers.
		"three tiers": {threeTiers(2), 4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &pacedWire{
					model: c.model, inbox: loopback.NewQueue[umad.Packet](),
					random: rand.New(rand.NewPCG(1, 2)), freeAt: map[*fabric.Node]time.Time{},
				}
				client := umad.NewClient(w, umad.LocalPort{State: mad.PortActive, LID: 1}, umad.Config{})
				defer client.Close()
				began := time.Now()
				f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
				if err != nil || len(f.Nodes) != len(c.Nodes) {
					t.Fatal("the sweep is incomplete: ", err)
				}
				busy := float64(f.Requests) * float64(service) / float64(time.Since(began))
				if busy < 13 || w.mostHeld > c.mostHeld {
					t.Errorf("%.1f nodes were at work on average, and one held %d requests; want 13 and %d", busy, w.mostHeld, c.mostHeld)
				}
			})
		})
	}
}

// The first sweep cannot end until the second has had its answer, so this hangs if a waiting sweep keeps the turn.
func TestASweepGivesUpItsTurnOnlyWhileItWaits(t *testing.T) {
	m := fatTree(4, 2, 2)
	var turn sync.Mutex
	ask := func(transport umad.Transport, then func()) {
		client := umad.NewClient(transport, umad.LocalPort{State: mad.PortActive, LID: 1}, umad.Config{Timeout: time.Hour})
		defer client.Close()
		s := fabric.NewSweep(client, "", fabric.Options{Turn: &turn})
		s.Ask(nil, fabric.NewQuestion(nil, umad.ByPath(""), mad.NodeInfo{}, 0, func(*mad.NodeInfo) {
			if turn.TryLock() {
				t.Error("an answer was handled out of turn")
			}
			then()
		}))
		if gaps, err := s.Run(t.Context()); err != nil || len(gaps) > 0 {
			t.Error(gaps, err)
		}
	}
	slow := &pacedWire{model: m, inbox: loopback.NewQueue[umad.Packet]()}
	var request umad.Packet
	var second sync.WaitGroup
	turn.Lock()
	second.Go(func() {
		turn.Lock()
		defer turn.Unlock()
		ask(umad.TransportFunc(m.answer), func() { slow.inbox.Put(m.answer(request)[0]) })
	})
	ask(heldWire{slow, &request}, func() {})
	turn.Unlock()
	second.Wait()
}

// heldWire keeps a request, and leaves it to the test to answer.
type heldWire struct {
	*pacedWire
	request *umad.Packet
}

func (w heldWire) Send(p umad.Packet) error {
	*w.request = p
	return nil
}
