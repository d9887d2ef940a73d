package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/catalog"
	"ibkit/internal/offline/replay"
	"ibkit/internal/survey/physical"
	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Options says what to capture.
type Options struct {
	fabric.Options
	SkipFDR10 bool
	// Interval, if above zero, is the pause before a second sample of the counters.
	Interval time.Duration
	// Full adds what takes many more requests: SL to VL tables of switches, every optional counter,
	// congestion control, and the SA's copies of the nodes' tables.
	Full bool
	// Keyless is set only if the capture's client sends an SM_Key. It is a client on the same port that sends none.
	Keyless *umad.Client
}

// Trouble is what a capture could not read.
type Trouble struct {
	Gaps []fabric.Gap
	SA   []error
}

// Take captures the adapters of host and, unless client is nil, the fabric behind it. It sends only queries.
// It fails only if the local node does not answer, ctx ends or the local adapter fails.
func Take(ctx context.Context, host umad.Host, client *umad.Client, options Options) (*replay.Capture, Trouble, error) {
	t := newTaker(client, options)
	machine, err := takeMachine(host)
	t.capture.Machine = machine
	if err != nil || client == nil {
		return t.capture, Trouble{}, err
	}
	t.capture.Machine.Device, t.capture.Machine.Port = client.Port().Device, client.Port().Number
	// The counters come last, so that the capture's own traffic is not between their samples.
	err = sweep.InTurn(ctx,
		t.discover, t.forwarding, t.addresses, t.administrator, t.readPaths, t.tablesAndPhysicalLayer,
		t.findMellanoxAgents, t.findCongestionAgents, t.agentAttributes,
		t.counters,
	)
	if err != nil {
		return nil, Trouble{}, err
	}
	return t.capture, t.trouble, nil
}

// taker asks what package catalog lists. It keeps the answers of any sweep that is given its options.
type taker struct {
	client  *umad.Client
	options Options
	reader  *fabric.CounterReader
	capture *replay.Capture
	trouble Trouble

	sample   int
	optional bool                         // a node may ignore what is being asked, and still be well
	silent   map[*fabric.Node]bool        // subnet management has given them up
	agents   map[mad.Class][]*fabric.Port // the ports that answer, of the classes that not all do
	unsaved  map[mad.Kind]bool
}

func newTaker(client *umad.Client, options Options) *taker {
	t := &taker{
		client: client, options: options, capture: &replay.Capture{Time: time.Now().UTC()},
		silent: map[*fabric.Node]bool{}, agents: map[mad.Class][]*fabric.Port{}, unsaved: map[mad.Kind]bool{},
	}
	t.options.Observe = t.keep
	return t
}

// keep stores the outcome of any question of any sweep.
func (t *taker) keep(n *fabric.Node, q fabric.Question, reply umad.Reply, err error) {
	r := &q.Request
	a, known := answerOf(reply, err)
	skipped := errors.Is(err, sweep.ErrSkipped)
	inGraph := r.To.Directed && r.Kind == mad.NodeInfo{}.Kind()
	switch {
	case !known, inGraph, skipped && t.optional:
		return
	case skipped && r.Kind.Class.SMP():
		t.silent[n] = true
	}
	row := catalog.Find(r.Kind)
	if row == nil || !row.TellsApart(r.Data) {
		t.reportUnsaved(n, q)
		return
	}
	mad.Redact(a.Data, row.Layout)
	timed := r.Kind.Class == mad.ClassPerformance || row.Counts || t.sample > 0
	if timed && a.OK() {
		a.After = reply.Time.Sub(t.capture.Time).Truncate(time.Microsecond)
	}
	entry := q.Port
	if entry == nil {
		entry = &fabric.Port{Node: n} // the question is about the whole node
	}
	t.capture.Put(n, replay.KeyOf(entry, r.Kind, r.Modifier, r.Data, t.sample), a)
}

// reportUnsaved makes one gap of an attribute whose row in package catalog is missing, or lacks part of its index.
func (t *taker) reportUnsaved(n *fabric.Node, q fabric.Question) {
	r := &q.Request
	if t.unsaved[r.Kind] {
		return
	}
	t.unsaved[r.Kind] = true
	err := fault.New(fault.NotCaptured, "not saved, because the table of captured attributes does not cover this request").
		Advise("report this as a bug in ibkit")
	gap := fabric.Gap{Node: n, Port: q.Port, To: r.To, Attribute: r.Name, Kind: r.Kind, Modifier: r.Modifier, Err: err}
	t.trouble.Gaps = append(t.trouble.Gaps, gap)
}

