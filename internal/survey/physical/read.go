package physical

import (
	"context"
	"errors"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/attr/register"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/survey"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Read asks the fabric for what the options name. It fails only if ctx ends or the local adapter does.
func Read(ctx context.Context, client *umad.Client, f *fabric.Fabric, options Options) (*Reading, error) {
	r := newReader(f, options)
	if err := r.run(ctx, client); err != nil {
		return nil, err
	}
	return r.result, nil
}

type reader struct {
	fabric  *fabric.Fabric
	options Options
	result  *Reading

	portWanted     map[*fabric.Port]bool
	hardwareWanted map[*fabric.Node]bool
	agents         map[*fabric.Port]*agent
	bases          []*fabric.Port // the agents' ports, in the order of the fabric

	locals       map[*fabric.Port]register.LocalPort
	lanesUnknown map[*fabric.Port]bool // the module has told its light, but not which lanes are this port's
	offered      map[offer]bool
	lacksPortMap map[*fabric.Node]bool
	notCaptured  map[survey.Model]bool
	ignored      map[survey.Model]bool
	skipped      map[*fabric.Node]bool
}

// offer is a register on one kind of device. What one of them has answered, the others should.
type offer struct {
	model          survey.Model
	psid, firmware string
	register       register.ID
}

func (a *agent) offer(id register.ID) offer {
	return offer{survey.ModelOf(a.base.Node), a.node.PSID, a.node.Firmware, id}
}

func newReader(f *fabric.Fabric, options Options) *reader {
	r := &reader{
		fabric: f, options: options, result: &Reading{Ports: map[*fabric.Port]*Port{}, Nodes: map[*fabric.Node]*Node{}},
		portWanted: map[*fabric.Port]bool{}, hardwareWanted: map[*fabric.Node]bool{}, agents: map[*fabric.Port]*agent{},
		locals: map[*fabric.Port]register.LocalPort{}, offered: map[offer]bool{}, lacksPortMap: map[*fabric.Node]bool{},
		notCaptured: map[survey.Model]bool{}, ignored: map[survey.Model]bool{}, skipped: map[*fabric.Node]bool{},
		lanesUnknown: map[*fabric.Port]bool{},
	}
	for _, p := range options.Ports {
		r.portWanted[p] = HasSocket(p)
	}
	for _, n := range options.Nodes {
		r.hardwareWanted[n] = !n.IsAggregationNode()
	}
	for _, n := range f.Nodes {
		r.addAgents(n)
	}
	return r
}

// addAgents notes the LIDs at which n will be asked, or why it will not be.
func (r *reader) addAgents(n *fabric.Node) {
	var reason Reason
	reached := false
	for p := range n.Ports() {
		if !r.portWanted[p] && !r.hardwareWanted[n] {
			continue
		}
		base := p.Base()
		reason = r.whyNotAsk(base)
		if reason != "" {
			continue
		}
		reached = true
		if r.agents[base] == nil {
			r.agents[base] = &agent{reader: r, base: base}
			r.bases = append(r.bases, base)
		}
		if r.portWanted[p] {
			r.agents[base].ports = append(r.agents[base].ports, p)
		}
	}
	if reason != "" && !reached {
		r.skip(n, reason)
	}
}

func (r *reader) whyNotAsk(base *fabric.Port) Reason {
	const bull = 0x119f // whose products are built on the same chips
	switch vendor := base.Node.Info.VendorID; {
	case vendor != mlnx.VendorID && vendor != bull:
		return OtherVendor
	case r.fabric.PortByLID(base.LID()) != base: // of the planes of one port, the first answers for all
		return NoAddress
	case r.options.Deaf != nil && r.options.Deaf(base):
		return Partitioned
	}
	return ""
}

func (r *reader) run(ctx context.Context, client *umad.Client) error {
	general := register.GeneralOf()
	s := survey.Survey{
		Task: "reading the physical layer", Ports: r.bases,
		Probe: func(p *fabric.Port) umad.Request { return general.Request(umad.ByLID(p.LID())) },
		Answered: func(sweep *fabric.Sweep, p *fabric.Port, reply umad.Reply) error {
			value, err := general.Decode(reply.Data)
			if err == nil {
				r.agents[p].sweep = sweep
				r.agents[p].start(value)
			}
			return err
		},
	}
	// A sweep does not wait long for a model that ignores it. The two ends of one cable are given every attempt.
	if len(r.bases) > 2 {
		s.TrialAttempts = 1
	}
	options := r.options.Options
	options.Observe = r.observe
	result, err := s.Run(ctx, client, options)
	if err == nil {
		r.account(result)
	}
	return err
}

// observe notes the failures whose cause a question is not told.
func (r *reader) observe(n *fabric.Node, q fabric.Question, reply umad.Reply, err error) {
	if r.options.Observe != nil {
		r.options.Observe(n, q, reply, err)
	}
	if errors.Is(err, umad.ErrNotCaptured) {
		r.notCaptured[survey.ModelOf(n)] = true
	}
	if errors.Is(err, umad.ErrTimeout) {
		r.ignored[survey.ModelOf(n)] = true
	}
	if register.ID(q.Request.Modifier) == register.PLIB && refusal(err) == register.StatusUnknownRegister {
		r.lacksPortMap[n] = true
	}
}

// refusal returns the status with which a node turned a request down for good, or 0.
func refusal(err error) mad.Status {
	if refused, ok := errors.AsType[*umad.StatusError](err); ok && refused.Status&mad.StatusBusy == 0 {
		return refused.Status
	}
	return 0
}

// account sorts what is missing into what the devices lack, and what they should have answered.
func (r *reader) account(result survey.Result) {
	failed := map[*agent][]fabric.Gap{}
	for _, gap := range result.Gaps {
		a := r.agents[gap.Port.Base()]
		failed[a] = append(failed[a], gap)
	}
	for _, base := range r.bases {
		a, model := r.agents[base], survey.ModelOf(base.Node)
		switch {
		case a.node != nil:
			a.account(failed[a])
		case result.Ports[base] == survey.Unsupported || result.Models[model] == survey.Unsupported:
			r.skip(base.Node, NoRegisters)
		case result.Models[model] == survey.Supported && !onlyNotCaptured(failed[a]):
			r.result.Gaps = append(r.result.Gaps, failed[a]...)
			r.result.Unread = append(r.result.Unread, slices.DeleteFunc(a.ports, func(p *fabric.Port) bool { return !p.HasLink() })...)
		case r.notCaptured[model] && !r.ignored[model]:
			r.skip(base.Node, NotCaptured)
		default:
			r.skip(base.Node, NoAnswer)
		}
	}
}

func onlyNotCaptured(gaps []fabric.Gap) bool {
	return len(gaps) == 1 && errors.Is(gaps[0].Err, umad.ErrNotCaptured)
}

func (r *reader) skip(n *fabric.Node, reason Reason) {
	if r.skipped[n] {
		return
	}
	r.skipped[n] = true
	model, skips := survey.ModelOf(n), &r.result.Skipped
	i := slices.IndexFunc(*skips, func(s Skip) bool { return s.Model == model && s.Reason == reason })
	if i < 0 {
		i, *skips = len(*skips), append(*skips, Skip{Model: model, Reason: reason})
	}
	(*skips)[i].Nodes = append((*skips)[i].Nodes, n)
}

// account lists the unread ports of an agent that has answered, and keeps the gaps that matter.
func (a *agent) account(gaps []fabric.Gap) {
	// lacks is true if no device of this kind gave the register, and none was lost on the way to this one.
	lacks := func(id register.ID) bool {
		unanswered := slices.ContainsFunc(gaps, func(g fabric.Gap) bool { return refusal(g.Err) == 0 })
		return !unanswered && !a.offered[a.offer(id)]
	}
	lacksMap, lacksSignal, lacksModule := lacks(register.PLIB), lacks(register.PPCNT), lacks(register.PDDR)
	lacksLanes := lacks(register.PMLP)
	var unmapped []*fabric.Port
	for _, p := range a.ports {
		_, mapped := a.locals[p]
		read := a.result.Ports[p]
		hasSignal := read != nil && read.Signal != nil
		hasModule := read != nil && (read.Module != nil || read.Empty)
		switch {
		case !a.shouldAnswer(p):
		case !mapped && lacksMap, mapped && lacksSignal && (hasModule || lacksModule):
			a.skip(p.Node, NoRegisters)
		case !mapped:
			unmapped = append(unmapped, p)
			a.result.Unread = append(a.result.Unread, p)
		case !hasSignal, !hasModule && !lacksModule, a.lanesUnknown[p] && !lacksLanes:
			a.result.Unread = append(a.result.Unread, p)
		case !hasModule:
			a.skip(p.Node, NoModules)
		case a.lanesUnknown[p]:
			a.skip(p.Node, NoLight)
		}
	}
	gaps = slices.DeleteFunc(gaps, func(g fabric.Gap) bool {
		switch register.ID(g.Modifier) {
		case register.PLIB:
			return len(unmapped) == 0 && g.Skipped == 0
		case register.PPCNT:
			return lacksSignal
		case register.PDDR:
			return lacksModule
		case register.PMLP:
			return lacksLanes
		}
		return false
	})
	a.result.Gaps = append(a.result.Gaps, gaps...)
	if len(gaps) == 0 {
		a.result.Gaps = append(a.result.Gaps, lists.Map(unmapped, unmappedGap)...)
		a.accountForChassis()
	}
}

// accountForChassis makes no gap of a refusal, since one chip of a chassis may answer for the fans of all.
func (a *agent) accountForChassis() {
	if a.askedChassis && (a.node.Temperature == nil || a.node.Fans == nil) {
		a.skip(a.base.Node, NoSensors)
	}
}

func unmappedGap(p *fabric.Port) fabric.Gap {
	request := register.PortMapOf(0).Request(umad.ByLID(p.LID()))
	return fabric.Gap{
		Node: p.Node, Port: p, To: request.To, Attribute: request.Name, Kind: request.Kind, Modifier: request.Modifier,
		Err: fault.New(fault.BadReply, "the switch's registers do not list this port"),
	}
}
