// Package survey asks a whole fabric for what only some models of device offer.
//
// A device that lacks a class of management packets often ignores it, and each ignored request costs a timeout. So a
// survey first tries a few ports of each model, and asks the others only if one of those answers.
package survey

import (
	"context"
	"errors"
	"slices"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// trialSize is how many ports of each model are tried.
const trialSize = 4

// Support says whether a port or a model offers what a survey asks for.
type Support uint8

// The outcomes. A model has the highest of its ports' outcomes.
const (
	CouldNotTell Support = iota // no answer that says either way
	Unsupported                 // it answered that it does not
	Supported
)

func (s Support) String() string { return [...]string{"could not tell", "unsupported", "supported"}[s] }

// Model is a kind of chip.
type Model struct {
	Vendor uint32
	Device uint16
}

// ModelOf returns the model of a node.
func ModelOf(n *fabric.Node) Model { return Model{n.Info.VendorID, n.Info.DeviceID} }

// Survey is a first question for each port, and what follows from its answer.
type Survey struct {
	Task string // for progress reports, such as "reading firmware versions"
	// Ports are the ports to ask, each once. [Addressable] lists those that can be reached by LID.
	Ports []*fabric.Port
	// Probe returns the first request to a port.
	Probe func(*fabric.Port) umad.Request
	// TrialAttempts, if above zero, is how often a probe is sent while its model has not answered. If the model then
	// does, the ports that were silent are asked again, as often as any request is. A model with only one or two ports
	// gets more attempts, so that one lost packet does not decide for it.
	TrialAttempts int
	// Answered gets the reply to a probe. It may put further questions to the sweep, whose answers may lead to more.
	// It returns [ErrUnsupported] if the reply says that the port lacks what is wanted. Any other error means that
	// the reply says nothing. After either, it must have asked nothing.
	Answered func(*fabric.Sweep, *fabric.Port, umad.Reply) error
	// Refused, if set, makes a failure status in reply to a probe count as support, and is called in place of Answered.
	Refused func(*fabric.Sweep, *fabric.Port)
}

// ErrUnsupported is for [Survey.Answered] to return.
var ErrUnsupported = errors.New("not supported")

// Result is what a survey found out.
type Result struct {
	// Models has each model among the survey's ports.
	Models map[Model]Support
	// Ports has the ports that were asked. One port of a supported model may be unsupported, as with older firmware.
	Ports map[*fabric.Port]Support
	// Gaps are the questions that failed at nodes of the supported models.
	Gaps []fabric.Gap
}

// Addressable lists the ports of f that have a LID of their own: port 0 of a switch, and each port of an adapter.
func Addressable(f *fabric.Fabric) []*fabric.Port {
	return slices.DeleteFunc(slices.Collect(f.EndPorts()), func(p *fabric.Port) bool {
		return !p.LID().Unicast() || f.PortByLID(p.LID()) != p
	})
}

// Run carries out the survey. It fails only if ctx ends or the local adapter does.
func (s Survey) Run(ctx context.Context, client *umad.Client, options fabric.Options) (Result, error) {
	r := &run{Survey: s, result: Result{Models: map[Model]Support{}, Ports: map[*fabric.Port]Support{}}}
	r.groupByModel()

	r.sweep = fabric.NewSweep(client, s.Task, options)
	for _, m := range r.models {
		attempts := s.TrialAttempts
		if attempts > 0 {
			attempts = max(attempts, min(trialSize/len(m.trial), client.Attempts()))
		}
		for _, p := range m.trial {
			r.probe(m, p, attempts)
		}
	}
	if err := r.finishSweep(ctx); err != nil {
		return Result{}, err
	}

	r.sweep = fabric.NewSweep(client, s.Task, options)
	r.askAgain()
	if err := r.finishSweep(ctx); err != nil {
		return Result{}, err
	}
	r.result.Gaps = slices.DeleteFunc(r.result.Gaps, func(gap fabric.Gap) bool { return r.result.Models[ModelOf(gap.Node)] != Supported })
	return r.result, nil
}

type run struct {
	Survey
	sweep  *fabric.Sweep
	models []*modelPorts
	result Result
}

// modelPorts are the ports of one model.
type modelPorts struct {
	Model
	trial   []*fabric.Port
	waiting []*fabric.Port // not asked yet
}

// groupByModel spreads the trial over the ports of a model, so that one unreachable switch does not decide for all.
func (r *run) groupByModel() {
	byModel := map[Model]*modelPorts{}
	for _, p := range r.Ports {
		model := ModelOf(p.Node)
		if byModel[model] == nil {
			byModel[model] = &modelPorts{Model: model}
			r.models = append(r.models, byModel[model])
			r.result.Models[model] = CouldNotTell
		}
		byModel[model].waiting = append(byModel[model].waiting, p)
	}
	for _, m := range r.models {
		all := m.waiting
		m.waiting = nil
		for i, p := range all {
			if i >= len(m.trial)*len(all)/trialSize {
				m.trial = append(m.trial, p)
			} else {
				m.waiting = append(m.waiting, p)
			}
		}
	}
}

func (r *run) probe(m *modelPorts, p *fabric.Port, attempts int) {
	r.result.Ports[p] = CouldNotTell
	sweep := r.sweep
	supported := func() {
		r.record(p, Supported)
		r.probeWaiting(m)
	}
	q := fabric.Question{Port: p, Request: r.Probe(p), Answer: func(reply umad.Reply) error {
		err := r.Answered(sweep, p, reply)
		if err == nil {
			supported()
		}
		return err
	}}
	if attempts > 0 {
		q.Request.Attempts = attempts
	}
	if r.Refused != nil {
		q.Refused = func() {
			r.Refused(sweep, p)
			supported()
		}
	}
	sweep.Ask(p.Node, q)
}

func (r *run) probeWaiting(m *modelPorts) {
	waiting := m.waiting
	m.waiting = nil
	for _, p := range waiting {
		r.probe(m, p, 0)
	}
}

func (r *run) record(p *fabric.Port, support Support) {
	model := ModelOf(p.Node)
	r.result.Ports[p] = support
	r.result.Models[model] = max(r.result.Models[model], support)
}

// finishSweep runs the sweep, and tells the probes that were turned down from the gaps.
func (r *run) finishSweep(ctx context.Context) error {
	gaps, err := r.sweep.Run(ctx)
	for _, gap := range gaps {
		support, probed := r.result.Ports[gap.Port]
		if probed && support == CouldNotTell && meansUnsupported(gap.Err) {
			r.record(gap.Port, Unsupported)
		} else {
			r.result.Gaps = append(r.result.Gaps, gap)
		}
	}
	return err
}

func meansUnsupported(err error) bool {
	if refusal, ok := errors.AsType[*umad.StatusError](err); ok {
		return refusal.Status&(mad.StatusBusy|mad.StatusRedirect) == 0
	}
	return errors.Is(err, ErrUnsupported)
}

// askAgain queues what the trial left open.
func (r *run) askAgain() {
	notCaptured := map[Model]bool{}
	for _, gap := range r.result.Gaps {
		if gap.NotCaptured() {
			notCaptured[ModelOf(gap.Node)] = true
		}
	}
	repeated := map[*fabric.Port]bool{}
	for _, m := range r.models {
		if notCaptured[m.Model] { // the file may hold a trial of other ports, and asking it costs nothing
			r.probeWaiting(m)
		}
		if r.TrialAttempts == 0 || r.result.Models[m.Model] != Supported {
			continue
		}
		for _, p := range m.trial {
			if r.result.Ports[p] == CouldNotTell {
				repeated[p] = true
				r.probe(m, p, 0)
			}
		}
	}
	r.result.Gaps = slices.DeleteFunc(r.result.Gaps, func(gap fabric.Gap) bool { return repeated[gap.Port] })
}
