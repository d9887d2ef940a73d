package sweep

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ibkit/internal/loopback"
	"ibkit/umad"
	"ibkit/umad/mad"
)

const roundTrip = time.Millisecond

// wire is a transport on which each LID answers after roundTrip, unless fate says otherwise.
type wire struct {
	inbox *loopback.Queue[umad.Packet]
	fate  func(lid mad.LID, nth int) (status mad.Status, lost bool) // nth counts that LID's requests

	mu               sync.Mutex
	sent, held       map[mad.LID]int
	inFlight         []int // of requests that will be answered, as each is sent
	flying, mostHeld int
}

func (w *wire) Send(p umad.Packet) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	status, lost := w.fate(p.LID, w.sent[p.LID])
	w.sent[p.LID]++
	if lost {
		return nil
	}
	w.flying++
	w.held[p.LID]++
	w.inFlight, w.mostHeld = append(w.inFlight, w.flying), max(w.mostHeld, w.held[p.LID])
	h, _ := mad.Decode[mad.Header](p.MAD)
	h.Method, h.Status, p.MAD = mad.MethodGetResponse, status, slices.Clone(p.MAD)
	mad.Patch(p.MAD, &h)
	time.AfterFunc(roundTrip, func() {
		w.mu.Lock()
		w.flying--
		w.held[p.LID]--
		w.mu.Unlock()
		w.inbox.Put(p)
	})
	return nil
}

func (w *wire) Receive() (umad.Packet, error) { return w.inbox.Take() }

func (w *wire) Close() error {
	w.inbox.Close(os.ErrClosed)
	return nil
}

// bench is an engine on a wire, in virtual time.
type bench struct {
	*wire
	*Engine
	errs     map[mad.LID][]error
	answers  int
	lastGood time.Time
}

func onBench(t *testing.T, window int, test func(*testing.T, *bench)) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{
			inbox: loopback.NewQueue[umad.Packet](), sent: map[mad.LID]int{}, held: map[mad.LID]int{},
			fate: func(mad.LID, int) (mad.Status, bool) { return 0, false },
		}
		client := umad.NewClient(w, umad.LocalPort{State: mad.PortActive}, umad.Config{Writable: true})
		test(t, &bench{wire: w, Engine: New(client, window), errs: map[mad.LID][]error{}})
		time.Sleep(time.Minute) // for the timers of abandoned requests
		_ = client.Close()
	})
}

// ask queues jobs copies of r for each LID from 1 to nodes.
func (b *bench) ask(nodes, jobs int, r umad.Request) {
	for lid := mad.LID(1); int(lid) <= nodes; lid++ {
		agent := b.GeneralAgent()
		if r.Kind.Class.SMP() {
			agent = b.SubnetAgent()
		}
		job := Job{Request: r, Done: func(_ umad.Reply, err error) {
			if err != nil {
				b.errs[lid] = append(b.errs[lid], err)
				return
			}
			b.answers++
			b.lastGood = time.Now()
		}}
		job.Request.To = umad.ByLID(lid)
		agent.AskEach(jobs, func(int) Job { return job })
	}
}

func (b *bench) run(t *testing.T) {
	t.Helper()
	if err := b.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func smp() umad.Request { return umad.NewRequest(umad.Address{}, mad.NodeInfo{}, 0) }
func pma() umad.Request { return umad.NewRequest(umad.Address{}, mad.PortCounters{}, 0) }

func TestWindows(t *testing.T) {
	for name, c := range map[string]struct {
		request                     umad.Request
		pin, nodes, most, mostOnOne int
	}{
		"SMPs":                 {smp(), 0, 200, 16, 1},
		"SMPs to one node":     {smp(), 0, 1, 2, 2},
		"pinned low":           {smp(), 3, 200, 3, 1},
		"pinned high":          {smp(), 40, 200, 40, 1},
		"pinned past the most": {smp(), 1 << 30, 400, MaxWindow, 1},
		"counters":             {pma(), 3, 400, 128, 1},
		"counters of one node": {pma(), 0, 1, 4, 4},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, c.pin, func(t *testing.T, b *bench) {
				b.ask(c.nodes, 10, c.request)
				b.run(t)
				if most := slices.Max(b.inFlight); most != c.most || b.mostHeld != c.mostOnOne {
					t.Errorf("%d in flight and %d on one node, want %d and %d", most, b.mostHeld, c.most, c.mostOnOne)
				}
				if b.answers != c.nodes*10 || len(b.inFlight) != b.answers {
					t.Errorf("%d requests gave %d answers, want %d of each", len(b.inFlight), b.answers, c.nodes*10)
				}
			})
		})
	}
}