// answerOf reports false for a request that ended in a way that cannot be repeated.
func answerOf(reply umad.Reply, err error) (replay.Answer, bool) {
	if status, refused := errors.AsType[*umad.StatusError](err); refused {
		return replay.Answer{Status: status.Status}, true
	}
	silent := errors.Is(err, umad.ErrTimeout)
	return replay.Answer{Data: slices.Clone(bytes.TrimRight(reply.Data, "\x00")), Silent: silent}, err == nil || silent
}

func (t *taker) discover(ctx context.Context) error {
	f, err := fabric.Discover(ctx, t.client, fabric.DiscoverOptions{Options: t.options.Options, SkipFDR10: t.options.SkipFDR10})
	if err == nil {
		t.capture.Fabric, t.trouble.Gaps = f, append(t.trouble.Gaps, f.Gaps...)
	}
	return err
}

func (t *taker) forwarding(ctx context.Context) error {
	switches := slices.DeleteFunc(t.capture.Fabric.Switches(), func(n *fabric.Node) bool { return n.Switch == nil })
	options := fabric.TableOptions{Options: t.options.Options, PastTop: t.options.Full}
	unicast, err := fabric.ReadUnicast(ctx, t.client, switches, options)
	if err != nil {
		return err
	}
	multicast, err := fabric.ReadMulticast(ctx, t.client, switches, options)
	t.trouble.Gaps = slices.Concat(t.trouble.Gaps, unicast, multicast)
	return err
}

// addresses asks each port at its LID who it is, which shows whether the routes there and back work.
func (t *taker) addresses(ctx context.Context) error {
	f := t.capture.Fabric
	if !f.Start.LID().Unicast() || f.Start.IsPlane() { // a fabric of planes need not deliver SMPs by LID
		return nil
	}
	_, err := t.optionally(ctx, "trying LIDs", func(s *fabric.Sweep) {
		for p := range f.EndPorts() {
			if !p.LID().Unicast() || t.silent[p.Node] {
				continue
			}
			s.Ask(p.Node, question(p, umad.ByLID(p.LID()), mad.NodeInfo{}, 0))
			if p.RunsSM() {
				s.Ask(p.Node, question(p, umad.ByLID(p.LID()), mad.SMInfo{}, 0))
			}
		}
	})
	return err // the sweep of the counters reports the same gaps
}

// tablesAndPhysicalLayer runs the two longest steps at the same time. One sends only SMPs and the other none, so
// each kind of request keeps to its window.
func (t *taker) tablesAndPhysicalLayer(ctx context.Context) error {
	var turn sync.Mutex
	tables, layer := t.beside(&turn), t.beside(&turn)
	tablesAreRead := false
	if show := t.options.Progress; show != nil {
		layer.options.Progress = func(p fabric.Progress) {
			if tablesAreRead {
				show(p)
			}
		}
	}
	var steps sync.WaitGroup
	var tablesErr, layerErr error
	steps.Go(func() {
		turn.Lock()
		defer turn.Unlock()
		tablesErr, tablesAreRead = tables.subnetAttributes(ctx), true
	})
	steps.Go(func() {
		turn.Lock()
		defer turn.Unlock()
		layerErr = layer.physicalLayer(ctx)
	})
	steps.Wait()
	t.trouble.Gaps = slices.Concat(t.trouble.Gaps, tables.trouble.Gaps, layer.trouble.Gaps)
	return cmp.Or(tablesErr, layerErr)
}

// beside returns a taker that fills in the same capture while it holds turn, and has gaps of its own.
func (t *taker) beside(turn sync.Locker) *taker {
	other := *t
	other.trouble, other.options.Turn, other.options.Observe = Trouble{}, turn, other.keep
	return &other
}

// physicalLayer reads all that any command shows, but for latched flags, which a read would clear.
func (t *taker) physicalLayer(ctx context.Context) error {
	f := t.capture.Fabric
	reading, err := physical.Read(ctx, t.client, f, physical.Everything(f, t.options.Options))
	if err == nil {
		t.trouble.Gaps = append(t.trouble.Gaps, reading.Gaps...)
	}
	return err
}

// optionally runs a sweep of attributes that a node need not have. A refusal is an answer like any other.
func (t *taker) optionally(ctx context.Context, task string, ask func(*fabric.Sweep)) ([]fabric.Gap, error) {
	t.optional = true
	defer func() { t.optional = false }()
	s := fabric.NewSweep(t.client, task, t.options.Options)
	ask(s)
	return s.Run(ctx)
}

// question has no use for its answer, since keep sees it first.
func question(about *fabric.Port, to umad.Address, attribute mad.Attribute, modifier uint32) fabric.Question {
	return fabric.Question{
		Port: about, Request: umad.NewRequest(to, attribute, modifier),
		Answer: func(umad.Reply) error { return nil }, Refused: func() {},
	}
}
