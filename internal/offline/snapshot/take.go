package snapshot

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/offline/replay"
	"ibkit/internal/survey"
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
	t := &taker{client: client, options: options, capture: &replay.Capture{Time: time.Now().UTC()}, silent: map[*fabric.Node]bool{}}
	t.options.Observe = t.keep
	var err error
	if t.capture.Machine, err = takeMachine(host); err != nil || client == nil {
		return t.capture, Trouble{}, err
	}
	t.capture.Machine.Device, t.capture.Machine.Port = client.Port().Device, client.Port().Number
	// The counters come last, so that the capture's own traffic is not between their samples.
	for _, step := range []func(context.Context) error{t.discover, t.forwarding, t.addresses, t.attributes, t.firmware, t.congestion, t.administrator, t.counters} {
		if err := step(ctx); err != nil {
			return nil, Trouble{}, err
		}
	}
	return t.capture, t.trouble, nil
}

type taker struct {
	client  *umad.Client
	options Options
	capture *replay.Capture
	trouble Trouble

	sample   int
	optional bool                  // a node may ignore what is being asked, and still be well
	silent   map[*fabric.Node]bool // subnet management has given them up
}

// keep stores the outcome of any question of any sweep.
func (t *taker) keep(n *fabric.Node, q fabric.Question, reply umad.Reply, err error) {
	r := &q.Request
	a, known := answerOf(reply, err)
	switch skipped := errors.Is(err, sweep.ErrSkipped); {
	case !known, skipped && t.optional, r.To.Directed && r.Kind == mad.NodeInfo{}.Kind(): // the graph holds the last
		return
	case skipped && r.Kind.Class.SMP():
		t.silent[n] = true
	}
	if layout := layoutOf(r.Kind); layout != nil {
		mad.Redact(a.Data, layout)
	}
	if r.Kind.Class == mad.ClassPerformance && a.OK() {
		a.After = reply.Time.Sub(t.capture.Time).Truncate(time.Microsecond)
	}
	entry := q.Port
	if entry == nil {
		entry = &fabric.Port{Node: n} // the question is about the whole node
	}
	t.capture.Put(n, replay.KeyOf(entry, r.Kind, r.Modifier, r.Data, t.sample), a)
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
		t.capture.Fabric, t.trouble.Gaps = f, slices.Clone(f.Gaps)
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
	if !f.Start.LID().Unicast() {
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

func (t *taker) firmware(ctx context.Context) error {
	_, err := survey.Firmware(ctx, t.client, t.capture.Fabric, t.options.Options)
	return err
}

func (t *taker) congestion(ctx context.Context) error {
	if !t.options.Full {
		return nil
	}
	return survey.CongestionControl(ctx, t.client, t.capture.Fabric, t.options.Options)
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
	return fabric.Question{Port: about, Request: umad.NewRequest(to, attribute, modifier), Answer: func(umad.Reply) error { return nil }, Refused: func() {}}
}