func TestLossShrinksTheWindowUnlessPinned(t *testing.T) {
	for pin, want := range map[int]int{0: smpLimits.most / 2, 12: 12} {
		onBench(t, pin, func(t *testing.T, b *bench) {
			b.fate = func(lid mad.LID, nth int) (mad.Status, bool) { return 0, lid <= 3 && nth == 5 }
			b.ask(100, 10, smp())
			b.run(t)
			if b.answers != 1000 || b.smp.window != want {
				t.Errorf("pin %d: %d answers and a window of %d, want 1000 and %d", pin, b.answers, b.smp.window, want)
			}
		})
	}
}

func TestANodeWithAShortQueueLosesNothing(t *testing.T) {
	const jobs = 9000 // they take longer than all attempts of one request
	for _, request := range []umad.Request{smp(), pma()} {
		for _, queue := range []int{1, 2} {
			onBench(t, 0, func(t *testing.T, b *bench) {
				b.fate = func(lid mad.LID, _ int) (mad.Status, bool) { return 0, b.held[lid] >= queue }
				b.ask(1, jobs, request)
				b.run(t)
				// How many are repeated depends on the order of timers that end at the same instant.
				if b.answers != jobs || b.sent[1] > jobs+jobs/100 {
					t.Errorf("%s, a queue of %d: %d answers to %d requests", request.Name, queue, b.answers, b.sent[1])
				}
			})
		}
	}
}

func TestSilentNodesHoldNobodyUp(t *testing.T) {
	onBench(t, 0, func(t *testing.T, b *bench) {
		const silent, jobs = 10, 20
		b.fate = func(lid mad.LID, _ int) (mad.Status, bool) { return 0, lid <= silent }
		b.ask(100, jobs, smp())
		began := time.Now()
		b.run(t)
		if took := b.lastGood.Sub(began); b.answers != 90*jobs || took > umad.DefaultTimeout/3 || b.smp.window != smpLimits.most {
			t.Errorf("%d answers took %s and left a window of %d", b.answers, took, b.smp.window)
		}
		if took := time.Since(began); took > 5*umad.DefaultTimeout/2 {
			t.Errorf("giving up took %s", took)
		}
		for lid := mad.LID(1); lid <= silent; lid++ {
			errs := b.errs[lid]
			if len(errs) != jobs || errors.Is(errs[0], ErrSkipped) || !errors.Is(errs[1], ErrSkipped) || b.sent[lid] > 7 {
				t.Errorf("LID %d was sent %d requests, which ended in %v", lid, b.sent[lid], errs)
			}
		}
	})
}

func TestOneIgnoredRequestDoesNotLoseTheNode(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b *bench) {
		b.fate = func(_ mad.LID, nth int) (mad.Status, bool) { return 0, nth == 0 }
		set := smp()
		set.Method = mad.MethodSet
		b.ask(1, 5, set)
		b.run(t)
		if b.answers != 4 || b.sent[1] != 5 {
			t.Errorf("%d answers to %d Sets, want 4 to 5", b.answers, b.sent[1])
		}
	})
}

func TestRefusalIsNotRepeated(t *testing.T) {
	onBench(t, 0, func(t *testing.T, b *bench) {
		b.fate = func(mad.LID, int) (mad.Status, bool) { return mad.StatusBadAttribute, false }
		b.ask(1, 5, smp())
		b.run(t)
		if _, refused := errors.AsType[*umad.StatusError](b.errs[1][4]); !refused || b.sent[1] != 5 {
			t.Errorf("%d requests ended in %v", b.sent[1], b.errs[1])
		}
	})
}

func TestRunEndsPromptly(t *testing.T) {
	const after = 20 * time.Millisecond
	for _, want := range []error{context.Canceled, umad.ErrDeviceRemoved} {
		onBench(t, 0, func(t *testing.T, b *bench) {
			b.fate = func(mad.LID, int) (mad.Status, bool) { return 0, true }
			b.ask(100, 100, smp())
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if errors.Is(want, context.Canceled) {
				time.AfterFunc(after, cancel)
			} else {
				time.AfterFunc(after, func() { b.inbox.Close(want) })
			}
			began := time.Now()
			if err := b.Run(ctx); !errors.Is(err, want) || time.Since(began) != after {
				t.Errorf("Run returned %v after %s, want %v after %s", err, time.Since(began), want, after)
			}
		})
	}
}
