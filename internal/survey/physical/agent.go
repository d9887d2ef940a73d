package physical

import (
	"bytes"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// agent asks one LID for its registers: a switch, or one port of an adapter.
type agent struct {
	*reader
	sweep *fabric.Sweep
	base  *fabric.Port
	ports []*fabric.Port // those that were asked for
	node  *Node          // nil until it has answered
	chip  chip

	askedChassis bool

	// The search for a switch's ports.
	unmapped  map[mad.PortNum]bool
	lastTried register.LocalPort
}

// get asks for a register that a node may lack.
func get[T any](a *agent, about *fabric.Port, q register.Query[T], keep func(T)) {
	question := questionFor(a, about, q, keep)
	question.Refused = func() {}
	a.sweep.Ask(a.base.Node, question)
}

// require asks for a register without which a port is unread, unless no device of its kind has that register.
func require[T any](a *agent, about *fabric.Port, q register.Query[T], keep func(T)) {
	a.sweep.Ask(a.base.Node, questionFor(a, about, q, func(value T) {
		a.offered[a.offer(q.ID())] = true
		keep(value)
	}))
}

func questionFor[T any](a *agent, about *fabric.Port, q register.Query[T], keep func(T)) fabric.Question {
	return fabric.Question{Port: about, Request: q.Request(umad.ByLID(a.base.LID())), Answer: func(reply umad.Reply) error {
		value, err := q.Decode(reply.Data)
		if err == nil {
			keep(value)
		}
		return err
	}}
}

// start asks for all that is wanted of an agent that has answered.
func (a *agent) start(general register.General) {
	n := a.base.Node
	if a.result.Nodes[n] == nil {
		a.result.Nodes[n] = nodeOf(general)
	}
	a.node, a.chip = a.result.Nodes[n], chipOf(n, general.Chip)
	if a.hardwareWanted[n] {
		delete(a.hardwareWanted, n) // another port of the adapter need not ask again
		a.askHardware()
	}
	switch {
	case len(a.ports) == 0:
	case n.IsSwitch():
		a.findPorts()
	default:
		a.askPort(a.base, register.AdapterPort)
	}
}

func (a *agent) askHardware() {
	node := a.node
	get(a, a.base, register.ProductOf(), func(p register.Product) { node.Product = productOf(p) })
	get(a, a.base, register.ChipSensor(), func(s register.Sensor) { node.Temperature = temperatureOf(s) })
	if !a.base.Node.IsSwitch() {
		return
	}
	a.askedChassis = true
	get(a, a.base, register.SuppliesOf(), func(s register.Supplies) { node.Supplies = suppliesOf(s) })
	get(a, a.base, register.FansOf(), func(f register.Fans) {
		node.Fans = new(fansOf(f.Fitted))
		a.askFans(*node.Fans)
	})
}

func (a *agent) askFans(fans []Fan) {
	if len(fans) == 0 {
		return
	}
	for i, fan := range fans {
		get(a, a.base, register.FanSpeedOf(fan.Number), func(s register.FanSpeed) { fans[i].RPM = new(int(s.RPM)) })
	}
	get(a, a.base, register.FanFaultsOf(), func(faults register.FanFaults) {
		for i, fan := range fans {
			fans[i].TooSlow, fans[i].TooFast = new(faults.TooSlow.Has(fan.Number)), new(faults.TooFast.Has(fan.Number))
		}
	})
}

// findPorts tries local ports 1, 2, ... until it has found the InfiniBand ports that are wanted, as mstlink does.
func (a *agent) findPorts() {
	const atOnce = 4
	a.unmapped = map[mad.PortNum]bool{}
	for _, p := range a.ports {
		a.unmapped[p.Number] = true
	}
	if a.needsAllLabels() {
		for p := range a.base.Node.Ports() {
			if HasSocket(p) {
				a.unmapped[p.Number] = true
			}
		}
	}
	for range min(atOnce, len(a.unmapped)) {
		a.tryNextPort()
	}
}

// needsAllLabels is true where a port's twins can only be found by asking for the label of every port.
func (a *agent) needsAllLabels() bool { return a.chip.cages == 0 && a.options.Details }

func (a *agent) tryNextPort() {
	if len(a.unmapped) == 0 || a.lastTried >= a.chip.lastLocalPort || a.lacksPortMap[a.base.Node] {
		return
	}
	a.lastTried++
	local := a.lastTried
	question := questionFor(a, a.base, register.PortMapOf(local), func(m register.PortMap) {
		if number := mad.PortNum(m.Port); uint16(number) == m.Port && a.unmapped[number] {
			a.found(a.base.Node.Port(number), local)
		}
		a.tryNextPort()
	})
	question.Refused = a.tryNextPort // not every local port exists
	a.sweep.Ask(a.base.Node, question)
}

func (a *agent) found(p *fabric.Port, local register.LocalPort) {
	delete(a.unmapped, p.Number)
	a.offered[a.offer(register.PLIB)] = true
	if a.chip.cages == 0 {
		get(a, p, register.PanelLabelOf(local), func(label register.PanelLabel) {
			if a.node.labels == nil {
				a.node.labels = panel{}
			}
			a.node.labels[p.Number] = labelFromPanel(label)
		})
	}
	if a.portWanted[p] {
		a.askPort(p, local)
	}
}

// port returns the result for p, once there is something to put in it.
func (a *agent) port(p *fabric.Port) *Port {
	if a.result.Ports[p] == nil {
		a.result.Ports[p] = new(Port)
	}
	return a.result.Ports[p]
}

func (a *agent) askPort(p *fabric.Port, local register.LocalPort) {
	a.locals[p] = local
	keepModule := func(page register.Module) { a.keepModule(p, local, &page) }
	keepSignal := func(s register.Statistics) { a.port(p).Signal = signalOf(s, p.Link().Width.Lanes()) }
	switch {
	case a.shouldAnswer(p):
		require(a, p, register.StatisticsOf(local), keepSignal)
		require(a, p, register.ModuleOf(local), keepModule)
	case p.HasLink():
		get(a, p, register.StatisticsOf(local), keepSignal)
	default:
		get(a, p, register.ModuleOf(local), keepModule)
	}
	if a.options.Details {
		a.askDetails(p, local)
	}
}

// shouldAnswer is true for a port with a link on the front panel. A link inside a chassis has no module, and the
// firmware need not list it at all.
func (a *agent) shouldAnswer(p *fabric.Port) bool {
	pastTheCages := p.Node.IsSwitch() && a.chip.cages > 0 && !a.chip.inDirector && a.chip.label(p) == Label{}
	return p.HasLink() && !p.Internal() && !pastTheCages
}

func (a *agent) keepModule(p *fabric.Port, local register.LocalPort, page *register.Module) {
	port := a.port(p)
	if page.Type == register.Unplugged {
		port.Empty = true
		return
	}
	module := moduleOf(page)
	port.Module = module
	wantsFlags := a.options.Flags && page.Type != register.PassiveCopper
	if !hasLight(page) && !wantsFlags {
		return
	}
	ask := get[register.LaneMap]
	if hasLight(page) && a.shouldAnswer(p) {
		ask, a.lanesUnknown[p] = require[register.LaneMap], true
	}
	ask(a, p, register.LaneMapOf(local), func(lanes register.LaneMap) {
		delete(a.lanesUnknown, p)
		pairs := lanesOf(lanes)
		if hasLight(page) {
			module.Lanes = lightOf(page, pairs)
		}
		if wantsFlags {
			get(a, p, register.FlagsOf(local), func(flags register.Flags) { module.Flags = flagsOf(flags, pairs) })
		}
	})
}

func (a *agent) details(p *fabric.Port) *Details {
	port := a.port(p)
	if port.Details == nil {
		port.Details = new(Details)
	}
	return port.Details
}

func (a *agent) askDetails(p *fabric.Port, local register.LocalPort) {
	get(a, p, register.OperationOf(local), func(o register.Operation) {
		d := a.details(p)
		d.State, d.FEC = &o.State, optional(p.HasLink(), o.FEC)
	})
	get(a, p, register.TroubleshootingOf(local), func(t register.Troubleshooting) { a.keepAdvice(p, local, t) })
	get(a, p, register.LinkDownOf(local), func(down register.LinkDown) { a.details(p).LastDown = linkDownOf(down) })
	get(a, p, register.LinkEventsOf(local), func(events register.LinkEvents) { a.details(p).LinkDowns = &events.Downs })
	if !p.HasLink() {
		return
	}
	get(a, p, register.BinsOf(local), func(bins register.Bins) {
		if bins.Code != 0 && bins.Count != 0 {
			get(a, p, register.HistogramOf(local), func(h register.Histogram) { a.details(p).Histogram = histogramOf(bins, h) })
		}
	})
}

func (a *agent) keepAdvice(p *fabric.Port, local register.LocalPort, t register.Troubleshooting) {
	if t.Code == 0 {
		return
	}
	advice := &Advice{Code: t.Code, Message: register.Text(t.Message[:])}
	a.details(p).Advice = advice
	if goesOn := bytes.IndexByte(t.Message[:], 0) < 0; goesOn {
		get(a, p, register.MessageEndOf(local), func(end register.MessageEnd) {
			advice.Message = register.Text(append(t.Message[:], end.Message[:]...))
		})
	}
}
