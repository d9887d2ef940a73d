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
